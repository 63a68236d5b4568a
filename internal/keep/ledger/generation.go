package ledger

import (
	"sync/atomic"

	"github.com/connectfilelog/connect-filelog/internal/find/window"
	"github.com/connectfilelog/connect-filelog/internal/keep/commit"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/machine"
	"github.com/connectfilelog/connect-filelog/tracker"
)

// Custody is where a generation's bytes are.
type Custody uint8

const (
	// Live is in a file that its writer may still append to.
	Live Custody = iota
	// Sealed is in a copy or an archive.
	Sealed
	// Searching has lost its file. Its successor waits while a copy is looked for.
	Searching
	// Lingering is still looked for, and holds nothing up.
	Lingering
	// Abandoned has no copy, and waits for the acks of what was read.
	Abandoned
	// Tombstone has no entry any more. It is remembered in case a copy arrives late.
	Tombstone
)

func (c Custody) String() string {
	return [...]string{"Live", "Sealed", "Searching", "Lingering", "Abandoned", "Tombstone"}[c]
}

// Homeless reports whether no file holds the generation.
func (c Custody) Homeless() bool {
	return c >= Searching
}

type move = machine.Move[Custody]

var (
	lose    = &move{Name: "file truncated or gone", From: []Custody{Live, Sealed}, To: Searching}
	linger  = &move{Name: "no copy yet", From: []Custody{Searching}, To: Lingering}
	resume  = &move{Name: "a possible copy appears", From: []Custody{Lingering}, To: Searching}
	seal    = &move{Name: "copy found", From: []Custody{Live, Searching, Lingering, Abandoned, Tombstone}, To: Sealed}
	restore = &move{Name: "same path and content", From: []Custody{Searching, Lingering}, To: Live}
	unseal  = &move{Name: "events show a rename", From: []Custody{Sealed}, To: Live}
	abandon = &move{Name: "search ends", From: []Custody{Searching, Lingering}, To: Abandoned}
	bury    = &move{Name: "all acknowledged", From: []Custody{Abandoned}, To: Tombstone}
)

// Diagram draws the moves between the kinds of Custody.
func Diagram() string {
	return machine.Diagram(lose, linger, resume, seal, restore, unseal, abandon, bury)
}

// Generation is one stream of bytes with one id, whichever file holds it.
// Only a Ledger changes it.
type Generation struct {
	id      string
	entry   state.Entry // with the acknowledged checkpoint
	custody Custody
	cursor  Cursor

	prefix   tracker.Prefix[mark]
	lastMark mark
	// obsolete is shared with the tickets since the last reset.
	obsolete *atomic.Bool
	// ceiling, unless it is nil, is the checkpoint that no ack moves the offset past.
	ceiling *state.Checkpoint
	spans   []*Span

	savedBy  commit.Number // the commit that its first record waits for
	doomedBy commit.Number // the commit that its file's deletion waits for
	counted  Totals        // its share of the ledger's
	encode   func() []byte
}

// Cursor is how far a generation has been read.
type Cursor struct {
	Offset int64
	// Tail is the bytes before Offset.
	Tail window.Window
	// Pending says that some of them wait to become a record.
	Pending bool
}

// ID is the _file_id.
func (g *Generation) ID() string { return g.id }

// Entry returns a copy of what is stored.
func (g *Generation) Entry() state.Entry { return g.entry }

// Origin is the selected name under which the generation was found.
func (g *Generation) Origin() string { return string(g.entry.Origin) }

// Seq orders the generations of one origin. It rises when an earlier one is found.
func (g *Generation) Seq() int64 { return g.entry.Seq }

// Custody is where its bytes are.
func (g *Generation) Custody() Custody { return g.custody }

// Cursor is how far it has been read.
func (g *Generation) Cursor() Cursor { return g.cursor }

// Unacknowledged reports whether one of its batches is queued or out.
func (g *Generation) Unacknowledged() bool { return !g.prefix.Settled() }

// Settled reports whether all that was read has gone out and is acknowledged.
func (g *Generation) Settled() bool { return g.prefix.Settled() && !g.cursor.Pending }

// Epoch is the same until the generation's offset is reset.
func (g *Generation) Epoch() Epoch { return Epoch{g.obsolete} }

// Epoch is the time between two resets. It is safe for concurrent use.
type Epoch struct{ obsolete *atomic.Bool }

// Over reports whether a reset has ended it.
func (e Epoch) Over() bool { return e.obsolete.Load() }
