package engine

import (
	"fmt"
	"runtime"
	"testing"
	"time"
)

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkScale has the same figures at both sizes if the costs are linear.
func BenchmarkScale(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			r := realRig(b, b.TempDir(), "*.log")
			for i := range files {
				r.add(fmt.Sprint(i, ".log"), "a line\n")
			}
			spent, heap := map[string]time.Duration{}, 0.0
			timed := func(name string, work func()) {
				began := time.Now()
				work()
				spent[name] += time.Since(began)
			}
			for b.Loop() {
				clear(r.store.values)
				before := liveHeap()
				timed("start", r.start)
				r.drain()
				timed("rescan", r.rescan)
				heap = liveHeap() - before
				r.stop()
				timed("restart", r.start)
				r.stop()
			}
			for name, total := range spent {
				b.ReportMetric(float64(total.Nanoseconds())/1000/float64(b.N*files), name+"-µs/file")
			}
			b.ReportMetric(heap/float64(files), "heap-B/file")
			b.ReportMetric(0, "ns/op")
		})
	}
}
