package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

func pack(t *testing.T, kind string, content []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	if kind == "zstd" {
		var err error
		w, err = zstd.NewWriter(&out)
		require.NoError(t, err)
	}
	_, err := w.Write(content)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func finish(t *testing.T, s *Survey) *Survey {
	for scratch := make([]byte, 70_000); !s.Done; {
		require.NoError(t, s.Step(scratch))
	}
	return s
}

func TestArchivesOfSeveralMembers(t *testing.T) {
	var content []byte
	for i := range 400_000 {
		content = fmt.Appendf(content, "line %d\n", i)
	}
	for _, kind := range []string{"gzip", "zstd"} {
		packed := append(pack(t, kind, content[:1000]), pack(t, kind, content[1000:])...)
		require.True(t, IsArchive(packed))
		archive, survey := NewArchive(bytes.NewReader(packed)), finish(t, NewSurvey(bytes.NewReader(packed), 100))
		require.NoError(t, survey.Damage)
		require.EqualValues(t, len(content), survey.Size)
		for _, offset := range []int{3_500_000, 3_500_010, 69_990, 0, len(content) - 50} {
			for _, r := range []io.ReaderAt{archive, survey} {
				got := make([]byte, 50)
				_, err := r.ReadAt(got, int64(offset))
				for errors.Is(err, ErrPending) {
					finish(t, survey)
					_, err = r.ReadAt(got, int64(offset))
				}
				require.NoError(t, err)
				require.Equal(t, content[offset:offset+50], got)
			}
		}
	}
}

func TestAnArchiveCutAnywhereIsIncomplete(t *testing.T) {
	for _, kind := range []string{"gzip", "zstd"} {
		member := pack(t, kind, bytes.Repeat([]byte("some line\n"), 50))
		packed := bytes.Repeat(member, 2)
		for cut := MagicLen; cut <= len(packed); cut++ {
			survey := finish(t, NewSurvey(bytes.NewReader(packed[:cut]), 10))
			require.Equal(t, cut%len(member) != 0, survey.Incomplete(), "%s cut at %d: %v", kind, cut, survey.Damage)
		}
	}
}

func TestAHugeWindowIsRefused(t *testing.T) {
	twoGiB := []byte("\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00x")
	require.ErrorIs(t, finish(t, NewSurvey(bytes.NewReader(twoGiB), 10)).Damage, zstd.ErrWindowSizeExceeded)
}

func create(t *testing.T, p *Pool, path string) *File {
	require.NoError(t, os.WriteFile(path, []byte("x"), 0o600))
	info, _, err := Stat(path)
	require.NoError(t, err)
	return p.File(path, info.Inode)
}

func TestTheLeastNeedyIsClosedFirst(t *testing.T) {
	dir, pool := t.TempDir(), NewPool(3, "")
	defer pool.Close()
	var files []*File
	for i, need := range []Need{Unnamed, Unread, Idle, Unread, Unread} {
		f := create(t, pool, fmt.Sprint(dir, "/", i))
		require.NoError(t, f.Open())
		f.SetNeed(need)
		files = append(files, f)
	}
	for i, want := range []bool{true, false, false, true, true} {
		require.Equal(t, want, files[i].IsOpen(), i)
	}
	require.NoError(t, os.Remove(files[1].Path))
	require.NoError(t, syscall.Mkfifo(files[1].Path, 0o600))
	require.ErrorIs(t, files[1].Open(), ErrGone)
}

func TestRootConfinesSymlinks(t *testing.T) {
	root := t.TempDir()
	pool := NewPool(0, root)
	defer pool.Close()
	for dir, allowed := range map[string]bool{root: true, t.TempDir(): false} {
		f, link := create(t, pool, dir+"/target"), filepath.Join(root, fmt.Sprint(allowed))
		require.NoError(t, os.Symlink(f.Path, link))
		f.Path = link
		require.Equal(t, allowed, f.Open() == nil)
	}
}
