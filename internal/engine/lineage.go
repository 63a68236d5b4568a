package engine

import (
	"cmp"
	"slices"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
)

// live reports whether g still has the name under which it was found.
func (e *Engine) live(g *generation) bool {
	return g.home != nil && e.byName[string(g.Origin)].node == g.home
}

// insert places a new generation in its lineage: before the live one, and
// before any newer one of which nothing has been read.
func (e *Engine) insert(g *generation) {
	lineage := e.lineages[string(g.Origin)]
	at := len(lineage)
	for ; at > 0 && !e.live(g); at-- {
		last := lineage[at-1]
		newer := cmp.Or(cmp.Compare(last.ModTime, g.ModTime), identity.CompareAge(string(last.Path), string(g.Path))) > 0
		if !e.live(last) && (!last.fresh || last.pos > 0 || last.home == nil || !newer) {
			break
		}
	}
	lineage = slices.Insert(lineage, at, g)
	e.gens[g.id], e.lineages[string(g.Origin)] = g, lineage
	for _, later := range lineage[at:] {
		e.seq++
		later.Seq = e.seq
		e.changed(later)
	}
}

// mustWait reports whether an earlier generation has records to send before g's.
func (e *Engine) mustWait(g *generation) bool {
	lineage := e.lineages[string(g.Origin)]
	before := lineage[:max(0, slices.Index(lineage, g))]
	// A writer may have gone on with the renamed file, and its event be late.
	if n := len(before); n > 0 && before[n-1].home != nil && !before[n-1].Sealed {
		e.check(before[n-1].home)
	}
	begun := !g.readAt.IsZero()
	g.waiting = !begun && e.held[string(g.Origin)] || slices.ContainsFunc(before, func(p *generation) bool { return e.owes(p, begun) })
	for _, p := range before {
		if !g.waiting {
			p.owed = 0
		}
	}
	return g.waiting
}

// owes reports whether p holds up a later generation, which may have begun.
func (e *Engine) owes(p *generation, begun bool) bool {
	switch {
	case p.home == nil && p.search == searching:
		return !begun || e.unresolved
	case p.home == nil:
		return p.pending()
	case e.lost[p.home]:
		return true
	case !p.home.confirmed: // A file that cannot be read holds up no other.
		return false
	case p.finishing || !p.unread:
		return p.finishing
	case p.owed == 0:
		p.owed = p.extent()
		return true
	}
	// A file that never stops growing owes only what it had when the wait began.
	return p.pos < p.owed || p.Sealed
}

func (e *Engine) wakeWaiting(origin string) {
	for _, g := range e.lineages[origin] {
		if g.waiting {
			e.wake(g)
		}
	}
}

// watermark is the time before which origin's rotated files are accounted for.
func (e *Engine) watermark(origin string) int64 {
	lineage := e.lineages[origin]
	if len(lineage) == 0 {
		return e.meta.Started
	}
	return slices.MaxFunc(lineage, func(a, b *generation) int { return cmp.Compare(a.Since, b.Since) }).Since
}

// account raises origin's watermark.
func (e *Engine) account(origin string, until int64) {
	if lineage := e.lineages[origin]; len(lineage) > 0 && until > e.watermark(origin) {
		last := lineage[len(lineage)-1]
		last.Since = until
		e.changed(last)
	}
}

// selectedAs returns the selected name that path is, or that links to it, or "".
func (e *Engine) selectedAs(path string) string {
	switch {
	case e.cfg.Paths.Match(path):
		return path
	case len(e.links[path]) > 0:
		return e.links[path][0]
	}
	return ""
}

// rotatedFrom returns the selected name that path looks like a rotation of, or "".
func (e *Engine) rotatedFrom(path string) (origin string) {
	for _, stem := range identity.Stems(path) {
		if origin = cmp.Or(e.selectedAs(stem), origin); len(e.lineages[origin]) > 0 {
			break
		}
	}
	return origin
}
