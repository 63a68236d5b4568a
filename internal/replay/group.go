package replay

// group is suspects that go out together. An output that batches rejects
// hundreds of innocent batches with one bad record, or in a short outage, and
// needs its whole period for each answer. So the group doubles while it is
// accepted, and one that is rejected is searched by halves.
type group struct {
	// more is how many may join the first of the next group.
	more int
	// doubted is how many are left of the last group that was rejected.
	doubted int
	// size is 0 while no group is out, and room is how many may still join it.
	size, room int
	rejected   bool
}

func (g *group) begin() { g.size, g.room, g.rejected = 1, g.more, false }
func (g *group) join()  { g.size, g.room = g.size+1, g.room-1 }

// answer is told whether this was the last answer that was awaited.
func (g *group) answer(rejected, last bool) {
	if g.room, g.rejected = 0, g.rejected || rejected; g.size == 0 || !last {
		return
	}
	doubted := g.doubted - g.size
	if g.rejected {
		doubted = g.size
	}
	if doubted > 0 {
		*g = group{more: max(0, doubted/2-1), doubted: doubted}
	} else {
		*g = group{more: 2*g.size - 1}
	}
}
