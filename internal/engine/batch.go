package engine

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

// maxBatchesPerTurn covers a flush of everything that a framer can hold, at one record a batch.
const maxBatchesPerTurn = 16

// Batch is messages from one file, in order.
type Batch struct {
	FileID, Path, Filename string
	// Messages and their bodies are never changed or reused.
	Messages []Message

	engine    *Engine
	gen       *generation
	ticket    *ticket
	obsolete  *atomic.Bool
	size      int64
	formatted chan struct{}
	bad       []badRecord
}

// Message is a record or a block.
type Message struct {
	Body   []byte
	Offset int64
	// Records counts the records of a block, and is 0 for any other message.
	Records int
	// Note is nil, or has a container's stream and time, or a bad record's error.
	Note *frame.Note
}

type badRecord struct {
	offset int64
	err    error
}

// Ack says that the batch needs no delivering any more. Call it once, from any goroutine.
func (b *Batch) Ack() {
	e := b.engine
	e.mu.Lock()
	e.acks = append(e.acks, b)
	e.mu.Unlock()
	e.wakeLoop()
}

// Obsolete reports whether a reset has moved the file's offset since the batch was read.
func (b *Batch) Obsolete() bool {
	return b.obsolete.Load()
}

// Only the lists are reused. What they pointed to may have been handed out.
var recordLists = sync.Pool{New: func() any { return new([]frame.Record) }}

func newRecords() []frame.Record {
	return *recordLists.Get().(*[]frame.Record)
}

func recycle(records []frame.Record) {
	if cap(records) > 0 {
		clear(records)
		records = records[:0]
		recordLists.Put(&records)
	}
}

// chunks holds read buffers of which no part was handed out.
var chunks = sync.Pool{New: func() any { return new([chunkLen]byte) }}

func (e *Engine) newChunk(size int) []byte {
	// Records that go out as they are take their buffer with them, so spare room in it is waste.
	if e.cfg.Format.Verbatim() && !e.cfg.Blocks || size < chunkLen/2 || size > chunkLen {
		return make([]byte, size)
	}
	return chunks.Get().(*[chunkLen]byte)[:size]
}

// takeHeader returns how many of the records belong to the header.
func takeHeader(header *format.Header, records []frame.Record) (n int) {
	for ; n < len(records) && !header.Complete(); n++ {
		var bad error
		if note := records[n].Note; note != nil {
			bad = note.Err
		}
		if !header.Read(records[n].Data, bad) {
			break
		}
	}
	return n
}

// send queues a chunk's records, with the checkpoint that their ack makes safe.
func (e *Engine) send(g *generation, c chunk, flushed bool) {
	if g.framer == nil {
		return
	}
	checkpoint := g.checkpoint()
	if n := takeHeader(g.header, c.records); n > 0 {
		c.records = slices.Delete(c.records, 0, n)
		if flushed && len(c.records) == 0 && g.home != nil && !g.IsArchive() { // An unterminated header may yet grow.
			if err := e.readHeader(g, g.home.file, checkpoint.Offset); err != nil {
				g.header = e.cfg.Format.NewHeader()
			}
		}
	}
	if g.sent.Sent.Len > 0 {
		c.records = slices.DeleteFunc(c.records, func(r frame.Record) bool { return r.Note != nil && r.Note.Repeat })
	}
	if len(c.records) == 0 {
		recycle(c.records)
		e.acknowledge(g, g.prefix.Track(&checkpoint))
	}
	for records, before := c.records, g.sent; len(records) > 0; {
		job := &job{chunk: c, header: g.header, before: before, after: before}
		if len(records) > e.cfg.BatchRecords {
			job.records, records = slices.Clone(records[:e.cfg.BatchRecords]), records[e.cfg.BatchRecords:]
		} else {
			job.soleUser = len(records) == len(c.records)
			job.records, records, job.after = records, nil, checkpoint
		}
		e.queue(g, job)
	}
	g.sent = checkpoint
}

// job is a batch before it is formatted.
type job struct {
	chunk
	header        *format.Header
	before, after state.Checkpoint
	soleUser      bool // no other job has records in its chunk
}

func (e *Engine) queue(g *generation, j *job) {
	label := g.label()
	b := &Batch{
		FileID: g.id, Path: label, Filename: filepath.Base(label),
		engine: e, gen: g, ticket: g.prefix.Track(&j.after), obsolete: g.obsolete,
		size: int64(len(j.data) + len(j.records[0].Data)), formatted: make(chan struct{}),
	}
	e.unacked++
	e.ahead.Add(b.size)
	if e.cfg.Format.AcceptsAll() || b.size < 2*minReadLen { // Another goroutine would cost more than the work.
		e.format(b, j)
	} else {
		e.running.Go(func() {
			e.workers <- struct{}{}
			e.format(b, j)
			<-e.workers
		})
	}
	e.out <- b
}

// format turns a job's records into the batch's messages.
func (e *Engine) format(b *Batch, j *job) {
	defer close(b.formatted)
	defer recycle(j.records)
	a := assembler{batch: b, job: j, blocks: e.cfg.Blocks, verbatim: e.cfg.Format.Verbatim(),
		origin: format.Origin{Filename: b.Filename, Path: b.Path, FileID: b.FileID}}
	if !e.cfg.Format.AcceptsAll() {
		a.parser = e.cfg.Format.NewParser(j.header)
	}
	if !a.blocks {
		b.Messages = make([]Message, 0, len(j.records))
	}
	for i := range j.records {
		r := &j.records[i]
		err := a.add(r)
		if err == nil || errors.Is(err, format.ErrBlank) {
			continue
		}
		b.bad = append(b.bad, badRecord{r.Offset, err})
		if e.cfg.BadRecords == Stream {
			a.addBad(r, err)
		} else if e.cfg.BadRecords == Halt {
			j.endBefore(i)
			break
		}
	}
	if a.endBlock(); !a.lent && j.soleUser && cap(j.data) == chunkLen {
		chunks.Put((*[chunkLen]byte)(j.data[:chunkLen]))
	}
}

// endBefore moves the job's checkpoint back to the start of one of its lines.
func (j *job) endBefore(i int) {
	if j.after = j.before; i > 0 && j.records[i].Offset >= j.at {
		offset := j.records[i].Offset
		j.after = state.Checkpoint{Position: frame.Position{Offset: offset}, Tail: identity.Tail(offset, j.data[:offset-j.at])}
	}
}
