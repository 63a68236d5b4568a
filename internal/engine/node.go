package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// node is a file on disk. It holds a generation, or is a stranger until
// resolve has decided what it is.
type node struct {
	names identity.Names
	name  identity.Name // the first of names, or the last that it had
	file  *source.File
	gen   *generation

	info      source.Info
	changedAt time.Time
	touched   bool // it changed after it was found
	confirmed bool // its content was found to be gen's, as of info

	removedAt time.Time // when it was found to have no name left
	deleted   bool      // and not merely moved
	announced bool      // events told of that, and so of any copy made before
	drained   bool      // it was read to its end after that

	stranger
}

// disk is what is known of the file system.
type disk struct {
	byName  map[string]binding
	byInode map[source.Inode]*node
	// links maps a target to the selected symlinks that lead to it, and targets back.
	links   map[string][]string
	targets map[string]string
	heirs   map[string]heir

	lost      map[*node]bool     // they have just lost their last name
	removed   map[string][]*node // they have none, but can still be read; by the stem of their last
	parked    map[*node]bool     // their directory is out of reach
	strangers map[*node]bool
	// unresolved says that a stranger or an orphan has changed.
	unresolved bool

	private      string // the metadata directory
	privateInode source.Inode

	watcher *watch.Watcher
	watched map[string]watched
	scans
}

type binding struct {
	node *node
	scan int // the last that saw it
}

func newDisk() disk {
	return disk{
		byName: map[string]binding{}, byInode: map[source.Inode]*node{},
		links: map[string][]string{}, targets: map[string]string{}, heirs: map[string]heir{},
		lost: map[*node]bool{}, removed: map[string][]*node{}, parked: map[*node]bool{}, strangers: map[*node]bool{},
		watched: map[string]watched{}, scans: newScans(),
	}
}

func byAge(a, b *node) int {
	if a.info.ModTime != b.info.ModTime {
		return cmp.Compare(a.info.ModTime, b.info.ModTime)
	}
	return identity.CompareAge(a.name.Path, b.name.Path)
}

// interest is why a name is looked at.
type interest int

const (
	unselected interest = iota
	// wantedByOrphan is for a file that may be a copy, however old it is.
	wantedByOrphan
	selected
)

func (e *Engine) interestIn(path string) interest {
	if e.cfg.Paths.Match(path) {
		return selected
	}
	return unselected
}

// look brings what is known of one name up to date, and reports whether
// anything had changed.
func (e *Engine) look(path string, why interest) (changed bool) {
	info, target, err := source.Stat(path)
	if e.private != "" && pattern.Within(e.private, target) {
		target, err = "", source.ErrGone
	}
	old := e.byName[path].node
	if why == selected {
		e.link(path, target)
	}
	if err != nil && (target != "" || !source.IsMissing(err)) && (why == selected || old != nil) {
		e.complain(path, err)
	}
	if err != nil && !source.IsMissing(err) {
		if old != nil {
			old.confirmed = false
		}
		return false
	}
	if old != nil && (err != nil || old.info.Inode != info.Inode) {
		e.unbind(old, path)
		old, changed = nil, true
	}
	if err != nil {
		return changed
	}
	name := identity.Name{Path: path, Target: target, Selected: why == selected}
	n := e.byInode[info.Inode]
	switch {
	case n == nil && e.worthKnowing(name, why, info):
		n = e.newNode(name, info.Inode)
		n.atStart, n.atVeryFirst = e.starting, e.veryFirst
		n.skip = e.unskipped[state.Unskipped{Inode: info.Inode, Size: info.Size, ModTime: info.ModTime}] ||
			e.veryFirst && (e.cfg.StartAtEnd || e.cfg.IgnoreOlder > 0 && e.now.Sub(time.Unix(0, info.ModTime)) >= e.cfg.IgnoreOlder)
		e.strangers[n] = true
	case n == nil || old == nil && !name.Selected && !e.mayTake(n, name):
		return changed
	}
	if old == nil && len(n.names) > 0 { // A new name often means that the first has gone.
		if first, _, err := source.Stat(n.name.Path); source.IsMissing(err) || err == nil && first.Inode != info.Inode {
			if err == nil { // Another file has it now.
				e.suspect[n.name.Path] = true
			}
			e.unbind(n, n.name.Path)
		}
	}
	if old == nil { // Without a descriptor, the inode may be another file's by now.
		n.confirmed, changed = false, true
		if !n.file.IsOpen() {
			n.origin, n.renamed = "", false
		}
	}
	if h, ok := e.heirs[path]; ok {
		delete(e.heirs, path)
		n.origin, n.renamed = h.origin, true
		if g := n.gen; g != nil && g.missed { // The events were only late, and its writer may go on.
			g.Sealed, g.missed, n.confirmed = false, false, false
			e.changed(g)
		}
	}
	e.bind(n, name)
	return e.refresh(n, info) || changed
}

// worthKnowing reports whether a file that is not known is to become a stranger.
func (e *Engine) worthKnowing(name identity.Name, why interest, info source.Info) bool {
	if name.Selected || name.Target != "" {
		return name.Selected
	}
	if why == wantedByOrphan || e.heirs[name.Path].origin != "" {
		return true
	}
	origin := e.rotatedFrom(name.Path)
	switch {
	case origin == "":
		return false
	case e.history != nil && len(e.lineages[origin]) == 0:
		e.history[origin] = max(e.history[origin], min(info.ModTime, e.now.UnixNano())+1)
	case info.ModTime >= e.watermark(origin):
		return true
	}
	e.past[origin] = e.scan
	return false
}

// mayTake reports whether n is followed under a name that is not selected.
func (e *Engine) mayTake(n *node, name identity.Name) bool {
	switch {
	case name.Target != "" || !slices.Contains(directories(n.name.Path, n.name.Target), filepath.Dir(name.Path)):
		return false
	case filepath.Base(name.Path) == filepath.Base(n.name.Target): // It was not renamed: this is where its link led.
		return false
	case n.gen == nil || n.gen.Head.Len > 0 || n.file.IsOpen():
		return true
	}
	// No content can tell whether the inode was reused, so the name has to.
	origin := string(n.gen.Origin)
	return e.heirs[name.Path].origin == origin || e.rotatedFrom(name.Path) == origin
}

// directories returns where a file may be found after a rotation.
func directories[P ~string](path, target P) []string {
	if target == "" {
		return []string{filepath.Dir(string(path))}
	}
	return slices.Compact([]string{filepath.Dir(string(path)), filepath.Dir(string(target))})
}

func (e *Engine) newNode(name identity.Name, inode source.Inode) *node {
	n := &node{name: name, info: source.Info{Inode: inode, Size: math.MinInt64}, file: e.pool.File(name.Path, inode)}
	e.byInode[inode] = n
	return n
}

func (e *Engine) bind(n *node, name identity.Name) {
	e.byName[name.Path] = binding{n, e.scan}
	if n.names = n.names.With(name); n.gen == nil || !n.names[0].Selected && name.Selected {
		n.names.Choose()
	}
	e.settleName(n)
	n.name, n.file.Path, n.deleted, n.announced = n.names[0], n.names[0].Path, false, false
}

// unnumbered is the name that a file keeps while logrotate renumbers it.
func unnumbered(path string) string {
	stem, _, _ := identity.Number(path)
	return stem
}

// settleName takes n off the lists of files without a name.
func (e *Engine) settleName(n *node) {
	if !n.removedAt.IsZero() {
		unlist(e.removed, unnumbered(n.name.Path), n)
	}
	delete(e.lost, n)
	delete(e.parked, n)
	n.removedAt, n.drained = time.Time{}, false
}

func (e *Engine) unbind(n *node, path string) {
	delete(e.byName, path)
	if n.names = n.names.Without(path); len(n.names) == 0 {
		e.lost[n] = true
		n.file.SetNeed(source.Unnamed)
		return
	}
	n.name, n.file.Path, n.confirmed = n.names[0], n.names[0].Path, false
	e.check(n)
}

// drop forgets a file that holds no generation.
func (e *Engine) drop(n *node) {
	for _, name := range n.names {
		delete(e.byName, name.Path)
	}
	n.names = nil
	e.settleName(n)
	n.forgetContent()
	n.file.Close()
	delete(e.strangers, n)
	delete(e.byInode, n.info.Inode)
}

func (e *Engine) dropped(n *node) bool {
	return e.byInode[n.info.Inode] != n
}

// link keeps track of where a selected name leads, so that events there reach it.
func (e *Engine) link(path, target string) {
	if old := e.targets[path]; old != target {
		delete(e.targets, path)
		unlist(e.links, old, path)
		if target != "" {
			e.targets[path], e.links[target] = target, append(e.links[target], path)
		}
	}
	if target != "" {
		e.watch(filepath.Dir(target))
	}
}

// check looks at a known file, through its name or else its descriptor.
func (e *Engine) check(n *node) {
	switch {
	case len(n.names) > 0 && n.name.Selected:
		e.look(n.name.Path, selected)
	case len(n.names) > 0:
		e.look(n.name.Path, unselected)
	case n.removedAt.IsZero() || n.drained:
	case n.deleted && !n.file.IsOpen(): // Its old name could only lead to another file in its inode.
		e.fail(n, source.ErrGone)
	default:
		info, err := n.file.Stat()
		if err != nil {
			e.fail(n, err)
			return
		}
		n.deleted = info.Deleted
		e.refresh(n, info)
	}
}

// refresh takes a new stat of n, and reports whether its content changed.
func (e *Engine) refresh(n *node, info source.Info) (changed bool) {
	if info == n.info && n.confirmed {
		return false
	}
	if changed = info.Size != n.info.Size || info.ModTime != n.info.ModTime; n.info.Size < 0 { // It is the first.
		n.changedAt = e.now.Add(-max(0, e.now.Sub(time.Unix(0, info.ModTime))))
	} else if changed {
		n.changedAt, n.touched = e.now, true
	}
	if n.info = info; n.gen != nil {
		e.confirm(n)
		return changed
	}
	if n.confirmed, e.unresolved = true, true; changed {
		n.forgetContent()
	}
	return changed
}

// fail notes that n cannot be read now. Its next event or rescan tries again.
func (e *Engine) fail(n *node, err error) {
	n.confirmed = false
	n.file.Close() // A new descriptor may do what a stale one cannot.
	switch {
	case len(n.names) == 0:
		e.settleName(n)
		n.name.Target = ""
		e.lost[n] = true
	case errors.Is(err, source.ErrGone):
		e.suspect[n.name.Path] = true
		return
	}
	if !errors.Is(err, source.ErrGone) {
		e.complain(n.name.Path, err)
	}
	if n.gen != nil {
		e.wakeWaiting(string(n.gen.Origin))
	}
}

func (e *Engine) complain(path string, err error) {
	e.events.Count(OpenErrors, 1)
	e.once(path, slog.LevelError, "Cannot read %q, and will try again: %v", path, err)
}
