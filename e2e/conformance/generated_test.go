package conformance

import (
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/pgerr"
)

var (
	generatorSeed  = flag.Uint64("seed", 1, "the seed of the generated SQL")
	generatorScale = flag.Int("scale", 1, "how many times the usual amount of SQL to generate")
)

// generate calls step so many times in each of several time zones.
func generate(t *testing.T, perZone int, step func(c comparison, g generator, zone string)) {
	c, g := newComparison(t), generator{rand.New(rand.NewPCG(*generatorSeed, 0)), grammar()}
	if harness.Full() {
		perZone *= 10
	}
	for _, zone := range append([]string{"UTC"}, otherZones...) {
		c.setZone(t, zone)
		for range perZone * *generatorScale {
			step(c, g, zone)
		}
	}
}

// sampleRows has every kind of note, NULLs in each column, and the days on which clocks change.
const sampleRows = " FROM orders WHERE id <= 19 OR id IN (29, 31, 37, 41, 211, 499, 500, 501, 1999, 2263, 2270, 5210) ORDER BY id"

func TestGeneratedExpressions(t *testing.T) {
	answered, refused := 0, 0
	generate(t, 120, func(c comparison, g generator, zone string) {
		typeName, format := g.pick(weightedTypes), harness.Format(g.IntN(2))
		if typeName[0] == '_' {
			// A binary array's flag for NULLs depends on how PostgreSQL built it.
			format = harness.Text
		}
		e := g.expression(typeName, 1+g.IntN(3))
		switch got := c.judge(t, format, zone, e); got.SQLState() {
		case "":
			answered++
			c.checkWithParameters(t, "SELECT id, "+e.sql+sampleRows, got)
		case pgerr.FeatureNotSupported:
			t.Logf("%s: %s", e.sql, got)
			refused++
		}
	})
	if refused*10 > answered {
		t.Errorf("refused %d expressions and answered %d", refused, answered)
	}
}

var typedLiteral = regexp.MustCompile(`'((?:[^']|'')*)'(::)?`)

// checkWithParameters requires the same answer when a query's typed literals are parameters.
func (c comparison) checkWithParameters(t *testing.T, sql string, want harness.Result) {
	var params []string
	sql = typedLiteral.ReplaceAllStringFunc(sql, func(literal string) string {
		text, typed := strings.CutSuffix(literal[1:], "'::")
		if !typed {
			return literal
		}
		params = append(params, strings.ReplaceAll(text, "''", "'"))
		return "$" + strconv.Itoa(len(params)) + "::"
	})
	if diff := harness.Diff(c.proxy.Query(t, want.Format, sql, params...), want, true); diff != "" {
		t.Errorf("with parameters %q: %s\n%q", params, sql, diff)
	}
}

var weightedTypes = append(strings.Fields(strings.Repeat("bool text numeric float8 int4 timestamptz ", 3)), typeNames...)

// judge reports the smallest part of an expression that the proxy gets wrong.
func (c comparison) judge(t *testing.T, format harness.Format, zone string, e expression) harness.Result {
	got, want := c.ask(t, format, "SELECT id, "+e.sql+sampleRows)
	diff := harness.Diff(got, want, true)
	if diff != "" && got.Err != nil && want.Err != nil {
		// Rows can fail in different ways, and either may come first.
		one, other := c.ask(t, format, "SELECT "+e.sql+" FROM orders WHERE id = 1")
		diff = harness.Diff(one, other, true)
	}
	if diff == "" || got.SQLState() == pgerr.FeatureNotSupported {
		return got
	}
	// The promise leaves open the last digits of an operand, and whether one that fails is evaluated.
	for _, operand := range e.operands {
		if !c.isExact(t, operand.sql+sampleRows) {
			c.judge(t, harness.Text, zone, operand)
			return got
		}
	}
	t.Errorf("in %s, format %d: %s\n%q", zone, format, e.sql, diff)
	return got
}

// isExact reports whether both servers give the same text for a select list and what follows it.
func (c comparison) isExact(t *testing.T, rest string) bool {
	got, want := c.ask(t, harness.Text, "SELECT "+rest)
	return got.Err == nil && want.Err == nil && got.String() == want.String()
}

// In queryForms, {key} is one expression throughout the query, and {exact} is one that sums without rounding.
var queryForms = []string{
	"SELECT count(*), min(id), max(id) FROM orders WHERE {bool} AND {bool}",
	"SELECT {key}, count(*), sum({exact}), avg({exact}), max({timestamptz}) FROM orders WHERE {bool} GROUP BY 1",
	"SELECT {key} AS k, count({text}) FILTER (WHERE {bool}), count(DISTINCT {date}), min({text}) FROM orders GROUP BY k HAVING count(*) > 1 ORDER BY k DESC LIMIT 9",
	"SELECT bool_and({bool}), stddev({exact}), percentile_disc(0.3) WITHIN GROUP (ORDER BY {key}), mode() WITHIN GROUP (ORDER BY {key}) FROM orders",
	"SELECT a, b, grouping(a, b), sum(c) FROM (SELECT {bool} a, status b, {exact} c FROM orders) s GROUP BY CUBE (a, b)",
	"SELECT status, array_agg(id ORDER BY {key} DESC, id), string_agg({text}, ',' ORDER BY id) FROM orders WHERE id % 100 = 3 GROUP BY status",
	"SELECT id FROM orders WHERE {bool} ORDER BY {key} DESC NULLS LAST, id LIMIT 7 OFFSET 2",
	"SELECT count(*) FROM (SELECT DISTINCT {key}, {bool} FROM orders) s",
	"SELECT DISTINCT ON (status) status, id FROM orders ORDER BY status, {key}, id",
	"SELECT id, rank() OVER (ORDER BY {key}), sum({exact}) OVER (PARTITION BY {bool} ORDER BY id ROWS 2 PRECEDING), lag({key}) OVER (ORDER BY id) FROM orders WHERE id % 50 = 7",
	"SELECT c.tier, count(*), count(o.id), sum(o.x) FROM customers c <join> (SELECT id, customer_id, {exact} x, {bool} b FROM orders) o ON o.customer_id = c.id AND o.b GROUP BY 1",
	"SELECT count(*) FROM (SELECT {key} k FROM orders WHERE id % 40 = 1) a <join> (SELECT {key} k FROM orders WHERE id % 70 = 1) b USING (k)",
	"SELECT count(*) FROM orders WHERE {key} <in> (SELECT {key} FROM orders WHERE id < 40 AND {bool})",
	"SELECT p.id, (SELECT sum({exact}) FROM orders WHERE product_id = p.id AND {bool}) FROM products p WHERE <exists> (SELECT FROM orders WHERE product_id = p.id AND {bool})",
	"SELECT count(*) FROM (SELECT {key} FROM orders WHERE {bool} <combine> SELECT {key} FROM orders WHERE id > 3000) s",
	"WITH g AS (SELECT {key} k, count(*) n FROM orders GROUP BY 1) SELECT count(*), max(n) FROM g WHERE n >= (SELECT avg(n) FROM g)",
	"SELECT p.id, o.id FROM products p, LATERAL (SELECT id FROM orders WHERE product_id = p.id ORDER BY {key}, id LIMIT 2) o WHERE p.id < 5",
}

var (
	keyTypes    = strings.Fields("bool int4 int8 numeric text date timestamp timestamptz interval time _int4 jsonb")
	filterTypes = strings.Fields("int8 text date date timestamp timestamp timestamptz timestamptz")
	exactTypes  = strings.Fields("int2 int4 int8 numeric")
)

func TestGeneratedQueries(t *testing.T) {
	refusals := harness.Allow(t, 5, "were refused")
	generate(t, 10, func(c comparison, g generator, zone string) {
		key := c.soundExpression(t, g, g.pick(keyTypes))
		sql := typeSlot.ReplaceAllStringFunc(g.fillWords(g.pick(queryForms)), func(slot string) string {
			switch slot {
			case "{key}":
				return key
			case "{exact}":
				return c.soundExpression(t, g, g.pick(exactTypes))
			}
			return c.soundExpression(t, g, slot[1:len(slot)-1])
		})
		c.checkSplitAndUnsplit(t, refusals, zone, sql)
	})
}

// TestGeneratedFilters compares an expression with its own value at the edge of a file, where pruning errs first.
func TestGeneratedFilters(t *testing.T) {
	edges := harness.Duck(t, "SELECT unnest([min(id), max(id)])::VARCHAR FROM read_parquet('"+conformanceLake+"/orders/*.parquet', filename = true) GROUP BY filename ORDER BY 1")
	refusals := harness.Allow(t, 5, "were refused")
	generate(t, 10, func(c comparison, g generator, zone string) {
		key := c.soundExpression(t, g, g.pick(filterTypes))
		value := c.postgres.Must(t, "SELECT quote_nullable("+key+") FROM orders WHERE id = "+edges.Columns[0].Text(g.IntN(edges.Len))).String()
		var counts []string
		for _, operator := range strings.Fields("= <> < <= > >=") {
			counts = append(counts, "(SELECT count(*) FROM orders WHERE "+key+" "+operator+" "+value+")")
		}
		c.checkSplitAndUnsplit(t, refusals, zone, "SELECT "+strings.Join(counts, ", "))
	})
}

func (c comparison) checkSplitAndUnsplit(t *testing.T, refusals *harness.Allowance, zone, sql string) {
	want := c.postgres.Query(t, harness.Text, sql)
	for _, mode := range []string{"off", "always"} {
		c.proxy.Must(t, "SET splitql.split = "+mode)
		got := c.proxy.Query(t, harness.Text, sql)
		if refusals.Excuses(got.SQLState() == pgerr.FeatureNotSupported) {
			t.Logf("%s: %s", sql, got)
		} else if diff := harness.Diff(got, want, harness.IsOrdered(sql)); diff != "" {
			t.Errorf("in %s, split %s: %s\n%s", zone, mode, sql, diff)
			return
		}
	}
}

// soundExpression generates an expression over a column that is right, and fails in no row.
func (c comparison) soundExpression(t *testing.T, g generator, typeName string) string {
	for {
		e := g.expression(typeName, g.IntN(2))
		readsColumn := c.postgres.Query(t, harness.Text, "SELECT "+e.sql).SQLState() == pgerr.UndefinedColumn
		if readsColumn && c.postgres.Query(t, harness.Text, "SELECT count("+e.sql+") FROM orders").Err == nil && c.isExact(t, e.sql+sampleRows) {
			return e.sql
		}
		if c.proxy.Query(t, harness.Text, "SELECT 1"+sampleRows).Err != nil {
			t.Fatal("the proxy cannot read orders")
		}
	}
}

// inputPieces are strung together at random, to make text that is a date, a time or an interval about half of the time.
var inputPieces = map[string][]string{
	"date timestamp timestamptz": {
		"2024-02-29|2023-02-29|1/8/1999|01/02/03|Jan 8, 1999|8 january 99|99-Jan-08|08-Jan-1999|19990108|990108|1999.008|J2451187|J2451187.25|" +
			"Fri Mar 10 2024|2024.03.10|13/1/2024|0000-01-01|4714-11-24|294277-01-01|epoch|-infinity|2024-3|10 Sept|2023-11-05|2024 3 10",
		"| | |T| at |, ",
		"|02:30|01:30:15.1234567|24:00|24:00:01|23:59:60|12:61|040506|0405|040506.5|4:05 pm|12:00 AM|13:00 pm|10:20.5|allballs|040506-08",
		"|||Z| +02|-0830|+5:30:15|+16| PST| edt| MSK| America/New_York| asia/tokyo| Japan| Mars/Base| UTC+3| BC| CET DST| x| 7",
	},
	"time timetz": {
		"|||2024-07-01 |2024-01-01 |T",
		"02:30|01:30:15.1234567|24:00|24:00:01|23:59:60|12:61|040506|0405|04|040506.5|4:05 pm|12:00 AM|10:20.5|allballs|1:2:3:4",
		"|Z| +02|-0830|+5:30:15|+16| PST| America/New_York| UTC+3| x| jan",
	},
	"interval": {
		"|||@ |1 year |-1.5 years |2 years |1-2 |-1-11 |1-12 |1.7 mons |P1Y2M|P0001-02-03|P1.5W|P00010203|P|2147483648 days |178956971 y ",
		"|||3 |3 days |-3 d |1.25 weeks |+2 day |3D|1 day 1 day ",
		"||4:05|-4:05:06.5|100:00:61|4:05.5|2 hours 3 min|1.5h|1h30m|10|.5 s|7 ms 8 us|T4H5M6.5S|T04:05:06|T040506|T-1M|1 fortnight|days",
		"|||| ago",
	},
	"int2 int4 int8 float4 float8 bool uuid bytea": {
		"||| |-|+",
		`0|12|007|1_000|1__0|0x1F|0o17|0b11|0x|32768|2147483648|9223372036854775808|1.5|.5|5.|1e3|1e39|1e-50|1e400|12x|inf|Infinity|nan|t|YES|of|o|` +
			`{A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}|a0eebc999c0b4ef8bb6d6bb9bd380a1|\x4a 4B|\x4|\xzz|a\\b\001|\9`,
		"|||| ",
	},
	"_int4 _text": {"{|{| { |[1:2]={|", `|1|1,2| 1 , 2 |"1",NULL|null,"NULL"|a b,"c\"d"|1,|,1|"a"b|a\,b,\ |""|a"b"|{`, "}|}|} |}x|"},
}

func TestGeneratedInput(t *testing.T) {
	generate(t, 15, func(c comparison, g generator, zone string) {
		for _, group := range slices.Sorted(maps.Keys(inputPieces)) {
			text := ""
			for _, choices := range inputPieces[group] {
				text += g.pick(strings.Split(choices, "|"))
			}
			c.judge(t, harness.Text, zone, expression{sql: "'" + text + "'" + g.pick([]string{"::", "::text::"}) + g.pick(strings.Fields(group))})
		}
	})
}
