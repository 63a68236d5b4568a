package input

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/read/batch"
)

// messages builds a batch anew for each sending, since the pipeline may have
// changed the messages of the last.
func messages(b *batch.Batch) service.MessageBatch {
	var id, path, filename any = b.FileID, b.Path, b.Filename // Boxed once, not for each message.
	batch := make(service.MessageBatch, len(b.Messages))
	all := make([]service.Message, len(b.Messages)) // One allocation, not one for each.
	for i, m := range b.Messages {
		all[i] = *service.NewMessage(m.Body)
		msg := &all[i]
		msg.MetaSetMut("_filename", filename)
		msg.MetaSetMut("_offset", m.Offset)
		msg.MetaSetMut("_path", path)
		msg.MetaSetMut("_file_id", id)
		if m.Records > 0 {
			msg.MetaSetMut("_records", int64(m.Records))
		}
		if m.Note != nil && m.Note.Stream != "" {
			msg.MetaSetMut("_container_stream", m.Note.Stream)
			msg.MetaSetMut("_container_time", string(m.Note.Time))
		}
		if m.Note != nil && m.Note.Err != nil {
			msg.MetaSetMut("_error", m.Note.Err.Error())
			msg.MetaSetMut("_raw_record", string(m.Body))
			msg.SetError(m.Note.Err)
		}
		batch[i] = msg
	}
	return batch
}
