package proxy

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// metrics are what sessions count as they go.
type metrics struct {
	durations prometheus.Histogram
	errors    *prometheus.CounterVec
}

func newMetrics() metrics {
	return metrics{
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "splitql_statement_duration_seconds", Help: "Time to run a statement and send its rows.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
		}),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "splitql_errors_total", Help: "Errors sent to clients, by the first two characters of their SQLSTATE.",
		}, []string{"class"}),
	}
}

// observe records the statement that has just ended.
func (s *session) observe() { s.server.metrics.durations.Observe(time.Since(s.started).Seconds()) }

// Collectors returns the server's metrics.
func (s *Server) Collectors() []prometheus.Collector {
	gauge := func(name, help string, value func() int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	return []prometheus.Collector{
		s.metrics.durations, s.metrics.errors,
		gauge("splitql_connections", "Open connections, logged in or not.", s.sockets.Load),
		gauge("splitql_open_cursors", "Results that have not been read to their end.", s.cursors.Load),
	}
}
