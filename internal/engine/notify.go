package engine

import (
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// heir is a name that a selected file was renamed to, until it is looked at.
type heir struct {
	origin string
	scan   int
}

type watched struct {
	inode source.Inode
	scan  int
}

func (e *Engine) startWatcher() {
	if e.cfg.NoEvents || e.cfg.StopAtEOF {
		return
	}
	var err error
	if e.watcher, err = watch.New(); err != nil && !errors.Is(err, watch.ErrUnsupported) {
		e.logf(slog.LevelWarn, "File events are not available, so only rescans find changes: %v", err)
	}
}

// watch asks for a directory's events, once in each scan.
func (e *Engine) watch(dir string) {
	if w, ok := e.watched[dir]; e.watcher == nil || ok && w.scan == e.scan {
		return
	}
	info, err := source.StatDir(dir)
	if err != nil {
		return
	}
	e.watched[dir] = watched{info.Inode, e.scan}
	if err := e.watcher.Add(dir); err != nil && !source.IsMissing(err) && !errors.Is(err, os.ErrPermission) {
		e.once("watch", slog.LevelWarn, "Cannot watch %q, so only rescans find changes there: %v", dir, err)
	}
}

func (e *Engine) unwatch(stale func(dir string, w watched) bool) {
	before := len(e.watched)
	if maps.DeleteFunc(e.watched, stale); len(e.watched) < before {
		e.watcher.Retain(func(dir string) bool { _, ok := e.watched[dir]; return ok })
	}
}

func (e *Engine) takeEvents() {
	if e.watcher != nil {
		e.notify(e.watcher.Take())
	}
}

// notify looks at the names that events gave, as they are now.
func (e *Engine) notify(changes []watch.Change, overflow bool) {
	if overflow {
		e.once("overflow", slog.LevelWarn, "The queue of file events overflowed, so all files are rescanned.")
		e.rescanAt = e.now
	}
	e.replayRenames(changes)
	for _, c := range changes {
		for _, link := range slices.Clone(e.links[c.Path]) {
			e.announce(link, false)
		}
		e.announce(c.Path, c.Removed)
		if _, isWatched := e.watched[c.Path]; isWatched {
			e.revisit(c.Path)
		} else if !c.Written && e.byName[c.Path].node == nil {
			e.cfg.Paths.Walk(c.Path, e.newWalker())
		}
	}
}

// replayRenames finds the names that selected files ended up with, however
// many they had in between.
func (e *Engine) replayRenames(changes []watch.Change) {
	origins := map[string]string{}
	for _, c := range changes {
		if !c.Created && !c.Removed {
			continue
		}
		origin, replayed := origins[c.From]
		switch {
		case c.From == "" || filepath.Dir(c.From) != filepath.Dir(c.Path):
			origin = ""
		case origin == "" && replayed:
			origin = e.selectedAs(c.From)
		case origin == "":
			origin = e.originOf(c.From)
		}
		origins[c.From], origins[c.Path] = "", origin
	}
	for path, origin := range origins {
		if delete(e.heirs, path); origin != "" {
			e.heirs[path] = heir{origin, e.scan}
		}
	}
}

// originOf returns the selected name that the file at path has or had, or "".
func (e *Engine) originOf(path string) string {
	n := e.byName[path].node
	switch {
	case e.heirs[path].origin != "":
		return e.heirs[path].origin
	case n != nil && n.gen != nil && !n.gen.Sealed:
		return string(n.gen.Origin)
	case n != nil && n.renamed:
		return n.origin
	case n != nil && (n.gen != nil || n.copyOf != nil): // A copy stays a copy.
		return ""
	}
	return e.selectedAs(path)
}

func (e *Engine) announce(path string, removed bool) {
	delete(e.unannounced, path)
	n := e.byName[path].node
	if n != nil && n.gen != nil { // A rewrite may keep both size and time.
		n.confirmed = false
	}
	e.look(path, e.interestIn(path))
	if n != nil && removed && e.lost[n] && n.name.Target == "" { // This spares searches of the directory.
		n.deleted, n.announced = true, true
	}
}

// revisit looks at a watched directory that has itself changed, and at all below it.
func (e *Engine) revisit(dir string) {
	e.unwatch(func(other string, _ watched) bool { return pattern.Within(dir, other) })
	e.cfg.Paths.Walk(dir, e.newWalker())
	for path := range e.byName {
		if pattern.Within(dir, path) {
			e.suspect[path] = true
		}
	}
	for link, target := range e.targets {
		if pattern.Within(dir, target) {
			e.suspect[link] = true
		}
	}
	_, isWatched := e.watched[dir]
	if _, parentWatched := e.watched[filepath.Dir(dir)]; !isWatched && !parentWatched { // Nothing would announce its return.
		e.rescanAt = earlier(e.rescanAt, e.now.Add(pollTime/5))
	}
}

// checkWatch notices a directory that went while one of its files was held
// open, for which there is no event.
func (e *Engine) checkWatch(dir string) {
	if w, ok := e.watched[dir]; ok {
		if info, _ := source.StatDir(dir); info.Inode != w.inode {
			e.revisit(dir)
		}
	}
}
