package watch

import "time"

// Backoff spaces rescans further apart for as long as they find nothing.
type Backoff struct {
	Init, Max time.Duration
	Factor    float64

	next time.Duration
}

// Next returns the wait before the next rescan.
func (b *Backoff) Next() time.Duration {
	wait := max(b.next, b.Init, time.Millisecond)
	b.next = time.Duration(min(float64(wait)*b.Factor, float64(b.Max)))
	return wait
}

// Reset starts again from Init.
func (b *Backoff) Reset() {
	b.next = 0
}
