package status

import (
	"math"
	"time"
)

// memory is about how far back a rate looks. Acks come in bursts, so that of one second jumps about.
const memory = 5 * time.Second

// Rates follows how fast files are delivered, from one report to the next.
type Rates struct {
	at    time.Time
	files map[string]progress
	total speed
}

type progress struct {
	offset, lag int64
	speed
}

// speed is in bytes a second.
type speed struct {
	known     bool
	delivered float64
	// gained is how fast the lag shrinks, which is less while the writer goes on.
	gained float64
}

func (s speed) after(elapsed time.Duration, delivered, gained int64) speed {
	weight := 1.0
	if s.known {
		weight = -math.Expm1(-elapsed.Seconds() / memory.Seconds())
	}
	blend := func(old float64, bytes int64) float64 { return old + weight*(float64(bytes)/elapsed.Seconds()-old) }
	return speed{known: true, delivered: blend(s.delivered, delivered), gained: blend(s.gained, gained)}
}

// timeLeft is how long a backlog will take, if it is shrinking.
func (s speed) timeLeft(lag int64) (_ time.Duration, shrinking bool) {
	const longest = 365 * 24 * time.Hour
	if lag == 0 || s.gained < 1 || float64(lag)/s.gained > longest.Seconds() {
		return 0, false
	}
	return time.Duration(float64(lag) / s.gained * float64(time.Second)), true
}

// Observe takes in the next report.
func (r *Rates) Observe(report Report, now time.Time) {
	elapsed := now.Sub(r.at)
	files := make(map[string]progress, len(report.Files))
	var delivered, gained int64
	for _, f := range report.Files {
		if f.FileID == "" {
			continue
		}
		p := progress{offset: f.Offset, lag: f.Lag}
		if before, seen := r.files[f.FileID]; seen && elapsed > 0 {
			moved := max(0, f.Offset-before.offset) // A reset moves it back.
			p.speed = before.after(elapsed, moved, before.lag-f.Lag)
			delivered, gained = delivered+moved, gained+before.lag-f.Lag
		}
		files[f.FileID] = p
	}
	if r.files != nil && elapsed > 0 {
		r.total = r.total.after(elapsed, delivered, gained)
	}
	r.at, r.files = now, files
}
