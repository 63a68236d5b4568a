package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// shape is a way to write rows to files, and what should come out for each.
type shape struct {
	name string
	// path may have a %d for the number of the file.
	path    string
	files   int
	in, out func(r row) string
}

type row struct {
	number, timestamp, status int
	level, path, message      string
}

func (r row) json() string {
	return fmt.Sprintf(`{"timestamp":%d,"level":"%s","status":%d,"path":"%s","message":"%s"}`, r.timestamp, r.level, r.status, r.path, r.message)
}

func (r row) csv() string {
	return fmt.Sprintf("%d,%s,%d,%s,%s", r.timestamp, r.level, r.status, r.path, r.message)
}

func (r row) cri() string {
	return "2026-01-01T00:00:00.000000000Z stdout F " + r.json()
}

// trace indents four lines in five, like the frames of a stack trace.
func (r row) trace() string {
	return strings.Repeat("\t", min(r.number%5, 1)) + r.json()
}

const numberedLog = "%d.log"

var (
	jsonLines      = &shape{"json", numberedLog, 1, row.json, nil}
	jsonInThousand = &shape{"thousand", numberedLog, 1000, row.json, nil}
	traceLines     = &shape{"trace", numberedLog, 1, row.trace, nil}
	csvLines       = &shape{"csv", numberedLog, 1, row.csv, row.json}
	criLines       = &shape{"cri", numberedLog, 1, row.cri, row.json}
)

var words = strings.Fields("accepted backend closed dropped expired fetched gateway handler request session timeout worker")

// newRow gives the same row for the same number, so that a check can make it again.
func newRow(number int) row {
	random := rand.New(rand.NewPCG(uint64(number), 1))
	message := make([]string, 7)
	for i := range message {
		message[i] = words[random.IntN(len(words))]
	}
	return row{
		number: number, timestamp: 1_700_000_000 + number/100, status: 200 + 100*random.IntN(4),
		level: []string{"info", "warn", "error"}[random.IntN(3)], path: fmt.Sprint("/api/v2/orders/", random.IntN(1e6)), message: strings.Join(message, " "),
	}
}

// digest sums up lines. Those of many files may come in any order.
type digest struct {
	ordered bool
	sum     uint64
	size    int64
}

func (d *digest) add(line []byte) {
	if d.ordered {
		d.sum *= 31
	}
	d.sum += xxhash.Sum64(line)
	d.size += int64(len(line)) + 1
}

func digestOf(path string, ordered bool) (digest, error) {
	d := digest{ordered: ordered}
	f, err := os.Open(path)
	if err != nil {
		return d, err
	}
	defer f.Close()
	lines := bufio.NewScanner(bufio.NewReaderSize(f, 1<<20))
	for lines.Scan() {
		d.add(lines.Bytes())
	}
	return d, lines.Err()
}

type input struct {
	dir   string
	shape *shape
	lines int
	size  int64
	want  digest
}

func (in *input) file(number int) string {
	return filepath.Join(in.dir, strings.Replace(in.shape.path, "%d", fmt.Sprint(number), 1))
}

func (b *bench) input(s *shape, lines int) (*input, error) {
	dir := filepath.Join(b.dir, fmt.Sprint(s.name, lines))
	if b.inputs[dir] != nil {
		return b.inputs[dir], nil
	}
	in := &input{dir: dir, shape: s, lines: lines, want: digest{ordered: s.files == 1}}
	if err := os.MkdirAll(filepath.Dir(in.file(0)), 0o700); err != nil {
		return nil, err
	}
	for i, number := 0, 0; i < s.files; i++ {
		f, err := os.Create(in.file(i))
		if err != nil {
			return nil, err
		}
		w := bufio.NewWriterSize(f, 1<<20)
		for ; number < lines*(i+1)/s.files; number++ {
			r := newRow(number)
			line := s.in(r)
			n, _ := fmt.Fprintln(w, line) // Flush reports an error.
			if in.size += int64(n); s.out != nil {
				line = s.out(r)
			}
			in.want.add([]byte(line))
		}
		// Without the sync, writeback would run during the first rounds.
		if err := errors.Join(w.Flush(), f.Sync(), f.Close()); err != nil {
			return nil, err
		}
	}
	b.inputs[dir] = in
	return in, nil
}
