package input

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/connectfilelog/connect-filelog/internal/engine"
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

type claim struct {
	stores stores
	key    string
}

// holders is the open inputs of this process. When a reload fails, Benthos
// never closes the input that it has built, so the next one has to.
var holders = struct {
	sync.Mutex
	of map[claim]*filelog
}{of: map[claim]*filelog{}}

// open locks and loads the input's state.
func (in *filelog) open(stores stores, cfg engine.Config, label string) error {
	in.paths = slices.Compact(slices.Sorted(slices.Values(cfg.Paths.Patterns())))
	hash := sha256.Sum256([]byte(label + "\x00" + strings.Join(in.paths, "\x00")))
	key, dir, err := stores.locate(cfg.MetadataDir, fmt.Sprintf("%x", hash[:8]))
	if err != nil {
		return fmt.Errorf("metadata_dir: %w", err)
	}
	in.claim, cfg.MetadataDir = claim{stores, key}, dir

	holders.Lock()
	defer holders.Unlock()
	if earlier := holders.of[in.claim]; earlier != nil {
		if !slices.Equal(earlier.paths, in.paths) {
			return fmt.Errorf("metadata_dir: %s is in use by another filelog input, with other paths", key)
		}
		earlier.report.log.Warnf("This input ends, since a new one with the same paths takes over its offsets in %s.", key)
		earlier.shutDown()
		delete(holders.of, in.claim)
	}
	store, err := stores.open(key)
	if err != nil {
		return fmt.Errorf("metadata_dir: %w", err)
	}
	if in.engine, err = engine.New(cfg, store, in.report); err != nil {
		return errors.Join(err, store.Close())
	}
	holders.of[in.claim] = in
	in.report.log.Infof("Offsets are kept in %s", key)
	return nil
}

func (in *filelog) unclaim() {
	holders.Lock()
	defer holders.Unlock()
	if holders.of[in.claim] == in {
		delete(holders.of, in.claim)
	}
}
