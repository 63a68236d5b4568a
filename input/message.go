package input

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/read/batch"
)

// messages builds a batch anew for each sending, since the pipeline may have
// changed the messages of the last.
func messages(b *batch.Batch, contents []batch.Message) service.MessageBatch {
	labels := b.Labels()
	batch := make(service.MessageBatch, len(contents))
	all := make([]service.Message, len(contents)) // One allocation, not one for each.
	for i := range contents {
		all[i] = *service.NewMessage(contents[i].Body)
		batch[i] = &all[i]
		labels.Apply(batch[i], &contents[i])
	}
	return batch
}
