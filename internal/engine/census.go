package engine

import (
	"cmp"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/event"
)

// A census goes through every file. So the pause after it is censusShare times
// as long as it took, and at least censusEvery.
const (
	censusEvery = time.Second
	censusShare = 500
)

// Census is the figures that are not kept up as files change.
type Census struct {
	// InState is never changed once it has been returned.
	InState map[State]int64
	// HeldBytes is the size of the deleted files that are still open.
	HeldBytes int64
}

type census struct {
	// These are under the Engine's lock.
	latest Census
	next   time.Time
	asked  bool

	// states belongs to the loop. It is by file id, or without one by path.
	states map[string]State
}

// Census returns the latest census, and has the loop take another if that is due.
func (e *Engine) Census() Census {
	e.mu.Lock()
	latest, isDue := e.census.latest, !e.census.asked && !time.Now().Before(e.census.next)
	e.census.asked = e.census.asked || isDue
	e.mu.Unlock()
	if isDue {
		e.ask(e.takeCensus)
	}
	return latest
}

// takeCensus also reports each state that has changed since the last one.
func (e *Engine) takeCensus() {
	began := time.Now()
	c, states := Census{InState: map[State]int64{}, HeldBytes: e.finder.HeldBytes()}, make(map[string]State, len(e.census.states))
	for _, file := range e.describeFiles() {
		key := cmp.Or(file.FileID, file.Path)
		states[key] = file.State
		c.InState[file.State]++
		if file.State != cmp.Or(e.census.states[key], CaughtUp) {
			e.report(event.Changed{Path: file.Path, FileID: file.FileID, What: "state", To: string(file.State)})
		}
	}
	e.census.states = states
	e.mu.Lock()
	defer e.mu.Unlock()
	e.census.latest, e.census.asked = c, false
	e.census.next = time.Now().Add(max(censusEvery, censusShare*time.Since(began)))
}
