package formats

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func gzipped(t testing.TB, text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

const columnTypes = "SELECT string_agg(column_name || ' ' || udt_name, ', ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = 't'"

func TestCSV(t *testing.T) {
	inEachPlace(t, func(p *place) {
		p.put("t/a.csv", []byte("\uFEFFid,zip,day,amount,note,ok\r\n1,01234,2020-01-02,1,\"a,\r\n\"\"b\"\"\",true\r\n2,2,2020-01-03,,01/02/2020,FALSE\r\n"))
		p.put("t/sub/b.csv.gz", gzipped(p, "amount;ID;day;at\n"+strings.Repeat("1;3;;\n", 30_000)+"0.5;4;2020-01-04 05:06;2020-01-01T00:00:00+01:00"))
		p.put("t/empty.csv", nil)
		p.put("t/notes.txt", []byte("not data"))
		conn := serveWithWorker(p.T, p.storage+fmt.Sprintf("[[tables]]\nname = 't'\nformat = 'csv'\npath = '%s/t'\n[[tables]]\nname = 'one'\npath = '%[1]s/t/a.csv'", p.root))
		expect(p, conn, columnTypes, "id int8, zip text, day timestamp, amount float8, note text, ok bool, at timestamptz")
		expect(p, conn, "SELECT * FROM t WHERE id <> 3 ORDER BY 1",
			"1|01234|2020-01-02 00:00:00|1|a,\r\n\"b\"|t|;2|2|2020-01-03 00:00:00||01/02/2020|f|;4||2020-01-04 05:06:00|0.5|||2019-12-31 23:00:00+00")
		expectOnWorker(p.T, conn, "SELECT count(*), count(amount), sum(amount), (SELECT max(day) FROM one) FROM t", "30003|30002|30001.5|2020-01-03")
		p.put("t/a.csv", []byte("id,amount\n5,2\n"))
		expect(p, conn, "SELECT sum(amount) FROM t", "30002.5")
		for content, want := range map[string]string{"id,amount\n1,2\n1,2,3\n": "Line: 3", "A title\nid,amount\n1,2\n": "Line: 2", "Title,,\na,b,c\n": "not a header", "a,A\n": `"A" twice`, "\xff\xfea\x00\n": "not UTF-8"} {
			p.put("t/a.csv", []byte(content))
			expect(p, conn, "SELECT 1 FROM t", "ERROR "+want)
		}
	})
}

func TestJSONLines(t *testing.T) {
	inEachPlace(t, func(p *place) {
		p.put("t/a.jsonl", []byte(`{"id": 1, "a/b": "x", "n": 1, "mixed": "1", "doc": {"k": [1]}}`+"\n\n"+`{"id": -2, "a/b": null, "n": null, "mixed": null, "doc": null}`))
		p.put("t/b.jsonl", []byte(`{"n": 0.5, "id": 3, "mixed": 1}`+"\n"))
		conn := serveWithWorker(p.T, p.storage+"[[tables]]\nname = 't'\npath = '"+p.root+"/t/*.jsonl'")
		expect(p, conn, columnTypes, "id int8, a/b text, n float8, mixed jsonb, doc jsonb")
		expect(p, conn, "SELECT * FROM t ORDER BY 1", `-2||||;1|x|1|"1"|{"k": [1]};3||0.5|1|`)
		expectOnWorker(p.T, conn, "SELECT count(*), count(doc) FROM t", "3|1")
		for content, want := range map[string]string{`{"id": `: "b.jsonl", "[1]": "not an object"} {
			p.put("t/b.jsonl", []byte(content))
			expect(p, conn, "TABLE t", "ERROR "+want)
		}
	})
}
