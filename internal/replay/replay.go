// Package replay decides what an input sends next while its output rejects
// data. It tells a record that the output will never take from an outage, by
// halving what is rejected and by seeing whether other data gets through.
// It does no I/O, and is told the time.
//
// Benthos's own replay resends only the messages that an error names, which
// behind some outputs loses the rest.
package replay

import (
	"container/list"
	"slices"
	"time"
)

const (
	// tries is the rejections after which a batch is halved, and the strikes after which a record is refused.
	tries = 3

	firstBackoff   = 50 * time.Millisecond
	longestBackoff = 3 * time.Second

	// A retry of a held record keeps all else waiting, so it gets a small share of the time.
	shortestRest = 5 * time.Second
	longestRest  = 2 * time.Minute
	restPerRetry = 10
)

// Policy is what becomes of a refused record.
type Policy int

const (
	// Hold pauses the record's file, and retries the record slowly.
	Hold Policy = iota
	// Stream sends it as a bad record. If that is refused too, it is held.
	Stream
)

// Refusal is a record that the output will not take, while it takes others.
type Refusal[B Batch] struct {
	Batch    B
	Record   int
	Err      error
	Streamed bool
}

// Listener is called from within a Queue's methods.
type Listener[B Batch] interface {
	Refused(Refusal[B])
	// FileIs says that a file's standing has changed. Only a Flowing file is to be read.
	FileIs(file string, standing Standing)
}

// Queue follows batches from their first sending to their ack. Its caller
// sends what Add and Next return, and keeps its calls apart.
type Queue[B Batch] struct {
	policy   Policy
	listener Listener[B]

	unacked list.List   // of *delivery, oldest first
	waiting []*piece[B] // in the order in which they were read
	held    []*piece[B] // in the order of their next retries
	burdens map[string]*burden

	sent, accepted       int
	flights, suspectsOut int
	heldRecords          int
	lastSent             time.Time

	replays, probes backoff
	retryHeld       time.Time
	// half is the piece to send at once, since the one that it came from was rejected.
	half  *piece[B]
	group group
	// streak counts the steps of the search since new data last had a turn.
	streak int

	patience time.Duration
	crowded  bool
}

// New returns an empty Queue.
func New[B Batch](policy Policy, listener Listener[B]) *Queue[B] {
	return &Queue[B]{policy: policy, listener: listener, burdens: map[string]*burden{}, patience: firstPatience}
}

// Add takes a batch that was just read, and returns its first attempt.
func (q *Queue[B]) Add(batch B, now time.Time) *Attempt[B] {
	d := &delivery[B]{batch: batch, number: q.sent, since: now, pieces: 1}
	d.place = q.unacked.PushBack(d)
	a := q.send(&piece[B]{delivery: d, to: batch.Len()}, now)
	a.first, q.streak = true, 0
	return a
}

func (q *Queue[B]) send(p *piece[B], now time.Time) *Attempt[B] {
	q.sent++
	q.flights++
	if q.lastSent = now; p.suspect() {
		q.suspectsOut++
	}
	return &Attempt[B]{Batch: p.batch, From: p.from, To: p.to, Refusal: p.refusal, piece: p, sent: now, number: q.sent, led: q.flights == 1}
}

// Answer takes the output's answer, nil for an acceptance. Only the first for
// an attempt counts. It reports whether Next may now say something else.
func (q *Queue[B]) Answer(a *Attempt[B], rejection error, now time.Time) (changed bool) {
	if a.answered {
		return false
	}
	p := a.piece
	a.answered, q.crowded = true, false
	if q.flights--; p.suspect() {
		q.suspectsOut--
	}
	q.group.answer(rejection != nil, q.flights == 0)
	changed = rejection != nil || p.rejections > 0 || q.troubled()
	if rejection == nil {
		q.accept(p, changed)
	} else {
		q.reject(a, rejection, now)
	}
	if !q.troubled() {
		q.patience, q.group = firstPatience, group{}
	}
	return changed
}

func (q *Queue[B]) troubled() bool {
	return len(q.waiting)+len(q.held)+q.suspectsOut > 0
}

func (q *Queue[B]) accept(p *piece[B], matters bool) {
	if matters && p.refusal == nil && !p.batch.AllBad(p.from, p.to) {
		q.accepted++
		q.replays, q.probes = backoff{}, backoff{}
		if p.strikes > 0 && !p.held {
			q.pardon()
		}
	}
	if p.held {
		q.retryHeld = time.Time{} // What cured this record may have cured the others.
	}
	q.finish(p)
}

// pardon joins the pieces again after an outage, which is what it was when a
// record is accepted that had been rejected alone. An hour of it leaves
// hundreds of pieces, and each would take a turn of its own.
func (q *Queue[B]) pardon() {
	joined := q.waiting[:0]
	var last *piece[B]
	for _, p := range q.waiting {
		switch {
		case p.strikes >= tries-1 || p.refusal != nil: // An output that often fails must not shield these for ever.
			joined, last = append(joined, p), nil
		case last != nil && last.delivery == p.delivery && last.to == p.from:
			last.to = p.to
			p.pieces--
		default:
			p.rejections, p.strikes, p.implicated = 0, 0, false
			joined, last = append(joined, p), p
		}
	}
	clear(q.waiting[len(joined):])
	q.waiting, q.half = joined, nil
}

func (q *Queue[B]) finish(p *piece[B]) {
	weight := 0
	if p.pieces--; p.pieces == 0 {
		weight = p.weight
		q.unacked.Remove(p.place)
		p.batch.Ack()
	}
	if p.held {
		q.burden(p.batch.File(), -weight, -1)
	} else if weight > 0 {
		q.burden(p.batch.File(), -weight, 0)
	}
}

func (q *Queue[B]) reject(a *Attempt[B], err error, now time.Time) {
	p, alone := a.piece, a.led && a.number == q.sent
	if p.held {
		q.held = append(q.held, p)
		q.retryHeld = now.Add(min(max(shortestRest, restPerRetry*now.Sub(a.sent)), longestRest))
		return
	}
	if p.weight == 0 {
		p.weight = max(1, p.batch.Size())
		q.burden(p.batch.File(), p.weight, 0)
	}
	if a.first {
		q.probes.fail(now)
	}
	p.implicated = p.implicated || alone && p.suspect()
	p.rejections++
	telling := false
	switch {
	case p.len() > 1 && (p.rejections == tries || p.suspect() && alone):
		q.wait(p.cut(p.from + p.len()/2))
		q.half, telling = p, true
	case p.len() == 1 && alone:
		if telling = p.strikes > 0 && q.accepted > p.seen; telling || p.strikes == 0 {
			p.strikes++
		}
		p.seen = q.accepted
	}
	// Batches that were out together fail together, and that is one failure.
	if !telling && !now.Before(q.replays.due) {
		q.replays.fail(now)
	}
	if p.strikes < tries {
		q.wait(p)
	} else {
		q.refuse(p, err, now)
	}
}

func (q *Queue[B]) refuse(p *piece[B], err error, now time.Time) {
	streamed := q.policy == Stream && p.refusal == nil
	q.listener.Refused(Refusal[B]{Batch: p.batch, Record: p.from, Err: err, Streamed: streamed})
	if streamed {
		p.refusal, p.strikes, q.half = err, 0, p
		q.wait(p)
		return
	}
	if len(q.held) == 0 {
		q.retryHeld = now.Add(shortestRest)
	}
	p.held, q.held = true, append(q.held, p)
	q.burden(p.batch.File(), 0, 1)
}

func (q *Queue[B]) wait(p *piece[B]) {
	at, _ := slices.BinarySearchFunc(q.waiting, p, inOrder)
	q.waiting = slices.Insert(q.waiting, at, p)
}

// Oldest returns the batch that has waited longest for its ack, and since when.
func (q *Queue[B]) Oldest() (batch B, since time.Time, ok bool) {
	front := q.unacked.Front()
	if front == nil {
		return batch, since, false
	}
	d := front.Value.(*delivery[B])
	return d.batch, d.since, true
}
