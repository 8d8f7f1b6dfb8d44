package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

type sqlite struct {
	generic
	path string

	mu sync.Mutex
	// file is what path last led to, and replaced counts how often that has changed.
	file     os.FileInfo
	replaced int
	observed map[catalog.Name]observation
}

func openSQLite(path string) (database, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}).String())
	if err != nil {
		return nil, err
	}
	// A connection that was kept would go on reading a file whose name another has taken.
	db.SetMaxIdleConns(0)
	d := dialect{
		random: "(random() / 18446744073709551616.0 + 0.5)", exact: sqliteExact,
		bytewise: func(sql string) string { return sql + " COLLATE BINARY" },
		literal: func(v pgvalue.Value) string {
			if family(v.Type) == pgtypes.Text {
				return vector.Quote(v.Text())
			}
			return v.String()
		},
	}
	g := newGeneric(db, d, sqliteDecoder, "BEGIN", "SELECT 1 FROM sqlite_master LIMIT 1")
	return &sqlite{generic: g, path: path, observed: map[catalog.Name]observation{}}, nil
}

// sqliteExact allows little. A sum of integers can overflow, decimal text need not become the
// nearest float, and a file in UTF-16 orders text in its own way.
func sqliteExact(op catalog.Operation, column pgtypes.Type, _ []pgvalue.Value) bool {
	switch {
	case op == catalog.IsNull || op == catalog.IsNotNull || op == catalog.Count:
		return true
	case column.OID == pgtypes.Int8:
		return op != catalog.Sum
	case column.OID == pgtypes.Float8:
		return op == catalog.Min || op == catalog.Max || op == catalog.Order
	}
	return column.OID == pgtypes.Text && slices.Contains([]catalog.Operation{catalog.Equal, catalog.NotEqual, catalog.In, catalog.Collated, catalog.Group}, op)
}

func (db *sqlite) replacements() int {
	file, _ := os.Stat(db.path) // Opening it says what is wrong.
	db.mu.Lock()
	defer db.mu.Unlock()
	if !os.SameFile(file, db.file) {
		db.file = file
		db.replaced++
		clear(db.observed)
	}
	return db.replaced
}

// stamp changes with every commit.
func (db *sqlite) stamp() string {
	path, _ := filepath.EvalSymlinks(db.path)
	stamp := ""
	for _, name := range []string{path, path + "-wal"} {
		if file, err := os.Stat(name); err == nil && file.Size() > 0 {
			stamp += fmt.Sprint(file.Size(), file.ModTime())
		}
	}
	return stamp
}

func (db *sqlite) describe(ctx context.Context, spec Spec) (*Relation, error) {
	columns, err := db.columns(ctx, spec.from())
	if err != nil {
		return nil, err
	}
	var undeclared []string
	for _, column := range columns {
		if declaredType(column) == 0 {
			undeclared = append(undeclared, backquote(column.Name()))
		}
	}
	classes, err := db.classesOf(ctx, spec, undeclared)
	if err != nil {
		return nil, err
	}
	prober, err := db.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer prober.discard()
	r := db.relation(spec)
	for _, column := range columns {
		t := pgtypes.Of(declaredType(column))
		if t.OID == 0 {
			t, classes = classes[0].fittingType(), classes[1:]
		}
		if t.OID == pgtypes.Text && t.Collation == "" {
			if t.Collation, err = sqliteCollation(ctx, prober, r.From, backquote(column.Name())); err != nil {
				return nil, err
			}
		}
		// Double quotes around a name that has gone would make it a string.
		field := sqliteField(backquote(column.Name()), t)
		field.Opaque = t.OID == pgtypes.Text && !textAffinity.MatchString(column.DatabaseTypeName())
		r.add(column.Name(), t, field)
	}
	return r, nil
}

// observation is what a table's columns of no declared type held.
type observation struct {
	names   []string
	classes []storageClasses
	// It holds while the file has this stamp, and in any case until it expires.
	stamp   string
	expires time.Time
}

// observationShare keeps a file that changes all the time from being read through for every query.
const observationShare = 10

func (db *sqlite) classesOf(ctx context.Context, spec Spec, names []string) ([]storageClasses, error) {
	if len(names) == 0 {
		return nil, nil
	}
	stamp, started := db.stamp(), time.Now()
	db.mu.Lock()
	last := db.observed[spec.Name]
	db.mu.Unlock()
	if slices.Equal(last.names, names) && (last.stamp == stamp || started.Before(last.expires)) {
		return last.classes, nil
	}
	r, err := db.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer r.discard()
	classes, err := r.observe(ctx, spec.from(), names)
	if err != nil {
		return nil, err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.observed[spec.Name] = observation{names, classes, stamp, started.Add(observationShare * time.Since(started))}
	return classes, nil
}

// together takes no lock. It looks afterwards whether anything was committed while the readers started.
func (db *sqlite) together(ctx context.Context, _ *Relation, count int) []reader {
	replaced := db.replacements()
	return db.beginTogether(ctx, count, func(ctx context.Context, own genericReader, start func() bool) bool {
		before, err := own.texts(ctx, "PRAGMA data_version")
		if err != nil || !start() {
			return false
		}
		after, err := own.texts(ctx, "PRAGMA data_version")
		return err == nil && *after[0] == *before[0] && db.replacements() == replaced
	})
}
