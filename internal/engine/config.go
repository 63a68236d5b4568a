package engine

import (
	"cmp"
	"log/slog"
	"runtime"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

// BadRecordMode says what becomes of a bad record.
type BadRecordMode int

const (
	// Skip reports it and goes on.
	Skip BadRecordMode = iota
	// Stream reports it and makes it a message.
	Stream
	// Halt makes Next fail, and leaves it unconsumed. Records must be single lines.
	Halt
)

// Config is an input's settings, already checked. A zero size or count means the default.
type Config struct {
	Paths      *pattern.Set
	Frame      frame.Config
	Format     *format.Format
	BadRecords BadRecordMode
	Blocks     bool

	// MetadataDir is never read as logs, and is where resets are asked for. It may be "".
	MetadataDir    string
	CommitInterval time.Duration

	StartAtEnd         bool
	IgnoreOlder        time.Duration
	StopAtEOF          bool
	CatchUp            bool
	PartialLineTimeout time.Duration
	CloseRemovedAfter  time.Duration
	MaxOpenFiles       int

	TurnRecords  int
	BatchRecords int
	FillTimeout  time.Duration
	Threads      int

	Rescan   watch.Backoff
	NoEvents bool
}

// The defaults that docs/performance.md gives the measurements for.
const (
	chunkLen             = 256 << 10
	defaultBlockRecords  = 8192
	defaultBatchRecords  = 1024
	defaultThreadsAtMost = 4
	defaultFillTimeout   = 500 * time.Millisecond
)

const (
	// settleTime is how long a file must be quiet to count as finished, where
	// waiting holds other records up.
	settleTime = time.Second
	// archiveTime is how long an incomplete archive must be quiet to count as damaged.
	archiveTime = time.Minute
	// pollTime is how often to look at what sends no events.
	pollTime = 250 * time.Millisecond
)

func (c *Config) setDefaults() {
	if c.Blocks {
		c.BatchRecords = cmp.Or(c.BatchRecords, defaultBlockRecords)
	}
	c.BatchRecords = cmp.Or(c.BatchRecords, defaultBatchRecords)
	c.Frame.Runs, c.Frame.Headed = c.Blocks && c.Format.AcceptsAll(), c.Format.NewHeader() != nil
	c.FillTimeout = cmp.Or(c.FillTimeout, defaultFillTimeout)
	cores := runtime.GOMAXPROCS(0)
	c.Threads = min(cmp.Or(c.Threads, min(cores, defaultThreadsAtMost)), 4*cores)
}

// readAhead is how many batches may wait for the pipeline.
func (c *Config) readAhead() int {
	if c.Format.AcceptsAll() {
		return 3
	}
	return 2*c.Threads + 2
}

// readLen is the most that one read takes. Where nothing is parsed, handing a
// batch over is a large part of its cost.
func (c *Config) readLen() int {
	if c.Frame.Runs {
		return 4 * chunkLen
	}
	return chunkLen
}

// Counter names something that is counted.
type Counter int

// The counters.
const (
	ReadBytes Counter = iota
	Truncations
	LostBytes
	OpenErrors
	CommitErrors
	CounterCount
)

// Events is all that an Engine reports. It is called from more than one goroutine.
type Events interface {
	Log(level slog.Level, message string)
	Count(counter Counter, n int64)
	BadRecord(path string, offset int64, cause error, skipped bool)
}

// Stats is where an Engine stands.
type Stats struct {
	Files, OpenFiles int64
	// Lag is the files' sizes minus their acknowledged offsets.
	Lag int64
	// Acked is how far acknowledgements have moved offsets since the start.
	Acked int64
}
