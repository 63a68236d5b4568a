package engine

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/keep/state"
)

// commits is what the store has still to be told. One commit runs at a time.
type commits struct {
	dirty     map[string]*generation // nil for an entry to delete
	metaDirty bool
	commitAt  time.Time

	inFlight  map[string][]byte
	committed chan error
	// started and ended count commits, so that one can be waited for.
	started, ended int
	unsaved        []*generation
	commitErr      error
	complainedAt   time.Time

	// resets maps each applied request to the commit that makes it durable.
	resets map[string]int
}

func newCommits() commits {
	return commits{dirty: map[string]*generation{}, committed: make(chan error, 1), resets: map[string]int{}}
}

// changed notes that g's entry is to be committed within the interval.
func (e *Engine) changed(g *generation) {
	e.dirty[g.id] = g
	e.commitAt = earlier(e.commitAt, e.now.Add(e.cfg.CommitInterval))
	e.tally(g)
}

// hurry has the next commit start at once, and returns its number.
func (e *Engine) hurry() int {
	if e.commitErr == nil {
		e.commitAt = e.now
	}
	return e.started + 1
}

// saveFirst holds g's records back until its entry is durable: after a crash,
// that entry is the only way to find the file again and to keep its id.
func (e *Engine) saveFirst(g *generation) {
	e.changed(g)
	g.savedBy = e.hurry()
}

func (e *Engine) waitsForCommit(g *generation) bool {
	if g.savedBy <= e.ended || e.commitErr != nil {
		return false
	}
	e.unsaved = append(e.unsaved, g)
	return true
}

// takeChanges begins a commit, and reports whether it has anything to write.
func (e *Engine) takeChanges() bool {
	e.started++
	e.commitAt, e.inFlight = time.Time{}, make(map[string][]byte, len(e.dirty))
	for id, g := range e.dirty {
		if e.inFlight[id] = nil; g != nil {
			e.inFlight[id] = state.Encode(&g.Entry)
		}
	}
	if e.metaDirty {
		e.meta.Version = state.Version
		e.inFlight[state.MetaKey] = state.Encode(&e.meta)
	}
	e.dirty, e.metaDirty = map[string]*generation{}, false
	return len(e.inFlight) > 0
}

func (e *Engine) startCommit() {
	if e.inFlight != nil || !e.due(&e.commitAt) {
		return
	}
	if !e.takeChanges() {
		e.committed <- nil
		return
	}
	go func(changes map[string][]byte) { e.committed <- e.store.Commit(context.Background(), changes) }(e.inFlight)
}

func (e *Engine) commitNow() {
	var err error
	if e.takeChanges() {
		err = e.store.Commit(context.Background(), e.inFlight)
	}
	e.finishCommit(err)
}

func (e *Engine) finishCommit(err error) {
	if err != nil {
		e.retryCommit(err)
	} else if e.commitErr != nil {
		e.logf(slog.LevelInfo, "Offsets are being committed again.")
	}
	e.inFlight, e.ended, e.commitErr = nil, e.started, err
	for _, g := range e.unsaved {
		e.wake(g)
	}
	e.unsaved = nil
	for name, commit := range e.resets {
		// A request that cannot be removed stays in the map, not to be applied again.
		if err == nil && commit <= e.ended && os.Remove(name) == nil {
			delete(e.resets, name)
		}
	}
}

func (e *Engine) retryCommit(err error) {
	e.events.Count(CommitErrors, 1)
	if e.commitErr == nil || e.now.Sub(e.complainedAt) >= time.Minute {
		e.complainedAt = e.now
		e.logf(slog.LevelError, "Cannot commit offsets, so a restart would repeat records. Reading goes on, and the commit is retried: %v", err)
	}
	for key := range e.inFlight {
		if key == state.MetaKey {
			e.metaDirty = true
		} else {
			e.dirty[key] = e.gens[key]
		}
	}
	e.commitAt = e.now.Add(min(max(e.cfg.CommitInterval, pollTime), time.Second))
}

func (e *Engine) applyAcks() {
	e.mu.Lock()
	acks := e.acks
	e.acks = nil
	e.mu.Unlock()
	for _, b := range acks {
		e.unacked--
		if !b.Obsolete() {
			e.acknowledge(b.gen, b.ticket)
		}
	}
}

func (e *Engine) acknowledge(g *generation, t *ticket) {
	if safe, advanced := g.prefix.Ack(t); advanced && *safe != g.Checkpoint {
		e.totals.Acked += safe.Offset - g.Offset
		g.Checkpoint = *safe
		e.changed(g)
	}
	if g.home == nil && g.prefix.Settled() { // Its end may have waited for this.
		e.unresolved = e.unresolved || e.orphans[g] && !g.searchEnd.After(e.now)
		e.wake(g)
	}
}

func (e *Engine) applyResets() {
	if e.cfg.MetadataDir == "" {
		return
	}
	e.resetsAt = e.now.Add(2 * pollTime)
	requests, _ := state.PendingResets(e.cfg.MetadataDir) // If the directory is broken, commits say so.
	for _, request := range requests {
		if _, applied := e.resets[request.Name]; applied {
			continue
		}
		e.resets[request.Name] = e.hurry()
		if request.Err != nil {
			e.logf(slog.LevelError, "The reset request %q is dropped, since it cannot be read: %v", request.Name, request.Err)
		}
		for id, to := range request.Files {
			if g := e.gens[id]; g != nil && g.search != abandoned {
				e.logf(slog.LevelInfo, "The offset of %q is reset to %d.", g.Path, to.Offset)
				e.moveTo(g, to)
			}
		}
	}
}
