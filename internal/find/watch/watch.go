// Package watch says which names to look at now, from file system events, and
// when to look at all of them.
package watch

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// Events lag behind the disk, and a rotation is several of them. A change
	// of names is handed on once the queue is quiet, or has waited too long.
	quiet   = 2 * time.Millisecond
	maxWait = 50 * time.Millisecond
	// More changes than this count as an overflow.
	maxQueued = 1 << 16
)

// Change is a name that should be looked at.
type Change struct {
	Path    string
	From    string // the name that the file had, if it was renamed
	Created bool   // another file may have had the name
	Removed bool
	Written bool // only the content changed
}

// Watcher collects the changes in a set of directories.
type Watcher struct {
	events *fsnotify.Watcher
	ready  chan struct{}
	done   chan struct{}

	mu sync.Mutex
	// The kernel has one watch for a directory, whichever names lead to it.
	aliases  map[string][]string
	queue    []Change
	written  map[string]bool
	overflow bool
}

// ErrUnsupported means that rescans alone are used on this system.
var ErrUnsupported = errors.New("file events are used on Linux only")

// New starts a Watcher with no directories.
func New() (*Watcher, error) {
	if runtime.GOOS != "linux" { // kqueue would open every file.
		return nil, ErrUnsupported
	}
	events, err := fsnotify.NewBufferedWatcher(256)
	if err != nil {
		return nil, err
	}
	w := &Watcher{
		events: events, ready: make(chan struct{}, 1), done: make(chan struct{}),
		aliases: map[string][]string{}, written: map[string]bool{},
	}
	go w.collect()
	return w, nil
}

// Add watches dir. Call it on every rescan: a directory may be replaced
// without any event.
func (w *Watcher) Add(dir string) error {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	w.mu.Lock()
	if !slices.Contains(w.aliases[resolved], dir) {
		w.aliases[resolved] = append(w.aliases[resolved], dir)
	}
	w.mu.Unlock()
	return w.events.Add(resolved)
}

// Retain stops watching every directory that is not to be kept.
func (w *Watcher) Retain(keep func(dir string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for resolved, names := range w.aliases {
		w.aliases[resolved] = slices.DeleteFunc(names, func(dir string) bool { return !keep(dir) })
		if len(w.aliases[resolved]) == 0 {
			delete(w.aliases, resolved)
			_ = w.events.Remove(resolved) // The watch may have gone with its directory.
		}
	}
}

// Ready receives when Take has something.
func (w *Watcher) Ready() <-chan struct{} {
	return w.ready
}

// Take returns the changes so far, in order. After an overflow some are missing.
func (w *Watcher) Take() (changes []Change, overflow bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changes, overflow = w.queue, w.overflow
	w.queue, w.overflow, w.written = nil, false, map[string]bool{}
	return changes, overflow
}

// Close stops the Watcher.
func (w *Watcher) Close() {
	_ = w.events.Close() // Nothing was written through it.
	<-w.done
}

func (w *Watcher) collect() {
	defer close(w.done)
	var (
		renamed string
		since   time.Time // when the names began to change, if they are settling
	)
	settled := time.NewTimer(maxWait)
	settled.Stop()
	defer settled.Stop()
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			change := Change{
				Path: event.Name, Created: event.Has(fsnotify.Create), Removed: event.Has(fsnotify.Remove), Written: event.Op == fsnotify.Write,
			}
			if event.Has(fsnotify.Rename) {
				renamed = event.Name
			} else if change.Created && cameFrom(event, renamed) {
				change.From = renamed
			}
			w.add(change)
			if !change.Written && since.IsZero() {
				since = time.Now()
			}
			if !since.IsZero() && time.Since(since) < maxWait {
				settled.Reset(quiet)
				continue
			}
		case _, open := <-w.events.Errors:
			if !open {
				return
			}
			w.mu.Lock()
			w.overflow = true
			w.mu.Unlock()
		case <-settled.C:
		}
		since = time.Time{}
		select {
		case w.ready <- struct{}{}:
		default:
		}
	}
}

// cameFrom tells a rename from a move out that an unrelated creation follows.
// fsnotify pairs the two halves, but shows that only in the event's text.
func cameFrom(create fsnotify.Event, old string) bool {
	return old != "" && strings.HasSuffix(create.String(), "← "+strconv.Quote(old))
}

func (w *Watcher) add(c Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) >= maxQueued {
		w.overflow = true
		return
	}
	if c.Written {
		if w.written[c.Path] {
			return
		}
		w.written[c.Path] = true
	}
	for _, dir := range w.aliases[c.Path] { // The watched directory itself changed.
		w.queue = append(w.queue, Change{Path: dir, Removed: c.Removed})
	}
	for _, dir := range w.aliases[filepath.Dir(c.Path)] {
		alias := c
		alias.Path = filepath.Join(dir, filepath.Base(c.Path))
		if filepath.Dir(c.From) == filepath.Dir(c.Path) {
			alias.From = filepath.Join(dir, filepath.Base(c.From))
		}
		w.queue = append(w.queue, alias)
	}
}
