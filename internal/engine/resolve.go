package engine

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// resolve decides what each stranger is: an orphan's new home, a rotation's
// copy of a file that is still there, a new generation, or none of ours.
func (e *Engine) resolve() {
	e.findSiblings()
	e.unresolved, e.resolveAt = false, time.Time{}
	wasHeld := e.held
	e.held = map[string]bool{}
	strangers := sorted(e.strangers, byAge)
	reserved := e.rehomeOrphans(strangers)

	// A file comes before the names that may be its copies.
	var rotated []*node
	for _, n := range strangers {
		if len(identity.Stems(n.name.Path)) > 0 {
			rotated = append(rotated, n)
		} else if e.strangers[n] && !reserved[n] {
			e.decide(n)
		}
	}
	for _, n := range rotated {
		if e.strangers[n] && !reserved[n] && e.settled() {
			e.decide(n)
		}
	}
	// A change found on the way may have made an orphan, whose copy is among these.
	if e.unresolved = !e.settled(); len(e.missed) > 0 && !slices.ContainsFunc(rotated, e.undecided) {
		for origin, until := range e.missed {
			e.account(origin, until)
		}
		clear(e.missed)
	}
	e.queueSurveys(strangers)
	for origin := range wasHeld {
		e.wakeWaiting(origin)
	}
}

// claim returns the lineage that a stranger would join, and whether it must be read.
func (e *Engine) claim(n *node) (origin string, wanted bool) {
	switch {
	case n.origin != "":
		return n.origin, true
	case n.name.Selected:
		return n.name.Path, true
	}
	return e.rotatedFrom(n.name.Path), false
}

// undecided reports whether n may yet turn out to be a generation that was missed.
func (e *Engine) undecided(n *node) bool {
	return e.strangers[n] && n.copyOf == nil && n.info.Size > 0
}

// decide admits a stranger, drops it, or leaves it for later.
func (e *Engine) decide(n *node) {
	origin, wanted := e.claim(n)
	if !wanted && (origin == "" || n.info.ModTime < e.watermark(origin)) {
		e.past[origin] = e.scan
		e.drop(n)
		return
	}
	if !n.confirmed || !e.examine(n) || e.takesOver(n) {
		return
	}
	if wanted {
		n.origin = origin
	}
	if n.name.Selected && !n.atVeryFirst {
		origin = e.missedInLineage(n, origin)
	}
	isCopy, err := false, error(nil)
	if !n.renamed || len(identity.Stems(n.origin)) > 0 || n.isArchive() {
		isCopy, err = e.isRotationsCopy(n)
	}
	if err == nil && !isCopy && n.isArchive() {
		err = e.complete(n)
	}
	switch {
	case errors.Is(err, source.ErrPending):
		e.held[origin] = e.held[origin] || wanted || e.cfg.CatchUp
	case errors.Is(err, errGrowing):
	case err != nil:
		e.fail(n, err)
	case isCopy && len(n.names) == 0:
		e.drop(n)
	case isCopy || !wanted && (n.contentSize() == 0 || n.mayBecomeArchive()):
		n.file.Close()
	case wanted || e.cfg.CatchUp:
		e.admit(n, origin, wanted)
	default:
		e.once(n.name.Path, slog.LevelWarn, "%q is a generation of %q that was rotated away unread. catch_up_rotated reads such files.", n.name.Path, origin)
		e.past[origin], e.missed[origin] = e.scan, max(e.missed[origin], n.info.ModTime+1)
		e.drop(n)
	}
}

// missedInLineage puts a selected file that looks like a missed generation
// into its successor's lineage, so that it is read first.
func (e *Engine) missedInLineage(n *node, own string) string {
	origin := e.rotatedFrom(n.name.Path)
	live := e.byName[origin].node
	if live == nil || live.gen == nil || live.gen.pos > 0 || string(live.gen.Origin) != origin ||
		n.info.ModTime < e.watermark(origin) || n.info.ModTime > live.info.ModTime {
		return own
	}
	return origin
}

// originals returns the generations that n, by its name, may be a copy of.
func (e *Engine) originals(n *node) []*generation {
	const maxRenumbering = 16
	found := map[*generation]bool{}
	stems := identity.Stems(n.name.Path)
	if stem, number, _ := identity.Number(n.name.Path); n.isArchive() { // Its original may have been seen last under a lower number.
		for lower := max(1, number-maxRenumbering); lower < number; lower++ {
			stems = append(stems, stem+"."+strconv.Itoa(lower))
		}
	}
	for _, stem := range stems {
		for _, name := range append([]string{stem}, e.links[stem]...) {
			for _, g := range e.lineages[name] {
				found[g] = true
			}
			for _, holder := range append([]*node{e.byName[name].node}, e.removed[unnumbered(name)]...) {
				if holder != nil {
					found[holder.gen] = true
				}
			}
		}
	}
	maps.DeleteFunc(found, func(g *generation, _ bool) bool { return g == nil || g.home == nil || !g.home.confirmed })
	return sorted(found, bySeq)
}

// isRotationsCopy reports whether all of n is in a generation that has another
// home. Such a file waits: to become that home, or to gain lines of its own.
func (e *Engine) isRotationsCopy(n *node) (bool, error) {
	if n.copyOf != nil && n.copyOf.home != nil {
		return true, nil
	}
	originals := e.originals(n)
	if len(originals) == 0 || n.atVeryFirst && !n.isArchive() && n.info.Size > 0 && !n.touched {
		return false, nil
	}
	if n.info.Size == 0 || n.mayBecomeArchive() {
		return true, nil
	}
	if err := e.complete(n); err != nil {
		return false, err
	}
	content, _ := e.content(n)
	for _, g := range slices.Backward(originals) {
		var same bool
		var err error
		switch {
		case g.home == nil:
		case !g.IsArchive():
			same, err = identity.IsPrefix(content, n.contentSize(), g.home.file)
		case n.contentSize() == g.Archive.Content:
			same, err = identity.Holds(content, g.Head, g.tail)
		}
		if same {
			n.copyOf = g
			return true, nil
		}
		if errors.Is(err, source.ErrPending) {
			return false, err
		}
		// The original may have been truncated or deleted since it was last looked at.
		if g.home != nil && g.home.drained {
			e.lost[g.home] = true
		} else if g.home != nil {
			g.home.confirmed = false
			e.check(g.home)
		}
		if !e.settled() {
			return false, source.ErrPending
		}
	}
	return false, nil
}

// admit makes a stranger a new generation.
func (e *Engine) admit(n *node, origin string, wanted bool) {
	g := newGeneration(newID(), state.Entry{
		Origin: state.Path(origin), Path: state.Path(n.name.Path), ModTime: n.info.ModTime, Since: e.watermark(origin), Sealed: !wanted,
	})
	if g.fresh = true; e.history != nil && len(e.lineages[origin]) == 0 {
		g.Since = max(e.history[origin], n.info.ModTime)
	}
	if e.cfg.StopAtEOF && !n.atStart {
		g.limit = 0
	}
	if n.skip && !n.touched {
		if err := e.skipToEnd(g, n); err != nil {
			if errors.Is(err, source.ErrPending) {
				return
			}
			e.logf(slog.LevelWarn, "%q is read from its start, since its end cannot be found: %v", n.name.Path, err)
		}
	}
	if !wanted {
		g.missed = !n.isArchive()
		e.logf(slog.LevelInfo, "Catching up with %q, a generation of %q that was rotated away unread.", n.name.Path, origin)
	}
	g.home = n
	e.insert(g)
	e.saveFirst(g)
	e.house(g, n)
}

// skipToEnd has a new generation begin after its last whole line, or after all of an archive.
func (e *Engine) skipToEnd(g *generation, n *node) error {
	content, _ := e.content(n)
	head, err := source.Read(content, 0, identity.WindowLen)
	end := n.contentSize()
	if err == nil && !n.isArchive() {
		encoding, _ := e.cfg.Frame.Encoding.Detect(head)
		end, err = encoding.LastLineEnd(content, end)
	}
	if err != nil {
		return err
	}
	tail, err := identity.ReadTail(content, end)
	if err == nil {
		e.growHead(g, 0, head)
		g.Offset, g.Tail = end, tail
		g.reader = readerAt(g.Checkpoint)
	}
	return err
}

// house makes a stranger the home of g.
func (e *Engine) house(g *generation, n *node) {
	g.Inode, g.Gone, g.Archive = n.info.Inode, false, state.Archive{}
	if n.isArchive() {
		g.Archive = state.Archive{Size: n.info.Size, Head: n.packed, Content: n.survey.Size}
		g.Sealed, g.Size = true, max(g.Size, n.survey.Size)
		head, _ := source.Read(n.survey, 0, identity.WindowLen)
		if g.Head.At == 0 {
			e.growHead(g, 0, head)
		}
		if n.survey.Damage != nil {
			e.events.Count(OpenErrors, 1)
			e.logf(slog.LevelError, "The archive %q is damaged at offset %d of its content, and what follows cannot be read: %v",
				n.name.Path, n.survey.Size, n.survey.Damage)
		}
	}
	n.forgetContent()
	delete(e.strangers, n)
	g.home, n.gen, n.stranger = n, g, stranger{}
	e.changed(g)
	if e.confirm(n); len(n.names) == 0 {
		e.wake(g)
	}
}
