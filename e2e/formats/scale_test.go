package formats

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"

	"splitql-proxy/e2e/harness"
)

// grown is a table t with a column id, of some size.
type grown struct {
	config string
	// peer is what DuckDB reads for the same rows, knowing which files count.
	peer string
	// change, if set, makes one more commit.
	change func()
}

const rowsPerCommit = 1000

// commitFile returns what each commit adds a copy of.
func commitFile(p *place) []byte {
	p.parquet("template", fmt.Sprintf("SELECT i::INTEGER AS id FROM range(%d) t(i)", rowsPerCommit), "id: 1")
	return read(p, p.root+"/template")
}

func growDelta(p *place, commits int) grown {
	d, content := &deltaTable{place: p, name: "t"}, commitFile(p)
	d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "id", `"integer"`)))
	change := func() {
		p.put(fmt.Sprintf("t/%d.parquet", d.next), content)
		d.commit(add(fmt.Sprintf(`"path": "%d.parquet", "size": %d, "stats": "{\"numRecords\": %d}"`, d.next, len(content), rowsPerCommit)))
	}
	for range commits {
		change()
	}
	return grown{peer: "'" + p.root + "/t/*.parquet'", change: change}
}

// growIceberg gives each commit a manifest, and with upserts an equality delete too.
func growIceberg(upserts bool) func(*place, int) grown {
	return func(p *place, commits int) grown {
		it, content := &icebergTable{place: p, home: elsewhere, schemas: []string{icebergFields}}, commitFile(p)
		size, _ := p.parquet("keys", "SELECT 0 AS id", "id: 1")
		keys := read(p, p.root+"/keys")
		addFiles := func() {
			it.sequence++
			name := fmt.Sprint(it.sequence, ".parquet")
			p.put("t/data/"+name, content)
			if it.addManifest(it.describe(ice.EntryContentData, name, nil, rowsPerCommit, int64(len(content))).Build()); upserts {
				p.put("t/data/keys/"+name, keys)
				it.addManifest(it.describe(ice.EntryContentEqDeletes, "keys/"+name, nil, 1, size).EqualityFieldIDs([]int{1}).Build())
			}
		}
		for range commits {
			addFiles()
		}
		it.commit()
		peer := "'" + p.root + "/t/data/*.parquet'"
		if upserts {
			peer += " ANTI JOIN '" + p.root + "/t/data/keys/*.parquet' USING (id)"
		}
		return grown{peer: peer, change: func() { addFiles(); it.commit() }}
	}
}

func growDuckLake(p *place, commits int) grown {
	l, content, files := newDuckLake(p, "duckdb"), commitFile(p), 0
	add := func(n int) {
		for i := range n {
			p.put(fmt.Sprintf("main/t/%d.parquet", files+i), content)
		}
		ids := fmt.Sprintf(" FROM range(%d, %d) t(i)", files, files+n)
		l.commit(fmt.Sprintf("INSERT INTO ducklake_data_file SELECT i, 1, NOW, NULL, i || '.parquet', true, 'parquet', %d, %d, NULL, NULL, NULL", rowsPerCommit, len(content))+ids,
			"INSERT INTO ducklake_file_column_stats SELECT i, 1, 1, 0, '0', '999'"+ids)
		files += n
	}
	add(commits)
	return grown{l.config(), "'" + p.root + "/main/t/*.parquet'", func() { add(1) }}
}

// growDeletes deletes every third row of one file by its position.
func growDeletes(p *place, rows int) grown {
	it := &icebergTable{place: p, home: elsewhere, schemas: []string{icebergFields}}
	it.commit(it.rows("a.parquet", "a", 0, uint32(rows-1)))
	it.commit(it.file(ice.EntryContentPosDeletes, "p.parquet", "a", fmt.Sprintf("SELECT '%s/data/a.parquet' AS file_path, i AS pos FROM range(0, %d, 3) t(i)", it.home, rows), ""))
	return grown{peer: fmt.Sprintf("'%s/t/data/a.parquet' a ANTI JOIN '%[1]s/t/data/p.parquet' ON pos = a.file_row_number", p.root)}
}

// BenchmarkScale times a sum from the start of a server, again with no cache, and after a commit, beside DuckDB on the same files.
func BenchmarkScale(b *testing.B) {
	commits, rows := []int{1, 500, 5000}, []int{10, 1_000_000, 10_000_000}
	for _, source := range []struct {
		name  string
		sizes []int
		grow  func(*place, int) grown
	}{
		{"delta", commits, growDelta}, {"iceberg", commits, growIceberg(false)}, {"upserts", commits, growIceberg(true)},
		{"ducklake", commits, growDuckLake}, {"deletes", rows, growDeletes},
	} {
		for _, size := range source.sizes {
			b.Run(fmt.Sprint(source.name, "/", size), func(b *testing.B) {
				p := localPlace(b)
				measure(b, p, source.grow(p, size))
			})
		}
	}
}

func measure(b *testing.B, p *place, table grown) {
	const query = "SELECT sum(id)::TEXT FROM "
	timed := func(unit string, do func()) {
		started := time.Now()
		do()
		b.ReportMetric(float64(time.Since(started).Microseconds())/1000, unit)
	}
	args := []string{"--config", harness.Config(b, table.config)}
	if table.config == "" {
		args = []string{"--config", harness.Config(b, p.storage+"[[tables]]\nname = 't'\npath = '"+p.root+"/t'")}
	}
	var server *harness.Proxy
	var conn *harness.Conn
	var want string
	ask := func() {
		if got, err := conn.Exec(b.Context(), query+"t").ReadAll(); err != nil || want != "" && string(got[0].Rows[0][0]) != want {
			b.Fatalf("got %v, %v, and not %s", got, err, want)
		}
	}
	harness.Duck(b, "SELECT 1")
	timed("duckdb-ms", func() { want = strings.Clone(harness.Duck(b, query+table.peer).Columns[0].Text(0)) })
	harness.Program(b)
	timed("first-ms", func() { // A server starts to read its tables before it is asked.
		server = harness.Start(b, args...)
		conn = server.Connect(b)
		ask()
	})
	if want = ""; table.change != nil {
		table.change()
		timed("commit-ms", ask)
	}
	timed("same-ms", ask)
	setMode(b, conn, "auto", "off")
	timed("rescan-ms", ask)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID())) // Only Linux has it.
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
		kibibytes, _ := strconv.Atoi(string(peak[1]))
		b.ReportMetric(float64(kibibytes>>10), "peak-MiB")
	}
	b.ReportMetric(0, "ns/op")
}
