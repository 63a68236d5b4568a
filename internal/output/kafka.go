package output

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// lastChance is how long a broker has to answer once the process is told to end.
	lastChance = 3 * time.Second
	// warningPause keeps an outage from filling the log with the client's retries.
	warningPause = 10 * time.Second
)

// ending is done shortly after SIGTERM or SIGINT. The client waits out an
// outage, which keeps the order and repeats nothing, but Benthos would then
// wait for it until shutdown_timeout.
var ending = sync.OnceValue(func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		time.AfterFunc(lastChance, cancel)
	}()
	return ctx
})

var errEnding = fmt.Errorf("no broker answered before the process had to end: %w", context.Canceled)

type kafka struct {
	client *kgo.Client
	layout layout
}

func newKafka(conf *service.ParsedConfig) (service.BatchOutput, error) {
	f := &fields{}
	k := &kafka{layout: parseLayout(f, conf)}
	options := append(clientOptions(f, conf),
		kgo.WithLogger(&clientLog{to: conf.Resources().Logger()}),
		kgo.ProducerLinger(0),
		// An outage blocks WriteBatch, so max_in_flight bounds what is buffered.
		kgo.MaxBufferedRecords(1<<30),
		// The default of five seconds is how long a write would wait after each change of leader.
		kgo.MetadataMinAge(250*time.Millisecond))
	if f.err != nil {
		return nil, f.err
	}
	var err error
	k.client, err = kgo.NewClient(options...)
	return k, err
}

func (k *kafka) Connect(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ending(), cancel)()
	if err := k.client.Ping(ctx); ending().Err() == nil {
		return err
	}
	return nil // Only a connected output can reject the batches that the shutdown waits for.
}

func (k *kafka) WriteBatch(ctx context.Context, batch service.MessageBatch) error {
	var (
		b       = k.layout.builder(batch)
		records = b.records
		mu      sync.Mutex
		errs    = map[*kgo.Record]error{}
		left    atomic.Int64
		done    = make(chan struct{})
	)
	left.Store(int64(len(batch)) + 1)
	answered := func(r *kgo.Record, err error) {
		if err != nil {
			mu.Lock()
			errs[r] = err
			mu.Unlock()
		}
		if left.Add(-1) == 0 {
			close(done)
		}
	}
	for i := range batch {
		if err := b.fill(i); err != nil {
			answered(&records[i], err)
		} else {
			k.client.Produce(context.Background(), &records[i], answered)
		}
	}
	answered(nil, nil)
	select {
	case <-done:
	case <-ctx.Done():
		return ctx.Err()
	case <-ending().Done():
		return errEnding
	}
	failed := failures{batch: batch}
	for i := 0; len(errs) > 0 && i < len(records); i++ {
		failed.add(errs[&records[i]], i)
	}
	b.recycle()
	return failed.err()
}

func (k *kafka) Close(context.Context) error {
	k.client.Close()
	return nil
}

// clientLog passes on the client's warnings, which are all that tells of an outage.
type clientLog struct {
	to   *service.Logger
	mu   sync.Mutex
	last time.Time
}

func (*clientLog) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l *clientLog) Log(_ kgo.LogLevel, message string, pairs ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.last) >= warningPause {
		l.last = time.Now()
		l.to.With(pairs...).Warn(message)
	}
}
