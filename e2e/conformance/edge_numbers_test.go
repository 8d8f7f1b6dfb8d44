package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/planner/dialect"
)

// edgeNumbers lie where types overflow, roundings tie, domains end and numerics change their storage.
var edgeNumbers = map[string][]string{
	"int2":   strings.Fields("0 1 -1 7 32767 -32768"),
	"int4":   strings.Fields("0 1 -1 2 -3 33 2147483647 -2147483648"),
	"int8":   strings.Fields("0 1 -1 12 -18 9223372036854775807 -9223372036854775808"),
	"float4": strings.Fields("0 -0 1.1 -2.5 123456.7 3e38 1e-40 NaN Infinity"),
	"float8": strings.Fields("0 -0 1 -1 0.5 -2.5 0.1 30 -135 270 710 -746 1e15 1e-320 NaN Infinity -Infinity"),
	"numeric": strings.Fields(`0 0.00 1 -1 2 10 0.5 -2.5 9.995 1.05 0.000123 12345.678 999999999999999999
		123456789012345678901234567890.12 99999999999999999999999999999999999999 1e50 1e-50 NaN Infinity -Infinity`),
}

// numberSignatures lists PostgreSQL's calls on numbers: a name, a form with %s for each argument, and their types.
const numberSignatures = `
WITH number AS (SELECT oid, typname FROM pg_type WHERE typname IN ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric')),
call(name, form, types) AS (
	SELECT proname, proname || '(' || substr(repeat(', %s', pronargs), 3) || ')', proargtypes::oid[] FROM pg_proc
	WHERE prokind = 'f' AND provolatile = 'i' AND NOT proretset AND pronargs > 0
	UNION ALL SELECT oprname, CASE oprleft WHEN 0 THEN '' ELSE '%s ' END || replace(oprname, '%', '%%') || ' %s', array_remove(ARRAY[oprleft, oprright], 0) FROM pg_operator
	UNION ALL SELECT 'cast', '%s::' || typname, ARRAY[castsource] FROM pg_cast JOIN number ON number.oid = casttarget)
SELECT name || E'\t' || form || E'\t' || (SELECT string_agg(typname, ' ' ORDER BY i) FROM unnest(types) WITH ORDINALITY a(oid, i) JOIN number USING (oid))
FROM call WHERE types <@ ARRAY(SELECT oid FROM number) ORDER BY 1`

func TestNumberFunctionsAtTheirEdges(t *testing.T) {
	c := newComparison(t)
	listing := dialect.Listing()
	listed := slices.Concat(listing["Mathematics"], listing["Comparison"], []string{"cast"})
	r := rand.New(rand.NewPCG(1, 2))
	calls := 0
	for signature := range strings.SplitSeq(c.postgres.Must(t, numberSignatures).String(), ";") {
		fields := strings.Split(signature, "\t")
		if !slices.Contains(listed, fields[0]) {
			continue
		}
		for range 10 {
			var args []any
			for name := range strings.FieldsSeq(fields[2]) {
				values := edgeNumbers[name]
				args = append(args, fmt.Sprintf("'%s'::%s", values[r.IntN(len(values))], name))
			}
			c.check(t, harness.Text, "UTC", "SELECT "+fmt.Sprintf(fields[1], args...))
			calls++
		}
	}
	if calls < 1000 {
		t.Errorf("only %d calls were compared", calls)
	}
}

func TestApproxCountDistinct(t *testing.T) {
	conn := harness.Start(t, conformanceLake).Connect(t)
	const near = "SELECT approx_count_distinct(customer_id)::float8 / count(DISTINCT customer_id) BETWEEN 0.7 AND 1.3 FROM orders"
	if got := conn.Must(t, near).String(); got != "t" {
		t.Errorf("the estimate is far from the count: %s", got)
	}
}
