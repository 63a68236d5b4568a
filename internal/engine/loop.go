package engine

import (
	"container/heap"
	"container/list"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/keep/state"
)

// schedule is what is to be done, and when. A zero time means never.
type schedule struct {
	ready    list.List // of *generation, in the order of their turns
	alarms   alarms
	surveys  []*node
	surveyed int // results that resolve has not seen
	// unacked counts the batches that are queued or out.
	unacked int
	// decoders is the memory of the archives being read, and starved waits for some.
	decoders int
	starved  []*generation
	fed      *generation // the last to be woken of those, which goes before the next
	scratch  []byte
	drained  []*node

	rescanAt, verdictAt, resolveAt, resetsAt, drainedAt time.Time
}

type alarm struct {
	at  time.Time
	gen *generation
}

// alarms is a heap.
type alarms []alarm

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].at.Before(a[j].at) }
func (a alarms) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *alarms) Push(x any)        { *a = append(*a, x.(alarm)) }

func (a *alarms) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// due reports whether the time has come, and if so clears it.
func (e *Engine) due(at *time.Time) bool {
	if at.IsZero() || at.After(e.now) {
		return false
	}
	*at = time.Time{}
	return true
}

// wake gives g a turn after those that wait for one.
func (e *Engine) wake(g *generation) {
	if g.place == nil {
		g.place = e.ready.PushBack(g)
	}
}

func (e *Engine) wakeAt(g *generation, at time.Time) {
	if earlier(g.alarm, at) != g.alarm {
		g.alarm = at
		heap.Push(&e.alarms, alarm{at, g})
	}
}

// begin applies what was asked for while the input was stopped, and scans.
func (e *Engine) begin() {
	e.applyResets()
	e.starting, e.unskipped = true, map[state.Unskipped]bool{}
	for _, file := range e.meta.Unskipped {
		e.unskipped[file] = true
	}
	e.rescan()
	e.starting, e.veryFirst, e.unskipped = false, false, nil
	e.metaDirty, e.meta.Unskipped = e.metaDirty || len(e.meta.Unskipped) > 0, nil
	for n := range e.strangers {
		if n.skip && !n.touched {
			e.meta.Unskipped = append(e.meta.Unskipped, state.Unskipped{Inode: n.info.Inode, Size: n.info.Size, ModTime: n.info.ModTime})
		}
	}
}

// round does what is due, then one step of reading. It reports whether there is more.
func (e *Engine) round() (busy bool) {
	e.applyAcks()
	if e.due(&e.resetsAt) {
		e.applyResets()
	}
	if e.due(&e.verdictAt) {
		e.judgeRescan()
	}
	if e.due(&e.rescanAt) {
		e.takeEvents()
		e.rescan()
	}
	for len(e.alarms) > 0 && !e.alarms[0].at.After(e.now) {
		if a := heap.Pop(&e.alarms).(alarm); e.due(&a.gen.alarm) {
			e.wake(a.gen)
		}
	}
	if e.due(&e.drainedAt) {
		for _, n := range e.drained {
			if n.drained {
				e.lost[n] = true
			}
		}
		e.drained = nil
	}
	e.unresolved = e.due(&e.resolveAt) || e.unresolved
	e.settle()
	e.stepSurvey()
	if e.canTurn() {
		e.turn(e.ready.Remove(e.ready.Front()).(*generation))
	}
	if len(e.starved) > 0 && e.hasRoomFor(e.starved[0]) && (e.fed == nil || e.fed.place == nil) {
		e.fed, e.starved = e.starved[0], e.starved[1:]
		e.wake(e.fed)
		return true
	}
	return e.canTurn() || len(e.surveys) > 0 || !e.settled()
}

func (e *Engine) canTurn() bool {
	room := e.cfg.readAhead()
	return e.ready.Len() > 0 && len(e.out) < room && e.ahead.Load() < int64(room*2*e.cfg.readLen())
}

// finished reports whether stop_at_eof has nothing left to wait for.
func (e *Engine) finished() bool {
	return e.cfg.StopAtEOF && e.ready.Len() == 0 && len(e.alarms) == 0 && e.resolveAt.IsZero() && e.drainedAt.IsZero() &&
		len(e.unsaved) == 0 && e.unacked == 0
}

func (e *Engine) nextDeadline() time.Time {
	at := earlier(earlier(e.rescanAt, e.verdictAt), earlier(e.resolveAt, earlier(e.resetsAt, e.drainedAt)))
	if len(e.alarms) > 0 {
		at = earlier(at, e.alarms[0].at)
	}
	if e.inFlight == nil {
		at = earlier(at, e.commitAt)
	}
	return at
}

func (e *Engine) run() {
	defer e.shutDown()
	var changes <-chan struct{}
	if e.watcher != nil {
		changes = e.watcher.Ready()
	}
	always := make(chan time.Time)
	close(always)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		e.now = time.Now()
		busy := e.round()
		e.startCommit()
		e.publish()
		if !busy && e.finished() {
			return
		}
		var next <-chan time.Time
		if at := e.nextDeadline(); busy {
			next = always
		} else if !at.IsZero() {
			timer.Reset(time.Until(at))
			next = timer.C
		}
		select {
		case <-e.stop:
			return
		case <-changes:
			e.now = time.Now()
			e.takeEvents()
		case err := <-e.committed:
			e.now = time.Now()
			e.finishCommit(err)
		case <-e.poke:
		case <-next:
		}
	}
}

func (e *Engine) shutDown() {
	if e.inFlight != nil {
		e.finishCommit(<-e.committed)
	}
	e.applyAcks()
	e.commitNow()
	e.release()
	e.publish()
	close(e.out)
	close(e.stopped)
}

// release frees what the loop holds, without committing.
func (e *Engine) release() {
	if e.watcher != nil {
		e.watcher.Close()
	}
	for _, n := range e.surveys {
		n.forgetContent()
	}
	for _, g := range e.gens {
		e.closeArchive(g)
	}
	e.pool.Close()
}
