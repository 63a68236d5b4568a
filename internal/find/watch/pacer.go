package watch

import "time"

const (
	// Writes are gathered once they cause this many wake-ups within busySpan.
	busyWakeUps = 16
	busySpan    = 80 * time.Millisecond
	// pauseLen leaves the rest of a quarter of a second for reading and sending.
	pauseLen = 215 * time.Millisecond
	// The kernel queues 16,384 events by default. During a pause the queue is
	// emptied often enough to stay near a quarter of that.
	comfortableQueue = 4096
	shortestNap      = 5 * time.Millisecond
	longestNap       = pauseLen / 2
)

// pacer decides when writes are handed on, as a network card does with its
// interrupts: each one at once while they are few, and a few times a second
// when they are many. The cost then follows the lines, and not the wake-ups.
type pacer struct {
	spanStart time.Time
	wakeUps   int

	// These are zero unless it is pausing.
	pauseEnd, drainAt, drainedAt time.Time
	gathered                     int
}

func (p *pacer) pausing() bool {
	return !p.pauseEnd.IsZero()
}

// drained takes the number of events that were just read, and reports whether
// it is time to hand them on.
func (p *pacer) drained(now time.Time, events int) (handOn bool) {
	if !p.pausing() {
		if now.Sub(p.spanStart) > busySpan {
			p.spanStart, p.wakeUps = now, 0
		}
		p.wakeUps++
		if p.wakeUps >= busyWakeUps {
			p.pause(now, shortestNap)
		}
		return true
	}
	p.gathered += events
	nap := now.Sub(p.drainedAt) * comfortableQueue / time.Duration(max(1, events))
	nap = min(max(nap, shortestNap), longestNap)
	switch {
	case now.Before(p.pauseEnd):
		p.drainedAt, p.drainAt = now, now.Add(min(nap, p.pauseEnd.Sub(now)))
		return false
	case p.gathered >= int(busyWakeUps*pauseLen/busySpan):
		p.pause(now, nap)
	default:
		// The kernel merges the writes to one file, so few events may still be many
		// writes. The next two wake-ups show that, if they follow at once.
		*p = pacer{spanStart: now.Add(2*busySpan/busyWakeUps - busySpan), wakeUps: busyWakeUps - 2}
	}
	return true
}

func (p *pacer) pause(now time.Time, nap time.Duration) {
	*p = pacer{pauseEnd: now.Add(pauseLen), drainAt: now.Add(nap), drainedAt: now}
}
