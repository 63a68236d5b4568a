package replay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const recordSize = 200

var errRejected = errors.New("400")

type record struct {
	file     string
	number   int
	poison   bool // the main output never takes it
	bad      bool // it goes to the dead letters from the start
	accepted int
	dead     int
	refused  int
	// history has an r for each rejection alone, and an a where other data was accepted since the last.
	history string
	seen    int
}

type batch struct {
	w        *world
	records  []*record
	obsolete bool
	acks     int
}

func (b *batch) File() string   { return b.records[0].file }
func (b *batch) Len() int       { return len(b.records) }
func (b *batch) Size() int      { return len(b.records) * recordSize }
func (b *batch) Obsolete() bool { return b.obsolete }

func (b *batch) AllBad(from, to int) bool {
	return !slices.ContainsFunc(b.records[from:to], func(r *record) bool { return !r.bad })
}

// Ack is where a record would be lost: its offset can be committed from here on.
func (b *batch) Ack() {
	b.acks++
	b.w.inMemory -= b.Size()
	require.Equal(b.w.t, 1, b.acks)
	for _, r := range b.records {
		if !b.obsolete && r.accepted+r.dead == 0 {
			b.w.t.Fatalf("%s:%d was acknowledged and never delivered", r.file, r.number)
		}
	}
}

type request struct {
	attempts []*Attempt[*batch]
	due      time.Time
}

// world is files, an input's loop and an output, on a clock of their own.
type world struct {
	t          *testing.T
	rng        *rand.Rand
	q          *Queue[*batch]
	start, now time.Time

	// The output: it gathers attempts for a period or up to a count, and answers them together.
	period, latency time.Duration
	count, inFlight int
	down            func() bool
	noDeadLetters   bool
	gathering       request
	requests        []request

	batchLen  int
	unread    map[string][]*record
	files     []string
	standings map[string]Standing
	records   []*record
	batches   []*batch
	order     []*record // of acceptance

	acceptances, sends, inMemory, peak int
}

func newWorld(t *testing.T, seed uint64, policy Policy) *world {
	w := &world{
		t: t, rng: rand.New(rand.NewPCG(seed, 0)), start: time.Unix(1e9, 0), now: time.Unix(1e9, 0),
		latency: time.Millisecond, inFlight: 1, batchLen: 1000, down: func() bool { return false },
		unread: map[string][]*record{}, standings: map[string]Standing{},
	}
	w.q = New[*batch](policy, w)
	return w
}

func (w *world) FileIs(file string, standing Standing) { w.standings[file] = standing }

// Refused checks the definition against what the output saw.
func (w *world) Refused(refusal Refusal[*batch]) {
	r := refusal.Batch.records[refusal.Record]
	require.Regexp(w.t, "r.*ar.*ar", r.history)
	require.ErrorIs(w.t, refusal.Err, errRejected)
	r.refused, r.history = r.refused+1, ""
}

func (w *world) write(file string, n int, poison ...int) []*record {
	if _, known := w.unread[file]; !known {
		w.files = append(w.files, file)
	}
	for i := range n {
		r := &record{file: file, number: len(w.records), poison: slices.Contains(poison, i)}
		w.records, w.unread[file] = append(w.records, r), append(w.unread[file], r)
	}
	return w.records[len(w.records)-n:]
}

// read takes the files in turn, as the engine does.
func (w *world) read() *batch {
	for range w.files {
		file := w.files[0]
		w.files = append(w.files[1:], file)
		if n := min(len(w.unread[file]), w.batchLen); n > 0 && w.standings[file] == Flowing {
			b := &batch{w: w, records: w.unread[file][:n]}
			w.unread[file], w.batches = w.unread[file][n:], append(w.batches, b)
			w.inMemory += b.Size()
			w.peak = max(w.peak, w.inMemory)
			return b
		}
	}
	return nil
}

func (w *world) send(a *Attempt[*batch]) {
	w.sends++
	if len(w.gathering.attempts) == 0 {
		w.gathering.due = w.now.Add(w.period)
	}
	w.gathering.attempts = append(w.gathering.attempts, a)
	gathered := 0
	for _, a := range w.gathering.attempts {
		gathered += a.To - a.From
	}
	if w.count > 0 && gathered >= w.count || w.count == 0 && w.period == 0 {
		w.flush()
	}
}

func (w *world) flush() {
	w.gathering.due = w.now.Add(w.latency + time.Duration(w.rng.Int64N(int64(w.latency))))
	w.requests, w.gathering = append(w.requests, w.gathering), request{}
	slices.SortStableFunc(w.requests, func(a, b request) int { return a.due.Compare(b.due) })
}

// answer plays a switch on errored(), with a main output that takes a request whole or not at all.
func (w *world) answer(req request) {
	var main, dead []*record
	isDead := func(a *Attempt[*batch], r *record) bool { return !w.noDeadLetters && (r.bad || a.Refusal != nil) }
	for _, a := range req.attempts {
		for _, r := range a.Batch.records[a.From:a.To] {
			if isDead(a, r) {
				dead = append(dead, r)
			} else {
				main = append(main, r)
			}
		}
	}
	for _, r := range dead {
		r.dead++
	}
	var err error
	if len(main) > 0 && (w.down() || slices.ContainsFunc(main, func(r *record) bool { return r.poison })) {
		err = errRejected
	} else if len(main) > 0 {
		w.acceptances++
		for _, r := range main {
			r.accepted, w.order = r.accepted+1, append(w.order, r)
		}
	}
	if all := slices.Concat(main, dead); err != nil && len(all) == 1 {
		if all[0].seen != w.acceptances {
			all[0].history += "a"
		}
		all[0].history, all[0].seen = all[0].history+"r", w.acceptances
	}
	for _, a := range req.attempts {
		w.q.Answer(a, err, w.now)
	}
}

func (w *world) run(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); {
		next := end
		soonest := func(t time.Time) {
			if t.Before(next) {
				next = t
			}
		}
		if len(w.requests) < w.inFlight {
			step := w.q.Next(w.now)
			if step.Wait < 0 {
				w.t.Fatalf("a wait of %v", step.Wait)
			}
			if step.Read {
				if b := w.read(); b != nil {
					step.Send = w.q.Add(b, w.now)
				}
			}
			if step.Send != nil {
				w.send(step.Send)
				continue
			}
			if step.Wait > 0 {
				soonest(w.now.Add(step.Wait))
			}
		}
		timed := w.period > 0 && len(w.gathering.attempts) > 0
		if timed {
			soonest(w.gathering.due)
		}
		if len(w.requests) > 0 {
			soonest(w.requests[0].due)
		}
		if w.now = next; timed && !w.now.Before(w.gathering.due) {
			w.flush()
		}
		for len(w.requests) > 0 && !w.now.Before(w.requests[0].due) {
			req := w.requests[0]
			w.requests = w.requests[1:]
			w.answer(req)
		}
	}
}

// runUntil gives the input a trickle of other data meanwhile.
func (w *world) runUntil(limit time.Duration, done func() bool) {
	w.t.Helper()
	for end := w.now.Add(limit); !done(); w.run(max(time.Second, w.period)) {
		if w.now.After(end) {
			w.t.Fatalf("not within %v: %s", limit, w)
		}
		w.write("trickle", 1)
	}
}

func (w *world) String() string {
	return fmt.Sprintf("%d of %d records accepted, %d sends, %d pieces wait, %d are held, standings %v",
		len(w.order), len(w.records), w.sends, len(w.q.waiting), len(w.q.held), w.standings)
}

func (w *world) downUntil(d time.Duration) {
	w.down = func() bool { return w.now.Sub(w.start) < d }
}

func delivered(records []*record) func() bool {
	return func() bool {
		return !slices.ContainsFunc(records, func(r *record) bool { return r.accepted+r.dead == 0 })
	}
}

func refusals(records []*record) (n int) {
	for _, r := range records {
		n += r.refused
	}
	return n
}
