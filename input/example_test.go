package input_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"

	"github.com/redpanda-data/benthos/v4/public/service"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure"

	"github.com/connectfilelog/connect-filelog/input"
	"github.com/connectfilelog/connect-filelog/tracker"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// printAll runs an input to its end. Returning nil acknowledges a message.
func printAll(builder *service.StreamBuilder, inputYAML string) {
	must(builder.SetLoggerYAML("level: none"))
	must(builder.AddInputYAML(inputYAML))
	must(builder.AddConsumerFunc(func(_ context.Context, m *service.Message) error {
		offset, _ := m.MetaGet("_offset")
		body, err := m.AsBytes()
		fmt.Println(offset, string(body))
		return err
	}))
	stream, err := builder.Build()
	must(err)
	must(stream.Run(context.Background()))
}

func Example() {
	state, err := os.MkdirTemp("", "offsets")
	must(err)
	defer os.RemoveAll(state)

	printAll(service.NewStreamBuilder(), `
filelog:
  paths: [ testdata/*.log ]
  format: Logfmt
  stop_at_eof: true
  metadata_dir: `+state)
	// Output:
	// 0 {"level":"info","msg":"ready"}
	// 21 {"level":"warn","msg":"disk is 91% full"}
}

// memoryStore shows the least that a Store does. A real one makes each commit
// durable, and refuses a second user.
type memoryStore map[string][]byte

func (s memoryStore) Load(context.Context) (map[string][]byte, error) {
	return maps.Clone(s), nil
}

func (s memoryStore) Commit(_ context.Context, changes map[string][]byte) error {
	for key, value := range changes {
		if value == nil {
			delete(s, key)
		} else {
			s[key] = value
		}
	}
	return nil
}

func (memoryStore) Close() error { return nil }

func ExampleRegister() {
	store, env := memoryStore{}, service.NewEnvironment()
	must(input.Register(env, "memory_filelog", func(string) (tracker.Store, error) { return store, nil }))

	for run := range 2 {
		fmt.Println("run", run)
		printAll(env.NewStreamBuilder(), "memory_filelog: { paths: [ testdata/*.log ], stop_at_eof: true }")
	}
	// Output:
	// run 0
	// 0 level=info msg=ready
	// 21 level=warn msg="disk is 91% full"
	// run 1
}
