package watch

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// bell waits for a descriptor to be readable, through Go's own poller. A
// goroutine that blocked in poll(2) would keep the runtime's monitor thread
// busy for 10 ms each time. Giving the descriptors to that poller directly
// would wake it for every event, whereas here each rings once until it is armed again.
type bell struct {
	fd     int // an epoll instance
	file   *os.File
	conn   syscall.RawConn
	events [2]unix.EpollEvent
}

func newBell(fds ...int) (*bell, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	for _, watched := range fds {
		err = errors.Join(err, unix.EpollCtl(fd, unix.EPOLL_CTL_ADD, watched, once(watched)))
	}
	b := &bell{fd: fd, file: os.NewFile(uintptr(fd), "epoll")}
	if err == nil {
		b.conn, err = b.file.SyscallConn()
	}
	if err != nil {
		return nil, errors.Join(err, b.file.Close())
	}
	return b, nil
}

func once(fd int) *unix.EpollEvent {
	return &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT, Fd: int32(fd)}
}

// arm lets fd ring once more.
func (b *bell) arm(fd int) {
	_ = b.conn.Control(func(uintptr) { _ = unix.EpollCtl(b.fd, unix.EPOLL_CTL_MOD, fd, once(fd)) }) // It fails only once it is closed.
}

// wait returns the descriptors that have rung, or none at the deadline, which may be zero.
func (b *bell) wait(deadline time.Time) (rung []unix.EpollEvent, isOpen bool) {
	_ = b.file.SetReadDeadline(deadline) // Read says if it is closed.
	err := b.conn.Read(func(uintptr) (done bool) {
		n, err := unix.EpollWait(b.fd, b.events[:], 0)
		rung = b.events[:max(0, n)]
		return n > 0 || err != nil // After a signal, the caller simply waits again.
	})
	return rung, err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

func (b *bell) close() {
	_ = b.file.Close() // Nothing is lost with it.
}
