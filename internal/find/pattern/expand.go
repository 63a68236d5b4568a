package pattern

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// MaxAlternatives bounds what the braces of one pattern may expand to.
const MaxAlternatives = 100_000

var (
	errTooMany   = fmt.Errorf("it has more than the %d alternatives that are allowed", MaxAlternatives)
	numericRange = regexp.MustCompile(`^(\d+)\.\.(\d+)$`)
)

// expand returns the alternatives of a pattern's braces. The glob library is
// given none: it has no ranges, and takes exponential time on ambiguous lists.
func expand(pattern string) ([]string, error) {
	all := []string{""}
	for pattern != "" {
		open, end := nextGroup(pattern)
		before, choices := pattern[:open], []string{""}
		if open < end {
			var err error
			if choices, err = expandGroup(pattern[open+1 : end-1]); err != nil {
				return nil, err
			}
		}
		if len(all)*len(choices) > MaxAlternatives {
			return nil, errTooMany
		}
		longer := make([]string, 0, len(all)*len(choices))
		for _, start := range all {
			for _, choice := range choices {
				longer = append(longer, start+before+choice)
			}
		}
		all, pattern = longer, pattern[end:]
	}
	return all, nil
}

// nextGroup finds the first pair of braces, or returns len(s) twice. A brace
// without a partner is an ordinary character.
func nextGroup(s string) (open, end int) {
	for open = range len(s) {
		if s[open] != '{' {
			continue
		}
		if n := indexOutside(s[open+1:], '}'); n >= 0 {
			return open, open + n + 2
		}
	}
	return len(s), len(s)
}

// indexOutside finds the first c that no braces enclose.
func indexOutside(s string, c byte) int {
	depth := 0
	for i := range len(s) {
		switch {
		case s[i] == c && depth == 0:
			return i
		case s[i] == '{':
			depth++
		case s[i] == '}':
			depth--
		}
	}
	return -1
}

func expandGroup(group string) ([]string, error) {
	if bounds := numericRange.FindStringSubmatch(group); bounds != nil {
		return expandRange(bounds[1], bounds[2])
	}
	var all []string
	for group += ","; group != ""; {
		comma := indexOutside(group, ',')
		choices, err := expand(group[:comma])
		if err != nil {
			return nil, err
		}
		if all = append(all, choices...); len(all) > MaxAlternatives {
			return nil, errTooMany
		}
		group = group[comma+1:]
	}
	return all, nil
}

func expandRange(from, to string) ([]string, error) {
	low, lowErr := strconv.ParseUint(from, 10, 63)
	high, highErr := strconv.ParseUint(to, 10, 63)
	if low > high {
		low, high, from, to = high, low, to, from
	}
	if lowErr != nil || highErr != nil || high-low >= MaxAlternatives {
		return nil, errTooMany
	}
	width := 0
	if len(from) > 1 && strings.HasPrefix(from, "0") {
		width = max(len(from), len(to))
	}
	all := make([]string, 0, high-low+1)
	for n := low; n <= high; n++ {
		all = append(all, fmt.Sprintf("%0*d", width, n))
	}
	return all, nil
}
