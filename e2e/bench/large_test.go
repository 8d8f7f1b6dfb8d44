package bench

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/sample"
)

//go:embed testdata/large.sql
var largeSQL string

// writeLarge writes a table as a few large files, given a SELECT list over the row number i.
func (r *run) writeLarge(table, list string, files int) string {
	return r.generate(fmt.Sprintf("%s-%d", table, r.largeRows), func(dir string) error {
		db, err := duck.Open(nil)
		if err != nil {
			return err
		}
		defer db.Close()
		for file := range files {
			rows := fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", list, file*r.largeRows/files, (file+1)*r.largeRows/files)
			if err := sample.WriteFile(r.Context(), db, filepath.Join(dir, table, fmt.Sprint(file, ".parquet")), rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// draws writes expressions for a row's values. Each column has a stream of its own.
type draws struct{ streams int }

// even is a BIGINT below n.
func (d *draws) even(n int) string {
	d.streams++
	return fmt.Sprintf("(hash(i * 256 + %d) %% %d)::BIGINT", d.streams, n)
}

// skewed is a BIGINT below n, of which the small ones are far more common.
func (d *draws) skewed(n int) string {
	return fmt.Sprintf("(pow(%d, %s / 1e9) - 1)::BIGINT", n, d.even(1e9))
}

// rarely is value in so many rows of a hundred, and otherwise usual.
func (d *draws) rarely(percent int, value, usual string) string {
	return fmt.Sprintf("CASE WHEN %s < %d THEN %s ELSE %s END", d.even(100), percent, value, usual)
}

// address is a URL on one of many sites.
func (d *draws) address(pages int) string {
	return fmt.Sprintf("'https://' || %s || '.example/' || md5(%s::TEXT)", d.rarely(1, "'google'", "'site' || "+d.skewed(20_000)), d.skewed(pages))
}

// largeSuite times first runs with many groups and unsorted top-k, over a few large files with many different strings.
func largeSuite(r *run) {
	const files = 8
	d := &draws{}
	list := []string{
		"i AS id", "TIMESTAMP '2025-01-01' + to_seconds(" + d.even(365*86400) + ") AS ts",
		"md5(" + d.skewed(r.largeRows) + "::TEXT) AS session", "'user' || " + d.skewed(r.largeRows/10) + " || '@example.org' AS email",
		d.address(r.largeRows) + " AS url", d.rarely(20, "'query ' || "+d.skewed(r.largeRows), "NULL") + " AS search",
		"'agent/' || " + d.skewed(5000) + " AS agent", "'c' || " + d.skewed(200) + " AS country", "(200 + 100 * " + d.skewed(4) + ")::INTEGER AS status",
		"(hash(" + d.skewed(r.largeRows) + ") >> 1)::BIGINT AS device", d.skewed(1e7) + " AS bytes", d.even(1e9) + " / 1e5 AS seconds",
		"(" + d.even(1e6) + " * 0.01)::DECIMAL(12, 2) AS price",
	}
	for i := range 12 {
		list = append(list, fmt.Sprintf("'tag' || %s AS tag%d", d.skewed(10<<i), i))
	}
	dir := r.writeLarge("requests", strings.Join(list, ", "), files)
	r.firstRuns(fmt.Sprintf("%d wide rows in %d files", r.largeRows, files), dir, r.openPeer(dir), r.selected(namedQueries(largeSQL)))
}

var columnDefinition = regexp.MustCompile(`(?m)^\s+(\w+) (\w+)`)

// clickBenchSuite times first runs of ClickBench's queries, on generated rows of its schema.
func clickBenchSuite(r *run) {
	const files = 10
	if r.clickBench == "" {
		r.Fatal("-clickbench must name the folder postgresql of a copy of ClickHouse/ClickBench")
	}
	schema, err := os.ReadFile(filepath.Join(r.clickBench, "create.sql"))
	r.must(err)
	text, err := os.ReadFile(filepath.Join(r.clickBench, "queries.sql"))
	r.must(err)
	d := &draws{}
	var list []string
	for _, column := range columnDefinition.FindAllStringSubmatch(string(schema), -1) {
		name, sqlType := strings.ToLower(column[1]), strings.ToUpper(column[2])
		list = append(list, fmt.Sprintf("(%s)::%s AS %s", d.hit(name, sqlType, r.largeRows), sqlType, name))
	}
	var queries []query
	for i, sql := range strings.Split(strings.TrimSpace(string(text)), "\n") {
		queries = append(queries, query{name: fmt.Sprintf("q%02d", i), sql: sql, unordered: true, ties: strings.Contains(sql, "LIMIT")})
	}
	dir := r.writeLarge("hits", strings.Join(list, ", "), files)
	r.firstRuns(fmt.Sprintf("ClickBench on %d rows in %d files", r.largeRows, files), dir, r.openPeer(dir), r.selected(queries))
}

// hit draws a column of ClickBench's table with about the share of empty and of different values that the real one has.
func (d *draws) hit(name, sqlType string, rows int) string {
	second := "TIMESTAMP '2013-07-01' + to_seconds(hash(i) % (31 * 86400))"
	switch name {
	case "watchid":
		return "hash(i) >> 1"
	case "eventtime", "eventdate":
		return second
	case "counterid":
		return fmt.Sprintf("floor(pow(i / %d, 3) * 2000) + 50", rows)
	case "userid", "urlhash", "refererhash":
		return "hash(" + d.skewed(rows) + ") >> 1"
	case "clientip":
		return "hash(" + d.skewed(rows) + ") >> 34"
	case "regionid", "resolutionwidth", "windowclientwidth", "windowclientheight":
		return d.skewed(2500)
	case "url", "referer":
		return d.rarely(90, d.address(rows), "''")
	case "title":
		return d.rarely(1, "'Google '", "'Page '") + " || md5(" + d.skewed(rows/4) + "::TEXT)"
	case "searchphrase":
		return d.rarely(13, "'phrase ' || "+d.skewed(rows*10), "''")
	}
	switch sqlType {
	case "TIMESTAMP":
		return second
	case "TEXT", "VARCHAR", "CHAR":
		return d.rarely(6, "'v' || "+d.skewed(150), "''")
	}
	return d.rarely(10, d.skewed(30), "0")
}
