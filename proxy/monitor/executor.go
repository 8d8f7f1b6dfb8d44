package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"splitql-proxy/executor"
)

var (
	splits       = prometheus.NewDesc("splitql_split_queries_total", "Queries that were split.", nil, nil)
	unsplit      = prometheus.NewDesc("splitql_unsplit_queries_total", "Queries that ran as one statement.", []string{"reason"}, nil)
	fallbacks    = prometheus.NewDesc("splitql_fallbacks_total", "Split plans that failed and were run again unsplit.", nil, nil)
	pruneErrors  = prometheus.NewDesc("splitql_pruning_errors_total", "Times that statistics could not be used, so that more files were read.", nil, nil)
	files        = prometheus.NewDesc("splitql_files_total", "Files of the tables that queries read, by what became of them.", []string{"outcome"}, nil)
	cacheBytes   = prometheus.NewDesc("splitql_cache_bytes", "Memory that the caches hold.", []string{"cache"}, nil)
	cacheLimit   = prometheus.NewDesc("splitql_cache_limit_bytes", "Memory that the caches may hold together.", nil, nil)
	calls        = prometheus.NewDesc("splitql_engine_calls", "Calls into DuckDB that run or wait for a turn.", []string{"state"}, nil)
	abandoned    = prometheus.NewDesc("splitql_abandoned_statements", "Statements that were stopped, and are still in the planner or DuckDB.", nil, nil)
	replacements = prometheus.NewDesc("splitql_engine_replacements_total", "Times that DuckDB was invalidated and replaced.", nil, nil)
)

// executorCollector reads an executor's counts at each scrape.
type executorCollector struct{ engine *executor.Executor }

// Describe leaves the collector unchecked, since the reasons are not known ahead.
func (executorCollector) Describe(chan<- *prometheus.Desc) {}

func (c executorCollector) Collect(out chan<- prometheus.Metric) {
	counter := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	stats := c.engine.Stats()
	counter(splits, stats.Split)
	for reason, count := range stats.Unsplit {
		counter(unsplit, count, string(reason))
	}
	counter(fallbacks, stats.Fallbacks)
	counter(pruneErrors, stats.PruningErrors)
	counter(files, int64(stats.Files.Pruned), "pruned")
	counter(files, int64(stats.Files.FromStatistics), "statistics")
	counter(files, int64(stats.Files.Cached), "cached")
	counter(files, int64(stats.Files.Scanned), "scanned")
	gauge(cacheBytes, stats.Cache.SummaryBytes, "partials")
	gauge(cacheBytes, stats.Cache.HotBytes, "columns")
	gauge(cacheLimit, stats.Cache.Limit)
	gauge(calls, stats.Engine.Running, "running")
	gauge(calls, stats.Engine.Waiting, "waiting")
	gauge(abandoned, int64(stats.Abandoned))
	counter(replacements, stats.Engine.Replacements)
}
