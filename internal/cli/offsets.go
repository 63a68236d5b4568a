package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/connectfilelog/connect-filelog/internal/find/identity"
	"github.com/connectfilelog/connect-filelog/internal/keep/state"
	"github.com/connectfilelog/connect-filelog/internal/read/source"
	"github.com/connectfilelog/connect-filelog/tracker"
)

// Offsets returns the offsets command.
func Offsets() *cli.Command {
	return &cli.Command{
		Name:  "offsets",
		Usage: "List or reset the offsets in a metadata directory",
		Description: `Both work whether or not the input is running. Examples:

  connect-filelog offsets list /var/lib/connect-filelog/my_app
  connect-filelog offsets reset /var/lib/connect-filelog/my_app --file app.log`,
		HideHelpCommand: true,
		Subcommands:     []*cli.Command{listCommand(), resetCommand()},
		Action: func(*cli.Context) error {
			return errors.New("offsets needs a command, list or reset; see --help")
		},
	}
}

func listCommand() *cli.Command {
	return command(&cli.Command{
		Name:      "list",
		Usage:     "Show each file's committed offset, size and lag",
		ArgsUsage: "DIR",
		Description: `DIR is an input's metadata_dir. Sizes and offsets are in bytes. Examples:

  connect-filelog offsets list /var/lib/connect-filelog/my_app
  connect-filelog offsets list /var/lib/connect-filelog/my_app --json`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print an array of objects with path, file_id, offset, size and lag"}},
		Action: list,
	})
}

// tracked is an entry of the state.
type tracked struct {
	id string
	*state.Entry
}

// load returns the files in a command's DIR, as they will be once pending resets are applied.
func load(c *cli.Context) (files []tracked, err error) {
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
	_, entries, decodeErr := state.Decode(values)
	for _, err := range []error{readErr, decodeErr} {
		if errors.Is(err, tracker.ErrDamaged) {
			_, _ = fmt.Fprintf(c.App.ErrWriter, "%q: %v\n", dir, err)
		} else if err != nil {
			return nil, fmt.Errorf("%q: %w", dir, err)
		}
	}
	finder := newFinder()
	defer finder.pool.Close()
	for id, entry := range entries {
		for _, reset := range resets {
			if to, ok := reset.Files[id]; ok {
				entry.Checkpoint = to
			}
		}
		if !entry.Retired() {
			finder.follow(tracked{id, entry})
			files = append(files, tracked{id, entry})
		}
	}
	slices.SortFunc(files, func(a, b tracked) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Seq, b.Seq)) })
	return files, nil
}

// finder opens tracked files, also those that were renamed since the last commit.
type finder struct {
	pool *source.Pool
	dirs map[string]map[source.Inode]string
}

func newFinder() *finder {
	return &finder{source.NewPool(1, ""), map[string]map[source.Inode]string{}}
}

func (f *finder) renamed(t tracked) string {
	dir := filepath.Dir(string(cmp.Or(t.Target, t.Path)))
	if f.dirs[dir] == nil {
		f.dirs[dir] = map[source.Inode]string{}
		entries, _ := os.ReadDir(dir) // Without them the file is simply not found.
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if info, _, err := source.Stat(path); err == nil {
				f.dirs[dir][info.Inode] = path
			}
		}
	}
	return f.dirs[dir][t.Inode]
}

// follow gives t the name that its inode has now, if the content there is its own.
func (f *finder) follow(t tracked) {
	if info, _, err := source.Stat(string(t.Path)); t.Gone || err == nil && info.Inode == t.Inode {
		return
	}
	old := t.Path
	t.Path = state.Path(f.renamed(t))
	if _, _, err := f.open(t); err != nil {
		t.Path = old
	}
}

// open returns a file's content and its size.
func (f *finder) open(t tracked) (io.ReaderAt, int64, error) {
	file := f.pool.File(string(t.Path), t.Inode)
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	content, size, head := io.ReaderAt(file), info.Size, t.Head
	if t.IsArchive() {
		content, size, head = patient{source.NewArchive(file)}, t.Archive.Content, t.Archive.Head
	}
	if same, err := identity.Holds(file, head); t.Gone || !same {
		return nil, 0, cmp.Or(err, source.ErrGone)
	}
	return content, size, nil
}

// patient waits for an archive to get to an offset.
type patient struct{ *source.Archive }

func (p patient) ReadAt(buf []byte, offset int64) (n int, err error) {
	for err = source.ErrPending; errors.Is(err, source.ErrPending); {
		n, err = p.Archive.ReadAt(buf, offset)
	}
	return n, err
}

type listing struct {
	Path   string `json:"path"`
	FileID string `json:"file_id"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	Lag    int64  `json:"lag"`
}

func list(c *cli.Context) error {
	files, err := load(c)
	if err != nil {
		return err
	}
	rows, finder := make([]listing, len(files)), newFinder()
	defer finder.pool.Close()
	for i, t := range files {
		_, size, err := finder.open(t)
		offset := t.Delivered(size)
		if err != nil || size < t.Offset { // What it last had may still be in a copy.
			size, offset = t.Size, t.Delivered(t.Size)
			if now, _, statErr := source.Stat(string(t.Path)); statErr == nil && !t.Gone && now.Inode == t.Inode && !errors.Is(err, os.ErrPermission) {
				size, offset = now.Size, 0 // It was truncated, and is read from its start.
			}
		}
		rows[i] = listing{string(t.Path), t.id, offset, size, max(0, size-offset)}
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(rows)
	}
	var table strings.Builder
	table.WriteString("PATH\tOFFSET\tSIZE\tLAG\tFILE ID\n")
	for _, row := range rows {
		fmt.Fprintf(&table, "%s\t%d\t%d\t%d\t%s\n", printable(row.Path), row.Offset, row.Size, row.Lag, row.FileID)
	}
	out := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	_, err = io.WriteString(out, table.String())
	return errors.Join(err, out.Flush())
}

// printable quotes a name that could move the cursor or break a line.
func printable(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
