package input

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/connectfilelog/connect-filelog/tracker"
)

// stores is a kind of place for state.
type stores interface {
	// locate names an input's state, and its directory if it has one.
	locate(metadataDir, hash string) (key, dir string, err error)
	open(key string) (tracker.Store, error)
}

type directories struct{}

func (directories) locate(dir, hash string) (string, string, error) {
	if dir == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if _, missing := os.Stat(home); err != nil || missing != nil {
				return "", "", errors.New("it must be set, since this process has no home directory")
			}
			base = filepath.Join(home, ".local", "state")
		}
		dir = filepath.Join(base, "connect-filelog", hash)
	}
	dir, err := filepath.Abs(dir)
	return dir, dir, err
}

func (directories) open(dir string) (tracker.Store, error) {
	return tracker.OpenDir(dir)
}

type customStores struct {
	opener func(key string) (tracker.Store, error)
}

func (*customStores) locate(metadataDir, hash string) (key, _ string, _ error) {
	if metadataDir == "" {
		return hash, "", nil
	}
	return metadataDir, "", nil
}

func (c *customStores) open(key string) (tracker.Store, error) {
	return c.opener(key)
}
