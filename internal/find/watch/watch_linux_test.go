package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func watching(t *testing.T, dirs ...string) (*Watcher, <-chan struct{}) {
	ready := make(chan struct{}, 1)
	w, err := New(func(_ string, call func() error) error { return call() }, func() {
		select {
		case ready <- struct{}{}:
		default:
		}
	})
	require.NoError(t, err)
	t.Cleanup(w.Close)
	for _, dir := range dirs {
		require.NoError(t, w.Add(dir))
	}
	return w, ready
}

func TestTakeHasEveryChangeSoFarAndPairsRenames(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/a", nil, 0o600))
	w, _ := watching(t, dir)
	require.NoError(t, os.Rename(dir+"/a", dir+"/b"))
	require.NoError(t, os.Rename(dir+"/b", outside+"/b"))
	require.NoError(t, os.WriteFile(dir+"/c", []byte("x"), 0o600))
	require.NoError(t, os.Remove(dir+"/c"))
	changes, overflow := w.Take()
	require.False(t, overflow)
	require.Equal(t, []Change{
		{Op: MovedAway, Path: dir + "/a"}, {Op: MovedHere, Path: dir + "/b", From: dir + "/a"}, {Op: MovedAway, Path: dir + "/b"},
		{Op: Created, Path: dir + "/c"}, {Op: Removed, Path: dir + "/c"}, {Op: Written, Path: dir + "/c"},
	}, changes)
}

func TestEveryNameOfADirectoryGetsItsEvents(t *testing.T) {
	dir, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(dir, alias))
	w, ready := watching(t, dir, alias)
	require.NoError(t, os.Mkdir(dir+"/a", 0o700))
	select {
	case <-ready:
	case <-time.After(time.Minute):
		t.Fatal("it never said that it was ready")
	}
	changes, _ := w.Take()
	require.Equal(t, []Change{{Op: Created, Path: dir + "/a"}, {Op: Created, Path: alias + "/a"}}, changes)
	w.Remove(dir)
	require.NoError(t, os.Mkdir(dir+"/b", 0o700))
	changes, _ = w.Take()
	require.Equal(t, []Change{{Op: Created, Path: alias + "/b"}}, changes)
}

func TestAFloodOfWritesIsReportedAndCostsNoRename(t *testing.T) {
	dir := t.TempDir()
	w, _ := watching(t, dir)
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
	renameErr := os.Rename(dir+"/0", dir+"/2")
	w.mu.Unlock()
	require.NoError(t, err)
	require.NoError(t, renameErr)
	changes, overflow := w.Take()
	require.True(t, overflow)
	require.Contains(t, changes, Change{Op: MovedHere, Path: dir + "/2", From: dir + "/0"})
}
