package engine

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

// scans is what rescans keep from one to the next.
type scans struct {
	scan     int
	starting bool
	// history is, during a scan without earlier ones, the end of each origin's past.
	history map[string]int64
	// past maps an origin to the last scan that passed over a rotated file of it.
	past map[string]int
	// unannounced is what the last rescan found changed, less what events have named since.
	unannounced map[string]bool
	// suspect is names that led elsewhere when they were opened.
	suspect map[string]bool
	// logged maps each standing complaint to the scan that last had it.
	logged map[string]int
	// awaited is the paths that were reported missing.
	awaited map[string]bool
}

func newScans() scans {
	return scans{past: map[string]int{}, unannounced: map[string]bool{}, suspect: map[string]bool{}, logged: map[string]int{}, awaited: map[string]bool{}}
}

// once logs a complaint unless it still stands from before.
func (e *Engine) once(key string, level slog.Level, format string, args ...any) {
	if _, standing := e.logged[key]; !standing {
		e.logf(level, format, args...)
	}
	e.logged[key] = e.scan
}

// walker is a pattern.Visitor.
type walker struct {
	*Engine
	entered map[string]source.Info
	// shaky is the directories that changed, or failed, while they were read.
	shaky map[string]bool
}

func (e *Engine) newWalker() walker {
	return walker{e, map[string]source.Info{}, map[string]bool{}}
}

func (w walker) Enter(dir string) bool {
	info, err := source.StatDir(dir)
	if err == nil && info.Inode == w.privateInode {
		return false
	}
	w.watch(dir)
	w.entered[dir] = info
	return true
}

func (w walker) File(path string, isSelected bool) {
	why := unselected
	if isSelected {
		why = selected
	} else if w.byName[path].node == nil && w.heirs[path].origin == "" && len(identity.Stems(path)) == 0 {
		return
	}
	w.visit(path, why)
}

func (w walker) visit(path string, why interest) {
	if w.look(path, why) {
		w.unannounced[path] = true
	}
	// NULs can be filled in through a mapping, which changes no time.
	if n := w.byName[path].node; n != nil && n.gen != nil && n.confirmed && n.gen.pos < n.gen.extent() {
		n.gen.zerosTo = 0
		w.offer(n.gen)
	}
}

func (w walker) Leave(dir string, err error) {
	if err != nil && !source.IsMissing(err) {
		w.complain(dir, err)
	}
	if info, _ := source.StatDir(dir); err != nil || info != w.entered[dir] {
		w.shaky[dir] = true
	}
}

// rescan looks at every name. It alone makes the engine correct; events make it prompt.
func (e *Engine) rescan() {
	e.scan++
	clear(e.unannounced)
	if e.meta.Started == 0 {
		e.history = map[string]int64{}
	}
	w := e.newWalker()
	e.cfg.Paths.Walk("/", w)
	for link := range e.targets {
		if e.byName[link].scan != e.scan {
			w.visit(link, selected)
		}
		if target := e.targets[link]; target != "" {
			w.list(filepath.Dir(target))
		}
	}
	for path, b := range e.byName {
		if b.scan != e.scan {
			w.visit(path, e.interestIn(path))
		}
	}
	for n := range e.parked {
		e.lost[n] = true
	}
	e.unresolved = e.unresolved || len(e.strangers) > 0
	e.checkBases()
	e.markStart()
	e.settle()
	e.history = nil
	e.vet(w.shaky)
	e.dropStale()
	if !e.cfg.StopAtEOF {
		e.rescanAt = e.now.Add(e.cfg.Rescan.Next())
		e.verdictAt = e.now.Add(min(pollTime, e.cfg.Rescan.Init))
	}
	if e.starting {
		clear(e.unannounced)
	}
}

// list visits a directory that no pattern leads to.
func (w walker) list(dir string) {
	if _, done := w.entered[dir]; done || !w.Enter(dir) {
		return
	}
	paths, err := listDir(dir)
	for _, path := range paths {
		w.File(path, w.interestIn(path) == selected)
	}
	w.shaky[dir] = err != nil
	w.Leave(dir, nil) // The links work without a listing.
}

// markStart records the time of a scan that has no earlier one.
func (e *Engine) markStart() {
	if e.history == nil {
		return
	}
	const clockLag = 20 * time.Millisecond // File times come from a coarser clock.
	e.meta.Started, e.metaDirty = e.now.Add(-clockLag).UnixNano(), true
	for _, until := range e.history {
		e.meta.Started = max(e.meta.Started, until)
	}
}

// judgeRescan resets the backoff if the last rescan found what no event has
// announced, now that the events of that moment have had time to arrive.
func (e *Engine) judgeRescan() {
	if len(e.unannounced) > 0 {
		e.cfg.Rescan.Reset()
		e.rescanAt = earlier(e.rescanAt, e.now.Add(e.cfg.Rescan.Next()-min(pollTime, e.cfg.Rescan.Init)))
	}
}

// vet lets watermarks follow the live generations whose directories were
// read undisturbed, and hold nothing undecided.
func (e *Engine) vet(shaky map[string]bool) {
	for n := range e.strangers {
		if e.undecided(n) {
			shaky[filepath.Dir(n.name.Path)] = true
		}
	}
	for _, g := range e.gens {
		if g.vetted || g.Head.Len == 0 || !e.live(g) {
			continue
		}
		g.vetted = true
		for _, dir := range directories(g.Path, g.Target) {
			g.vetted = g.vetted && !shaky[dir]
		}
		if g.vetted {
			e.account(string(g.Origin), g.ModTime)
		}
	}
}

// dropStale forgets what two scans in a row have not met.
func (e *Engine) dropStale() {
	stale := func(_ string, scan int) bool { return scan < e.scan-1 }
	maps.DeleteFunc(e.logged, stale)
	maps.DeleteFunc(e.past, stale)
	maps.DeleteFunc(e.heirs, func(path string, h heir) bool { return stale(path, h.scan) })
	for _, g := range e.gens {
		if g.search == abandoned {
			e.wake(g)
		}
	}
	e.unwatch(func(_ string, w watched) bool { return w.scan != e.scan })
}

func (e *Engine) checkBases() {
	known := map[state.Path]source.Inode{}
	for _, base := range e.cfg.Paths.Bases() {
		stat, err := os.Stat(base)
		if source.IsMissing(err) && !e.awaited[base] {
			e.awaited[base] = true
			e.logf(slog.LevelWarn, "%q does not exist, and is waited for.", base)
		} else if err != nil && !source.IsMissing(err) {
			e.complain(base, err)
		}
		dirs := []string{base, filepath.Dir(base)}
		if err == nil && stat.IsDir() {
			dirs = dirs[:1]
		}
		for _, dir := range dirs {
			inode, was := e.meta.Bases[state.Path(dir)]
			if info, empty, err := inspectDir(dir); err == nil && (!empty || !was) {
				e.metaDirty = e.metaDirty || inode != info.Inode
				inode, was = info.Inode, true
			}
			if was {
				known[state.Path(dir)] = inode
			}
		}
	}
	if e.meta.Bases = known; e.metaDirty {
		e.commitAt = earlier(e.commitAt, e.now.Add(e.cfg.CommitInterval))
	}
}

func inspectDir(dir string) (info source.Info, empty bool, err error) {
	if info, err = source.StatDir(dir); err != nil {
		return info, false, err
	}
	_, err = readNames(dir, 1)
	if errors.Is(err, io.EOF) {
		return info, true, nil
	}
	return info, false, err
}
