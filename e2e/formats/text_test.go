package formats

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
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
		p.put("t/a.csv", []byte("\uFEFFid,zip,day,amount,note,ok\r\n1,01234,2020-01-02,1,\"a,\r\n\"\"b\"\"\",true\r\n2,2,2020-01-03,,1 Main St,FALSE\r\n"))
		p.put("t/sub/b.csv.gz", gzipped(p, "amount;ID;day;at\n"+strings.Repeat("1;3;;\n", 30_000)+"0.5;4;2020-01-04 05:06;2020-01-01T00:00:00+01:00"))
		p.put("t/empty.csv", nil)
		p.put("t/notes.txt", []byte("not data"))
		conn := serveWithWorker(p, p.storage+fmt.Sprintf("[[tables]]\nname = 't'\nformat = 'csv'\npath = '%s/t'\n[[tables]]\nname = 'one'\npath = '%[1]s/t/a.csv'", p.root))
		expect(p, conn, columnTypes, "id int8, zip text, day timestamp, amount numeric, note text, ok bool, at timestamptz")
		expect(p, conn, "SELECT * FROM t WHERE id <> 3 ORDER BY 1",
			"1|01234|2020-01-02 00:00:00|1.0|a,\r\n\"b\"|t|;2|2|2020-01-03 00:00:00||1 Main St|f|;4||2020-01-04 05:06:00|0.5|||2019-12-31 23:00:00+00")
		expectOnWorker(p, conn, "SELECT count(*), count(amount), sum(amount), (SELECT max(day) FROM one) FROM t", "30003|30002|30001.5|2020-01-03")
		p.put("t/a.csv", []byte("id,amount\n5,2\n"))
		expect(p, conn, "SELECT sum(amount) FROM t", "30002.5")
	})
}

// Each file has the column v. One that is ambiguous gives an error, and with the option its values.
var csvCases = []struct{ content, want, option, then string }{
	{content: "v\n+1\n-9223372036854775808\n 3 \n", want: "bigint|{1,-9223372036854775808,3}"},
	{content: "v\n1\n9223372036854775808\n", want: "numeric|{1,9223372036854775808}"},
	{content: "v\n.5\n1e-300\nNaN\n-inf\nNA\n\\N\n", want: "double precision|{0.5,1e-300,NaN,-Infinity,NULL,NULL}"},
	{content: "v\n TRUE \nn/a\n", want: "boolean|{t,NULL}"},
	{content: "v\n10\n007\n20\n", want: "text|{10,007,20}"},
	{content: "v\nNA\nEU\n7\n", want: "text|{NA,EU,7}"},
	{content: "v\n1\n2\n3\nA4\nB5\n", want: "text|{1,2,3,A4,B5}"},
	{content: "k,v\na,\"1,234,567\"\nb,5\n", want: "bigint|{1234567,5}"},
	{content: "k,v\na,\"1,234.5\"\nb,5\n", want: "numeric|{1234.5,5.0}"},
	{content: "k;v\na;1.234,5\nb;-0,25\nc;1\u00a0000,5\n", want: "numeric|{1234.50,-0.25,1000.50}"},
	{content: "\"two\nlines\",v\r\na,1\r\nb,2\r\n", want: "bigint|{1,2}"},
	{content: "k,v\ra,1\r", want: "bigint|{1}"},
	{"\"A\ntitle\"\nk,v\na,1\nb,2\n", "ERROR Expected Number", "skip = 1", "bigint|{1,2}"},
	{content: "k, v\na, b\nc, \n", want: "text|{b,NULL}"},
	{content: "v\n2020/1/2\n2020-02-29\n", want: "date|{2020-01-02,2020-02-29}"},
	{content: "v\n1/2/2020\n23/11/2020\n", want: "date|{2020-02-01,2020-11-23}"},
	{content: "v\n1/2/2020 3:04\n11/23/2020\n", want: `timestamp without time zone|{"2020-01-02 03:04:00","2020-11-23 00:00:00"}`},
	{content: "v\n01.02.2020\n", want: "date|{2020-02-01}"},
	{content: "v\n2 Jan 2020\n29-Feb-2020 23:59\nNULL\n", want: `timestamp without time zone|{"2020-01-02 00:00:00","2020-02-29 23:59:00",NULL}`},
	{content: "v\n2020-01-02 03:04:05 UTC\n2020-01-02T03:04:05.5+0130\n", want: `timestamp with time zone|{"2020-01-02 03:04:05+00","2020-01-02 01:34:05.5+00"}`},

	{"v\n01/02/2020\n", `ERROR two ways, as can "01/02/2020" in row 1`, "date_order = 'mdy'", "date|{2020-01-02}"},
	{"k;v\na;5\nb;1.234\n", `ERROR two ways, as can "1.234" in row 2`, "decimal_separator = ','", "bigint|{5,1234}"},
	{"k;v\na;1,234\n", "ERROR two ways", "decimal_separator = ','", "numeric|{1.234}"},
	{"k,v\na,\"1,5\"\n", `ERROR such as "1,5"`, "decimal_separator = ','", "numeric|{1.5}"},
	{"v\n2\n$1\n", `ERROR such as "$1" in row 2`, "text_columns = ['V']", "text|{2,$1}"},
	{"v\nkg\n1\n2\n", `ERROR and also "kg" in row 1`, "text_columns = ['v']", "text|{kg,1,2}"},
	{"k,v\na,1\nb,2\nTotal,3\n", "ERROR may be a sum", "text_columns = ['k']", "bigint|{1,2,3}"},
	{"k,v\na,1\n,\n", "ERROR row 2", "empty_rows = 'skip'", "bigint|{1}"},
	{"k,v\na,1\n,\n", "ERROR only delimiters", "empty_rows = 'keep'", "bigint|{1,NULL}"},
	{"Title,,\r\n\r\nj,k,v\r\na,b,1\r\n", "ERROR not a header", "skip = 2", "bigint|{1}"},
	{"sep=;\nk;v\na;1\n", "ERROR not a header", "skip = 1", "bigint|{1}"},
	{"A title\nk,v\n1,2\n", "ERROR Line: 2", "skip = 1", "bigint|{2}"},
	{content: "v\n2021-02-28\n2021-02-29\n", want: `ERROR "2021-02-29" in row 2`},
	{content: "v\n0.5\n9007199254740993\n", want: "numeric|{0.5,9007199254740993.0}"},
	{content: "v\n0.10\n1234567890123456.78\n-.5\n", want: "numeric|{0.10,1234567890123456.78,-0.50}"},
	{content: "v\n0.30000000000000004\n1e-05\n1.000000000000000056e-01\n", want: "double precision|{0.30000000000000004,1e-05,0.1}"},
	{content: "v\n 9007199254740993 \n1e-2\nnan\n-inf\nNA\n", want: "numeric|{9007199254740993,0.01,NaN,-Infinity,NULL}"},
	{content: "v\n123456789012345678901234567890.5\n0.123456789012\n", want: "numeric|{123456789012345678901234567890.5,0.123456789012}"},
	{"v,2020\na,1\n", "ERROR may be a header or a row", "header = true", "text|{a}"},
	{"v,,x\na,5,y\n", "ERROR may be a header or a row", "header = true", "text|{a}"},
	{content: ",v\n0,a\n", want: "text|{a}"},
	{"k,v\na,b\nc,v\n", "ERROR may be a header or a row", "header = true", "text|{b,v}"},
	{
		content: "v\n2020-01-02 03:04:59.9999996\n2020-01-02 03:04:05.1234564\n2020-01-02 03:04:05.25\n2020-01-02\nNA\n",
		want:    `timestamp without time zone|{"2020-01-02 03:05:00","2020-01-02 03:04:05.123456","2020-01-02 03:04:05.25","2020-01-02 00:00:00",NULL}`,
	},
	{content: "v,2020\n1,2\n", want: "bigint|{1}"},
	{content: "k,v\n1,2\n1,2,3\n", want: "ERROR Line: 3"},
	{content: "k,v\n1,2\r\n3,4\n", want: "ERROR do not all end the same way"},
	{content: "v,V\n", want: `ERROR "V" twice`},
	{content: "\xff\xfev\x00\n", want: "ERROR not UTF-8"},
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	p, config := localPlace(t), ""
	for i, c := range csvCases {
		p.put(fmt.Sprint(i, ".csv"), []byte(c.content))
		config += fmt.Sprintf("[[tables]]\nname = 'plain_%d'\npath = '%s/%[1]d.csv'\n[[tables]]\nname = 'told_%[1]d'\npath = '%[2]s/%[1]d.csv'\n%[3]s\n", i, p.root, c.option)
	}
	conn := serve(t, p.storage+config)
	conn.Must(t, "SET splitql.split = off") // Rows then come in the file's order.
	for i, c := range csvCases {
		for table, want := range map[string]string{"plain_": c.want, "told_": cmp.Or(c.then, c.want)} {
			if got := conn.Query(t, harness.Text, fmt.Sprint("SELECT pg_typeof((array_agg(v))[1]), array_agg(v) FROM ", table, i)); !matches(got, want) {
				t.Errorf("%s%q: got %s, want %s", table, c.content, got, want)
			}
		}
	}
}

func TestCSVWithoutAHeader(t *testing.T) {
	p := localPlace(t)
	p.put("t.csv", []byte("\uFEFF1,Oslo,Oslo,2020-01-02\n2,Rome,Bern,\n"))
	p.put("u.csv", []byte("1,Oslo,NA\n2,Rome,5\n"))
	conn := serve(t, p.storage+fmt.Sprintf("[[tables]]\nname = 't'\npath = '%s/t.csv'\nheader = false\n[[tables]]\nname = 'u'\npath = '%[1]s/u.csv'", p.root))
	expect(t, conn, "SELECT sum(column1), min(column2), max(column4) FROM t", "3|Oslo|2020-01-02")
	expect(t, conn, "TABLE u", "ERROR may be a header or a row")
}

func TestAnotherFileChangesWhatValuesMean(t *testing.T) {
	p := localPlace(t)
	p.put("t/a.csv", []byte("day\n01/02/2020\n"))
	conn := serve(t, p.storage+"[[tables]]\nname = 't'\npath = '"+p.root+"/t/*.csv'")
	for other, want := range map[string]string{"13/12/2020": "2020-02-01", "12/13/2020": "2020-01-02", "12/12/2020": "ERROR 42804"} {
		p.put("t/b.csv", []byte("day\n"+other+"\n"))
		expect(t, conn, "SELECT min(day) FROM t", want)
	}
}

func TestJSONLines(t *testing.T) {
	inEachPlace(t, func(p *place) {
		p.put("t/a.jsonl", []byte(`{"id": 1, "a/b": "x", "n": 1, "mixed": "1", "doc": {"k": [1]}}`+"\n\n"+`{"id": -2, "a/b": null, "n": null, "mixed": null, "doc": null}`))
		p.put("t/b.jsonl", []byte(`{"n": 0.5, "id": 3, "mixed": 1}`+"\n"))
		conn := serveWithWorker(p, p.storage+"[[tables]]\nname = 't'\npath = '"+p.root+"/t/*.jsonl'")
		expect(p, conn, columnTypes, "id int8, a/b text, n float8, mixed jsonb, doc jsonb")
		expect(p, conn, "SELECT * FROM t ORDER BY 1", `-2||||;1|x|1|"1"|{"k": [1]};3||0.5|1|`)
		expectOnWorker(p, conn, "SELECT count(*), count(doc) FROM t", "3|1")
		p.put("t/b.jsonl", []byte(`{"id": 9007199254740993, "n": 9007199254740993}`+"\n"+`{"n": 0.5}`))
		expect(p, conn, "SELECT id, n FROM t WHERE id > 1", "9007199254740993|9007199254740993")
		p.put("t/b.jsonl", []byte(`{"n": NaN, "id": 7}`))
		expect(p, conn, "SELECT id, n FROM t WHERE id > 1", "7|NaN")
		p.put("t/b.jsonl", []byte(`{"id": 7, "n": 1234567890123456.78, "doc": [0.10000000000000000001]}`))
		expect(p, conn, "SELECT sum(n), (SELECT doc FROM t WHERE id = 7) FROM t", "1234567890123457.78|[0.10000000000000000001]")
		p.put("t/b.jsonl", []byte(`{"id": 7, "n": 1e400}`+"\n"+`{"id": 8, "n": 1E-400}`))
		expect(p, conn, "SELECT id FROM t WHERE n IN (1e400, 1e-400) ORDER BY 1", "7;8")
		for content, want := range map[string]string{`{"id": `: "b.jsonl", `{"id": 1, "id": 2}`: `"id" twice`, "[1]": "not an object"} {
			p.put("t/b.jsonl", []byte(content))
			expect(p, conn, "TABLE t", "ERROR "+want)
		}
	})
}
