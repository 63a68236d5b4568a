// Package prometheus registers a prometheus metrics exporter. Only the binary
// imports it, since a full Connect build has its own.
package prometheus

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redpanda-data/benthos/v4/public/service"
)

func init() {
	spec := service.NewConfigSpec().
		Summary("Serves metrics for Prometheus at `/metrics` on the HTTP server.").
		Description("Timings are summaries in nanoseconds. The Go runtime's and the process's metrics are included.").
		Field(service.NewObjectField("").Default(map[string]any{}))
	service.MustRegisterMetricsExporter("prometheus", spec, func(conf *service.ParsedConfig, log *service.Logger) (service.MetricsExporter, error) {
		warnOfSettings(conf, log)
		e := &exporter{registry: prometheus.NewRegistry(), vectors: map[string]prometheus.Collector{}}
		e.registry.MustRegister(e, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		return e, nil
	})
}

// warnOfSettings names the fields of Connect's own exporter, such as push_url.
// They are no error, since configs that have them must keep running.
func warnOfSettings(conf *service.ParsedConfig, log *service.Logger) {
	parsed, _ := conf.FieldAny() // The root is always there.
	settings, _ := parsed.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		log.Warnf("metrics.prometheus.%s has no effect: this exporter has no settings, and only serves /metrics.", name)
	}
}

type exporter struct {
	registry *prometheus.Registry
	mu       sync.Mutex
	vectors  map[string]prometheus.Collector
}

// Describe says nothing, so that the registry lets components give one name different labels.
func (*exporter) Describe(chan<- *prometheus.Desc) {}

func (e *exporter) Collect(metrics chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range e.vectors {
		v.Collect(metrics)
	}
}

// vector returns the one vector of this kind, name and labels.
func vector[V prometheus.Collector](e *exporter, kind, name string, labels []string, create func() V) V {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := kind + " " + name + " " + strings.Join(labels, " ")
	if e.vectors[key] == nil {
		e.vectors[key] = create()
	}
	return e.vectors[key].(V)
}

// valid replaces what a label from a log may hold and Prometheus may not.
func valid(values []string) []string {
	clean := make([]string, len(values))
	for i, value := range values {
		clean[i] = strings.ToValidUTF8(value, "\ufffd")
	}
	return clean
}

type counter struct{ prometheus.Counter }

func (c counter) Incr(n int64)          { c.IncrFloat64(float64(n)) }
func (c counter) IncrFloat64(n float64) { c.Add(max(0, n)) }

func (e *exporter) NewCounterCtor(name string, labels ...string) service.MetricsExporterCounterCtor {
	v := vector(e, "counter", name, labels, func() *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help(name)}, labels)
	})
	return func(values ...string) service.MetricsExporterCounter {
		return counter{v.WithLabelValues(valid(values)...)}
	}
}

type gauge struct{ gauge prometheus.Gauge }

func (g gauge) Set(n int64)          { g.gauge.Set(float64(n)) }
func (g gauge) SetFloat64(n float64) { g.gauge.Set(n) }

func (e *exporter) NewGaugeCtor(name string, labels ...string) service.MetricsExporterGaugeCtor {
	v := vector(e, "gauge", name, labels, func() *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help(name)}, labels)
	})
	return func(values ...string) service.MetricsExporterGauge { return gauge{v.WithLabelValues(valid(values)...)} }
}

type timer struct{ prometheus.Observer }

func (t timer) Timing(nanos int64) { t.Observe(float64(nanos)) }

func (e *exporter) NewTimerCtor(name string, labels ...string) service.MetricsExporterTimerCtor {
	v := vector(e, "timer", name, labels, func() *prometheus.SummaryVec {
		objectives := map[float64]float64{0.5: 0.05, 0.9: 0.01, 0.99: 0.001}
		return prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: name, Help: help(name), Objectives: objectives}, labels)
	})
	return func(values ...string) service.MetricsExporterTimer { return timer{v.WithLabelValues(valid(values)...)} }
}

// HandlerFunc is what Benthos serves at /metrics.
func (e *exporter) HandlerFunc() http.HandlerFunc {
	return promhttp.HandlerFor(e.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP
}

func (*exporter) Close(context.Context) error {
	return nil
}
