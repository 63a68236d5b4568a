package input

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/read/batch"
)

const (
	firstBackoff   = 50 * time.Millisecond
	longestBackoff = 3 * time.Second
)

// delivery is a batch from its first sending to its ack.
type delivery struct {
	batch   *batch.Batch
	number  int
	since   time.Time
	backoff time.Duration
	due     time.Time
	place   *list.Element
}

// deliveries replays rejected batches whole. Benthos's own replay resends
// only the messages that an error names, which behind some outputs loses the rest.
type deliveries struct {
	// rejected receives when a replay is queued.
	rejected chan struct{}

	mu      sync.Mutex
	count   int
	unacked list.List // of *delivery, oldest first
	replays []*delivery
}

func newDeliveries() *deliveries {
	return &deliveries{rejected: make(chan struct{}, 1)}
}

func (ds *deliveries) begin(b *batch.Batch) *delivery {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	ds.count++
	d := &delivery{batch: b, number: ds.count, since: time.Now()}
	d.place = ds.unacked.PushBack(d)
	return d
}

// finish ends a delivery with its batch's Ack or Drop.
func (ds *deliveries) finish(d *delivery, end func()) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	ds.finishLocked(d, end)
}

func (ds *deliveries) finishLocked(d *delivery, end func()) {
	if d.place != nil {
		ds.unacked.Remove(d.place)
		d.place = nil
		end()
	}
}

func (ds *deliveries) reject(d *delivery) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.backoff = min(max(2*d.backoff, firstBackoff), longestBackoff)
	d.due = time.Now().Add(d.backoff)
	at, _ := slices.BinarySearchFunc(ds.replays, d, func(a, b *delivery) int { return a.number - b.number })
	ds.replays = slices.Insert(ds.replays, at, d)
	select {
	case ds.rejected <- struct{}{}:
	default:
	}
}

// nextReplay returns the oldest rejected batch, or how long that has to wait,
// or neither.
func (ds *deliveries) nextReplay() (_ *delivery, wait time.Duration) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for len(ds.replays) > 0 {
		d := ds.replays[0]
		if wait = time.Until(d.due); wait > 0 && !d.batch.Obsolete() {
			return nil, min(wait, time.Second) // A reset may make it obsolete sooner.
		}
		if ds.replays = slices.Delete(ds.replays, 0, 1); !d.batch.Obsolete() {
			return d, 0
		}
		ds.finishLocked(d, d.batch.Ack)
	}
	return nil, 0
}

// oldest returns the delivery that has waited longest for its ack, or nil.
func (ds *deliveries) oldest() *delivery {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if front := ds.unacked.Front(); front != nil {
		return front.Value.(*delivery)
	}
	return nil
}
