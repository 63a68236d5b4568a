package engine

import (
	"cmp"
	"container/list"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
	"github.com/connectfilelog/connect-filelog/tracker"
)

type ticket = tracker.Ticket[*state.Checkpoint]

// generation is one stream of bytes with one id, whichever file holds it.
type generation struct {
	id          string
	state.Entry       // with the acknowledged checkpoint
	home        *node // nil for an orphan

	reader
	prefix tracker.Prefix[*state.Checkpoint]
	// obsolete is shared with the batches since the last reset.
	obsolete *atomic.Bool
	savedBy  int   // the commit that its first record waits for
	limit    int64 // where stop_at_eof ends
	counted  Stats // its share of the totals

	place     *list.Element // in the queue for turns
	alarm     time.Time
	turnLeft  int
	unread    bool  // it may have bytes that can be read now
	finishing bool  // what is pending is about to go out
	waiting   bool  // for an earlier generation
	owed      int64 // how far a later generation waits for it to be read

	fresh  bool // it was found in this run
	seen   bool // a file held it in this run
	vetted bool // no earlier generation is still unknown
	missed bool // it is sealed only because it was not seen under its origin's name

	search    search
	searchEnd time.Time
	leads     []*node // the strangers that the search has not ruled out
}

// reader is how far a generation has been read.
type reader struct {
	pos     int64
	tail    identity.Window   // the bytes before pos
	marks   []identity.Window // the bytes before each of the framer's floors
	framer  *frame.Framer     // nil until the first read
	header  *format.Header
	sent    state.Checkpoint // that of the last batch
	readLen int
	readAt  time.Time
	// zerosTo is how far NULs are known to follow pos, and dataAt where they end.
	zerosTo, dataAt int64

	archive   *source.Archive
	footprint int
}

func readerAt(c state.Checkpoint) reader {
	return reader{pos: c.Offset, tail: c.Tail, sent: c}
}

// ledger is every generation that has an entry.
type ledger struct {
	meta      state.Meta
	veryFirst bool                     // there was no state
	unskipped map[state.Unskipped]bool // those of meta, during the first scan
	gens      map[string]*generation
	// lineages holds the generations of each origin, oldest first.
	lineages map[string][]*generation
	// held is the origins that may be about to gain an earlier generation.
	held map[string]bool
	// missed is the watermarks that wait until no earlier file is undecided.
	missed  map[string]int64
	orphans map[*generation]bool
	seq     int64
	totals  Stats
}

func newLedger() ledger {
	return ledger{
		gens: map[string]*generation{}, lineages: map[string][]*generation{}, missed: map[string]int64{}, orphans: map[*generation]bool{},
	}
}

func bySeq(a, b *generation) int {
	return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.id, b.id))
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

func newGeneration(id string, entry state.Entry) *generation {
	return &generation{
		id: id, Entry: entry, reader: readerAt(entry.Checkpoint),
		obsolete: new(atomic.Bool), limit: math.MaxInt64,
	}
}

// restore expects each stored generation where it was. The first scan tells.
func (e *Engine) restore(entries map[string]*state.Entry) {
	var all []*generation
	for id, entry := range entries {
		if e.cfg.Paths.Match(string(entry.Origin)) {
			all = append(all, newGeneration(id, *entry))
		} else {
			e.dirty[id] = nil
		}
	}
	slices.SortFunc(all, bySeq)
	for _, g := range all {
		e.gens[g.id], e.seq = g, g.Seq
		e.lineages[string(g.Origin)] = append(e.lineages[string(g.Origin)], g)
		e.tally(g)
	}
	// The latest claim to an inode or a name wins.
	for _, g := range slices.Backward(all) {
		if g.Gone || e.byInode[g.Inode] != nil {
			e.orphans[g], e.unresolved = true, true
			continue
		}
		name := identity.Name{Path: string(g.Path), Target: string(g.Target)}
		g.home = e.newNode(name, g.Inode)
		if g.home.gen = g; e.byName[name.Path].node == nil {
			name.Selected = e.cfg.Paths.Match(name.Path)
			e.bind(g.home, name)
		} else {
			e.lost[g.home] = true
		}
	}
}

func (e *Engine) tally(g *generation) {
	var share Stats
	if e.gens[g.id] != nil && !g.Retired() {
		share = Stats{Files: 1, Lag: max(0, g.Size-g.Delivered(g.Size))}
	}
	e.totals.Files += share.Files - g.counted.Files
	e.totals.Lag += share.Lag - g.counted.Lag
	g.counted = share
}

// label is the path that g's records carry.
func (g *generation) label() string {
	// A symlink's rotated target keeps the link's name, which may be all that
	// says whose log it is.
	if g.home != nil && !g.home.name.Selected && filepath.Dir(string(g.Path)) != filepath.Dir(string(g.Origin)) {
		return string(g.Origin)
	}
	return string(g.Path)
}

// available is how many bytes g's home has.
func (g *generation) available() int64 {
	if g.IsArchive() {
		return g.Archive.Content
	}
	return g.home.info.Size
}

// extent is where reading ends for now.
func (g *generation) extent() int64 {
	return min(g.available(), g.limit)
}

func (g *generation) pending() bool {
	return g.framer != nil && g.framer.Pending()
}

// moveTo reads on from a checkpoint, whatever becomes of the batches so far.
func (e *Engine) moveTo(g *generation, to state.Checkpoint) {
	e.closeArchive(g)
	g.obsolete.Store(true)
	g.obsolete, g.prefix = new(atomic.Bool), tracker.Prefix[*state.Checkpoint]{}
	g.Checkpoint, g.reader, g.unread = to, readerAt(to), true
	e.changed(g)
	e.wake(g)
}

// reportLoss accounts for the bytes that g had, beyond both what was read and what is left.
func (e *Engine) reportLoss(g *generation, why string, left int64) (lost bool) {
	from := max(left, g.pos, g.Delivered(g.Size))
	if from >= g.Size {
		return false
	}
	e.events.Count(LostBytes, g.Size-from)
	e.logf(slog.LevelError, "Lost %d bytes of %q, from offset %d: %s.", g.Size-from, g.Path, from, why)
	g.Size = from
	e.changed(g)
	return true
}

// forget deletes g's entry, unless it holds the last watermark that keeps
// rotated files from being taken for missed ones.
func (e *Engine) forget(g *generation) {
	origin := string(g.Origin)
	if _, needed := e.past[origin]; needed && len(e.lineages[origin]) == 1 {
		if kept := (state.Entry{Origin: g.Origin, Seq: g.Seq, Path: g.Path, Since: g.Since, Gone: true, Sealed: true, Aside: true}); g.Entry != kept {
			g.Entry, g.reader = kept, reader{}
			e.changed(g)
		}
		return
	}
	unlist(e.lineages, origin, g)
	e.account(origin, g.Since)
	delete(e.gens, g.id)
	e.changed(g)
	e.dirty[g.id] = nil
}
