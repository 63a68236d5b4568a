package engine

import (
	"time"

	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

// turn reads one batch of g, if nothing has to come first.
func (e *Engine) turn(g *generation) {
	if g.home != nil { // Its name and size are confirmed before they label any record.
		e.check(g.home)
	}
	if g.place = nil; e.gens[g.id] == nil {
		return
	}
	g.waiting = false
	switch n := g.home; {
	case n == nil:
		e.windUp(g)
	case e.lost[n] || !n.confirmed || n.drained:
	case e.waitsForCommit(g):
	case (g.unread || g.pending()) && e.mustWait(g):
	case g.home != n || !e.settled(): // Looking at its predecessor has changed something.
		e.wake(g)
	default:
		e.read(g)
	}
	if g.place == nil && len(e.starved) > 0 { // It has to wait, so another may use its decoder's memory.
		e.closeArchive(g)
	}
	if !g.waiting {
		e.wakeWaiting(string(g.Origin))
	}
}

// windUp sends what an orphan has pending, and forgets it once that is acknowledged.
func (e *Engine) windUp(g *generation) {
	if g.search == searching {
		return
	}
	if g.pending() && !e.mustWait(g) {
		e.send(g, chunk{records: g.framer.Flush(newRecords())}, true)
	}
	if g.search == abandoned && !g.pending() && g.prefix.Settled() {
		e.forget(g)
	}
}

// batchLimit also bounds a batch in bytes where short records make long bodies.
func (e *Engine) batchLimit(g *generation) int {
	if g.framer == nil { // Its header is still to be read.
		g.header = e.cfg.Format.NewHeader()
	}
	switch overhead := e.cfg.Format.Overhead(g.header); {
	case overhead < 0:
		return min(e.cfg.BatchRecords, 64)
	case overhead > 0:
		return min(e.cfg.BatchRecords, 1+4*chunkLen/overhead)
	}
	return e.cfg.BatchRecords
}

func (e *Engine) read(g *generation) {
	limit := e.batchLimit(g)
	if g.turnLeft == 0 {
		g.turnLeft = e.cfg.TurnRecords
	}
	if g.turnLeft > 0 {
		limit = min(limit, g.turnLeft)
	}
	c, next := e.fill(g, limit)
	count, flushed := frame.Count(c.records), false
	if next == atEnd && count >= limit && g.pending() {
		next = goesOn
	}
	if g.unread, g.finishing = next != atEnd, false; next == atEnd {
		c.records, flushed = e.atEnd(g, c.records)
	}
	e.send(g, c, flushed)
	switch g.turnLeft = max(0, g.turnLeft-count); {
	case next != goesOn:
		g.turnLeft = 0
	case g.turnLeft > 0 && count > 0 && g.place == nil:
		g.place = e.ready.PushFront(g)
	default:
		g.turnLeft = 0
		e.wake(g)
	}
}

// atEnd runs when all that g has for now is read. It appends what may no
// longer wait, and has g woken when more may not.
func (e *Engine) atEnd(g *generation, records []frame.Record) (_ []frame.Record, flushed bool) {
	n := g.home
	e.closeArchive(g)
	defer n.rest()
	switch {
	case g.Sealed || e.cfg.StopAtEOF:
		short := g.Sealed && g.available() < g.Size
		switch {
		case g.limit < g.available() || e.cfg.StopAtEOF && n.touched && !g.Sealed: // It is for the next run.
			return records, false
		case (g.pending() || short) && !e.elapsed(g, n.changedAt, settleTime):
			g.finishing = true
			return records, false
		case short:
			e.reportLoss(g, "the copy that holds it ends there", g.available())
		}
		if len(n.names) == 0 {
			e.drain(n)
		}
		flushed = true
	case len(n.names) == 0 && e.removedAndQuiet(g):
		e.drain(n)
		flushed = true
	case g.framer != nil && e.cfg.PartialLineTimeout > 0 && g.framer.Unterminated():
		flushed = e.elapsed(g, g.readAt, e.cfg.PartialLineTimeout)
	}
	switch {
	case g.framer == nil:
	case flushed:
		records = g.framer.Flush(records)
	default:
		records = g.framer.Expire(records, e.now)
		e.wakeAt(g, g.framer.Due())
	}
	return records, flushed
}

// elapsed reports whether span has passed since then, and if not wakes g when it has.
func (e *Engine) elapsed(g *generation, since time.Time, span time.Duration) bool {
	if e.now.Sub(since) >= span {
		return true
	}
	e.wakeAt(g, since.Add(span))
	return false
}

func (e *Engine) removedAndQuiet(g *generation) bool {
	n := g.home
	if e.elapsed(g, n.removedAt, e.cfg.CloseRemovedAfter) && e.elapsed(g, n.changedAt, e.cfg.CloseRemovedAfter) {
		return true
	}
	e.wakeAt(g, e.now.Add(pollTime)) // Its writes send no events.
	return false
}

// drain closes a removed file for good. One last search for it follows a
// little later, so that the files of a directory can share it.
func (e *Engine) drain(n *node) {
	n.file.Close()
	n.drained, e.drained = true, append(e.drained, n)
	e.drainedAt = earlier(e.drainedAt, e.now.Add(pollTime/5))
}
