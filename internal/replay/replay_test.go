package replay

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestABatchIsReplayedWholeThreeTimesAndThenHalvedAtOnce(t *testing.T) {
	w := newWorld(t, 0, Hold)
	w.write("a", 8)
	var sent []string
	for a := w.q.Add(w.read(), w.now); len(sent) < 6; {
		sent = append(sent, fmt.Sprintf("%d-%d at %v", a.From, a.To, w.now.Sub(w.start)))
		require.True(t, w.q.Answer(a, errRejected, w.now))
		step := w.q.Next(w.now)
		for ; step.Send == nil; step = w.q.Next(w.now) {
			require.Equal(t, len(sent) == 6, step.Read, "nothing new is read before one record is left")
			w.now = w.now.Add(step.Wait)
		}
		a = step.Send
	}
	require.Equal(t, []string{"0-8 at 0s", "0-8 at 50ms", "0-8 at 150ms", "0-4 at 150ms", "0-2 at 150ms", "0-1 at 150ms"}, sent)
}

func TestTheRestOfABatchIsProbeEnough(t *testing.T) {
	for at := range 998 {
		w := newWorld(t, 0, Stream)
		records := w.write("a", 1000, at)
		w.run(time.Second)
		require.True(t, delivered(records)(), "poison at %d: %s", at, w)
		require.Less(t, w.sends, 35)
	}
}

func TestALastRecordIsNotRefusedWithoutOtherData(t *testing.T) {
	w := newWorld(t, 0, Stream)
	records := w.write("a", 10, 9)
	w.run(time.Hour)
	require.True(t, delivered(records[:9])())
	require.Zero(t, refusals(records))
	w.runUntil(3*time.Second, delivered(records))
}

func TestAHeldRecordIsRetriedSlowlyUntilAResetMakesItObsolete(t *testing.T) {
	w := newWorld(t, 0, Hold)
	records := w.write("a", 10, 3)
	w.run(time.Second)
	require.Equal(t, Held, w.standings["a"])
	before := w.sends
	w.run(time.Minute)
	require.InDelta(t, 12, w.sends-before, 1)
	require.Equal(t, 1, records[3].refused)
	require.Zero(t, w.batches[0].acks)

	w.batches[0].obsolete = true
	w.run(2 * time.Second)
	require.Equal(t, 1, w.batches[0].acks)
	require.Equal(t, Flowing, w.standings["a"])
}

func TestAStreamedRecordThatIsRefusedAgainIsHeld(t *testing.T) {
	w := newWorld(t, 0, Stream)
	w.noDeadLetters = true
	records := w.write("a", 10, 3)
	w.runUntil(time.Minute, func() bool { return w.standings["a"] == Held })
	require.Equal(t, 2, records[3].refused)
	w.noDeadLetters = false
	w.settle()
	require.Equal(t, 1, records[3].dead)
}

func TestAFileOfNothingButPoisonHoldsUpNoOther(t *testing.T) {
	for _, policy := range []Policy{Hold, Stream} {
		w := newWorld(t, 0, policy)
		for _, r := range w.write("a", 100_000) {
			r.poison = true
		}
		w.run(10 * time.Minute)
		records := w.write("b", 5000)
		w.run(10 * time.Second)
		require.True(t, delivered(records)(), "%s", w)
	}
}

func TestALongOutageCostsBoundedMemoryAndEndsQuickly(t *testing.T) {
	w := newWorld(t, 0, Hold)
	w.period, w.count, w.inFlight = time.Second, 5000, 2
	w.downUntil(3 * time.Hour)
	for file := range 20 {
		w.write(fmt.Sprint(file), 20_000)
	}
	w.run(3 * time.Hour)
	require.Less(t, w.peak, mostBytes+2<<20)
	require.Less(t, w.sends, 2*3*3600/3, "about one request for each backoff")
	w.run(15 * time.Second)
	require.True(t, delivered(w.records)(), "%s", w)
}

func TestAnOutageMovesAtMostOneRecordOfABatch(t *testing.T) {
	for seconds := range 40 {
		w := newWorld(t, 0, Hold)
		w.downUntil(time.Duration(seconds) * time.Second)
		w.write("a", 1000)
		w.settle()
		require.True(t, slices.IsSortedFunc(w.order[1:], func(a, b *record) int { return a.number - b.number }), "after %d s", seconds)
	}
}

func TestBatchingWithoutAPeriodDoesNotDeadlock(t *testing.T) {
	w := newWorld(t, 0, Hold)
	w.count, w.batchLen = 50, 10
	w.downUntil(10 * time.Minute)
	records := w.write("a", 5000)
	w.run(15 * time.Minute)
	require.True(t, delivered(records[:5000-w.count])(), "%s", w)
}

func TestASecondAnswerIsIgnored(t *testing.T) {
	w := newWorld(t, 0, Hold)
	w.write("a", 1)[0].accepted = 1
	a := w.q.Add(w.read(), w.now)
	require.False(t, w.q.Answer(a, nil, w.now), "a healthy answer wakes nobody")
	w.q.Answer(a, errRejected, w.now)
	require.Equal(t, Step[*batch]{Read: true}, w.q.Next(w.now))
}

// An output that batches rejects hundreds of a live log's batches together,
// and takes a whole period to answer each step of the search.
func TestManyBatchesThatWereRejectedTogetherAreClearedInGroups(t *testing.T) {
	for name, poison := range map[string][]int{"a short outage": nil, "one bad record": {1234}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0, Stream)
			w.period, w.batchLen, w.inFlight = time.Second, 5, 2
			if poison == nil {
				w.downUntil(4500 * time.Millisecond)
			}
			records := w.write("a", 5000, poison...)
			w.runUntil(90*time.Second, delivered(records))
			require.Equal(t, len(poison), refusals(records))
		})
	}
}
