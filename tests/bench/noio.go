package main

import (
	"bytes"
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	// The binary's components and pace, so that only the input differs: they
	// are part of each start, and of each garbage collection.
	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure/extended"

	_ "github.com/connectfilelog/connect-filelog/internal/cli/notrace"
	_ "github.com/connectfilelog/connect-filelog/internal/cli/pace"
	_ "github.com/connectfilelog/connect-filelog/internal/prometheus"
)

// noIOVariable turns this program into a Connect binary with the no_io input.
const noIOVariable = "FILELOG_BENCH_NO_IO"

// noIOInput is the fastest that an input of single records can be: it sends
// one line again and again, with filelog's metadata and batch size.
type noIOInput struct {
	left   int
	offset int64
	line   []byte
}

func runNoIO() {
	spec := service.NewConfigSpec().Field(service.NewIntField("count"))
	service.MustRegisterBatchInput("no_io", spec, func(conf *service.ParsedConfig, _ *service.Resources) (service.BatchInput, error) {
		count, err := conf.FieldInt("count")
		return &noIOInput{left: count, line: bytes.Repeat([]byte("x"), 149)}, err
	})
	service.RunCLI(context.Background())
}

func (*noIOInput) Connect(context.Context) error { return nil }
func (*noIOInput) Close(context.Context) error   { return nil }

func (in *noIOInput) ReadBatch(context.Context) (service.MessageBatch, service.AckFunc, error) {
	if in.left == 0 {
		return nil, nil, service.ErrEndOfInput
	}
	batch := make(service.MessageBatch, min(in.left, 1024))
	for i := range batch {
		batch[i] = service.NewMessage(in.line)
		batch[i].MetaSetMut("_filename", "0.log")
		batch[i].MetaSetMut("_offset", in.offset)
		batch[i].MetaSetMut("_path", "/var/log/0.log")
		batch[i].MetaSetMut("_file_id", "0123456789abcdef0123456789abcdef")
		in.offset += int64(len(in.line)) + 1
	}
	in.left -= len(batch)
	return batch, func(context.Context, error) error { return nil }, nil
}
