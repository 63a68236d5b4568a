package frame

import (
	"bytes"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Chunk is the next bytes of the file.
type Chunk struct {
	Data []byte
	// More says that the file goes on. A line that the chunk cuts is then
	// left for the next one, which saves copying it.
	More bool
	// Settled says that NULs at the end of Data will not be replaced.
	Settled bool
}

// Feed appends records to out until it holds limit, and returns how much of
// the chunk it consumed. The rest must be fed again.
func (f *Framer) Feed(out []Record, c Chunk, limit int, now time.Time) (_ []Record, consumed int) {
	start, data := f.pos, c.Data
	if f.pos == 0 {
		mark := f.detect(data)
		if mark < 0 {
			return out, 0
		}
		if data, f.pos = data[mark:], int64(mark); f.config.Headed {
			f.headerAt = f.pos
		}
	}
	unit := f.enc.unit()
	if data = data[:len(data)-len(data)%unit]; !c.Settled {
		data = f.enc.trimNULs(data)
	}
	f.out, f.now = out, now
	for len(data) > 0 && len(f.out) < limit {
		if !f.partial.held {
			if data, limit = f.plainLines(data, limit); len(data) == 0 || len(f.out) >= limit {
				break
			}
			n := f.enc.leadingNULs(data)
			data, f.pos = data[n:], f.pos+int64(n)
		}
		i := f.enc.indexLF(data)
		if i < 0 {
			if len(data) > 0 && (!c.More || f.pos == start) {
				f.hold(data)
			}
			break
		}
		line := piece{data: data[:i], at: f.pos, floor: f.floorAt(f.pos)}
		if f.partial.held {
			f.hold(data[:i])
			line, f.partial = f.partial, piece{}
		}
		data, f.pos = data[i+unit:], max(line.end, line.at+int64(len(line.data)))+int64(unit)
		line.end = f.pos
		f.line(line)
	}
	for p := range f.held {
		p.own()
	}
	return f.take(), int(f.pos - start)
}

func (f *Framer) take() []Record {
	out := f.out
	f.out = nil
	return out
}

// plainLines is the fast path: it takes lines for as long as each is a record
// as it stands, and returns the rest, and the limit less what runs have used.
func (f *Framer) plainLines(data []byte, limit int) ([]byte, int) {
	if f.joins || f.decoder != nil || f.sent.Len > 0 {
		return data, limit
	}
	out, pos, maxSize := f.out, f.pos, f.config.MaxSize
	if f.config.Runs {
		if lines, size := run(data, limit-len(out), maxSize); lines > 0 {
			out = append(out, Record{Data: data[:size-1], Offset: pos, More: lines - 1})
			data, pos, limit = data[size:], pos+int64(size), limit-lines+1
		}
	}
	for len(out) < limit {
		i := bytes.IndexByte(data, '\n')
		end := i
		if i > 0 && data[i-1] == '\r' {
			end--
		}
		if end <= 0 || end > maxSize || data[0] == 0 {
			break
		}
		out = append(out, Record{Data: data[:end], Offset: pos})
		data, pos = data[i+1:], pos+int64(i+1)
	}
	f.out, f.pos = out, pos
	return data, limit
}

// run measures the lines at the start of data that are records and end in a bare LF.
func run(data []byte, limit, maxSize int) (lines, size int) {
	for ; lines < limit; lines++ {
		rest := data[size:]
		i := bytes.IndexByte(rest, '\n')
		if i <= 0 || i > maxSize || rest[0] == 0 || rest[i-1] == '\r' {
			break
		}
		size += i + 1
	}
	return lines, size
}

// Skip passes over n bytes that are known to be NULs, unless they are inside a line.
func (f *Framer) Skip(n int64) (skipped int64) {
	if f.partial.held {
		return 0
	}
	n -= n % int64(f.enc.unit())
	f.pos += n
	return n
}

// hold adds to the unterminated line.
func (f *Framer) hold(data []byte) {
	if !f.partial.held {
		f.partial = piece{held: true, owned: true, at: f.pos, floor: f.floorAt(f.pos)}
	}
	f.partial.add(data, f.rawLimit())
	f.pos += int64(len(data))
	f.partial.end = f.pos
	if f.joins {
		f.streams[noStream].seen = f.now
	}
}

// rawLimit is the most bytes that a line can have whose record is not too long.
func (f *Framer) rawLimit() int {
	limit := f.config.MaxSize + len("\r")
	if f.config.Container != NoContainer {
		limit += wrapperAllowance
	}
	if f.decoder != nil {
		limit *= 2
	}
	return limit
}

// content returns a raw line as it counts: cut to the limit, or without its CR.
func (f *Framer) content(line piece) piece {
	if limit := f.rawLimit(); line.over || len(line.data) > limit {
		line.data, line.over = line.data[:limit], true
	} else {
		line.data = f.enc.trimCR(line.data)
	}
	return line
}

func identify(line piece) Line {
	return Line{At: line.at, Len: int64(len(line.data)), Sum: xxhash.Sum64(line.data)}
}

func (f *Framer) wasSent(line piece) bool {
	return f.sent.Len == int64(len(line.data)) && f.sent == identify(line)
}

// line takes a raw line without its LF.
func (f *Framer) line(line piece) {
	line = f.content(line)
	if f.sent.Len > 0 && line.end > f.sent.At {
		line.repeat, f.sent = f.wasSent(line), Line{}
	}
	if f.decoder != nil {
		// These decoders replace what is invalid, and never fail.
		line.data, _ = f.decoder.Bytes(line.data)
	}
	switch {
	case f.config.Container != NoContainer:
		f.unwrap(line)
	case f.joins:
		f.join(line)
	default:
		f.emit(line)
	}
}
