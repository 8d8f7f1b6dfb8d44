package conformance

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"splitql-proxy/e2e/harness"
)

const (
	conformanceLake  = "../testdata/conformance/lake"
	conformanceCases = "../testdata/conformance/cases.jsonl"
)

var record = flag.Bool("record", false, "replace the conformance cases' answers by PostgreSQL's")

// conformanceCase is a query with PostgreSQL's answer in text format, under TimeZone UTC.
type conformanceCase struct {
	Category string      `json:"category"`
	SQL      string      `json:"sql"`
	Ordered  bool        `json:"ordered,omitempty"`
	SQLState string      `json:"sqlstate,omitempty"`
	Names    []string    `json:"names,omitempty"`
	OIDs     []uint32    `json:"oids,omitempty"`
	Rows     [][]*string `json:"rows,omitempty"`
}

func readConformanceCases(t *testing.T) (cases []conformanceCase) {
	data, err := os.ReadFile(conformanceCases)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c conformanceCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func (c conformanceCase) diff(got harness.Result) string {
	if c.SQLState != "" {
		if got.SQLState() == c.SQLState {
			return ""
		}
		return fmt.Sprintf("got %.300s, want SQLSTATE %s", got, c.SQLState)
	}
	want := harness.Result{Names: c.Names, OIDs: c.OIDs}
	for _, row := range c.Rows {
		cells := make([][]byte, len(row))
		for i, cell := range row {
			if cell != nil {
				cells[i] = []byte(*cell)
			}
		}
		want.Rows = append(want.Rows, cells)
	}
	return harness.Diff(got, want, c.Ordered)
}

// conformancePostgres connects to a PostgreSQL that holds the conformance tables.
func conformancePostgres(t *testing.T) *harness.Conn {
	conn := harness.Postgres(t).Connect(t)
	conn.LoadLake(t, conformanceLake)
	conn.CreateExtensions(t)
	conn.Must(t, "ANALYZE")
	return conn
}

func recordConformanceCases(t *testing.T) {
	postgres := conformancePostgres(t)
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, c := range readConformanceCases(t) {
		answer := postgres.Query(t, harness.Text, c.SQL)
		if c.SQLState, c.Names, c.OIDs, c.Rows = answer.SQLState(), nil, nil, nil; answer.Err == nil {
			c.Names, c.OIDs, c.Rows = answer.Names, answer.OIDs, recordedRows(answer)
		}
		if err := encoder.Encode(c); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(conformanceCases, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

func recordedRows(answer harness.Result) (rows [][]*string) {
	for _, row := range answer.Rows {
		cells := make([]*string, len(row))
		for i, cell := range row {
			if cell != nil {
				cells[i] = new(string(cell))
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

func eachSplitMode(t *testing.T, test func(t *testing.T, conn *harness.Conn)) {
	proxy := harness.Start(t, conformanceLake)
	for _, mode := range []string{"auto", "off", "always"} {
		t.Run("split="+mode, func(t *testing.T) {
			conn := proxy.Connect(t)
			conn.Must(t, "SET TimeZone = 'UTC'")
			conn.Must(t, "SET splitql.split = "+mode)
			test(t, conn)
		})
	}
}

func TestConformanceInText(t *testing.T) {
	if *record {
		recordConformanceCases(t)
	}
	eachSplitMode(t, func(t *testing.T, conn *harness.Conn) {
		for _, c := range readConformanceCases(t) {
			if diff := c.diff(conn.Query(t, harness.Text, c.SQL)); diff != "" {
				t.Errorf("%s\n%s", c.SQL, diff)
			}
		}
	})
}

func TestConformanceInBinary(t *testing.T) {
	postgres := conformancePostgres(t)
	eachSplitMode(t, func(t *testing.T, conn *harness.Conn) {
		for _, c := range readConformanceCases(t) {
			got, want := conn.Query(t, harness.Binary, c.SQL), postgres.Query(t, harness.Binary, c.SQL)
			if diff := harness.Diff(got, want, c.Ordered); diff != "" {
				t.Errorf("%s\n%s", c.SQL, diff)
			}
		}
	})
}
