package replay

import (
	"slices"
	"time"
)

const (
	// Patience is how long a suspect waits to be alone. An output whose
	// batching has a count and no period answers only when it is sent more.
	firstPatience   = 2 * time.Second
	longestPatience = time.Minute

	// New data gets a turn after so many steps, so that a file with many
	// refused records holds up no other.
	longestStreak = 8
	turn          = 5 * time.Millisecond

	// longestWait is how soon an obsolete batch is noticed.
	longestWait = time.Second
)

// Step is what to do next.
type Step[B Batch] struct {
	// Send is nil, or goes out now.
	Send *Attempt[B]
	// Read says that a new batch may be read and added.
	Read bool
	// Wait is the time after which to ask again. With 0, only an answer changes the step.
	Wait time.Duration
}

// Next says what to do now.
func (q *Queue[B]) Next(now time.Time) Step[B] {
	if !q.troubled() {
		return Step[B]{Read: true}
	}
	q.dropObsolete()
	ready := q.ready()
	if q.group.room > 0 {
		if at := slices.IndexFunc(ready, (*piece[B]).mayJoin); at >= 0 {
			q.group.join()
			return q.take(ready[at], now)
		}
	}
	heldIsDue := len(q.held) > 0 && !now.Before(q.retryHeld)
	if !heldIsDue && q.suspectsOut == 0 && !slices.ContainsFunc(ready, (*piece[B]).suspect) {
		return q.replay(ready, now)
	}
	if q.flights > 0 && !q.crowded {
		if end := q.lastSent.Add(q.patience); now.Before(end) {
			return waitUntil[B](end, now)
		}
		q.crowded, q.patience = true, min(2*q.patience, longestPatience)
	}
	switch {
	case heldIsDue:
		p := q.held[0]
		q.held, q.retryHeld = slices.Delete(q.held, 0, 1), now.Add(shortestRest)
		return Step[B]{Send: q.send(p, now)}
	case q.crowded:
		return q.replay(ready, now)
	}
	return q.search(ready, now)
}

func waitUntil[B Batch](due, now time.Time) Step[B] {
	return Step[B]{Wait: min(due.Sub(now), longestWait)}
}

// replay sends the oldest piece as it is, and reads nothing while one waits.
func (q *Queue[B]) replay(ready []*piece[B], now time.Time) Step[B] {
	switch {
	case len(ready) == 0:
		return Step[B]{Read: true, Wait: longestWait}
	case now.Before(q.replays.due):
		return waitUntil[B](q.replays.due, now)
	}
	return q.take(ready[0], now)
}

// search sends one piece or one group at a time, and new data in the pauses between them.
func (q *Queue[B]) search(ready []*piece[B], now time.Time) Step[B] {
	if slices.Contains(ready, q.half) {
		return q.lead(q.half, now)
	}
	mayRead := q.hasRoom()
	if q.streak >= longestStreak && !now.Before(q.replays.due) && mayRead {
		q.streak, q.replays.due = 0, now.Add(turn)
	}
	if !now.Before(q.replays.due) {
		return q.lead(q.choose(ready), now)
	}
	if mayRead && now.Before(q.probes.due) && q.probes.due.Before(q.replays.due) {
		return waitUntil[B](q.probes.due, now)
	}
	step := waitUntil[B](q.replays.due, now)
	step.Read = mayRead && !now.Before(q.probes.due)
	return step
}

// choose returns the piece whose answer tells the most.
func (q *Queue[B]) choose(ready []*piece[B]) *piece[B] {
	var accused, first, largest *piece[B]
	for _, p := range slices.Backward(ready) {
		if p.strikes > 0 {
			accused = p
		} else if first = p; largest == nil || p.len() > largest.len() {
			largest = p
		}
	}
	if at := slices.IndexFunc(ready, func(p *piece[B]) bool { return p.strikes > 0 && q.accepted > p.seen }); at >= 0 {
		return ready[at]
	}
	// Whether it is the record or an outage takes other data to tell. One
	// record is enough for that, and leaves the rest for the next time.
	switch round := q.replays.failures % 3; {
	case accused == nil:
		return first
	case first == nil:
		return ready[q.replays.failures%len(ready)]
	case round == 0 && q.replays.failures > 0:
		return accused
	case round == 2: // Refused records often come in a row, so this looks far from them.
		return q.probe(largest, largest.to-1)
	}
	return q.probe(first, first.from)
}

// probe makes a piece of the first or the last record of p.
func (q *Queue[B]) probe(p *piece[B], record int) *piece[B] {
	if p.len() == 1 {
		return p
	}
	rest := p.cut(max(record, p.from+1))
	if q.wait(rest); record == p.from {
		return p
	}
	return rest
}

// lead sends a piece while nothing else is out.
func (q *Queue[B]) lead(p *piece[B], now time.Time) Step[B] {
	if q.streak++; p.mayJoin() {
		q.group.begin()
	}
	return q.take(p, now)
}

func (q *Queue[B]) take(p *piece[B], now time.Time) Step[B] {
	at := slices.Index(q.waiting, p)
	q.waiting, q.half = slices.Delete(q.waiting, at, at+1), nil
	return Step[B]{Send: q.send(p, now)}
}

func (q *Queue[B]) dropObsolete() {
	drop := func(p *piece[B]) bool {
		obsolete := p.batch.Obsolete()
		if obsolete {
			q.finish(p)
		}
		return obsolete
	}
	q.waiting, q.held = slices.DeleteFunc(q.waiting, drop), slices.DeleteFunc(q.held, drop)
}
