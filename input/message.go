package input

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/read/batch"
)

// messages builds a batch anew for each sending, since the pipeline may have
// changed the messages of the last.
func messages(b *batch.Batch) service.MessageBatch {
	labels := b.Labels()
	batch := make(service.MessageBatch, len(b.Messages))
	all := make([]service.Message, len(b.Messages)) // One allocation, not one for each.
	for i := range b.Messages {
		all[i] = *service.NewMessage(b.Messages[i].Body)
		batch[i] = &all[i]
		labels.Apply(batch[i], &b.Messages[i])
	}
	return batch
}
