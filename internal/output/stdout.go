package output

import (
	"context"
	"os"

	"github.com/redpanda-data/benthos/v4/public/service"
)

func stdoutSpec() *service.ConfigSpec {
	return service.NewConfigSpec().Stable().Categories("Local").
		Summary("Prints messages to standard output, each batch in one write.").
		Field(codecField())
}

type stdout struct{ codec *codec }

func newStdout(conf *service.ParsedConfig) (service.BatchOutput, error) {
	c, err := parseCodec(conf)
	return stdout{c}, err
}

func (stdout) Connect(context.Context) error { return nil }
func (stdout) Close(context.Context) error   { return nil }

func (s stdout) WriteBatch(_ context.Context, batch service.MessageBatch) error {
	return s.codec.write(os.Stdout, batch)
}
