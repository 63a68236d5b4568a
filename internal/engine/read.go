package engine

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
)

const (
	minReadLen = 4 << 10
	// decoderBudget bounds the memory of the archives that are read side by side.
	decoderBudget = 24 << 20
)

// outcome is how a read ended.
type outcome int

const (
	goesOn outcome = iota
	atEnd
	// stalled leaves it to something else to wake the generation.
	stalled
)

// chunk is one read, and the records that it completed.
type chunk struct {
	data    []byte
	at      int64
	records []frame.Record
}

// fill reads until it has a record. It stays with a long one, so that many
// files do not each hold half of one in memory.
func (e *Engine) fill(g *generation, limit int) (c chunk, next outcome) {
	for began := time.Now(); ; {
		var err error
		c, next, err = e.readChunk(g, limit)
		switch {
		case errors.Is(err, source.ErrPending):
			return c, goesOn
		case err != nil:
			e.fail(g.home, err)
			return c, stalled
		case next != goesOn || len(c.records) > 0 || g.framer.Buffered() < chunkLen/2 || g.framer.Buffered() > e.cfg.Frame.MaxSize ||
			g.dataAt > g.pos || g.zerosTo > g.pos || time.Since(began) >= e.cfg.FillTimeout:
			return c, next
		}
	}
}

func (e *Engine) readChunk(g *generation, limit int) (c chunk, next outcome, err error) {
	end := g.extent()
	if g.pos >= end {
		return c, atEnd, nil
	}
	content, err := e.open(g)
	if content == nil || err != nil {
		return c, stalled, err
	}
	if g.dataAt > g.pos+chunkLen {
		hole, _ := g.home.file.SkipHole(g.pos)
		if skipped := g.framer.Skip(min(hole, end-1) - g.pos); skipped > 0 {
			g.pos += skipped
			g.tail = identity.Window{At: g.pos}
		}
	}
	// The bytes before pos come with the same read, and vouch for it.
	back := int(min(g.pos, identity.WindowLen))
	c.at, c.data = g.pos-int64(back), e.newChunk(int(min(int64(back)+end-g.pos, int64(g.readLen))))
	asked := len(c.data)
	if c.data, err = g.readSteady(content, c.data, c.at); err != nil {
		return c, stalled, err
	}
	if !g.IsArchive() {
		same := g.Head.InChunk(c.at, c.data)
		if !same {
			if same, err = identity.Holds(content, g.Head); err != nil {
				return c, stalled, err
			}
		}
		if !same || len(c.data) < back || !g.tail.InChunk(c.at, c.data) {
			e.confirm(g.home)
			return c, stalled, nil
		}
	}
	fresh := c.data[min(back, len(c.data)):]
	if start := bytes.TrimLeft(fresh, "\x00"); g.Head.Len == 0 && len(start) > 0 { // It lies behind a long hole.
		e.growHead(g, g.pos+int64(len(fresh)-len(start)), start)
		return c, goesOn, nil
	}
	readTo := g.pos + int64(len(fresh))
	more := readTo < end && len(c.data) == asked
	var used int
	c.records, used = g.framer.Feed(newRecords(), frame.Chunk{Data: fresh, More: more, Settled: g.IsArchive() || g.dataAt >= readTo}, limit, e.now)
	e.advance(g, c, used, frame.Count(c.records) >= limit)
	switch {
	case used > 0 && (more || g.pos < readTo):
		return c, goesOn, nil
	case !more:
		return c, atEnd, nil
	}
	next, err = g.lookPastNULs(readTo)
	return c, next, err
}

// readSteady fills buf. A writer that fills reserved space can overtake a
// read, which then shows NULs before data. A second read shows what is there.
func (g *generation) readSteady(content io.ReaderAt, buf []byte, at int64) ([]byte, error) {
	n, err := content.ReadAt(buf, at)
	if !g.IsArchive() && (err == nil || errors.Is(err, io.EOF)) {
		if data := bytes.TrimRight(buf[:n], "\x00"); bytes.IndexByte(data, 0) >= 0 {
			var again int
			if again, err = content.ReadAt(data, at); again < len(data) {
				n = again
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buf[:n], err
}

// lookPastNULs takes a step towards telling a hole from NULs that end the file.
func (g *generation) lookPastNULs(from int64) (outcome, error) {
	next, found, err := g.home.file.FindData(max(from, g.zerosTo), chunkLen)
	if g.zerosTo = next; found {
		g.zerosTo, g.dataAt = 0, next
	}
	if errors.Is(err, io.EOF) {
		return atEnd, nil
	}
	return goesOn, err
}

// advance moves past the bytes that the framer took from c.
func (e *Engine) advance(g *generation, c chunk, used int, full bool) {
	if used == 0 {
		return
	}
	// What the limit on records leaves over is read again, so it is kept small.
	if g.readLen = min(2*g.readLen, e.cfg.readLen()); full {
		g.readLen = min(used+used/16+minReadLen, e.cfg.readLen())
	}
	before := g.pos
	g.pos, g.readAt = g.pos+int64(used), e.now
	g.tail = identity.Tail(g.pos, c.data[:g.pos-c.at])
	var marks []identity.Window
	for floor := range g.framer.Floors {
		if floor < before {
			marks = append(marks, g.markAt(floor))
		} else {
			marks = append(marks, identity.Tail(floor, c.data[:floor-c.at]))
		}
	}
	if g.marks = marks; g.pos > g.Size {
		g.Size = g.pos
		e.changed(g)
	}
	e.events.Count(ReadBytes, int64(used))
}

func (g *generation) markAt(offset int64) identity.Window {
	if offset == g.pos {
		return g.tail
	}
	if i := slices.IndexFunc(g.marks, func(w identity.Window) bool { return w.End() == offset }); i >= 0 {
		return g.marks[i]
	}
	return identity.Window{At: offset}
}

// checkpoint is safe once all of g's records so far are acknowledged.
func (g *generation) checkpoint() state.Checkpoint {
	position := g.framer.Position()
	return state.Checkpoint{Position: position, Tail: g.markAt(position.Offset)}
}

// open returns g's bytes, ready to be framed, or nil if g must wait for memory.
func (e *Engine) open(g *generation) (content io.ReaderAt, err error) {
	if content = g.home.file; g.IsArchive() {
		if g.archive == nil {
			head, err := source.Read(g.home.file, 0, identity.WindowLen)
			if err != nil {
				return nil, err
			}
			if g.footprint = source.Footprint(head); !e.hasRoomFor(g) {
				e.starved = append(e.starved, g)
				return nil, nil
			}
			g.archive, e.decoders = source.NewArchive(g.home.file), e.decoders+g.footprint
		}
		content = g.archive
	}
	if g.framer != nil {
		return content, nil
	}
	var head []byte
	if g.pos > 0 {
		if head, err = source.Read(content, 0, frame.MarkLen); err != nil {
			return nil, err
		}
	}
	if err := e.readHeader(g, content, g.pos); err != nil {
		return nil, err
	}
	g.framer, g.readLen = frame.New(&e.cfg.Frame, g.Position, head), e.cfg.readLen()
	return content, nil
}

// readHeader takes the file's header from the records before end.
func (e *Engine) readHeader(g *generation, content io.ReaderAt, end int64) error {
	header, framer := e.cfg.Format.NewHeader(), frame.New(&e.cfg.Frame, frame.Position{}, nil)
	for at := int64(0); at < end && !header.Complete(); {
		data, err := source.Read(content, at, int(min(end-at, 4*minReadLen)))
		if err != nil {
			return err
		}
		records, used := framer.Feed(nil, frame.Chunk{Data: data, Settled: true}, len(data), e.now)
		if at += int64(used); at >= end || used == 0 {
			records, at = framer.Flush(records), end
		}
		takeHeader(header, records)
	}
	g.header = header
	return nil
}

func (e *Engine) hasRoomFor(g *generation) bool {
	return e.decoders == 0 || e.decoders+g.footprint <= decoderBudget
}

func (e *Engine) closeArchive(g *generation) {
	if g.archive != nil {
		g.archive.Close()
		g.archive, e.decoders = nil, e.decoders-g.footprint
	}
}
