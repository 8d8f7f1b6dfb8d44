// Package engine keeps a confined DuckDB instance with a pool of connections, and replaces it
// when it must read new folders or has been invalidated.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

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
}

// Engine hands out the current instance.
type Engine struct {
	options Options
	spill   *spillDir
	// Light statements have a queue of their own, so that they never wait for a long scan.
	heavy, light *semaphore.Weighted

	mu      sync.Mutex
	roots   []string
	current *Instance
	made    int
}

// lightPerHeavy is how many light statements may run for each heavy one.
const lightPerHeavy = 4

// New starts an engine that may read the given folders and files.
func New(options Options, roots []string) (*Engine, error) {
	spill, err := newSpillDir(options.TempDir)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		options: options, spill: spill,
		heavy: semaphore.NewWeighted(int64(options.Connections)), light: semaphore.NewWeighted(int64(lightPerHeavy * options.Connections)),
	}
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
	if !errors.As(cause, &failure) || failure.Kind != duck.Fatal && failure.Kind != duck.Internal {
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
	instance := &Instance{Generation: e.made, engine: e, db: db}
	instance.users.Store(1)
	if err := instance.Exec(context.Background(), e.confinement()); err != nil {
		instance.Release()
		return nil, fmt.Errorf("configuring DuckDB: %w", err)
	}
	return instance, nil
}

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
		"max_expression_depth = 2000",
		// Each version of a file has a name of its own, so a cached footer is never stale.
		"parquet_metadata_cache = true",
		"enable_geoparquet_conversion = false",
	}
	if e.options.TempLimit > 0 {
		settings = append(settings, fmt.Sprintf("max_temp_directory_size = '%dB'", e.options.TempLimit))
	}
	settings = append(slices.Concat(settings, Semantics), "enable_external_access = false", "lock_configuration = true")
	return "SET GLOBAL " + strings.Join(settings, "; SET GLOBAL ")
}
