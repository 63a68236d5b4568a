package watch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func watching(t *testing.T, dirs ...string) *Watcher {
	w, err := New()
	if errors.Is(err, ErrUnsupported) {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(w.Close)
	for _, dir := range dirs {
		require.NoError(t, w.Add(dir))
	}
	return w
}

func takeUntil(t *testing.T, w *Watcher, last Change) (all []Change) {
	for !slices.Contains(all, last) {
		select {
		case <-w.Ready():
			changes, _ := w.Take()
			all = append(all, changes...)
		case <-time.After(10 * time.Second):
			t.Fatalf("no %v in %v", last, all)
		}
	}
	return all
}

func TestRenamesArePairedAndMovesOutAreNot(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/a", nil, 0o600))
	w := watching(t, dir)
	require.NoError(t, os.Rename(dir+"/a", dir+"/b"))
	require.NoError(t, os.Rename(dir+"/b", outside+"/b"))
	require.NoError(t, os.WriteFile(dir+"/c", nil, 0o600))
	require.Equal(t, []Change{{Path: dir + "/a"}, {Path: dir + "/b", From: dir + "/a", Created: true}, {Path: dir + "/b"}, {Path: dir + "/c", Created: true}},
		takeUntil(t, w, Change{Path: dir + "/c", Created: true}))
}

func TestEveryNameOfADirectoryGetsItsEvents(t *testing.T) {
	dir, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(dir, alias))
	w := watching(t, dir, alias)
	require.NoError(t, os.WriteFile(dir+"/a", nil, 0o600))
	require.Contains(t, takeUntil(t, w, Change{Path: alias + "/a", Created: true}), Change{Path: dir + "/a", Created: true})
}

func TestKernelQueueOverflowIsReported(t *testing.T) {
	dir := t.TempDir()
	w := watching(t, dir)
	var limit int
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	require.NoError(t, err)
	_, err = fmt.Sscan(string(text), &limit)
	require.NoError(t, err)
	var files [2]*os.File // The kernel merges equal events in a row.
	for i := range files {
		files[i], err = os.Create(fmt.Sprint(dir, "/", i))
		require.NoError(t, err)
		t.Cleanup(func() { _ = files[i].Close() })
	}
	w.mu.Lock() // Stalls the collector.
	for i := 0; i < limit+5000 && err == nil; i++ {
		_, err = files[i%2].WriteString("x")
	}
	w.mu.Unlock()
	require.NoError(t, err)
	require.Eventually(t, func() bool { _, overflow := w.Take(); return overflow }, 20*time.Second, time.Millisecond)
}

func TestBackoff(t *testing.T) {
	b := Backoff{Init: time.Second, Max: 5 * time.Second, Factor: 2}
	for _, seconds := range []time.Duration{1, 2, 4, 5, 5} {
		require.Equal(t, seconds*time.Second, b.Next())
	}
	b.Reset()
	require.Equal(t, time.Second, b.Next())
}
