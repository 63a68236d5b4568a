// Package notrace replaces Benthos's default tracer, none, with one that
// allocates nothing. Benthos starts a span for each message in each component,
// and OpenTelemetry's own no-op tracer makes a new context for each.
package notrace

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure" // The original must be there first, to be replaced.
)

func init() {
	spec := service.NewConfigSpec().Stable().Summary("Do not send tracing events anywhere.").
		Field(service.NewObjectField("").Default(map[string]any{}))
	service.MustRegisterOtelTracerProvider("none", spec, func(*service.ParsedConfig) (trace.TracerProvider, error) {
		return &provider{}, nil
	})
}

type provider struct{ noop.TracerProvider }

func (*provider) Tracer(string, ...trace.TracerOption) trace.Tracer { return &theTracer }

type tracer struct{ noop.Tracer }

var theTracer tracer

// Start keeps the span that a message came with, so that its trace id is still passed on.
func (*tracer) Start(ctx context.Context, _ string, _ ...trace.SpanStartOption) (context.Context, trace.Span) {
	return ctx, trace.SpanFromContext(ctx)
}
