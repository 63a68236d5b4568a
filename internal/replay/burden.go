package replay

import "slices"

const (
	// Probes are read until the rejected batches take this much memory. One
	// file gets only part of it, so that a file of nothing but refused
	// records leaves room for the probe that shows them up.
	mostBytes     = 8 << 20
	mostFileBytes = 2 << 20
	// mostHeld is the held records of one file at which the search for more of them stops.
	mostHeld = 16
)

// Standing is how a file fares with the output.
type Standing int

const (
	// Flowing files are read.
	Flowing Standing = iota
	// Backlogged files have as much rejected data in memory as they may.
	Backlogged
	// Held files have a refused record.
	Held
)

// burden is what the output has rejected of one file.
type burden struct{ bytes, held int }

func (b *burden) standing() Standing {
	switch {
	case b.held > 0:
		return Held
	case b.bytes >= mostFileBytes:
		return Backlogged
	}
	return Flowing
}

// burden adds to a file's.
func (q *Queue[B]) burden(file string, bytes, held int) {
	b := q.burdens[file]
	if b == nil {
		b = &burden{}
		q.burdens[file] = b
	}
	before := b.standing()
	b.bytes, b.held = b.bytes+bytes, b.held+held
	q.heldRecords += held
	if *b == (burden{}) {
		delete(q.burdens, file)
	}
	if after := b.standing(); after != before {
		q.listener.FileIs(file, after)
	}
}

// hasRoom leaves out held files, or enough of them would stop all others.
func (q *Queue[B]) hasRoom() bool {
	total := 0
	for _, b := range q.burdens {
		if b.held == 0 {
			total += min(b.bytes, mostFileBytes)
		}
	}
	return total < mostBytes
}

// ready leaves out the pieces that wait until a held record of their file is accepted.
func (q *Queue[B]) ready() []*piece[B] {
	if q.heldRecords < mostHeld {
		return q.waiting
	}
	return slices.DeleteFunc(slices.Clone(q.waiting), func(p *piece[B]) bool { return q.burdens[p.batch.File()].held >= mostHeld })
}
