package output

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/net/http/httpguts"

	"github.com/connectfilelog/connect-filelog/internal/quote"
)

const (
	fieldBucket          = "bucket"
	fieldContentType     = "content_type"
	fieldContentEncoding = "content_encoding"
	fieldStorageClass    = "storage_class"
	fieldPathStyle       = "force_path_style_urls"
	fieldRegion          = "region"
	fieldEndpoint        = "endpoint"
	fieldCredentials     = "credentials"
	fieldProfile         = "profile"
	fieldID              = "id"
	fieldSecret          = "secret"
	fieldToken           = "token"

	// metadataLimit is the most that S3 takes with one object, in bytes of keys and values.
	metadataLimit = 2048
)

func s3Spec() *service.ConfigSpec {
	return service.NewConfigSpec().Stable().Categories("Services", "AWS").
		Summary("Uploads each message as an object to Amazon S3, or a store that is compatible with it.").
		Description("To put many records in one object, use `batching` with the processors `archive` and `compress`. An object of the same path is replaced.").
		Fields(
			service.NewStringField(fieldBucket).Description("The bucket, which must exist."),
			service.NewInterpolatedStringField(fieldPath).Description("The key of each object.").
				Example(`logs/${! content().hash("sha256").encode("hex") }.ndjson.gz`).
				Default("${!counter()}-${!timestamp_unix_nano()}.txt"),
			service.NewInterpolatedStringField(fieldContentType).Description("The content type of each object.").Default("application/octet-stream"),
			service.NewInterpolatedStringField(fieldContentEncoding).Description("The content encoding of each object.").Default("").Advanced(),
			service.NewInterpolatedStringField(fieldStorageClass).Description("The storage class of each object.").Default("STANDARD").Advanced(),
			service.NewMetadataExcludeFilterField(fieldMetadata).
				Description("The metadata to keep off the objects. What does not fit in S3's 2 KiB is left off too."),
			service.NewBoolField(fieldPathStyle).Description("Puts the bucket in the URL's path instead of its host name.").Default(false).Advanced(),
			service.NewOutputMaxInFlightField(),
			service.NewDurationField(fieldTimeout).Description("The longest that one upload may take.").Default("5s").Advanced(),
			service.NewBatchPolicyField(fieldBatching),
			service.NewStringField(fieldRegion).Description("The bucket's region. Without it, AWS_REGION.").Default("").Advanced(),
			service.NewStringField(fieldEndpoint).Description("The URL of a store other than Amazon's. Without it, AWS_ENDPOINT_URL.").
				Example("http://127.0.0.1:9000").Default("").Advanced(),
			service.NewObjectField(fieldCredentials,
				service.NewStringField(fieldProfile).Description("A profile of the shared credentials file.").Default(""),
				service.NewStringField(fieldID).Description("An access key's id.").Default(""),
				service.NewStringField(fieldSecret).Description("That key's secret.").Default("").Secret(),
				service.NewStringField(fieldToken).Description("The session token of a temporary key.").Default("").Secret(),
			).Description("Without these: the environment, the shared credentials file, then the role of the pod, task or instance.").Advanced(),
		)
}

type s3 struct {
	client   *minio.Client
	bucket   string
	timeout  time.Duration
	metadata *service.MetadataExcludeFilter

	path, contentType, contentEncoding, storageClass *service.InterpolatedString
}

func newS3(conf *service.ParsedConfig) (service.BatchOutput, error) {
	f := &fields{}
	s := &s3{
		bucket:          read(f, conf.FieldString, fieldBucket),
		timeout:         read(f, conf.FieldDuration, fieldTimeout),
		metadata:        read(f, conf.FieldMetadataExcludeFilter, fieldMetadata),
		path:            read(f, conf.FieldInterpolatedString, fieldPath),
		contentType:     read(f, conf.FieldInterpolatedString, fieldContentType),
		contentEncoding: read(f, conf.FieldInterpolatedString, fieldContentEncoding),
		storageClass:    read(f, conf.FieldInterpolatedString, fieldStorageClass),
	}
	if err := s3utils.CheckValidBucketName(s.bucket); err != nil {
		f.refuse(fieldBucket, s.bucket, err.Error())
	}
	if s.timeout <= 0 {
		f.refuse(fieldTimeout, s.timeout, "use a duration above 0")
	}
	options := &minio.Options{
		Creds:      s3Credentials(f, conf.Namespace(fieldCredentials)),
		Region:     cmp.Or(read(f, conf.FieldString, fieldRegion), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 1, // The input replays, and retries here would hide the cause behind a timeout.
	}
	if read(f, conf.FieldBool, fieldPathStyle) {
		options.BucketLookup = minio.BucketLookupPath
	}
	const amazon = "https://s3.amazonaws.com"
	text := cmp.Or(read(f, conf.FieldString, fieldEndpoint), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), amazon)
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		f.refuse(fieldEndpoint, quote.WithoutPasswords(text), "use http:// or https:// and a host, with no user and no path")
	}
	if f.err != nil {
		return nil, f.err
	}
	if text != amazon { // Amazon is asked for the bucket's region. Most other stores have none.
		options.Region = cmp.Or(options.Region, "us-east-1")
	}
	options.Secure = endpoint.Scheme == "https"
	s.client, err = minio.New(endpoint.Host, options)
	return s, err
}

func s3Credentials(f *fields, conf *service.ParsedConfig) *credentials.Credentials {
	id, secret := read(f, conf.FieldString, fieldID), read(f, conf.FieldString, fieldSecret)
	if (id == "") != (secret == "") {
		f.refuse(fieldCredentials+"."+fieldID, id, "give both id and secret, or neither")
	}
	if id != "" {
		return credentials.NewStaticV4(id, secret, read(f, conf.FieldString, fieldToken))
	}
	if profile := read(f, conf.FieldString, fieldProfile); profile != "" {
		return credentials.NewFileAWSCredentials("", profile)
	}
	chain := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if mayAskForRole() {
		chain = append(chain, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(chain)
}

// mayAskForRole heeds the variable with which AWS's own tools are kept from
// the instance's metadata service. A pod's or a task's role comes from elsewhere.
func mayAskForRole() bool {
	return !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") || cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
}

// Connect asks nothing, since a key that may only write can do nothing else.
func (*s3) Connect(context.Context) error { return nil }
func (*s3) Close(context.Context) error   { return nil }

// WriteBatch stops at the first failure, as in an outage each further message would wait for its timeout.
func (s *s3) WriteBatch(ctx context.Context, batch service.MessageBatch) error {
	failed := failures{batch: batch}
	var err error
	for i := range batch {
		if err == nil {
			err = s.put(ctx, batch, i)
		}
		failed.add(err, i)
	}
	return failed.err()
}

func (s *s3) put(ctx context.Context, batch service.MessageBatch, i int) error {
	body, err := batch[i].AsBytes()
	text := func(name string, field *service.InterpolatedString) string {
		value, fieldErr := batch.TryInterpolatedString(i, field)
		if fieldErr != nil {
			err = errors.Join(err, fmt.Errorf("%s interpolation error: %w", name, fieldErr))
		}
		return value
	}
	path := text(fieldPath, s.path)
	options := minio.PutObjectOptions{
		ContentType:     text(fieldContentType, s.contentType),
		ContentEncoding: text(fieldContentEncoding, s.contentEncoding),
		StorageClass:    text(fieldStorageClass, s.storageClass),
		UserMetadata:    s.userMetadata(batch[i]),
		// One plain request with a signed checksum is what every store understands.
		DisableMultipart: true, DisableContentSha256: true, SendContentMd5: true,
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if _, err = s.client.PutObject(ctx, s.bucket, path, bytes.NewReader(body), int64(len(body)), options); err != nil {
		return fmt.Errorf("cannot upload %q: %w", path, err)
	}
	return nil
}

// userMetadata encodes what a header cannot hold, such as a file name with a
// line break, and prefixes each key, so that none can act as an instruction to S3.
func (s *s3) userMetadata(m *service.Message) map[string]string {
	all := map[string]string{}
	_ = s.metadata.Walk(m, func(key, value string) error { // Only this function could fail it.
		if httpguts.ValidHeaderFieldName(key) && len(value) < metadataLimit {
			all["X-Amz-Meta-"+key] = mime.QEncoding.Encode("utf-8", value)
		}
		return nil
	})
	room := metadataLimit
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if size := len(key) + len(all[key]); size <= room {
			room -= size
		} else {
			delete(all, key)
		}
	}
	return all
}
