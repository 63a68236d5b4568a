package engine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// settle decides what the names that were looked at add up to. Each step can
// make work for the others, and the next round takes what is left.
func (e *Engine) settle() {
	for range 4 {
		for _, path := range sorted(e.suspect, strings.Compare) {
			delete(e.suspect, path)
			e.look(path, e.interestIn(path))
		}
		if len(e.lost) > 0 {
			e.locate()
		}
		if e.unresolved && len(e.lost) == 0 {
			e.resolve()
		}
		if e.settled() {
			return
		}
	}
}

func (e *Engine) settled() bool {
	return len(e.suspect) == 0 && len(e.lost) == 0 && !e.unresolved
}

func readNames(dir string, n int) ([]string, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	names, err := f.Readdirnames(n)
	return names, errors.Join(err, f.Close())
}

func listDir(dir string) ([]string, error) {
	paths, err := readNames(dir, 0)
	dir = strings.TrimSuffix(dir, "/")
	for i, name := range paths {
		paths[i] = dir + "/" + name
	}
	return paths, err
}

// comb calls visit with a directory's paths, again if names changed
// meanwhile, since a file that is renamed during a listing can be missed.
func comb(dir string, visit func(paths []string) (done bool)) error {
	for range 3 {
		before, _ := source.StatDir(dir)
		paths, err := listDir(dir)
		if err != nil || visit(paths) {
			return err
		}
		if after, _ := source.StatDir(dir); after == before {
			break
		}
	}
	return nil
}

// locate searches for the files that lost their last name, with one listing
// for all those of a directory.
func (e *Engine) locate() {
	lost := sorted(e.lost, byAge)
	sought, unreadable := map[string][]*node{}, map[string]bool{}
	for _, n := range lost {
		if n.file.IsOpen() {
			info, err := n.file.Stat()
			n.deleted = err == nil && info.Deleted
		}
		for _, dir := range directories(n.name.Path, n.name.Target) {
			if !n.deleted {
				sought[dir] = append(sought[dir], n)
			}
		}
	}
	for dir, nodes := range sought {
		err := comb(dir, func(paths []string) bool {
			// A new name is likelier than one that was taken from another file.
			var unknown, known []string
			for _, path := range paths {
				if e.byName[path].node == nil {
					unknown = append(unknown, path)
				} else {
					known = append(known, path)
				}
			}
			strangers := len(e.strangers)
			for _, group := range [][]string{unknown, known} {
				for _, path := range group {
					e.look(path, e.interestIn(path))
				}
				for len(nodes) > 0 && !e.lost[nodes[0]] {
					nodes = nodes[1:]
				}
				if len(nodes) == 0 && len(e.strangers) == strangers { // A new file may have a better name among the others.
					return true
				}
			}
			return false
		})
		unreadable[dir] = err != nil && !source.IsMissing(err)
	}
	away := map[string]bool{}
	for _, n := range lost {
		if e.lost[n] {
			e.notFound(n, unreadable[filepath.Dir(n.name.Path)], away)
		}
		if n.gen != nil {
			e.wakeWaiting(string(n.gen.Origin))
		}
	}
}

// notFound deals with a file that has left its directory.
func (e *Engine) notFound(n *node, unreadable bool, away map[string]bool) {
	delete(e.lost, n)
	e.checkWatch(filepath.Dir(n.name.Path))
	g := n.gen
	if n.name.Target != "" && !n.drained { // Only its link may have gone.
		n.file.Path = n.name.Target
		_ = n.file.Open()
	}
	switch {
	case n.file.IsOpen() && (g != nil || n.origin != ""):
		e.settleName(n)
		stem := unnumbered(n.name.Path)
		n.removedAt, e.removed[stem] = e.now, append(e.removed[stem], n)
		if e.check(n); g != nil {
			e.wake(g)
		}
	case g == nil:
		e.drop(n)
		e.unresolved = true
	case unreadable || e.isAway(string(g.Origin), away):
		e.settleName(n)
		n.confirmed, e.parked[n] = false, true
	default:
		drained := n.drained && n.announced
		e.orphan(g)
		e.drop(n)
		if drained { // No copy has more than was read, and none is unknown.
			g.searchEnd = e.now
		}
	}
}

// isAway reports whether the base directory of a path is missing, or is an
// empty mount point: its files may come back, so their entries are kept.
func (e *Engine) isAway(path string, known map[string]bool) bool {
	base := ""
	for _, b := range e.cfg.Paths.Bases() {
		if b == path {
			b = filepath.Dir(b)
		}
		if pattern.Within(b, path) && len(b) > len(base) {
			base = b
		}
	}
	if _, ok := known[base]; !ok {
		info, empty, err := inspectDir(base)
		parent, _ := source.StatDir(base + "/..")
		was, recorded := e.meta.Bases[state.Path(base)]
		known[base] = source.IsMissing(err) || empty && (info.Inode.Dev != parent.Inode.Dev || recorded && info.Inode != was)
	}
	return known[base]
}
