package replay

import (
	"cmp"
	"container/list"
	"time"
)

// Batch is records of one file, numbered from 0.
type Batch interface {
	File() string
	// Len counts the records, also those inside blocks.
	Len() int
	// Size is about how many bytes the batch keeps in memory.
	Size() int
	// AllBad reports whether these records all go out with an error. They
	// take another way than the rest, so their acceptance shows nothing.
	AllBad(from, to int) bool
	// Obsolete reports whether the batch needs no delivering any more.
	Obsolete() bool
	// Ack is called once, when every record was accepted or the batch is obsolete.
	Ack()
}

// delivery is a batch from its first sending to its ack.
type delivery[B Batch] struct {
	batch  B
	number int
	since  time.Time
	place  *list.Element
	pieces int // that are not yet accepted
	weight int // in its file's burden, from its first rejection on
}

// piece is adjacent records of a batch that go out together.
type piece[B Batch] struct {
	*delivery[B]
	from, to   int
	rejections int
	// implicated says that it, or a piece that it came from, was rejected alone as a suspect.
	implicated bool
	// strikes counts the rejections that speak against a single record: each
	// came while it was out alone, and after other data had been accepted.
	strikes int
	// seen is the queue's count of acceptances at its last rejection alone.
	seen int
	// refusal is the output's error, once the record goes out as a bad one.
	refusal error
	held    bool
}

func (p *piece[B]) len() int { return p.to - p.from }

// suspect pieces go out apart from other data, since an output that batches would otherwise
// reject the innocent with them. Parts of a suspect are suspects too.
func (p *piece[B]) suspect() bool { return p.rejections >= tries }

// mayJoin reports whether a suspect may go out in a group.
func (p *piece[B]) mayJoin() bool { return p.suspect() && !p.implicated && p.strikes == 0 }

// cut takes the records from at on into a new piece.
func (p *piece[B]) cut(at int) *piece[B] {
	rest := *p
	rest.from, p.to = at, at
	p.pieces++
	return &rest
}

func inOrder[B Batch](a, b *piece[B]) int {
	return cmp.Or(a.number-b.number, a.from-b.from)
}

// Attempt is one sending of the records From to To of a batch, To excluded.
type Attempt[B Batch] struct {
	Batch    B
	From, To int
	// Refusal is nil, or the error with which the one record goes out as a bad record.
	Refusal error

	piece    *piece[B]
	sent     time.Time
	number   int
	led      bool // nothing else was out when it went
	first    bool
	answered bool
}

// backoff is a wait that doubles with each failure in a row.
type backoff struct {
	failures int
	due      time.Time
}

func (b *backoff) fail(now time.Time) {
	b.due = now.Add(min(firstBackoff<<min(b.failures, 10), longestBackoff))
	b.failures++
}
