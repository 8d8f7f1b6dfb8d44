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
	{content: "\"A\ntitle\"\nk,v\na,1\nb,2\n", option: "skip = 1", want: "bigint|{1,2}"},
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
	{"v\n2\n1%\n", `ERROR such as "1%" in row 2`, "text_columns = ['V']", "text|{2,1%}"},
	{"v\nkg\n1\n2\n", `ERROR and also "kg" in row 1`, "text_columns = ['v']", "text|{kg,1,2}"},
	{"k,v\na,1\nb,2\nTotal,3\n", "ERROR may be a sum", "text_columns = ['k']", "bigint|{1,2,3}"},
	{"k,v\na,1\n,\n", "bigint|{1}", "empty_rows = 'keep'", "bigint|{1,NULL}"},
	{"v\n1\n\n\"\"\n2\n", "bigint|{1,NULL,2}", "empty_rows = 'keep'", "bigint|{1,NULL,NULL,2}"},
	{content: "Title,,\r\n\r\nj,k,v\r\na,b,1\r\n", option: "skip = 2", want: "bigint|{1}"},
	{content: "sep=;\nk;v\na;1\n", option: "skip = 1", want: "bigint|{1}"},
	{content: "A title\nk,v\n1,2\n", option: "skip = 1", want: "bigint|{2}"},
	{content: "\n\nReport, with, many, commas\n\nk;v\na;b\n", want: "text|{b}"},
	{content: "Exported,2024-01-31,\nBy,Ann,\n,,\nj,k,v\na,b,1\n", want: "bigint|{1}"},
	{content: "# made by a, b, c\nk,v\na,1\n", want: "bigint|{1}"},
	{content: "Who,,How many\nj,k,v\na,b,1\n", want: "bigint|{1}"},
	{"People\nk,v\na,b\n", "ERROR line 2", "skip = 1", "text|{b}"},
	{content: "v,k,\n1,x,\nfoo,bar,baz\n2,y,\n", want: `ERROR and also "foo"`},
	{content: "k,v,\na,1\nb,2\n", want: "bigint|{1,2}"},
	{content: "k,v\na,1,\nb,2,\n", want: "bigint|{1,2}"},
	{content: "k,v\na,1\nb,2,\n", want: "ERROR line 3"},
	{content: "k,v\n1, \"a,b\" \n2,5\" disk\n \t\n", want: `text|{"a,b","5\" disk"}`},
	{content: "k,v\n1,\"say \\\"hi\\\", \\\\o\"\n", want: `text|{"say \"hi\", \\o"}`},
	{content: "k\tv\n1\t\"Hi\" she said\n", want: `text|{"\"Hi\" she said"}`},
	{content: "k,v\n1,\"open\n2,b\n", want: "ERROR line 2"},
	{content: "k,v\na,$5\nb,\"($1,234.50)\"\nc,−2\nd,7.25-\n", want: "numeric|{5.00,-1234.50,-2.00,-7.25}"},
	{content: "k;v\na;1.234,5 €\nb;-2 €\n", want: "numeric|{1234.5,-2.0}"},
	{content: "v\n$1\n€2\n", want: `ERROR such as "€2"`},
	{content: "v\n(1)\n(2)\n", want: `ERROR such as "(1)"`},
	{
		content: "v\n1/31/2024 12:04 AM\n\"2/1/2024, 12:00:01\u202fpm\"\n12/12/2024 1:12:00PM\n2/3/2024 12:30\n",
		want:    `timestamp without time zone|{"2024-01-31 00:04:00","2024-02-01 12:00:01","2024-12-12 13:12:00","2024-02-03 12:30:00"}`,
	},
	{content: "v\n1/31/2024 13:04 PM\n", want: `ERROR such as "1/31/2024 13:04 PM"`},
	{content: "v\n12:15 AM\n3:04:05 PM\n", want: "time without time zone|{00:15:00,15:04:05}"},
	{content: "v\n\"September 3, 2024 4:05 PM\"\nMAY 1 2024\n", want: `timestamp without time zone|{"2024-09-03 16:05:00","2024-05-01 00:00:00"}`},
	{"v\n1/31/24\n2/29/00\n3/4/70\n", `ERROR such as "1/31/24"`, "date_order = 'mdy'", "date|{2024-01-31,2000-02-29,1970-03-04}"},
	{"v\n31-Jan-24 1:00 PM\n", "ERROR such as", "date_order = 'dmy'", `timestamp without time zone|{"2024-01-31 13:00:00"}`},
	{"k,v\n1,Gr\xfc\xdfe \x80\n", "ERROR line 2", "encoding = 'windows-1252'", `text|{"Grüße €"}`},
	{"k§v\na©§1\n", "ERROR 42703", "delimiter = '§'", "bigint|{1}"},
	{"v\n007\n12.0\nNA\n", "text|{007,12.0,NA}", "column_types = {V = 'smallint'}", "smallint|{7,12,NULL}"},
	{"v\n1.005\n2\n", "numeric|{1.005,2.000}", "column_types = {v = 'numeric(6,2)'}", "numeric|{1.01,2.00}"},
	{"v\nYes\nn\n", "text|{Yes,n}", "column_types = {v = 'boolean'}", "boolean|{t,f}"},
	{"v\n1\n0\n2\n", "bigint|{1,0,2}", "column_types = {v = 'boolean'}", `ERROR declared as boolean, and has "2" in row 3`},
	{"v\n20240131\n", "bigint|{20240131}", "column_types = {v = 'date'}", "date|{2024-01-31}"},
	{"v\n2024-01-31\n", "date|{2024-01-31}", "column_types = {v = 'timestamptz'}", `timestamp with time zone|{"2024-01-31 00:00:00+00"}`},
	{"v\n70000\n", "bigint|{70000}", "column_types = {v = 'smallint'}", "ERROR 70000"},
	{"v\n1\n", "bigint|{1}", "column_types = {w = 'text'}", `ERROR names "w"`},
	{"1,2\n3,4\n", "ERROR may be a header", "header = false\ncolumn_names = ['k', 'v']", "bigint|{2,4}"},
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
	{content: "k,v\n1,2\n1,2,3\n", want: "ERROR line 3"},
	{content: "k,v\n1,2\r\n3,4\n", want: "bigint|{2,4}"},
	{content: "v,V\n1,2\n", want: "bigint|{1}"},
	{content: "v,v\na,b\n", want: "ERROR may be a header or a row"},
	{content: "\xff\xfev\x00\n\x00\xe9\x00", want: "text|{é}"},
	{content: "v\x00\n\x00", want: "ERROR not UTF-8"},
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
		for content, want := range map[string]string{`{"id": `: "b.jsonl", `{"id": 1, "id": 2}`: `"id" twice`, "[1]": "not an object", "[{},]": "a comma follows", "{}\n{'a': 1}": "line 2"} {
			p.put("t/b.jsonl", []byte(content))
			expect(p, conn, "TABLE t", "ERROR "+want)
		}
	})
}

func TestJSONAsPeopleSaveIt(t *testing.T) {
	p := localPlace(t)
	for name, content := range map[string]string{
		"array.json":     `[{"n":1,"s":"é"},{"n":2}]`,
		"indented.json":  "[\r\n  {\r\n    \"n\": 1, \"s\": \"\\u00e9\"\r\n  },\r\n  {\"n\": 2}\r\n]\r\n",
		"marked.json":    "\uFEFF[{\"n\": 1, \"s\": \"é\"}, {\"n\": 2}]",
		"piped.json":     "{\n \"n\": 1, \"s\": \"é\"\n}\n{\n \"n\": 2\n}\n",
		"returns.jsonl":  "{\"n\": 1, \"s\": \"é\"}\r{\"n\": 2}\r",
		"gaps.ndjson":    "\n{\"n\": 1, \"s\": \"é\"}\r\n  \n{\"n\": 2}\n\n",
		"twins.jsonl":    `{"n": 1, "N": 5, "s": "é", "filename": 1}` + "\n" + `{"n": 2, "": 0}`,
		"packed.json.gz": string(gzipped(t, `[{"n":1,"s":"é"},{"n":2}]`)),
	} {
		p.put(name, []byte(content))
	}
	p.put("_declared.jsonl", []byte(`{"day": "31/01/2024", "price": 0.10, "id": 7, "n": "12"}`+"\n"+`{"day": null, "price": 2}`))
	p.put("options.json", []byte("{\n  \"n\": 1\n}\n"))
	conn := serve(t, p.configured(map[string]string{"declared": "_declared.jsonl"})+"column_types = {day = 'date', price = 'numeric(5,2)', id = 'text', n = 'integer'}", p.root)
	for _, table := range []string{`"array"`, "indented", "marked", "piped", "returns", "gaps", "twins", "packed"} {
		expect(t, conn, "SELECT count(*), sum(n), max(s) FROM "+table, "2|3|é")
	}
	expect(t, conn, "SELECT max(day), sum(price), max(id || '!'), sum(n) FROM declared", "2024-01-31|2.10|7!|12")
	expect(t, conn, "TABLE options", "ERROR 42P01")
}

func TestTextInPartitions(t *testing.T) {
	inEachPlace(t, func(p *place) {
		p.put("out.csv/day=2024-01-01/part-00000-5a2c-c000.csv.gz", gzipped(p, "id,n\n1,2\n"))
		p.put("out.csv/day=2024-01-02/part-00000-5a2c-c000.csv", []byte("Title\n\nid,n\r\n2,3\n,\n"))
		p.put("out.csv/_SUCCESS", nil)
		p.put("clicks/k=a/part-00000.json", []byte("\uFEFF"+`{"n": 1}`))
		p.put("clicks/k=b/part-00000.json", []byte(`{"n": 2, "k": "own"}`))
		p.put("clicks/manifest.json", []byte(`{"files": 2}`))
		conn := serveWithWorker(p, p.storage, p.root)
		expect(p, conn, "SELECT * FROM out ORDER BY 1", "1|2|2024-01-01;2|3|2024-01-02")
		expect(p, conn, "SELECT * FROM clicks ORDER BY 1", "1|a;2|own")
		expectOnWorker(p, conn, "SELECT sum(n), max(right(_file, 8) || id) FROM out", "5|c000.csv2")
		expectPlan(p, conn, "SELECT max(n) FROM out WHERE day > '2024-01-01'", `"Pruned": 1`)
	})
}
