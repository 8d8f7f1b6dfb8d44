package metadb

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	_ "modernc.org/sqlite" // the driver

	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// suffixes name a database's own file, and then the logs that may lie beside it.
var suffixes = []string{"", ".wal", ".wal.checkpoint", ".wal.recovery", ".checkpoint.wal", "-wal", "-journal"}

const (
	maxCopies = 20
	copyPause = 10 * time.Millisecond
	// clockTick is how soon after a write another may leave a file's time as it is.
	clockTick = 50 * time.Millisecond
)

// refreshCopy opens a new copy if the files have changed. Even a reader's lock on them would keep writers out.
func (db *DB) refreshCopy(ctx context.Context) error {
	files, err := db.list(ctx)
	if err != nil || db.conn != nil && fmt.Sprint(files) == db.copied {
		return err
	}
	for attempt := 1; ; attempt++ {
		settled := !slices.ContainsFunc(files, isRecent)
		contents, intact, err := db.readTwice(ctx, files)
		if err != nil && !store.Gone(err) {
			return err
		}
		after, err := db.list(ctx)
		if err != nil {
			return err
		}
		if intact && fmt.Sprint(after) == fmt.Sprint(files) {
			if err = db.open(ctx, files, contents); err == nil && settled {
				db.copied = fmt.Sprint(files)
			}
			return err
		}
		if files = after; attempt == maxCopies {
			return pgerr.New(pgerr.SerializationFailure, "%q changed each time that it was copied", db.location).
				WithHint("Run the query again, or keep a catalog that is written so often in PostgreSQL.")
		}
		time.Sleep(copyPause)
	}
}

func isRecent(o store.Object) bool {
	info, err := os.Stat(o.Path)
	return err == nil && time.Since(info.ModTime()).Abs() < clockTick
}

func (db *DB) list(ctx context.Context) ([]store.Object, error) {
	files, err := db.store.ListIf(ctx, db.location, func(path string) bool { return slices.Contains(suffixes, path[len(db.location):]) })
	if err == nil && (len(files) == 0 || files[0].Path != db.location) {
		err = fs.ErrNotExist
	}
	return files, err
}

// readTwice reports whether all files were the same both times. They then were so at one moment,
// and are what a crash at that moment would have left. An object's version vouches for it.
func (db *DB) readTwice(ctx context.Context, files []store.Object) (contents [][]byte, intact bool, err error) {
	contents = make([][]byte, len(files))
	for i, o := range files {
		if contents[i], err = db.store.Get(ctx, o.Path, 0, -1); err != nil {
			return nil, false, err
		}
	}
	for i := 0; i < len(files) && !store.IsURL(db.location); i++ {
		if again, err := os.ReadFile(files[i].Path); err != nil || !bytes.Equal(again, contents[i]) {
			return nil, false, err
		}
	}
	return contents, true, nil
}

// open leaves no file behind, not even if the process is killed later: the engine holds them open.
func (db *DB) open(ctx context.Context, files []store.Object, contents [][]byte) error {
	var sums []xxh3.Uint128
	for _, content := range contents {
		sums = append(sums, xxh3.Hash128(content))
	}
	if db.conn != nil && slices.Equal(sums, db.sums) {
		return nil
	}
	dir, err := os.MkdirTemp("", "splitql-catalog-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "copy")
	for i, o := range files {
		if err := os.WriteFile(path+o.Path[len(db.location):], contents[i], 0o600); err != nil {
			return err
		}
	}
	db.disconnect()
	db.sums = sums
	switch head := string(contents[0][:min(16, len(contents[0]))]); {
	case head == "SQLite format 3\x00":
		db.engine = SQLite
		db.conn, err = openSQLite(ctx, path)
	case strings.Contains(head, "DUCK"):
		db.engine = DuckDB
		db.conn, err = openDuckDB(ctx, path)
	default:
		err = errors.New("it is neither a DuckDB nor a SQLite database")
	}
	return err
}

type sqliteConn struct {
	pool *sql.DB
	conn *sql.Conn
}

func openSQLite(ctx context.Context, path string) (conn, error) {
	pool, err := sql.Open("sqlite", path+"?_pragma=locking_mode(EXCLUSIVE)")
	if err != nil {
		return nil, err
	}
	c := sqliteConn{pool: pool}
	if c.conn, err = pool.Conn(ctx); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	if _, err := c.query(ctx, "SELECT count(*) FROM sqlite_master"); err != nil { // It replays the logs.
		c.close()
		return nil, err
	}
	return c, nil
}

func (c sqliteConn) query(ctx context.Context, statement string) ([]Row, error) {
	result, err := c.conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer func() { _ = result.Close() }()
	names, err := result.Columns()
	var rows []Row
	for err == nil && result.Next() {
		row, targets := make(Row, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		rows, err = append(rows, row), result.Scan(targets...)
	}
	return rows, errors.Join(err, result.Err())
}

func (c sqliteConn) close() { _, _ = c.conn.Close(), c.pool.Close() }

type duckConn struct {
	db   *duck.DB
	conn *duck.Conn
}

// openDuckDB shuts the instance off from all other files, since a table could turn out to be a view.
func openDuckDB(ctx context.Context, path string) (conn, error) {
	db, err := duck.Open(nil)
	if err != nil {
		return nil, err
	}
	c := duckConn{db: db}
	if c.conn, err = db.Connect(); err != nil {
		db.Close()
		return nil, err
	}
	err = c.conn.Exec(ctx, "SET TimeZone = 'UTC'; SET threads = 1; SET temp_directory = ''; ATTACH "+vector.Quote(path)+
		" AS lake (READ_ONLY); USE lake; SET enable_external_access = false")
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c duckConn) query(ctx context.Context, statement string) ([]Row, error) {
	batch, err := c.conn.Collect(ctx, statement)
	if err != nil {
		return nil, err
	}
	rows := make([]Row, batch.Len)
	for r := range rows {
		rows[r] = make(Row, len(batch.Columns))
		for i := range batch.Columns {
			if column := &batch.Columns[i]; !column.IsNull(r) {
				rows[r][i] = sql.NullString{String: string(column.Bytes(r)), Valid: true}
			}
		}
	}
	return rows, nil
}

func (c duckConn) close() {
	c.conn.Close()
	c.db.Close()
}
