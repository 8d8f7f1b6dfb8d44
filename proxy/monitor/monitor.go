// Package monitor serves Prometheus metrics and a health check over HTTP. Neither needs a login,
// so neither shows a user, a table or any SQL.
package monitor

import (
	"context"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"splitql-proxy/executor"
)

const (
	timeout = 10 * time.Second
	// idleTimeout outlasts the usual intervals between scrapes.
	idleTimeout = 2 * time.Minute
)

// New returns a server for /metrics, /healthz and, with profiler, /debug/pprof/. The health check fails once serving has ended.
func New(serving context.Context, engine *executor.Executor, profiler bool, more ...prometheus.Collector) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), executorCollector{engine})
	registry.MustRegister(more...)

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case serving.Err() != nil:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case engine.Ping(r.Context()) != nil:
			http.Error(w, "the query engine does not answer", http.StatusServiceUnavailable)
		default:
			_, _ = w.Write([]byte("ok\n"))
		}
	})
	if profiler {
		// The command line is left out, since it can hold a password.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return &http.Server{Handler: mux, ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: idleTimeout}
}
