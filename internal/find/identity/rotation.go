package identity

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
)

// A mark is what rotation adds to a name: a separator and a number or a date.
const (
	separators = "._-"
	markRunes  = "0123456789._-:TZ"
	dateDigits = 6
)

// TrimArchive removes the extension of a compressed file.
func TrimArchive(path string) (trimmed string, was bool) {
	switch ext := filepath.Ext(path); ext {
	case ".gz", ".zst", ".zstd":
		return strings.TrimSuffix(path, ext), true
	}
	return path, false
}

// Stems returns the names that rotation may have turned into path, nearest
// first: app.log.1 and app.log for app.log.1.gz, and app.log for
// app.log-20260101 or app-2026-01-01.log.
func Stems(path string) []string {
	return stems(path, false)
}

// LooseStems adds those that only matching content can vouch for, such as
// app.log for app-1.log.
func LooseStems(path string) []string {
	return stems(path, true)
}

func stems(path string, loose bool) (all []string) {
	path, archive := TrimArchive(path)
	if archive {
		all = append(all, path)
	}
	unmarked := path
	for _, stem := range trimMarks(path) {
		if loose || path[len(stem)] == '.' || isDate(path[len(stem):]) {
			all, unmarked = append(all, stem), stem
		}
	}
	if ext := filepath.Ext(unmarked); strings.Trim(ext, markRunes) != "" {
		base := strings.TrimSuffix(unmarked, ext)
		for _, stem := range trimMarks(base) {
			if loose || isDate(base[len(stem):]) {
				all = append(all, stem+ext)
			}
		}
	}
	return all
}

// trimMarks returns name without each mark that it may end in, longest first.
func trimMarks(name string) (all []string) {
	for i := len(name) - 1; i > 1 && strings.IndexByte(markRunes, name[i]) >= 0; i-- {
		if isDigit(name[i]) && strings.IndexByte(separators, name[i-1]) >= 0 && name[i-2] != '/' {
			all = append(all, name[:i-1])
		}
	}
	return all
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func isDate(mark string) bool {
	digits := 0
	for i := range len(mark) {
		if isDigit(mark[i]) {
			digits++
		}
	}
	return digits >= dateDigits
}

// Number splits app.log.2 or app.log.2.gz into app.log and 2.
func Number(path string) (stem string, n int, ok bool) {
	path, _ = TrimArchive(path)
	ext := filepath.Ext(path)
	n, err := strconv.Atoi(strings.TrimPrefix(ext, "."))
	if err != nil || isDate(ext) {
		return path, 0, false
	}
	return strings.TrimSuffix(path, ext), n, true
}

// CompareAge orders rotated names oldest first: numbers downwards, dates upwards.
func CompareAge(a, b string) int {
	_, m, _ := Number(a)
	_, n, _ := Number(b)
	return cmp.Or(cmp.Compare(n, m), cmp.Compare(a, b))
}
