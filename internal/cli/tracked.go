package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/connectfilelog/connect-filelog/internal/disk"
	"github.com/connectfilelog/connect-filelog/internal/find"
	"github.com/connectfilelog/connect-filelog/internal/find/catalog"
	"github.com/connectfilelog/connect-filelog/internal/find/window"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
	"github.com/connectfilelog/connect-filelog/tracker"
)

// trackedFiles is the files of a metadata directory, by path.
type trackedFiles struct {
	all       []tracked
	delimiter string
	pool      *source.Pool
}

// tracked is an entry of the state, under the name that its file has now.
type tracked struct {
	id string
	*state.Entry
	// file is nil if its inode was not found.
	file *catalog.File
}

// load returns the files in a command's DIR, as they will be once pending resets are applied.
func load(c *cli.Context) (*trackedFiles, error) {
	if c.NArg() != 1 {
		return nil, fmt.Errorf("offsets %s needs one DIR; see --help", c.Command.Name)
	}
	dir := c.Args().First()
	// These are read first, since one that goes is in the state by then.
	resets, _ := state.PendingResets(dir)
	values, readErr := tracker.ReadDir(dir)
	if errors.Is(readErr, os.ErrNotExist) {
		return nil, fmt.Errorf("%q holds no offsets: give the metadata_dir of an input that has run", dir)
	}
	meta, entries, decodeErr := state.Decode(values)
	for _, err := range []error{readErr, decodeErr} {
		if errors.Is(err, tracker.ErrDamaged) {
			_, _ = fmt.Fprintf(c.App.ErrWriter, "%q: %v\n", dir, err)
		} else if err != nil {
			return nil, fmt.Errorf("%q: %w", dir, err)
		}
	}
	files := &trackedFiles{delimiter: cmp.Or(meta.LineDelimiter, "\n"), pool: source.NewPool(disk.OS{}, 1)}
	for id, entry := range entries {
		for _, reset := range resets {
			if to, ok := reset.Files[id]; ok {
				entry.Checkpoint = to
			}
		}
		if entry.Followed() {
			files.all = append(files.all, tracked{id: id, Entry: entry})
		}
	}
	files.follow()
	slices.SortFunc(files.all, func(a, b tracked) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Seq, b.Seq)) })
	return files, nil
}

// follow gives each file the name that its inode has now, if the content there is its own.
func (files *trackedFiles) follow() {
	slices.SortFunc(files.all, func(a, b tracked) int { return cmp.Compare(b.Seq, a.Seq) }) // The latest claim to an inode wins.
	var present []*tracked
	var where []catalog.Whereabouts
	for i := range files.all {
		if t := &files.all[i]; !t.Gone {
			present, where = append(present, t), append(where, find.Whereabouts(t.Entry))
		}
	}
	for i, file := range catalog.Locate(disk.OS{}, files.pool, where) {
		t := present[i]
		t.file = file
		if file == nil || file.Facts().Path == string(t.Path) {
			continue
		}
		if _, _, err := t.open(); err == nil {
			t.Path = state.Path(file.Facts().Path)
		}
	}
}

func (files *trackedFiles) close() {
	files.pool.Close()
}

// open returns a file's content and its size.
func (t tracked) open() (io.ReaderAt, int64, error) {
	if t.file == nil {
		return nil, 0, disk.ErrGone
	}
	file, size := t.file.Content(), t.file.Facts().Info.Size
	content, head := io.ReaderAt(file), t.Head
	if t.IsArchive() {
		content, size, head = patient{source.NewArchive(file, size)}, t.Archive.Content, t.Archive.Head
	}
	if same, err := window.Holds(file, head); !same {
		return nil, 0, cmp.Or(err, disk.ErrGone)
	}
	return content, size, nil
}

// progress returns how far the file has gone out, of how many bytes.
func (t tracked) progress() (offset, size int64) {
	_, size, err := t.open()
	switch {
	case err == nil && size >= t.Offset:
		return t.Delivered(size), size
	case t.file != nil && t.file.Facts().Path == string(t.Path) && !errors.Is(err, os.ErrPermission):
		return 0, t.file.Facts().Info.Size // It was truncated, and is read from its start.
	}
	return t.Delivered(t.Size), t.Size // What it last had may still be in a copy.
}

// patient waits for an archive to get to an offset.
type patient struct{ *source.Archive }

func (p patient) ReadAt(buf []byte, offset int64) (n int, err error) {
	for err = source.ErrPending; errors.Is(err, source.ErrPending); {
		n, err = p.Archive.ReadAt(buf, offset)
	}
	return n, err
}
