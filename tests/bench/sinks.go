package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// sink is where a case's records end up.
type sink interface {
	// complete is asked often while the clock runs, so it must be cheap.
	complete(p *process) bool
	check(p *process) error
	close()
}

var errDiffers = errors.New("the output is not the input")

// exactFile must hold the very bytes that the input's shape predicts.
type exactFile struct {
	path string
	want digest
}

func toFile(b *bench, in *input) (sink, error) {
	return exactFile{b.out, in.want}, b.warmOutput(in.want.size)
}

func (f exactFile) complete(*process) bool { return sizeOf(f.path) >= f.want.size }
func (exactFile) close()                   {}

func (f exactFile) check(*process) error {
	got, err := digestOf(f.path, f.want.ordered)
	if err == nil && got != f.want {
		return errDiffers
	}
	return err
}

// dropped records leave only Connect's counter to check.
type dropped struct{ records int }

func toDrop(_ *bench, in *input) (sink, error) { return dropped{in.lines}, nil }

func (dropped) complete(p *process) bool { return p.hasExited() }
func (dropped) close()                   {}

func (d dropped) check(p *process) error {
	if !regexp.MustCompile(fmt.Sprintf(`output_sent.* value=%d\b`, d.records)).MatchString(p.logged()) {
		return fmt.Errorf("not all %d records were sent: %s", d.records, p.logged())
	}
	return nil
}

const topicName = "logs"

// topic is in a broker that runs in this process, and so shares the cores with what is measured.
type topic struct {
	*kfake.Cluster
	in *input
}

func toKafka(b *bench, in *input) (sink, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topicName))
	if err != nil {
		return nil, err
	}
	b.broker = cluster.ListenAddrs()[0]
	return topic{cluster, in}, nil
}

func (t topic) complete(*process) bool {
	return t.PartitionInfo(topicName, 0).HighWatermark >= int64(t.in.lines)
}

func (t topic) close() { t.Close() }

func (t topic) check(*process) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.ListenAddrs()...), kgo.ConsumeTopics(topicName), kgo.FetchMaxBytes(1<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	got := digest{ordered: t.in.want.ordered}
	for left := t.in.lines; left > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachRecord(func(r *kgo.Record) { got.add(r.Value) })
		left -= fetches.NumRecords()
	}
	if got != t.in.want {
		return errDiffers
	}
	return nil
}
