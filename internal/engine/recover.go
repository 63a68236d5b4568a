package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// search is how the search for an orphan's copy stands.
type search int

const (
	// searching holds its successor back.
	searching search = iota
	// lingering has found nothing, and gives a copy a moment to appear.
	lingering
	abandoned
)

// orphan parts g from its home, and starts the search for another.
func (e *Engine) orphan(g *generation) {
	e.closeArchive(g)
	g.home.gen, g.home, g.Gone = nil, nil, true
	g.search, g.searchEnd, g.finishing, g.zerosTo, g.dataAt = searching, time.Time{}, false, 0, 0
	e.orphans[g], e.unresolved = true, true
	e.changed(g)
}

// A generation and a file are kin if they share one of these keys.
func (g *generation) keys() []string {
	keys := []string{string(g.Origin), string(g.Path), string(g.Target), string(g.Alias)}
	if stem, _, numbered := identity.Number(string(g.Path)); numbered {
		keys = append(keys, stem+numberedArchive)
	}
	if dir := filepath.Dir(string(g.Path)); dir != filepath.Dir(string(g.Origin)) { // It is a symlink's rotated target.
		keys = append(keys, identity.Stems(string(g.Path))...)
	}
	return keys
}

// numberedArchive ends the key that joins app.log.1 to app.log.2.gz. No path has a NUL.
const numberedArchive = "\x00"

func keysOf(path string) []string {
	keys := append(identity.LooseStems(path), path)
	_, archive := identity.TrimArchive(path)
	if stem, _, numbered := identity.Number(path); numbered && archive {
		keys = append(keys, stem+numberedArchive)
	}
	return keys
}

// findSiblings makes strangers of the files that are named like an orphan:
// when its search begins or loses a lead, and once more before it ends.
func (e *Engine) findSiblings() {
	sought := map[string]map[string]bool{}
	for g := range e.orphans {
		if slices.ContainsFunc(g.leads, e.dropped) { // It may live on in an archive.
			g.searchEnd, g.leads = time.Time{}, nil
		}
		begins, ends := g.searchEnd.IsZero(), g.search == lingering && !g.searchEnd.After(e.now)
		if begins {
			if g.searchEnd = e.now; !e.cfg.StopAtEOF {
				g.searchEnd = e.now.Add(settleTime)
			}
		}
		if !begins && !ends || g.Head.Len == 0 {
			continue
		}
		for _, dir := range directories(g.Path, g.Target) {
			if sought[dir] == nil {
				sought[dir] = map[string]bool{}
			}
			for _, key := range g.keys() {
				sought[dir][key] = true
			}
		}
	}
	for dir, keys := range sought {
		_ = comb(dir, func(paths []string) bool { // A rescan reports a directory that cannot be read.
			for _, path := range paths {
				if slices.ContainsFunc(keysOf(path), func(key string) bool { return keys[key] }) {
					e.look(path, max(wantedByOrphan, e.interestIn(path)))
				}
			}
			return false
		})
	}
}

// rehomeOrphans returns the strangers that an orphan may yet take.
func (e *Engine) rehomeOrphans(strangers []*node) (reserved map[*node]bool) {
	if len(e.orphans) == 0 {
		return nil
	}
	kin := map[string][]*node{}
	for _, n := range strangers {
		for _, key := range keysOf(n.name.Path) {
			kin[key] = append(kin[key], n)
		}
	}
	reserved = map[*node]bool{}
	for _, g := range sorted(e.orphans, bySeq) {
		candidates := map[*node]bool{}
		for _, key := range g.keys() {
			for _, n := range kin[key] {
				candidates[n] = true
			}
		}
		if g.searchEnd.IsZero() { // It was made an orphan just now.
			e.unresolved = true
			return e.strangers
		}
		e.rehome(g, sorted(candidates, g.likelier), reserved)
		e.wakeWaiting(string(g.Origin))
	}
	return reserved
}

// predates reports whether n was last written before g was. Some compressors
// keep whole seconds only.
func (g *generation) predates(n *node) bool {
	return n.info.ModTime < g.ModTime-g.ModTime%int64(time.Second)
}

// likelier orders the candidates for g. Generations may all begin alike, and
// then g is in the first file that was written after it.
func (g *generation) likelier(a, b *node) int {
	rank := func(n *node) int {
		switch {
		case g.predates(n):
			return 2
		case n.info.ModTime < g.ModTime:
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), byAge(a, b))
}

// likeness is how a stranger's content compares with an orphan's.
type likeness int

const (
	unlike likeness = iota
	undecided
	unreadable
	// shorter is a copy that was made before the last lines that we read.
	shorter
	// partial has all that was read, but not all that there was.
	partial
	whole
)

func (e *Engine) rehome(g *generation, candidates []*node, reserved map[*node]bool) {
	var best *node
	found, open, blind := unlike, false, false
	g.leads = nil
	for _, n := range candidates {
		like := e.compare(g, n)
		if like != unlike {
			reserved[n], g.leads = true, append(g.leads, n)
		}
		open, blind = open || like == undecided, blind || like == unreadable
		if like > unreadable && (like > found || like == found && n.contentSize() > best.contentSize()) {
			best, found = n, like
		}
		if found == whole {
			break
		}
	}
	switch {
	case open:
		g.search = searching
	case found >= partial:
		e.adopt(g, best)
	case blind: // Each rescan tries that file again.
		g.search = lingering
		e.wake(g)
	case g.Head.Len > 0 && g.searchEnd.After(e.now):
		g.search, e.resolveAt = lingering, earlier(e.resolveAt, g.searchEnd)
		e.wake(g)
	case found == shorter:
		e.adoptShorter(g, best)
	default:
		e.abandon(g)
	}
	if !e.orphans[g] {
		g.leads, e.unresolved = nil, e.unresolved || found != unlike // What else it had reserved is free.
	}
}

func (e *Engine) compare(g *generation, n *node) likeness {
	if g.Head.Len == 0 || !e.strangers[n] || g.predates(n) && max(g.pos, g.Head.Len) < identity.WindowLen && n.copyOf != g {
		return unlike
	}
	like, err := e.likeness(g, n)
	switch {
	case errors.Is(err, source.ErrPending) || errors.Is(err, errGrowing):
		return undecided
	case err != nil:
		e.fail(n, err)
	}
	if e.suspect[n.name.Path] { // It was renamed again.
		g.searchEnd = time.Time{}
		return undecided
	}
	if !n.confirmed && !g.predates(n) && n.name.Path != string(g.Origin) {
		return unreadable
	}
	return like
}

func (e *Engine) likeness(g *generation, n *node) (likeness, error) {
	if !n.confirmed || !e.examine(n) {
		return unlike, nil
	}
	// A plain file under the name that g was written under is no copy.
	replaces := !n.isArchive() && !g.Sealed && (n.name.Path == string(g.Origin) || n.name.Path == string(g.Path) && n.info.Inode == g.Inode)
	if replaces && (n.info.Inode == g.Inode || n.name.Path != string(g.Path)) {
		return unlike, nil
	}
	content, err := e.content(n)
	if err != nil {
		return unlike, err
	}
	// Both are asked before either error is looked at, so that one survey serves.
	head, headErr := identity.Holds(content, g.Head)
	tail, tailErr := identity.Holds(content, g.tail)
	if headErr != nil {
		return unlike, headErr
	}
	tooShort := n.mayBecomeArchive() || n.isArchive() && n.survey.Done && n.survey.Size < g.Head.End()
	if !head && !tooShort && n.copyOf != g {
		return unlike, nil
	}
	if err := cmp.Or(tailErr, e.complete(n)); err != nil {
		return unlike, err
	}
	switch size := n.contentSize(); {
	case head && tail && replaces && g.pos < identity.WindowLen:
		// Too little vouches for it, so it is read again. That loses nothing.
		g.Size, g.framer, g.seen = min(g.Size, g.pos), nil, true
	case head && tail && size >= g.Size:
		return whole, nil
	case head && tail:
		return partial, nil
	case replaces || size >= max(g.pos, g.Head.End()) || !head && n.copyOf != g || size == 0:
	case n.info.ModTime > g.ModTime && !n.isArchive() && !e.quiet(n, settleTime):
		return undecided, nil
	case n.copyOf == g || n.info.ModTime <= g.ModTime+int64(settleTime):
		return shorter, nil
	}
	return unlike, nil
}

func (e *Engine) adopt(g *generation, n *node) {
	if n.isArchive() || n.name.Path != string(g.Path) || g.IsArchive() {
		g.Sealed = true
		if rest := n.contentSize() - max(g.pos, g.Delivered(n.contentSize())); rest > 0 && n.name.Path != string(g.Path) {
			e.logf(slog.LevelInfo, "Recovering %d bytes of %q from %q.", rest, g.Path, n.name.Path)
		}
	} else if n.info.Size < g.Size && !g.Sealed {
		e.reportLoss(g, "the file that replaced it is shorter", n.info.Size)
	}
	delete(e.orphans, g)
	g.search, g.missed = searching, false
	e.house(g, n)
}

// adoptShorter ends g at the end of its copy, once all that was read beyond
// that is acknowledged. The entry then keeps the copy from being read as new.
func (e *Engine) adoptShorter(g *generation, n *node) {
	g.search = lingering
	if g.pending() || !g.prefix.Settled() {
		e.wake(g)
		return
	}
	content, _ := e.content(n)
	size := n.contentSize()
	head, headErr := source.Read(content, g.Head.At, identity.WindowLen)
	tail, tailErr := identity.ReadTail(content, size)
	if headErr != nil || tailErr != nil {
		e.abandon(g)
		return
	}
	e.reportLoss(g, "they were written between its copy and its truncation", size)
	g.Head, g.Size = identity.Head(g.Head.At, head), size
	if to := (state.Checkpoint{Tail: tail}); size < g.pos {
		to.Offset = size
		e.moveTo(g, to)
	}
	g.Sealed = true
	e.adopt(g, n)
}

func (e *Engine) abandon(g *generation) {
	delete(e.orphans, g)
	g.search = abandoned
	why := "it was truncated or removed, and no copy of it lies beside it"
	if !g.seen {
		why = "it was removed or truncated while the input was stopped, and no copy of it lies beside it"
	}
	if !e.reportLoss(g, why, 0) && !g.seen && !g.Sealed {
		e.logf(slog.LevelWarn, "%q was removed or truncated while the input was stopped. Anything written to it after offset %d was not read.", g.Path, g.Size)
	}
	e.wake(g)
}

// takesOver reports whether n continues the deleted file whose name it took,
// as after a restore or an rsync, while that one is still held open.
func (e *Engine) takesOver(n *node) bool {
	var old *node
	for _, removed := range e.removed[unnumbered(n.name.Path)] {
		if removed.name.Path == n.name.Path {
			old = removed
		}
	}
	if old == nil || old.gen == nil || n.isArchive() || old.gen.IsArchive() || old.gen.pos < identity.WindowLen ||
		!old.deleted && old.info.Inode.Dev == n.info.Inode.Dev {
		return false
	}
	g := old.gen
	same, _ := identity.Holds(n.file, g.Head, g.tail)
	covers, err := identity.IsPrefix(old.file, old.info.Size, n.file)
	if !same || !covers && err == nil {
		return false
	}
	old.gen = nil
	e.drop(old)
	e.adopt(g, n)
	return true
}
