package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStems(t *testing.T) {
	for _, name := range []string{
		"app.log.1", "app.log.12.gz", "app.log.gz", "app.log-20260101", "app.log-2026-01-01-1767225600.zst",
		"app.log.20260101-120000.gz", "app-2026-01-01.log.zst", "app-2026-01-01T10-00-00.000.log", "app.2026-01-01.log.3",
	} {
		require.Contains(t, Stems("/l/"+name), "/l/app.log", name)
	}
	for _, name := range []string{"app-1.log.gz", "app.1.log", "app.log-1"} {
		require.NotContains(t, Stems("/l/"+name), "/l/app.log", name)
		require.Contains(t, LooseStems("/l/"+name), "/l/app.log", name)
	}
	for _, name := range []string{"app.log", "app2.log", "app-error.log", "app.log.bak", ".1", "7.log"} {
		require.Empty(t, LooseStems("/l.1/"+name), name)
	}
}

func TestCompareAge(t *testing.T) {
	for _, want := range [][]string{{"a.10.gz", "a.2", "a.1"}, {"a-20251231.gz", "a-20260101"}, {"a.20251231", "a.20260101"}} {
		require.True(t, slices.IsSortedFunc(want, CompareAge), want)
	}
}

func TestWindows(t *testing.T) {
	text := strings.Repeat("0123456789", 300)
	head, tail := Head(0, []byte(text)), Tail(3000, []byte(text))
	for content, want := range map[string]bool{
		text: true, text + "more": true, text[:2999]: false, "x" + text[1:]: false, text[:2999] + "x": false,
	} {
		same, err := Holds(strings.NewReader(content), head, tail)
		require.NoError(t, err)
		require.Equal(t, want, same)
	}
	require.Equal(t, Head(0, []byte("a")), Head(0, []byte("a\x00\x00")))
	for part, want := range map[string]bool{"": true, text[:5]: true, text[:2000]: true, text[:1999] + "x": false, text + "x": false} {
		same, err := IsPrefix(strings.NewReader(part), int64(len(part)), strings.NewReader(text))
		require.NoError(t, err)
		require.Equal(t, want, same)
	}
}

func TestANameIsKeptWhileItLasts(t *testing.T) {
	names := Names{}.With(Name{"link", "z", true}).With(Name{Path: "a.1"}).With(Name{"b", "z", true}).With(Name{"z", "", true})
	for _, want := range []string{"link", "z", "b", "a.1"} {
		require.Equal(t, want, names[0].Path)
		names = names.Without(want)
	}
}
