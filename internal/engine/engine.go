// Package engine wires the stages. One goroutine owns every file: it follows
// names, takes fair turns at reading, and commits what is acknowledged. Only
// formatting and the commits themselves run beside it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
	"github.com/connectfilelog/connect-filelog/tracker"
)

// Engine follows the files of one input.
type Engine struct {
	cfg    Config
	events Events
	store  tracker.Store
	pool   *source.Pool
	now    time.Time // as of this round of the loop

	disk
	ledger
	schedule
	commits

	// These are shared with other goroutines.
	out     chan *Batch
	ahead   atomic.Int64 // bytes in out
	poke    chan struct{}
	stop    chan struct{}
	stopped chan struct{}
	workers chan struct{}
	running sync.WaitGroup
	mu      sync.Mutex
	acks    []*Batch
	stats   Stats

	halt error // belongs to the caller of Next
}

// New loads the state. The Engine owns the store from then on, unless it fails.
func New(cfg Config, store tracker.Store, events Events) (*Engine, error) {
	cfg.setDefaults()
	e := &Engine{
		cfg: cfg, events: events, store: store, pool: source.NewPool(cfg.MaxOpenFiles, cfg.Paths.Root()), now: time.Now(),
		disk: newDisk(), ledger: newLedger(), commits: newCommits(),
		out:  make(chan *Batch, cfg.readAhead()+maxBatchesPerTurn),
		poke: make(chan struct{}, 1), stop: make(chan struct{}), workers: make(chan struct{}, cfg.Threads),
	}
	if err := e.checkPaths(); err != nil {
		return nil, err
	}
	values, loadErr := store.Load(context.Background())
	meta, entries, decodeErr := state.Decode(values)
	for _, err := range []error{loadErr, decodeErr} {
		if err != nil && !errors.Is(err, tracker.ErrDamaged) {
			return nil, fmt.Errorf("metadata_dir: the state cannot be read: %w", err)
		}
	}
	damage := cmp.Or(loadErr, decodeErr)
	if damage != nil {
		e.logf(slog.LevelError, "%v. Reading resumes from the last good offsets, else from the beginning.", damage)
	}
	e.meta, e.veryFirst = meta, len(values) == 0 && damage == nil
	e.metaDirty = damage != nil
	for key := range values {
		if entries[key] == nil && key != state.MetaKey {
			e.dirty[key] = nil
		}
	}
	e.restore(entries)
	return e, nil
}

func (e *Engine) checkPaths() error {
	if e.cfg.MetadataDir != "" {
		dir, _ := filepath.Abs(e.cfg.MetadataDir) // The store has just opened it.
		e.private, _ = filepath.EvalSymlinks(dir)
		info, _ := source.StatDir(e.cfg.MetadataDir)
		e.privateInode = info.Inode
	}
	for _, base := range e.cfg.Paths.Bases() {
		if _, err := os.Stat(base); e.cfg.StopAtEOF && source.IsMissing(err) {
			return fmt.Errorf("paths: %q does not exist, and with stop_at_eof it is not waited for", base)
		}
		if resolved, err := filepath.EvalSymlinks(base); err == nil && e.private != "" && pattern.Within(e.private, resolved) {
			return fmt.Errorf("metadata_dir: %q is not allowed: nothing in it is read, and paths has %q; use another directory", e.cfg.MetadataDir, base)
		}
	}
	return nil
}

// Start returns once the first scan is done and recorded, and its watches are set.
func (e *Engine) Start() {
	e.startWatcher()
	e.now = time.Now()
	e.begin()
	e.commitNow()
	e.publish()
	e.stopped = make(chan struct{})
	go e.run()
}

// ErrInterrupted is what Next returns when it is interrupted.
var ErrInterrupted = errors.New("interrupted")

// Next waits for a batch, which must be acknowledged. It returns io.EOF when
// the Engine has ended. It is not safe for concurrent use.
func (e *Engine) Next(ctx context.Context, interrupt <-chan struct{}) (*Batch, error) {
	for e.halt == nil {
		select {
		case <-e.stop:
			return nil, io.EOF
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-interrupt:
			return nil, ErrInterrupted
		case b, open := <-e.out:
			if !open {
				return nil, io.EOF
			}
			if e.receive(b) {
				return b, nil
			}
		}
	}
	return nil, e.halt
}

// receive takes a batch off the queue, and reports whether it is to go out.
func (e *Engine) receive(b *Batch) bool {
	e.ahead.Add(-b.size)
	e.wakeLoop()
	<-b.formatted
	if b.Obsolete() {
		b.Ack()
		return false
	}
	for _, bad := range b.bad {
		if e.cfg.BadRecords == Halt {
			e.halt = fmt.Errorf("bad record in %q at offset %d: %w", b.Path, bad.offset, bad.err)
		} else {
			e.events.BadRecord(b.Path, bad.offset, bad.err, e.cfg.BadRecords == Skip)
		}
	}
	if b.bad = nil; len(b.Messages) == 0 {
		b.Ack()
	}
	return len(b.Messages) > 0
}

func (e *Engine) wakeLoop() {
	select {
	case e.poke <- struct{}{}:
	default:
	}
}

// Stats returns the figures as of the loop's last round.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stats
}

func (e *Engine) publish() {
	e.totals.OpenFiles = int64(e.pool.Len())
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stats = e.totals
}

// Close commits what is acknowledged and releases everything. It waits for no
// ack. Call it once, and not during Start.
func (e *Engine) Close() error {
	close(e.stop)
	if e.stopped != nil {
		<-e.stopped
	}
	e.running.Wait()
	return errors.Join(e.commitErr, e.store.Close())
}

func (e *Engine) logf(level slog.Level, format string, args ...any) {
	e.events.Log(level, fmt.Sprintf(format, args...))
}

// sorted gives work an order that does not depend on a map's.
func sorted[T comparable](set map[T]bool, compare func(a, b T) int) []T {
	all := make([]T, 0, len(set))
	for item := range set {
		all = append(all, item)
	}
	slices.SortFunc(all, compare)
	return all
}

// unlist removes an item from the list under key, and the key with its last item.
func unlist[T comparable](lists map[string][]T, key string, item T) {
	if i := slices.Index(lists[key], item); i >= 0 && len(lists[key]) == 1 {
		delete(lists, key)
	} else if i >= 0 {
		lists[key] = slices.Delete(lists[key], i, i+1)
	}
}
