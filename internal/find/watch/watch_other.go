//go:build !linux

package watch

// Watcher does not exist here: kqueue would need a descriptor for every file.
type Watcher struct{}

// New fails with ErrUnsupported.
func New(Guard, func()) (*Watcher, error) { return nil, ErrUnsupported }

// Add does nothing.
func (*Watcher) Add(string) error { return nil }

// Remove does nothing.
func (*Watcher) Remove(string) {}

// Take has nothing.
func (*Watcher) Take() ([]Change, bool) { return nil, false }

// Close does nothing.
func (*Watcher) Close() {}
