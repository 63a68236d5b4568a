package watch

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A rotation is several events. A change of names is handed on once the
	// queue has been quiet for a moment, or has waited too long.
	quiet   = 2 * time.Millisecond
	maxWait = 50 * time.Millisecond
)

// Watcher collects the changes in a set of directories. Names and writes have
// a kernel queue each, so that writes can be gathered while a new file is
// still opened at once, and a flood of them cannot push a rename out.
type Watcher struct {
	names, writes *instance
	guard         Guard
	ready         func()
	stop          int // an eventfd
	done          chan struct{}

	mu  sync.Mutex
	buf []byte
}

// New starts a Watcher with no directories. It calls ready, from a goroutine
// of its own, when it is time to call Take.
func New(guard Guard, ready func()) (*Watcher, error) {
	names, namesErr := newInstance(unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF)
	writes, writesErr := newInstance(unix.IN_MODIFY)
	stop, stopErr := unix.Eventfd(0, unix.EFD_CLOEXEC)
	w := &Watcher{names: names, writes: writes, guard: guard, ready: ready, stop: stop, done: make(chan struct{}), buf: make([]byte, 64<<10)}
	if err := errors.Join(namesErr, writesErr, stopErr); err != nil {
		w.closeDescriptors()
		return nil, err
	}
	go w.collect()
	return w, nil
}

// Add watches dir. Call it on every rescan: a directory may be replaced
// without any event.
func (w *Watcher) Add(dir string) error {
	if err := w.names.add(dir, w.guard); err != nil {
		return err
	}
	return w.writes.add(dir, w.guard)
}

// Remove stops watching dir.
func (w *Watcher) Remove(dir string) {
	w.names.remove(dir)
	w.writes.remove(dir)
}

// Take returns every change up to this moment: those of names in order, and
// then the writes. After an overflow some are missing.
func (w *Watcher) Take() (changes []Change, overflow bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, in := range []*instance{w.names, w.writes} {
		in.drain(w.buf)
		var lost bool
		changes, lost = in.take(changes)
		overflow = overflow || lost
	}
	return changes, overflow
}

// Close stops the Watcher.
func (w *Watcher) Close() {
	_, _ = unix.Write(w.stop, []byte{1, 1, 1, 1, 1, 1, 1, 1}) // Any count but 0 wakes the collector.
	<-w.done
	w.closeDescriptors()
}

func (w *Watcher) closeDescriptors() {
	for _, fd := range []int{w.names.fd, w.writes.fd, w.stop} {
		if fd >= 0 {
			_ = unix.Close(fd) // Nothing is lost with them.
		}
	}
}

func (w *Watcher) drain(in *instance) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return in.drain(w.buf)
}

// collect keeps the kernel's queues short, and decides when to call ready.
func (w *Watcher) collect() {
	defer close(w.done)
	var (
		pace                     pacer
		namesSince, namesSettled time.Time // zero unless names are changing
	)
	for {
		// The writes' queue is not polled during a pause, which is what saves the wake-ups.
		polled := []unix.PollFd{{Fd: int32(w.stop), Events: unix.POLLIN}, {Fd: int32(w.names.fd), Events: unix.POLLIN}, {Fd: int32(w.writes.fd), Events: unix.POLLIN}}
		if pace.pausing() {
			polled[2].Fd = -1
		}
		_, _ = unix.Ppoll(polled, timeout(namesSettled, pace.drainAt), nil) // After a signal, it is simply called again.
		now, tell := time.Now(), false
		if polled[0].Revents != 0 {
			return
		}
		if polled[1].Revents != 0 && w.drain(w.names) > 0 {
			if namesSince.IsZero() {
				namesSince = now
			}
			namesSettled = now.Add(min(quiet, maxWait-now.Sub(namesSince)))
		}
		if polled[2].Revents != 0 || pace.pausing() && !now.Before(pace.drainAt) {
			tell = pace.drained(now, w.drain(w.writes))
		}
		if !namesSince.IsZero() {
			tell = !now.Before(namesSettled) // Writes wait for the end of the rotation too.
		}
		if tell {
			namesSince, namesSettled = time.Time{}, time.Time{}
			w.ready()
		}
	}
}

// timeout is the time until the first of those that are not zero, or nil.
func timeout(times ...time.Time) (spec *unix.Timespec) {
	for _, at := range times {
		if wait := max(0, time.Until(at).Nanoseconds()); !at.IsZero() && (spec == nil || wait < spec.Nano()) {
			until := unix.NsecToTimespec(wait)
			spec = &until
		}
	}
	return spec
}
