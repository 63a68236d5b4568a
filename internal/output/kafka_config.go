package output

import (
	"crypto/tls"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	fieldSeedBrokers    = "seed_brokers"
	fieldClientID       = "client_id"
	fieldTLS            = "tls"
	fieldSASL           = "sasl"
	fieldMechanism      = "mechanism"
	fieldUsername       = "username"
	fieldPassword       = "password"
	fieldTopic          = "topic"
	fieldKey            = "key"
	fieldIdempotent     = "idempotent_write"
	fieldCompression    = "compression"
	fieldCreateTopics   = "allow_auto_topic_creation"
	fieldMaxMessageSize = "max_message_bytes"
)

var compressions = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

var mechanisms = []string{"none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}

func kafkaSpec() *service.ConfigSpec {
	return service.NewConfigSpec().Stable().Categories("Services").
		Summary("Sends messages to Redpanda, or any other broker that speaks Kafka's protocol.").
		Description("A message is acknowledged once all in-sync replicas have it. While no broker answers, the output waits.").
		Fields(
			service.NewStringListField(fieldSeedBrokers).
				Description("Addresses of brokers. An item may hold several, separated by commas.").
				Example([]string{"localhost:9092"}),
			service.NewInterpolatedStringField(fieldTopic).Description("The topic of each message."),
			service.NewInterpolatedStringField(fieldKey).
				Description("The key of each message. Messages with one key go to one partition.").
				Example("${! @_file_id }").Optional(),
			service.NewMetadataFilterField(fieldMetadata).Description("The metadata to send as headers.").Optional(),
			service.NewOutputMaxInFlightField().
				Description("The most batches that are sent at once. With more than one, they may overtake each other.").
				Default(1),
			service.NewBatchPolicyField(fieldBatching),
			service.NewStringField(fieldClientID).Description("The name that brokers know this client by.").
				Default("connect-filelog").Advanced(),
			service.NewTLSToggledField(fieldTLS),
			service.NewObjectListField(fieldSASL,
				service.NewStringEnumField(fieldMechanism, mechanisms...).Description("The SASL mechanism."),
				service.NewStringField(fieldUsername).Description("The user's name.").Default(""),
				service.NewStringField(fieldPassword).Description("The user's password.").Default("").Secret(),
			).Description("Ways to log in. The first that the broker supports is used.").Optional().Advanced(),
			service.NewBoolField(fieldIdempotent).
				Description("Lets the broker drop what the client sends twice. Older brokers want the IDEMPOTENT_WRITE permission for it.").
				Default(true).Advanced(),
			service.NewStringEnumField(fieldCompression, slices.Sorted(maps.Keys(compressions))...).
				Description("How batches are compressed. Without it, snappy.").Optional().Advanced(),
			service.NewBoolField(fieldCreateTopics).Description("Asks the broker to create a topic that does not exist.").
				Default(true).Advanced(),
			service.NewDurationField(fieldTimeout).Description("How long a broker may wait for its replicas before the client tries again.").
				Default("10s").Advanced(),
			service.NewStringField(fieldMaxMessageSize).
				Description("The largest batch for one partition, before compression. A larger message is rejected. Keep it within the topic's max.message.bytes.").
				Default("1MiB").Advanced(),
		)
}

func clientOptions(f *fields, conf *service.ParsedConfig) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(seedBrokers(f, conf)...),
		kgo.ClientID(read(f, conf.FieldString, fieldClientID)),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProduceRequestTimeout(read(f, conf.FieldDuration, fieldTimeout)),
		kgo.SASL(logins(f, conf)...),
		kgo.DisableClientMetrics(),
	}
	const smallest, largest = 512, 100_000_000 // What the client can send.
	text := read(f, conf.FieldString, fieldMaxMessageSize)
	size, err := humanize.ParseBytes(text)
	if err != nil || size < smallest || size > largest {
		f.refuse(fieldMaxMessageSize, text, "use a size from 512B to 100MB")
	}
	options = append(options, kgo.ProducerBatchMaxBytes(int32(size)))

	if config, enabled, err := conf.FieldTLSToggled(fieldTLS); err != nil && f.err == nil {
		f.err = err
	} else if enabled {
		options = append(options, kgo.DialTLSConfig(orDefaultTLS(config)))
	}
	if !read(f, conf.FieldBool, fieldIdempotent) {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	if read(f, conf.FieldBool, fieldCreateTopics) {
		options = append(options, kgo.AllowAutoTopicCreation())
	}
	if conf.Contains(fieldCompression) {
		name := read(f, conf.FieldString, fieldCompression)
		compression, known := compressions[strings.ToLower(name)]
		if !known {
			f.refuse(fieldCompression, name, "use one of "+strings.Join(slices.Sorted(maps.Keys(compressions)), ", "))
		}
		options = append(options, kgo.ProducerBatchCompression(compression))
	}
	return options
}

// orDefaultTLS covers "enabled: true" on its own, for which Benthos may give no config.
func orDefaultTLS(config *tls.Config) *tls.Config {
	if config == nil {
		return &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return config
}

func seedBrokers(f *fields, conf *service.ParsedConfig) []string {
	items := read(f, conf.FieldStringList, fieldSeedBrokers)
	addresses := strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
	if len(addresses) == 0 {
		f.refuse(fieldSeedBrokers, items, "give at least one host and port")
	}
	return addresses
}

func logins(f *fields, conf *service.ParsedConfig) (all []sasl.Mechanism) {
	if !conf.Contains(fieldSASL) {
		return nil
	}
	for _, login := range read(f, conf.FieldObjectList, fieldSASL) {
		user, password := read(f, login.FieldString, fieldUsername), read(f, login.FieldString, fieldPassword)
		switch name := read(f, login.FieldString, fieldMechanism); strings.ToUpper(name) {
		case "NONE":
		case "PLAIN":
			all = append(all, plain.Auth{User: user, Pass: password}.AsMechanism())
		case "SCRAM-SHA-256":
			all = append(all, scram.Auth{User: user, Pass: password}.AsSha256Mechanism())
		case "SCRAM-SHA-512":
			all = append(all, scram.Auth{User: user, Pass: password}.AsSha512Mechanism())
		default:
			f.refuse(fieldMechanism, name, "use one of "+strings.Join(mechanisms, ", "))
		}
	}
	return all
}
