package notrace

import (
	"context"
	"errors"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace"
)

func TestTheDefaultTracerAllocatesNothingAndKeepsAParent(t *testing.T) {
	var provider trace.TracerProvider
	env := service.NewEnvironment()
	require.NoError(t, env.RegisterProcessor("peek", service.NewConfigSpec(), func(_ *service.ParsedConfig, res *service.Resources) (service.Processor, error) {
		provider = res.OtelTracer()
		return nil, errors.New("seen enough")
	}))
	builder := env.NewStreamBuilder()
	require.NoError(t, builder.SetYAML("{input: {generate: {mapping: root = 1}, processors: [{peek: {}}]}, output: {drop: {}}, logger: {level: none}}"))
	stream, err := builder.Build()
	require.NoError(t, err)
	require.ErrorContains(t, stream.Run(t.Context()), "seen enough")

	require.Zero(t, testing.AllocsPerRun(100, func() { provider.Tracer("benthos").Start(context.Background(), "span") }))
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	ctx, span := provider.Tracer("benthos").Start(trace.ContextWithSpanContext(t.Context(), parent), "span")
	require.Equal(t, parent, span.SpanContext())
	require.Equal(t, parent, trace.SpanContextFromContext(ctx))
}
