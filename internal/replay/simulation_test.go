package replay

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var seeds = flag.Uint64("seeds", 80, "how many worlds each simulation tries")

func pick[T any](w *world, options ...T) T { return options[w.rng.IntN(len(options))] }

func simulate(t *testing.T, policies []Policy, scenario func(*world)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed, policies[seed%uint64(len(policies))])
			w.period = pick(w, 0, 0, 100*time.Millisecond, time.Second, 10*time.Second)
			w.latency = pick(w, time.Millisecond, 50*time.Millisecond, 3*time.Second)
			w.inFlight, w.batchLen = pick(w, 1, 2, 64), pick(w, 1, 7, 300)
			scenario(w)
		})
	}
}

// writeFiles makes one record in so many poison, and some bad.
func (w *world) writeFiles(poisonIn int) []*record {
	before := len(w.records)
	for file := range 1 + w.rng.IntN(4) {
		for _, r := range w.write(fmt.Sprint("file", file), 1+w.rng.IntN(150)) {
			r.bad = w.rng.IntN(40) == 0
			r.poison = !r.bad && poisonIn > 0 && w.rng.IntN(poisonIn) == 0
		}
	}
	return w.records[before:]
}

// outage makes the output fail for a while: always, at random, or on and off.
func (w *world) outage() time.Duration {
	length := pick(w, time.Second, time.Minute, 20*time.Minute)
	cycle, end := pick(w, 70*time.Millisecond, time.Second, 20*time.Second), w.now.Add(length)
	shape := pick(w,
		func() bool { return true },
		func() bool { return w.rng.IntN(2) == 0 },
		func() bool { return w.rng.IntN(10) > 0 },
		func() bool { return w.now.Sub(w.start)/cycle%2 == 0 })
	w.down = func() bool { return w.now.Before(end) && shape() }
	return length
}

// settle checks that nothing is left behind once the writing stops.
func (w *world) settle() {
	w.run(24 * time.Hour)
	require.True(w.t, delivered(w.records)(), "%s", w)
	for _, b := range w.batches {
		require.Equal(w.t, 1, b.acks)
	}
	_, _, unacked := w.q.Oldest()
	require.False(w.t, unacked)
	require.Empty(w.t, w.q.burdens)
	for _, standing := range w.standings {
		require.Equal(w.t, Flowing, standing)
	}
}

func TestNoOutageLosesARecord(t *testing.T) {
	simulate(t, []Policy{Hold, Stream}, func(w *world) {
		for range 3 {
			length := w.outage()
			w.writeFiles(0)
			w.run(length / 2)
			w.writeFiles(0)
			w.run(length/2 + pick(w, 0, time.Second, time.Minute))
		}
		w.settle()
		for _, r := range w.records {
			if w.q.policy == Hold && !r.bad {
				require.Equal(w.t, 1, r.accepted)
			}
		}
	})
}

// The dead letters stay up, and take the bad records all the while.
func TestAnUnbrokenOutageRefusesNothing(t *testing.T) {
	simulate(t, []Policy{Hold, Stream}, func(w *world) {
		length := pick(w, time.Second, time.Minute, time.Hour)
		w.downUntil(length)
		for range 10 {
			w.writeFiles(0)
			w.run(length / 10)
		}
		w.settle()
		require.Zero(w.t, refusals(w.records))
	})
}

func TestStreamGetsEachRecordToTheOutputOrTheDeadLetters(t *testing.T) {
	simulate(t, []Policy{Stream}, func(w *world) {
		steady := w.rng.IntN(2) == 0
		if !steady {
			w.outage()
		}
		records := w.writeFiles(pick(w, 1, 3, 50))
		w.runUntil(24*time.Hour, delivered(records))
		w.settle()
		for _, r := range records {
			if r.poison {
				require.Equal(w.t, 1, r.dead)
			} else if steady && !r.bad {
				require.Equal(w.t, [2]int{1, 0}, [2]int{r.accepted, r.dead})
			}
		}
	})
}

func TestHoldStopsOnlyTheFilesWithPoisonUntilItIsTaken(t *testing.T) {
	simulate(t, []Policy{Hold}, func(w *world) {
		records := w.writeFiles(pick(w, 1, 3, 50))
		w.runUntil(24*time.Hour, func() bool {
			return !slices.ContainsFunc(records, func(r *record) bool { return r.accepted+r.dead == 0 && w.standings[r.file] != Held })
		})
		w.runUntil(24*time.Hour, delivered(w.write("healthy", 100)))
		for _, r := range records {
			require.True(w.t, r.poison || r.refused == 0)
			r.poison = false
		}
		w.runUntil(24*time.Hour, delivered(records))
		w.settle()
	})
}
