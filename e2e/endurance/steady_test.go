package endurance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/parquet-go/parquet-go"
)

const (
	logRows, logParts = 24_000, 6
	compactEvery      = 700 * time.Millisecond
)

var soakWideFiles = sized(20, 600)

// steadyLake has the soak's tables whose files change while their rows do not: wide, of wide files, and logs, which is compacted and split by turns.
type steadyLake struct {
	dir  string
	wide []byte
	// logs holds the present files, and made counts all so far.
	logs []string
	made int
}

func newSteadyLake(t *testing.T, dir string) *steadyLake {
	l := &steadyLake{dir: dir, wide: wideFile(t)}
	writeCopies(t, dir+"/wide", l.wide, soakWideFiles)
	must(t, os.Mkdir(dir+"/logs", 0o750))
	must(t, l.compact())
	return l
}

func (l *steadyLake) draft() string { return filepath.Join(l.dir, ".steady") }

func (l *steadyLake) rewrite(random *rand.Rand) error {
	if err := os.WriteFile(l.draft(), l.wide, 0o600); err != nil {
		return err
	}
	if err := os.Rename(l.draft(), fmt.Sprintf("%s/wide/%04d.parquet", l.dir, random.IntN(soakWideFiles))); err != nil {
		return err
	}
	return l.compact()
}

// compact adds the new files before it removes the old, so rows can be there twice, but are never missing.
func (l *steadyLake) compact() error {
	old, parts := l.logs, 1
	if l.logs = nil; len(old) == 1 {
		parts = logParts
	}
	for part := range parts {
		rows := make([]reading, logRows/parts)
		for i := range rows {
			rows[i].N = int64(part*len(rows) + i)
		}
		l.made++
		path := fmt.Sprintf("%s/logs/%d.parquet", l.dir, l.made)
		if err := parquet.WriteFile(l.draft(), rows); err != nil {
			return err
		}
		if err := os.Rename(l.draft(), path); err != nil {
			return err
		}
		l.logs = append(l.logs, path)
	}
	for _, path := range old {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

func (s *soak) askSteady(ctx context.Context, conn *pgconn.PgConn) error {
	for sql, want := range map[string]int{
		"SELECT count(DISTINCT n) FROM logs":          logRows,
		"SELECT count(*) FROM wide WHERE c0 + c1 = 1": soakWideFiles * 1024,
	} {
		switch result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read(); {
		case hasCode(result.Err, "40001"):
			s.retries.Add(1)
		case result.Err != nil || string(result.Rows[0][0]) != fmt.Sprint(want):
			return fmt.Errorf("%s gave %s, %w", sql, result.Rows, result.Err)
		default:
			s.answers.Add(1)
		}
	}
	return nil
}
