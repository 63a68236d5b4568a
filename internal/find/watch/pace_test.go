package watch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBackoff(t *testing.T) {
	b := Backoff{Init: time.Second, Max: 5 * time.Second, Factor: 2}
	for _, seconds := range []time.Duration{1, 2, 4, 5, 5} {
		require.Equal(t, seconds*time.Second, b.Next())
	}
	b.Reset()
	require.Equal(t, time.Second, b.Next())
}

// pacing is what a pacer made of some load.
type pacing struct {
	handOns, longestQueue int
	longestWait           time.Duration
}

// offer plays ten seconds of evenly spaced writes. With merged, they go to one file.
func offer(p *pacer, start time.Time, perSecond int, merged bool) (result pacing) {
	queued, oldest := 0, time.Time{}
	drain := func(now time.Time) {
		result.longestQueue = max(result.longestQueue, queued)
		if p.drained(now, queued) && !oldest.IsZero() {
			result.handOns++
			result.longestWait, oldest = max(result.longestWait, now.Sub(oldest)), time.Time{}
		}
		queued = 0
	}
	for i := range 10 * perSecond {
		now := start.Add(time.Second * time.Duration(i) / time.Duration(perSecond))
		for p.pausing() && !p.drainAt.After(now) {
			drain(p.drainAt)
		}
		if oldest.IsZero() {
			oldest = now
		}
		if !merged || queued == 0 {
			queued++
		}
		if !p.pausing() {
			drain(now)
		}
	}
	return result
}

func TestFewWritesGoOutAtOnceAndManyAreGathered(t *testing.T) {
	start := time.Now()
	for _, merged := range []bool{false, true} {
		for _, perSecond := range []int{1000, 10_000, 500_000} {
			var p pacer
			busy := offer(&p, start, perSecond, merged)
			require.Less(t, busy.handOns, 200, perSecond)
			require.LessOrEqual(t, busy.longestWait, pauseLen, perSecond)
			require.Less(t, busy.longestQueue, 2*comfortableQueue, perSecond)

			offer(&p, start.Add(10*time.Second), 50, merged)
			require.Equal(t, pacing{handOns: 1000, longestQueue: 1}, offer(&p, start.Add(20*time.Second), 100, merged), "once the load is gone")
		}
	}
}
