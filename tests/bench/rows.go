package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// columns is some of a JSON row's values, as text.
type columns map[string]string

// mark begins the number that each row carries in its text.
const mark = "no."

func numberIn(line []byte) (int, bool) {
	_, rest, _ := bytes.Cut(line, []byte(mark))
	digits, _, _ := bytes.Cut(rest, []byte("."))
	number, err := strconv.Atoi(string(digits))
	return number, err == nil
}

// rowFile holds JSON rows whose exact text is up to the pipeline, so they are compared column by column.
type rowFile struct {
	path  string
	count int
	want  func(row) columns
}

func toRows(want func(row) columns) func(*bench, *input) (sink, error) {
	return func(b *bench, in *input) (sink, error) {
		// The last record may wait for a timeout, so it is neither timed nor required.
		return rowFile{b.out, in.lines - 1, want}, b.warmOutput(2 * in.size)
	}
}

func (rowFile) close() {}

func (f rowFile) complete(*process) bool {
	file, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer file.Close()
	tail := make([]byte, 4096)
	n, _ := file.ReadAt(tail, max(0, sizeOf(f.path)-int64(len(tail)))) // A short file ends the read early.
	_, rest, _ := bytes.Cut(tail[:n], []byte(fmt.Sprint(mark, f.count-1, ".")))
	return bytes.Contains(rest, []byte("\n"))
}

func (f rowFile) check(*process) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	seen, left := make([]bool, f.count), f.count
	lines := bufio.NewScanner(bufio.NewReaderSize(file, 1<<20))
	for left > 0 && lines.Scan() {
		number, found := numberIn(lines.Bytes())
		if !found {
			continue // Fluent Bit's multiline timeout may cut off the end of a trace.
		}
		if number >= f.count || seen[number] {
			return fmt.Errorf("a row too many: %s", lines.Bytes())
		}
		if err := compare(lines.Bytes(), f.want(newRow(number))); err != nil {
			return fmt.Errorf("%w: %s", err, lines.Bytes())
		}
		seen[number], left = true, left-1
	}
	if left > 0 {
		return errors.Join(fmt.Errorf("%d of %d rows are missing", left, f.count), lines.Err())
	}
	return nil
}

func compare(line []byte, want columns) error {
	var got map[string]json.RawMessage
	if err := json.Unmarshal(line, &got); err != nil {
		return err
	}
	for name, value := range want {
		text := string(got[name])
		if strings.HasPrefix(text, `"`) {
			if err := json.Unmarshal(got[name], &text); err != nil {
				return err
			}
		}
		if text != value {
			return fmt.Errorf("%s is %q, not %q", name, text, value)
		}
	}
	return nil
}
