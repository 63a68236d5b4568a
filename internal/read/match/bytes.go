package match

import (
	"bytes"
	"math"
)

// byteSet has a bit for each value of a byte.
type byteSet [4]uint64

var (
	allBytes  = byteSet{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	highBytes = byteSet{2: math.MaxUint64, 3: math.MaxUint64} // those that are not ASCII
)

func setOf(b byte) byteSet {
	var s byteSet
	s.add(b)
	return s
}

func (s *byteSet) add(b byte) { s[b/64] |= 1 << (b % 64) }

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func union(a, b byteSet) byteSet {
	return byteSet{a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]}
}

func without(a, b byteSet) byteSet {
	return byteSet{a[0] &^ b[0], a[1] &^ b[1], a[2] &^ b[2], a[3] &^ b[3]}
}

func overlap(a, b byteSet) bool { return without(a, b) != a }

const (
	// Up to maxStops vectorised searches are faster than one pass with a table.
	maxStops = 3
	// window bounds the search for a distant stop, which a nearer one makes useless.
	window = 256
)

// scanner passes over the bytes of a set.
type scanner struct {
	passes [256]bool
	stops  []byte // the other bytes
}

func newScanner(set byteSet) *scanner {
	s := &scanner{}
	for b := range s.passes {
		s.passes[b] = set.has(byte(b))
		if !s.passes[b] && len(s.stops) <= maxStops {
			s.stops = append(s.stops, byte(b))
		}
	}
	return s
}

// skip returns the first position from pos on whose byte is not in the set, or the end.
func (s *scanner) skip(text []byte, pos int) int {
	if len(s.stops) > maxStops {
		for pos < len(text) && s.passes[text[pos]] {
			pos++
		}
		return pos
	}
	for pos < len(text) && s.passes[text[pos]] {
		part := text[pos:min(len(text), pos+window)]
		for _, stop := range s.stops {
			if i := bytes.IndexByte(part, stop); i >= 0 {
				part = part[:i]
			}
		}
		pos += len(part)
	}
	return pos
}
