package endurance

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/sample"
	"splitql-proxy/internal/vector"
)

// originals returns sound files that differ in types, encodings and compression.
func originals(t *testing.T) (files [][]byte) {
	lake := sample.Lake{Dir: t.TempDir(), FirstDay: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Days: 1, RowsPerDay: 3000}
	must(t, lake.Write(t.Context(), func(int) {}))
	events, path := vector.Quote(lake.DayPath(0)), filepath.Join(lake.Dir, "copy.parquet")
	for _, query := range []string{
		"FROM " + events,
		"SELECT id, nullif(kind, 'view') AS kind, [user_id, product_id] AS ids, {'a': amount, 'b': country} AS sale, ts::DATE AS day, md5(id::VARCHAR)::UUID AS key FROM " + events,
	} {
		for _, options := range []string{"COMPRESSION uncompressed", "COMPRESSION snappy, ROW_GROUP_SIZE 2048", "COMPRESSION zstd", "COMPRESSION uncompressed, PARQUET_VERSION v2"} {
			harness.Duck(t, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, %s)", query, vector.Quote(path), options))
			data, err := os.ReadFile(path)
			must(t, err)
			files = append(files, data)
		}
	}
	return files
}

func footerStart(file []byte) int {
	return len(file) - 8 - int(binary.LittleEndian.Uint32(file[len(file)-8:]))
}

// damage keeps a file's last bytes, since one without them counts as still being written.
func damage(random *rand.Rand, original []byte) []byte {
	file := slices.Clone(original)
	footer, end := footerStart(file), len(file)-4
	at := random.IntN(footer)
	switch random.IntN(8) {
	case 0:
		return slices.Delete(file, at, at+random.IntN(footer-at)+1)
	case 1:
		clear(file[at:min(at+512, end)])
	case 2:
		for range 200 {
			file[random.IntN(footer)] = byte(random.Uint32())
		}
	case 3: // the first page's header
		file[4+random.IntN(24)] = byte(random.Uint32())
	default:
		for range 1 + random.IntN(3) {
			file[footer+random.IntN(end-footer)] = byte(random.Uint32())
		}
	}
	return file
}

// Parquet has no checksums by default, so some damage only changes values. The rest must be named.
func TestDamagedFilesAreNamedAndServingGoesOn(t *testing.T) {
	dir, sound, random := wideLake(t, 1000), originals(t), rand.New(rand.NewPCG(*seed, 0))
	s := start(t, dir, `memory = "1GB"`)
	conn, bystander := s.Connect(t), s.Connect(t)

	var group errgroup.Group
	done := make(chan struct{})
	group.Go(func() error { return keepAsking(t, bystander, done) })
	outcomes := map[string]int{}
	for i := range *damaged {
		name := fmt.Sprint("damaged_", i)
		path := filepath.Join(dir, name+".parquet")
		must(t, os.WriteFile(path, damage(random, sound[i%len(sound)]), 0o600))
		for _, sql := range []string{"SELECT * FROM %s", "SELECT count(*), max(id) FROM %s WHERE kind > 'd'"} {
			result := conn.Query(t, harness.Text, fmt.Sprintf(sql, name))
			outcomes[result.SQLState()]++
			// Class 42 and 0A000 are for a column whose name or type is now another.
			if err := result.Err; err != nil && !strings.Contains(err.Message, path) && !strings.HasPrefix(err.Code, "42") && err.Code != "0A000" {
				t.Errorf("%s: %v", fmt.Sprintf(sql, name), err)
			}
		}
		must(t, os.Remove(path))
	}
	close(done)
	must(t, group.Wait())
	t.Logf("SQLSTATEs %v; DuckDB was replaced %v times", outcomes, s.metric(t, "splitql_engine_replacements_total"))
	if outcomes["XX001"] == 0 {
		t.Error("no damage was noticed")
	}
}

// keepAsking returns the first failure of a sound query.
func keepAsking(t *testing.T, conn *harness.Conn, done <-chan struct{}) error {
	for {
		result := conn.ExecParams(t.Context(), "SELECT sum(id) FROM wide WHERE s > '' AND random() < 2", nil, nil, nil, nil).Read()
		if result.Err != nil || string(result.Rows[0][0]) != "499500" {
			return fmt.Errorf("a query of a sound file gave %s, %w", result.Rows, result.Err)
		}
		select {
		case <-done:
			return nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// withNegativeSize flips the sign of a column chunk's compressed size, which DuckDB takes for a bug of its own.
func withNegativeSize(t *testing.T, file []byte) []byte {
	// In Thrift, the chunk's two sizes are equal two-byte numbers, each after the field header 0x16.
	for at := footerStart(file); at+6 < len(file); at++ {
		if file[at] == 0x16 && file[at+1] >= 0x80 && slices.Equal(file[at:at+3], file[at+3:at+6]) {
			file[at+4] |= 1
			return file
		}
	}
	t.Fatal("the footer has no sizes")
	return nil
}

func TestInvalidatedDuckDBIsReplaced(t *testing.T) {
	dir := wideLake(t, 1000)
	path := filepath.Join(dir, "mixed", "2.parquet")
	for i := range 4 {
		harness.WriteParquet(t, fmt.Sprintf("%s/mixed/%d.parquet", dir, i), "SELECT i FROM range(50) t(i)")
	}
	harness.Duck(t, "COPY (SELECT i FROM range(50) t(i)) TO "+vector.Quote(path)+" (COMPRESSION uncompressed)")
	file, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, withNegativeSize(t, file), 0o600))
	s := start(t, dir)
	conn, bystander := s.Connect(t), s.Connect(t)

	var group errgroup.Group
	done := make(chan struct{})
	group.Go(func() error { return keepAsking(t, bystander, done) })
	queries := []string{"SELECT * FROM mixed", "SELECT i % 2, sum(i) FROM mixed GROUP BY 1", "SELECT i FROM mixed ORDER BY -i"}
	for _, sql := range queries {
		if result := conn.Query(t, harness.Text, sql); result.SQLState() != "XX001" || !strings.Contains(result.Err.Message, path) {
			t.Errorf("%s gave %.200s", sql, result)
		}
		expect(t, conn, "SELECT max(length(s)) FROM wide", "128")
	}
	close(done)
	must(t, group.Wait())
	if replaced := s.metric(t, "splitql_engine_replacements_total"); int(replaced) < len(queries) {
		t.Errorf("DuckDB was replaced %v times", replaced)
	}
}
