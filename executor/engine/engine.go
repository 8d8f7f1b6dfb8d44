// Package engine keeps a confined DuckDB instance with a pool of connections, and replaces it
// when it must read new folders or has been invalidated.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

// Options are an engine's limits.
type Options struct {
	MemoryLimit int64
	// TempLimit bounds spilled data. Zero leaves it to DuckDB: most of the free disk.
	TempLimit int64
	// TempDir is the folder in which the engine makes one of its own.
	TempDir string
	Threads int
	// Connections is how many heavy statements run at once.
	Connections int
	Functions   []vector.Function
	Logger      *slog.Logger
}

// Engine hands out the current instance.
type Engine struct {
	options Options
	spill   *spillDir
	turns   *admission

	mu      sync.Mutex
	roots   []string
	current *Instance
	made    int
	// replacements counts the instances that were invalidated.
	replacements atomic.Int64
}

// Stats says how busy an engine is, and how often it has failed.
type Stats struct{ Running, Waiting, Replacements int64 }

// Stats returns the present counts.
func (e *Engine) Stats() Stats {
	return Stats{Running: e.turns.running.Load(), Waiting: e.turns.waiting.Load(), Replacements: e.replacements.Load()}
}

// New starts an engine that may read the given folders and files.
func New(options Options, roots []string) (*Engine, error) {
	spill, err := newSpillDir(options.TempDir)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, spill: spill, turns: newAdmission(int64(options.Connections))}
	first, err := e.Acquire(roots)
	if err != nil {
		e.Close()
		return nil, err
	}
	first.Release()
	return e, nil
}

// Acquire returns an instance that may read the roots. Release it after use.
func (e *Engine) Acquire(roots []string) (*Instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, root := range roots {
		if !slices.ContainsFunc(e.roots, func(allowed string) bool { return root == allowed || strings.HasPrefix(root, allowed+"/") }) {
			// Confinement cannot be widened.
			e.roots = append(e.roots, root)
			e.retire()
		}
	}
	if e.current == nil {
		instance, err := e.open()
		if err != nil {
			return nil, err
		}
		e.current = instance
	}
	e.current.users.Add(1)
	return e.current, nil
}

// Scratch returns an instance for the caller alone, on which a failure disturbs nobody. Release it after use.
func (e *Engine) Scratch() (*Instance, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.open()
}

// Lost reports whether a statement failed only because another had invalidated the instance.
func Lost(err error) bool {
	var failure *duck.Error
	return errors.As(err, &failure) && (failure.Kind == duck.Fatal || strings.Contains(failure.Message, "database has been invalidated"))
}

// retire lets the current instance close once its queries have finished.
func (e *Engine) retire() {
	if e.current != nil {
		e.current.Release()
		e.current = nil
	}
}

// replaceIfInvalid retires an instance that an internal error has left unusable.
func (e *Engine) replaceIfInvalid(instance *Instance, cause error) {
	var failure *duck.Error
	if !errors.As(cause, &failure) || failure.Kind != duck.Internal && !Lost(cause) {
		return
	}
	conn, err := instance.db.Connect()
	if err == nil {
		err = conn.Exec(context.Background(), "SELECT 1")
		conn.Close()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil && e.current == instance {
		e.options.Logger.Warn("replacing DuckDB, which an internal error has invalidated", "error", cause)
		e.replacements.Add(1)
		e.retire()
	}
}

// Close frees the engine. Queries must have ended.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.retire()
	e.spill.remove()
}

func (e *Engine) open() (*Instance, error) {
	db, err := duck.Open(e.options.Functions)
	if err != nil {
		return nil, err
	}
	e.made++
	instance := &Instance{Generation: e.made, engine: e, db: db, paused: map[*Stream]time.Time{}}
	instance.users.Store(1)
	if err := instance.Exec(context.Background(), e.confinement()); err != nil {
		instance.Release()
		return nil, fmt.Errorf("configuring DuckDB: %w", err)
	}
	return instance, nil
}

// Compressed names a database in memory whose tables CHECKPOINT compresses.
const Compressed = "compressed"

// Semantics are the settings that the meaning of printed SQL depends on.
var Semantics = []string{"TimeZone = 'UTC'", "ieee_floating_point_ops = false", "default_null_order = 'nulls_last_on_asc_first_on_desc'"}

// confinement returns the statements that set an instance up. Their order matters.
func (e *Engine) confinement() string {
	var folders, files []string
	for _, root := range e.roots {
		if info, err := os.Stat(root); err == nil && !info.IsDir() {
			files = append(files, vector.Quote(root))
		} else {
			folders = append(folders, vector.Quote(root))
		}
	}
	settings := []string{
		"temp_directory = " + vector.Quote(filepath.Join(e.spill.path, fmt.Sprint(e.made))),
		"allowed_directories = [" + strings.Join(folders, ", ") + "]",
		"allowed_paths = [" + strings.Join(files, ", ") + "]",
		fmt.Sprintf("memory_limit = '%dB'", e.options.MemoryLimit),
		fmt.Sprintf("threads = %d", e.options.Threads),
		"allowed_configs = ['max_streaming_buffer_size', 'preserve_insertion_order']",
		"max_expression_depth = 2000",
		// Without them, freed buffers go back to the system at once, and the next scan faults them in again.
		"allocator_background_threads = true",
		// Each version of a file has a name of its own, so a cached footer is never stale.
		"parquet_metadata_cache = true",
		"enable_geoparquet_conversion = false",
		// The planner has done this already, and a filter applied twice counts twice in estimates.
		"disabled_optimizers = 'cte_filter_pusher'",
		// Hot strings are searched fastest as they are, or from a plain dictionary.
		"disabled_compression_methods = 'fsst,zstd'",
	}
	if e.options.TempLimit > 0 {
		settings = append(settings, fmt.Sprintf("max_temp_directory_size = '%dB'", e.options.TempLimit))
	}
	settings = append(slices.Concat(settings, Semantics), "enable_external_access = false", "lock_configuration = true")
	return "ATTACH ':memory:' AS " + Compressed + " (COMPRESS); SET GLOBAL " + strings.Join(settings, "; SET GLOBAL ")
}
