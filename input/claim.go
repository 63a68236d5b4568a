package input

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/engine"
)

// claim names an input's state.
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

// usage is how far a pipeline has taken an input.
type usage uint8

const (
	built usage = iota
	connected
	// offered has returned its first batch.
	offered
	// flowing has been asked for a second, so something took the first.
	flowing
)

// grace is how long a live pipeline may take to connect an input, or to take its first batch.
const grace = time.Second

// tenure is what decides whether an input gives its state up to a later one.
type tenure struct {
	paths []string
	seat  seat

	mu    sync.Mutex
	usage usage
	since time.Time
}

func (t *tenure) advance(to usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if to > t.usage || t.since.IsZero() {
		t.usage, t.since = to, time.Now()
	}
}

func (t *tenure) noteAsked() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.usage == offered {
		t.usage = flowing
	}
}

// unusedFor returns how long nothing has taken the input further, or 0 if it is in use.
func (t *tenure) unusedFor() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.usage == connected || t.usage == flowing || t.since.IsZero() {
		return 0
	}
	return time.Since(t.since)
}

// yieldsTo reports whether t is left over from a pipeline that a reload has replaced, or that never ran.
func (t *tenure) yieldsTo(later *tenure) bool {
	if t.seat.stream == later.seat.stream {
		isReplaced := slices.Equal(t.paths, later.paths) || t.seat.place != "" && t.seat.place == later.seat.place
		return isReplaced || t.unusedFor() >= grace
	}
	// Another stream may have been built only a moment before this one.
	for t.unusedFor() > 0 && t.unusedFor() < grace {
		time.Sleep(grace / 50)
	}
	return t.unusedFor() >= grace
}

// seat is where in a process's configs an input stands.
type seat struct {
	stream stream
	place  string
}

type stream struct {
	manager *int
	id      string
}

type managerKey struct{}

// seatOf reads two fields of Benthos's manager, since its API does not tell a
// plugin which stream it is in. Without them, all inputs count as one stream's.
func seatOf(res *service.Resources) seat {
	manager := reflect.ValueOf(res).Elem().FieldByName("mgr")
	for manager.Kind() == reflect.Interface || manager.Kind() == reflect.Pointer {
		manager = manager.Elem()
	}
	if manager.Kind() != reflect.Struct || !manager.FieldByName("stream").IsValid() {
		return seat{}
	}
	token, _ := res.GetOrSetGeneric(managerKey{}, new(int))
	return seat{stream{token.(*int), manager.FieldByName("stream").String()}, fmt.Sprint(manager.FieldByName("componentPath"), res.Label())}
}

// open locks and loads the input's state.
func (in *filelog) open(stores stores, cfg engine.Config, res *service.Resources) error {
	in.tenure.paths, in.tenure.seat = slices.Compact(slices.Sorted(slices.Values(cfg.Paths.Patterns()))), seatOf(res)
	hash := sha256.Sum256([]byte(res.Label() + "\x00" + strings.Join(in.tenure.paths, "\x00")))
	key, dir, err := stores.locate(cfg.MetadataDir, fmt.Sprintf("%x", hash[:8]))
	if err != nil {
		return fmt.Errorf("metadata_dir: %w", err)
	}
	in.claim, cfg.MetadataDir = claim{stores, key}, dir

	in.life.Lock()
	defer in.life.Unlock()
	if err := in.takeClaim(); err != nil {
		return err
	}
	store, err := stores.open(key)
	if err != nil {
		err = fmt.Errorf("metadata_dir: %w", err)
	} else {
		in.engine, err = engine.New(cfg, store, in.report.take)
	}
	if err != nil {
		close(in.closed)
		in.unclaim()
		return err
	}
	in.tenure.advance(built)
	in.report.log.Infof("Offsets are kept in %s", key)
	return nil
}

// takeClaim ends an earlier holder that yields. No other input waits for that, since its Store may hang.
func (in *filelog) takeClaim() error {
	for earlier := in.tryClaim(); earlier != nil; earlier = in.tryClaim() {
		if !earlier.isClosed() {
			if !earlier.tenure.yieldsTo(&in.tenure) {
				return fmt.Errorf("metadata_dir: %s is in use by another filelog input of this process; give each its own metadata_dir or label", in.claim.key)
			}
			earlier.report.log.Warnf("This input ends, since a new one takes over its offsets in %s.", in.claim.key)
		}
		earlier.shutDown()
		earlier.unclaim()
	}
	return nil
}

// tryClaim makes in the holder, or returns the input that is.
func (in *filelog) tryClaim() (holder *filelog) {
	holders.Lock()
	defer holders.Unlock()
	if holder = holders.of[in.claim]; holder == nil {
		holders.of[in.claim] = in
	}
	return holder
}

func (in *filelog) unclaim() {
	holders.Lock()
	defer holders.Unlock()
	if holders.of[in.claim] == in {
		delete(holders.of, in.claim)
	}
}
