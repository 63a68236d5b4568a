package engine

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line overrides these.
	_ = flag.Set("rapid.checks", "200")
	_ = flag.Set("rapid.nofailfile", "true") // A failure is kept as a named test.
	goleak.VerifyTestMain(m)
}

type memoryStore struct {
	mu      sync.Mutex
	values  map[string][]byte
	fault   error
	written int // keys
}

func (s *memoryStore) Load(context.Context) (map[string][]byte, error) {
	return maps.Clone(s.values), nil
}

func (s *memoryStore) Commit(_ context.Context, changes map[string][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault == nil {
		maps.Copy(s.values, changes)
		maps.DeleteFunc(s.values, func(_ string, value []byte) bool { return value == nil })
		s.written += len(changes)
	}
	return s.fault
}

func (*memoryStore) Close() error { return nil }

type recorder struct {
	mu     sync.Mutex
	logs   []string
	counts [CounterCount]int64
}

func (r *recorder) Log(level slog.Level, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs = append(r.logs, level.String()+" "+message)
}

func (r *recorder) Count(c Counter, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[c] += n
}

func (r *recorder) BadRecord(path string, offset int64, cause error, _ bool) {
	r.Log(slog.LevelError, fmt.Sprintf("bad record %s %d %v", path, offset, cause))
}

// logged counts the lines that have all of these words.
func (r *recorder) logged(words ...string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, line := range r.logs {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			n++
		}
	}
	return n
}

// folder is a real directory of logs, with a config for it.
type folder struct {
	t     require.TestingT
	dir   string
	cfg   Config
	store *memoryStore
	recorder
}

func newFolder(t require.TestingT, dir string, globs ...string) *folder {
	f := &folder{t: t, dir: dir, store: &memoryStore{values: map[string][]byte{}}, cfg: Config{
		Frame: frame.Config{MaxSize: 16 << 20}, CommitInterval: time.Second, CloseRemovedAfter: 5 * time.Second,
		Rescan: watch.Backoff{Init: 1000 * time.Hour, Max: 1000 * time.Hour, Factor: 1},
	}}
	f.selects(globs...)
	f.parses(format.Options{Name: "LineAsString"})
	return f
}

func (f *folder) must(err error) {
	require.NoError(f.t, err)
}

func (f *folder) path(name string) string {
	return filepath.Join(f.dir, name)
}

func (f *folder) selects(globs ...string) {
	var paths []string
	for _, glob := range globs {
		paths = append(paths, f.path(glob))
	}
	var err error
	f.cfg.Paths, err = pattern.Compile(paths, nil, "")
	f.must(err)
}

func (f *folder) parses(o format.Options) {
	var err error
	f.cfg.Format, err = format.Compile(o)
	f.must(err)
}

func (f *folder) open(name string, flag int, data string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o600)
	f.must(err)
	_, err = file.WriteString(data)
	f.must(errors.Join(err, file.Close()))
}

func (f *folder) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func numbered(prefix string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%s line %06d of the log", prefix, i))
	}
	return lines
}

func text(lines ...[]string) string {
	return strings.Join(slices.Concat(lines...), "\n") + "\n"
}

// pack compresses content as the name's extension says.
func pack(name, content string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	if strings.HasSuffix(name, ".zst") {
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16), zstd.WithEncoderLevel(zstd.SpeedFastest))
	} else {
		w, _ = gzip.NewWriterLevel(&out, gzip.StatelessCompression)
	}
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

// record is a message's line, with where it came from.
type record struct {
	body, id, name string
	offset         int64
}

func recordsOf(b *Batch) (all []record) {
	for _, m := range b.Messages {
		if m.Records == 0 {
			all = append(all, record{string(m.Body), b.FileID, b.Filename, m.Offset})
			continue
		}
		offset := m.Offset
		for line := range strings.Lines(string(m.Body)) {
			all = append(all, record{strings.TrimSuffix(line, "\n"), b.FileID, b.Filename, offset})
			offset += int64(len(line))
		}
	}
	return all
}

func bodies(records []record) (all []string) {
	for _, r := range records {
		all = append(all, r.body)
	}
	return all
}

// rig drives the real engine by hand, on a clock of its own: no goroutine runs
// the loop, and events and rescans happen when a test says so.
type rig struct {
	*folder
	e       *Engine
	now     time.Time
	changes []watch.Change
}

func newRig(t *testing.T, globs ...string) *rig {
	r := rigIn(t, t.TempDir(), globs...)
	t.Cleanup(r.crash)
	return r
}

func rigIn(t require.TestingT, dir string, globs ...string) *rig {
	return &rig{folder: newFolder(t, dir, globs...), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (r *rig) setTime(name string, at time.Time) {
	r.must(os.Chtimes(r.path(name), at, at))
}

func (r *rig) modified(name string) time.Time {
	info, err := os.Stat(r.path(name))
	r.must(err)
	return info.ModTime()
}

func (r *rig) put(name string, flag int, data string) {
	if _, err := os.Lstat(r.path(name)); err != nil {
		r.changes = append(r.changes, watch.Change{Path: r.path(name), Created: true})
	}
	r.open(name, flag, data)
	r.now = r.now.Add(10 * time.Millisecond)
	r.setTime(name, r.now)
	r.changes = append(r.changes, watch.Change{Path: r.path(name), Written: true})
}

func (r *rig) write(name, data string)  { r.put(name, os.O_TRUNC, data) }
func (r *rig) append(name, data string) { r.put(name, os.O_APPEND, data) }

func (r *rig) rename(from, to string) {
	r.must(os.Rename(r.path(from), r.path(to)))
	r.changes = append(r.changes, watch.Change{Path: r.path(from)}, watch.Change{Path: r.path(to), From: r.path(from), Created: true})
}

func (r *rig) remove(name string) {
	r.must(os.Remove(r.path(name)))
	r.changes = append(r.changes, watch.Change{Path: r.path(name), Removed: true})
}

// compress does as gzip does.
func (r *rig) compress(from, to string) {
	r.write(to, pack(to, r.read(from)))
	r.setTime(to, r.modified(from))
	r.remove(from)
}

func (r *rig) start() {
	var err error
	r.e, err = New(r.cfg, r.store, &r.recorder)
	r.must(err)
	r.e.now, r.changes = r.now, nil
	r.e.begin()
	r.e.commitNow()
}

func (r *rig) crash() {
	if r.e != nil {
		r.e.release()
		r.e.running.Wait()
		r.e = nil
	}
}

func (r *rig) stop() {
	r.e.applyAcks()
	r.e.commitNow()
	r.crash()
}

// notify hands over the events so far.
func (r *rig) notify() {
	r.e.now = r.now
	r.e.notify(r.changes, false)
	r.changes = nil
}

func (r *rig) rescan() {
	r.e.now = r.now
	r.e.rescan()
}

// round reports whether there is more to do.
func (r *rig) round() bool {
	r.e.now = r.now
	busy := r.e.round()
	if r.e.due(&r.e.commitAt) {
		r.e.commitNow()
		return true
	}
	return busy
}

// idle runs until the engine can do no more without its output.
func (r *rig) idle() {
	for rounds := 0; r.round(); rounds++ {
		require.Less(r.t, rounds, 100_000, "the engine spins")
	}
}

// next returns a batch, or nil.
func (r *rig) next() *Batch {
	for len(r.e.out) > 0 {
		if b := <-r.e.out; r.e.receive(b) {
			return b
		}
	}
	return nil
}

// drain delivers the events, and acknowledges all that comes while the clock stands.
func (r *rig) drain() (all []record) {
	r.notify()
	for r.idle(); r.e.unacked > 0; r.idle() {
		if b := r.next(); b != nil {
			all = append(all, recordsOf(b)...)
			b.Ack()
		} else if len(r.e.acks) == 0 {
			break
		}
	}
	return all
}

// after is drain, with the clock going on for a span.
func (r *rig) after(span time.Duration) []record {
	all := r.drain()
	for end := r.now.Add(span); r.now.Before(end); all = append(all, r.drain()...) {
		r.now = earlier(end, r.e.nextDeadline())
	}
	return all
}

// expect checks what goes out in the next few seconds, in order.
func (r *rig) expect(want ...string) []record {
	got := r.after(3 * time.Second)
	require.Equal(r.t, strings.Join(want, "\n"), strings.Join(bodies(got), "\n"), r.logs)
	return got
}
