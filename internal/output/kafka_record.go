package output

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"
)

// recordBuilder turns one batch into records. Their headers share two
// buffers, since allocating for each would cost more than sending them.
type recordBuilder struct {
	*kafka
	batch service.MessageBatch

	now    time.Time
	list   []kgo.RecordHeader
	values []byte
}

func (b *recordBuilder) fill(r *kgo.Record, i int) (err error) {
	if b.now.IsZero() {
		b.now = time.Now()
	}
	r.Timestamp = b.now
	if r.Topic, err = b.batch.TryInterpolatedString(i, b.topic); err != nil {
		return fmt.Errorf("topic interpolation error: %w", err)
	}
	if b.key != nil {
		if r.Key, err = b.batch.TryInterpolatedBytes(i, b.key); err != nil {
			return fmt.Errorf("key interpolation error: %w", err)
		}
	}
	if r.Value, err = b.batch[i].AsBytes(); err != nil {
		return err
	}
	start := len(b.list)
	err = b.headers.WalkMut(b.batch[i], b.addHeader)
	r.Headers = slices.Clip(b.list[start:])
	return err
}

func (b *recordBuilder) addHeader(key string, value any) error {
	start := len(b.values)
	switch v := value.(type) {
	case string:
		b.values = append(b.values, v...)
	case int64:
		b.values = strconv.AppendInt(b.values, v, 10)
	default:
		b.values = append(b.values, bloblang.ValueToString(v)...)
	}
	b.list = append(b.list, kgo.RecordHeader{Key: key, Value: slices.Clip(b.values[start:])})
	return nil
}
