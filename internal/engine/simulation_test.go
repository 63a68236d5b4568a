package engine

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
)

const (
	liveName = "app.log"
	linkName = "link.log"
)

// world is a writer, a rotator, an output and an operator, acting at random
// on a real directory and the real engine.
type world struct {
	*rig
	oracle
	roll     func(n int) int
	sabotage func(*world)
	trace    []string

	files       map[string]*written
	linked      bool
	out, nacked []*Batch
}

func simulate(t require.TestingT, roll func(n int) int, sabotage func(*world)) {
	dir, err := os.MkdirTemp("", "simulation")
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	glob := []string{"*.log", "."}[roll(2)]
	w := &world{rig: rigIn(t, dir, glob), roll: roll, sabotage: sabotage, files: map[string]*written{}}
	defer w.crash()
	w.cfg.CatchUp, w.cfg.Blocks = roll(2) == 1, roll(2) == 1
	w.cfg.BatchRecords, w.cfg.MaxOpenFiles = []int{0, 1, 3}[roll(3)], []int{0, 0, 1, 2}[roll(4)]
	w.oracle = oracle{readsAll: w.cfg.CatchUp || glob == ".", durable: map[*written]map[int64]bool{}}
	w.note("%s, catch up %t, batches of %d, at most %d open", glob, w.cfg.CatchUp, w.cfg.BatchRecords, w.cfg.MaxOpenFiles)
	w.boot()
	operations := []func(){
		w.appendLines, w.appendLines, w.appendLines, w.appendLate, w.rotateByRename, w.copyTruncate, w.compressOne, w.deleteOne, w.linkLive,
		w.attend, w.attend, w.attend, w.ack, w.ack, w.nack, w.loseEvents, w.wait, w.halt, w.boot, w.quiesce, w.runOnce,
	}
	for steps := 5 + roll(60); steps > 0 && len(w.gens) < len(initials)-2; steps-- {
		operations[roll(len(operations))]()
	}
	w.quiesce()
	w.stop()
	w.restarted()
	w.quiesce()
}

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf(format, args...))
}

func (w *world) judge(err error) {
	if err != nil {
		require.Failf(w.t, err.Error(), "%s\n\n%s", strings.Join(w.trace, "\n"), strings.Join(w.logs, "\n"))
	}
}

// meanwhile lets the engine in between two steps of an operation.
func (w *world) meanwhile() {
	if w.roll(4) == 1 {
		w.attend()
	}
}

func (w *world) newLive() {
	if n := len(w.gens); n > 0 {
		w.gens[n-1].rotatedAt = len(w.gens[n-1].content)
	}
	g := &written{number: len(w.gens), acked: map[int64]bool{}, counted: map[int64]bool{}, sent: map[int64]bool{}, original: true, announced: w.e != nil}
	w.gens, w.files[liveName] = append(w.gens, g), g
	w.write(liveName, "")
}

func (w *world) appendTo(name string) {
	g, data := w.files[name], ""
	for n := 1 + w.roll(4); n > 0; n-- {
		data += fmt.Sprintf("%c%d%s\n", initials[g.number], len(g.content+g.rest+data), strings.Repeat("-", []int{0, 30, 600}[w.roll(3)]))
	}
	cut := len(g.rest + data)
	if w.roll(4) == 1 {
		cut -= 1 + w.roll(2)
	}
	data, g.rest = (g.rest + data)[:cut], (g.rest + data)[cut:]
	g.content += data
	g.kept = len(g.content)
	w.note("append to %s (%c) up to %d", name, initials[g.number], len(g.content))
	w.append(name, data)
}

func (w *world) appendLines() {
	if w.files[liveName] == nil {
		w.newLive()
	}
	w.appendTo(liveName)
}

// appendLate is a writer that has not yet reopened its log.
func (w *world) appendLate() {
	if g := w.files[liveName+".1"]; g != nil && !g.closed && g.found > 0 {
		w.appendTo(liveName + ".1")
	}
}

func (w *world) rotated() []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(w.files)), func(name string) bool { return name == liveName })
	slices.SortFunc(names, identity.CompareAge)
	return names
}

func (w *world) move(from, to string) {
	w.note("rename %s to %s", from, to)
	w.rename(from, to)
	w.files[to] = w.files[from]
	delete(w.files, from)
	w.meanwhile()
}

func (w *world) renumber() {
	for _, name := range w.rotated() {
		_, n, _ := identity.Number(name)
		w.move(name, strings.Replace(name, fmt.Sprint(".", n), fmt.Sprint(".", n+1), 1))
	}
}

func (w *world) rotateByRename() {
	if w.files[liveName] == nil {
		return
	}
	w.unlink()
	w.renumber()
	if w.move(liveName, liveName+".1"); w.roll(2) == 1 {
		w.newLive()
	}
}

// inTwoWrites makes a file with the engine looking on.
func (w *world) inTwoWrites(name, data string) {
	cut := []int{0, min(1, len(data)), len(data) / 2}[w.roll(3)]
	w.note("write %d of %d bytes to %s", cut, len(data), name)
	w.write(name, data[:cut])
	w.meanwhile()
	w.note("write the rest")
	w.append(name, data[cut:])
	w.meanwhile()
}

func (w *world) copyTruncate() {
	g := w.files[liveName]
	if g == nil {
		return
	}
	w.renumber()
	w.inTwoWrites(liveName+".1", g.content)
	copied := len(g.content)
	if copied > identity.WindowLen && g.rest == "" && w.roll(3) == 1 { // These lines are in no copy.
		w.appendTo(liveName)
		w.meanwhile()
	}
	w.note("truncate")
	w.files[liveName+".1"] = g
	g.kept, g.closed, g.original, g.heldOpen, g.announced = copied, true, false, false, false
	w.newLive()
}

func (w *world) compressOne() {
	plain := slices.DeleteFunc(w.rotated(), func(name string) bool { _, archive := identity.TrimArchive(name); return archive })
	if len(plain) == 0 {
		return
	}
	from := plain[w.roll(len(plain))]
	g, to := w.files[from], from+[]string{".gz", ".zst"}[w.roll(2)]
	w.inTwoWrites(to, pack(to, g.content[:g.kept]))
	w.setTime(to, w.modified(from))
	w.note("remove %s", from)
	w.remove(from)
	delete(w.files, from)
	w.files[to], g.closed, g.original = g, true, false
}

func (w *world) deleteOne() {
	names := slices.Sorted(maps.Keys(w.files))
	if len(names) == 0 {
		return
	}
	name := names[w.roll(len(names))]
	w.unlink()
	w.note("remove %s", name)
	w.remove(name)
	g := w.files[name]
	g.kept, g.closed, g.original = -1, true, false
	delete(w.files, name)
}

func (w *world) linkLive() {
	if w.linked || w.files[liveName] == nil {
		return
	}
	kind := w.roll(2)
	w.note("link, kind %d", kind)
	w.must([]func(string, string) error{os.Link, os.Symlink}[kind](w.path(liveName), w.path(linkName)))
	w.linked, w.changes = true, append(w.changes, watch.Change{Path: w.path(linkName), Created: true})
}

func (w *world) unlink() {
	if w.linked {
		w.note("unlink")
		w.remove(linkName)
		w.linked = false
	}
}

// saw updates the model after the engine has been told of the directory.
func (w *world) saw(byEvents bool) {
	for name, g := range w.files {
		if g.original && (name == liveName || g.found > 0 || byEvents && g.announced) {
			g.ordered = g.ordered || name == liveName && g.found == 0 && g.content != ""
			g.found, g.heldOpen = len(g.content), w.cfg.MaxOpenFiles == 0
		}
	}
}

// attend has the engine look, by events or by a rescan, and do some of its work.
func (w *world) attend() {
	if w.e == nil {
		return
	}
	complete := !slices.ContainsFunc(w.changes, func(c watch.Change) bool { return c.Path == "" })
	if complete && w.roll(3) != 1 {
		w.note("events")
		w.notify()
	} else {
		w.note("rescan")
		w.changes, complete = nil, false
		w.loseAnnouncements()
		w.rescan()
	}
	w.work(1 + w.roll(8))
	w.saw(complete)
}

func (w *world) work(rounds int) {
	w.note("%d rounds", rounds)
	for ; rounds > 0; rounds-- {
		w.sabotage(w)
		if w.round(); w.roll(3) != 1 {
			w.take()
		}
	}
}

func (w *world) take() bool {
	b := w.next()
	if b == nil {
		return false
	}
	w.note("out: %s, %d messages from %d", b.Filename, len(b.Messages), b.Messages[0].Offset)
	for _, r := range recordsOf(b) {
		w.judge(w.emitted(r))
	}
	w.out = append(w.out, b)
	return true
}

func (w *world) acknowledge(b *Batch) {
	w.note("ack: %s from %d", b.Filename, b.Messages[0].Offset)
	for _, r := range recordsOf(b) {
		w.source(r).acked[r.offset], w.source(r).counted[r.offset] = true, true
	}
	b.Ack()
}

func (w *world) ack() {
	w.out, w.nacked = append(w.out, w.nacked...), nil // The input replays those as they were.
	if len(w.out) > 0 {
		i := w.roll(len(w.out))
		w.acknowledge(w.out[i])
		w.out = slices.Delete(w.out, i, i+1)
	}
}

func (w *world) nack() {
	if len(w.out) > 0 {
		w.out, w.nacked = w.out[1:], append(w.nacked, w.out[0])
	}
}

// loseEvents leaves a mark in the queue, so that the next look is a rescan.
func (w *world) loseEvents() {
	w.changes = []watch.Change{{}}
	w.loseAnnouncements()
}

func (w *world) loseAnnouncements() {
	for _, g := range w.gens {
		g.announced = false
	}
}

// wait lets time pass for an engine that has not heard of the latest changes.
func (w *world) wait() {
	span := []time.Duration{200 * time.Millisecond, 2 * time.Second, 7 * time.Second}[w.roll(3)]
	w.note("wait %v", span)
	if w.now = w.now.Add(span); w.e != nil {
		w.work(1 + w.roll(8))
	}
}

func (w *world) halt() {
	if w.e == nil {
		return
	}
	if w.roll(2) == 1 {
		w.note("crash")
		w.crash()
	} else {
		w.note("stop")
		w.stop()
		w.committed()
	}
	w.out, w.nacked = nil, nil
	w.restarted()
}

func (w *world) boot() {
	if w.e == nil {
		w.note("start")
		w.start()
		w.saw(false)
	}
}

// runOnce is a whole run with stop_at_eof, unless that would send a torn line, as it may.
func (w *world) runOnce() {
	if w.e != nil || slices.ContainsFunc(w.gens, func(g *written) bool { return g.rest != "" && !g.closed }) {
		return
	}
	w.note("stop_at_eof")
	w.cfg.StopAtEOF = true
	if w.quiesce(); !w.e.finished() {
		w.judge(errors.New("stop_at_eof does not end"))
	}
	w.stop()
	w.restarted()
	w.cfg.StopAtEOF = false
}

// quiesce gives the engine a working output and all the time that it may take.
func (w *world) quiesce() {
	w.boot()
	w.note("quiesce")
	w.changes = nil
	w.loseAnnouncements()
	w.rescan()
	w.saw(false)
	for range 8 {
		for rounds, busy := 0, true; busy; rounds++ {
			if rounds > 2000 {
				w.judge(errors.New("the engine spins"))
			}
			w.sabotage(w)
			busy = w.round()
			busy = w.take() || busy || len(w.e.acks) > 0
			for _, b := range append(w.out, w.nacked...) {
				w.acknowledge(b)
				busy = true
			}
			w.out, w.nacked = nil, nil
		}
		w.now = w.now.Add(2 * time.Second)
	}
	w.committed()
	w.judge(w.complete(w.logged("ERROR") + w.logged("WARN")))
}

func TestSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// rapid favours small numbers, which would starve the later operations.
		simulate(t, func(n int) int { return int(rapid.Uint16().Draw(t, "roll")) * 7919 % 65537 % n }, func(*world) {})
	})
}

// verdict is a test that stops at its first failure, and keeps it.
type verdict struct{ message string }

func (v *verdict) Errorf(format string, args ...any) { v.message = fmt.Sprintf(format, args...) }
func (v *verdict) FailNow()                          { panic(v) }

func (v *verdict) of(seed uint64, sabotage func(*world)) (message string) {
	defer func() {
		if fault := recover(); fault != nil && fault != v {
			panic(fault)
		}
		message = v.message
	}()
	simulate(v, rand.New(rand.NewPCG(seed, 0)).IntN, sabotage)
	return ""
}

func TestTheOracleCatchesABrokenEngine(t *testing.T) {
	each := func(harm func(*Engine, *generation)) func(*world) {
		return func(w *world) {
			for _, g := range w.e.gens {
				harm(w.e, g)
			}
		}
	}
	for name, c := range map[string]struct {
		sabotage func(*world)
		finding  string
	}{
		"commits before the ack": {each(func(e *Engine, g *generation) {
			if g.Checkpoint != g.sent {
				g.Checkpoint = g.sent
				e.changed(g)
			}
		}), "never delivered"},
		"never commits":     {each(func(_ *Engine, g *generation) { g.Offset, g.Tail = 0, identity.Window{} }), "repeated"},
		"recovers nothing":  {func(w *world) { clear(w.e.orphans) }, "wrong file id"},
		"reads nothing":     {each(func(_ *Engine, g *generation) { g.limit = 0 }), "never delivered"},
		"forgets the order": {func(w *world) { clear(w.e.lineages) }, "went out before"},
		"sends torn lines":  {func(w *world) { w.e.cfg.PartialLineTimeout = time.Nanosecond }, "torn"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(500) {
				if strings.Contains(new(verdict).of(seed, c.sabotage), c.finding) {
					return
				}
			}
			t.Errorf("no sequence found %q", c.finding)
		})
	}
}
