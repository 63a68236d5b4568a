// Package input is the filelog input for Redpanda Connect. Importing it
// registers the input, with its offsets in a directory:
//
//	import _ "github.com/connectfilelog/connect-filelog/input"
package input

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/engine"
	"github.com/connectfilelog/connect-filelog/internal/settings"
	"github.com/connectfilelog/connect-filelog/tracker"
)

func init() {
	service.MustRegisterBatchInput("filelog", settings.Spec(), constructor(directories{}))
}

// Register adds the input to env under name, with its offsets in a Store of
// the caller's. open is called once for each input that starts. Its key is that
// input's metadata_dir setting, or without one a hash of its label and paths.
func Register(env *service.Environment, name string, open func(key string) (tracker.Store, error)) error {
	return env.RegisterBatchInput(name, settings.Spec(), constructor(&customStores{open}))
}

type filelog struct {
	engine     *engine.Engine
	report     *reporter
	out        *deliveries
	replay     bool
	claim      claim
	tenure     tenure
	life       sync.Mutex // keeps the constructor, Connect and Close apart
	started    bool
	stopStatus func() // nil until it is started
	closed     chan struct{}
	watching   sync.WaitGroup
}

// constructor does all that can fail, since only its errors stop the start.
func constructor(stores stores) service.BatchInputConstructor {
	return func(conf *service.ParsedConfig, res *service.Resources) (service.BatchInput, error) {
		s, err := settings.Parse(conf)
		if err != nil {
			return nil, err
		}
		for _, name := range s.Engine.Format.Unfillable() {
			res.Logger().Warnf("Column %q will always be empty, since format_regexp has no group for it and it has no default.", name)
		}
		in := &filelog{report: newReporter(res), replay: s.Replay, closed: make(chan struct{})}
		if err := in.open(stores, s.Engine, res); err != nil {
			return nil, err
		}
		in.out = newDeliveries(in.engine, s.OnRefusal, in.report)
		return in, nil
	}
}

func (in *filelog) Connect(context.Context) error {
	in.life.Lock()
	defer in.life.Unlock()
	if in.isClosed() {
		return service.ErrEndOfInput
	}
	if !in.started {
		in.started = true
		in.tenure.advance(connected)
		in.stopStatus = in.serveStatus()
		in.engine.Start()
		in.observe()
		in.watching.Go(in.watch)
	}
	return nil
}

func (in *filelog) isClosed() bool {
	select {
	case <-in.closed:
		return true
	default:
		return false
	}
}

func (in *filelog) watch() {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-in.closed:
			return
		case <-ticker.C:
			in.observe()
		}
	}
}

func (in *filelog) observe() {
	in.report.observe(time.Now(), in.engine.Stats(), in.out.oldest())
	in.report.census.set(in.engine.Census())
}

func (in *filelog) ReadBatch(ctx context.Context) (service.MessageBatch, service.AckFunc, error) {
	in.tenure.noteAsked()
	a, err := in.out.next(ctx, in.closed)
	if errors.Is(err, io.EOF) || in.isClosed() {
		return nil, nil, service.ErrEndOfInput
	} else if err != nil {
		return nil, nil, err
	}
	in.tenure.advance(offered)
	return messages(a.Batch.Batch, contents(a)), func(_ context.Context, rejection error) error {
		// Shutting down rejects batches too, and those must be read again.
		if rejection == nil || in.replay || ctx.Err() != nil {
			in.out.answer(a, rejection)
		} else {
			in.out.drop(a, rejection)
		}
		return nil
	}, nil
}

func (in *filelog) Close(context.Context) error {
	in.shutDown()
	in.unclaim()
	return nil
}

func (in *filelog) shutDown() {
	in.life.Lock()
	defer in.life.Unlock()
	if in.isClosed() {
		return
	}
	close(in.closed)
	in.watching.Wait()
	if in.started { // The socket goes while the directory is still locked.
		in.stopStatus()
	}
	if err := in.engine.Close(); err != nil { // Benthos discards what Close returns.
		in.report.log.Errorf("The last offsets may not be saved, so the next run may repeat records: %v", err)
	}
	in.report.finish(in.engine.Stats())
}
