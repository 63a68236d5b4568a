// Package watch says which names to look at now, from file system events, and
// when to look at all of them.
package watch

import "errors"

// Op is what happened to a name.
type Op uint8

// The things that happen.
const (
	Written Op = iota
	// Touched is a change of times, owner or mode.
	Touched
	Created
	Removed
	// MovedAway is followed by MovedHere, unless the file left the watched directories.
	MovedAway
	MovedHere
)

// Change is one event.
type Change struct {
	Op   Op
	Path string
	// From is the name that a file had before MovedHere, if that was watched.
	From string
}

// ErrUnsupported means that rescans alone are used on this system.
var ErrUnsupported = errors.New("file events are used on Linux only")

// Guard makes a call on path, or fails if that hangs.
type Guard func(path string, call func() error) error
