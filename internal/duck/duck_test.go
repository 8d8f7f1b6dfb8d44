package duck

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func connect(t *testing.T, functions ...vector.Function) *Conn {
	t.Helper()
	db, err := Open(functions)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func collect(t *testing.T, conn *Conn, sql string) *vector.Batch {
	t.Helper()
	batch, err := conn.Collect(t.Context(), sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return batch
}

const everyKind = `SELECT i, i % 2 = 0, nullif(i % 7, 3)::SMALLINT, i::HUGEINT * -1e20::HUGEINT, (i * -0.01)::DECIMAL(9,2),
	(i * 0.5)::DECIMAL(30,4), i / 3, ['nan', '-inf', '1.1'][i % 3 + 1]::FLOAT, 18446744073709551615::UBIGINT,
	nullif(repeat('é''' || chr(0), i % 9), ''), encode(repeat('x', i % 20)), DATE '0001-01-01' + (i * 400 - 900)::INT,
	['infinity', '1969-12-31 23:59:59.5', '0044-03-15 (BC) 10:00:00'][i % 3 + 1]::TIMESTAMP, to_timestamp(i),
	TIME '24:00:00', TIMETZ '10:11:12.5-05:30', to_days(-i) + to_microseconds(i), md5(i::TEXT)::UUID,
	CASE WHEN i % 5 > 0 THEN [{'a': repeat('y', i % 30), 'b': range(i % 4)}, NULL] END
	FROM range(5000) t(i)`

func TestValuesSurviveALoan(t *testing.T) {
	conn := connect(t)
	rows := collect(t, conn, everyKind)
	loan := Lend(rows.Types(), rows)
	defer loan.End()
	if lost := collect(t, conn, everyKind+" EXCEPT ALL FROM "+loan.SQL()); lost.Len != 0 || rows.Len != 5000 {
		t.Errorf("%d of %d rows changed", lost.Len, rows.Len)
	}
	if got := collect(t, conn, "SELECT count(*) FROM "+loan.SQL()).Columns[0].Integer(0).Lo; got != 5000 {
		t.Errorf("count = %d", got)
	}
}

func TestLiteralsReadBackEqual(t *testing.T) {
	conn := connect(t)
	rows := collect(t, conn, everyKind+" LIMIT 12")
	for row := range rows.Len {
		var literals []string
		for c := range rows.Columns {
			literals = append(literals, rows.Columns[c].Literal(row))
		}
		sql := "SELECT " + strings.Join(literals, ", ")
		if collect(t, conn, sql+" EXCEPT "+everyKind).Len != 0 {
			t.Errorf("row %d changed: %s", row, sql)
		}
		if got, want := fmt.Sprint(collect(t, conn, sql).Types()), fmt.Sprint(rows.Types()); got != want {
			t.Errorf("types = %s, want %s", got, want)
		}
	}
}

func TestFunctionResultsAndErrors(t *testing.T) {
	text := vector.Of(vector.Text)
	conn := connect(t, vector.Function{Name: "twice", Args: []vector.Type{text}, Result: text,
		Run: func(args *vector.Batch, out *vector.Vector) error {
			return vector.EachRow(args, out, func(i int) error {
				if args.Columns[0].Text(i) == "bad" {
					return pgerr.New(pgerr.DivisionByZero, "no good")
				}
				out.AppendText(strings.Repeat(args.Columns[0].Text(i), 2))
				return nil
			})
		}})
	wrong := collect(t, conn, `SELECT s FROM (SELECT nullif(repeat('a', i % 11), '') s FROM range(9000) t(i))
		WHERE twice(s) IS DISTINCT FROM s || s`)
	if wrong.Len != 0 {
		t.Errorf("%d wrong rows", wrong.Len)
	}
	_, err := conn.Collect(t.Context(), "SELECT twice(if(i = 3000000, 'bad', 'ok')) FROM range(3000001) t(i)")
	if e := pgerr.From(err); e.Code != pgerr.DivisionByZero || e.Message != "no good" {
		t.Errorf("got %+v", e)
	}
}

func TestContextInterruptsAndConnectionSurvives(t *testing.T) {
	conn := connect(t)
	cause := errors.New("too slow")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, cause)
	defer cancel()
	if _, err := conn.Collect(ctx, "SELECT sum(i * i % 7) FROM range(3000000000) t(i)"); !errors.Is(err, cause) {
		t.Fatalf("got %v", err)
	}
	collect(t, conn, "SELECT 1")
}

// Loans reuse names, so a plan that DuckDB kept would give one client the rows of another.
func TestAPreparedStatementReadsThePresentLoan(t *testing.T) {
	conn, names := connect(t), map[string]bool{}
	for _, count := range []int64{0, 3, 1, 0, 5000} {
		rows := collect(t, conn, fmt.Sprintf("FROM range(%d)", count))
		loan := Lend(rows.Types(), rows)
		names[loan.SQL()] = true
		result, err := conn.QueryPrepared(t.Context(), "SELECT count(*) FROM "+loan.SQL())
		if err != nil {
			t.Fatal(err)
		}
		batch, err := result.Next()
		if err != nil {
			t.Fatal(err)
		}
		if got := vector.Values[int64](&batch.Columns[0])[0]; got != count {
			t.Errorf("it counts %d rows of %d", got, count)
		}
		result.Close()
		loan.End()
	}
	if len(names) != 1 {
		t.Errorf("the statement did not repeat: %v", names)
	}
}

func TestLentRowsAreLetGo(t *testing.T) {
	conn := connect(t)
	var lent []weak.Pointer[byte]
	for i := range 20 {
		rows := collect(t, conn, "FROM range(300000)")
		loan := Lend(rows.Types(), rows)
		result, err := []func(context.Context, string) (*Rows, error){conn.Query, conn.QuerySmall, conn.QueryPrepared}[i%3](t.Context(), "SELECT c0 % 7, count(*) FROM "+loan.SQL()+" GROUP BY 1")
		if err != nil {
			t.Fatal(err)
		}
		for batch, _ := result.Next(); batch != nil; batch, _ = result.Next() {
		}
		result.Close()
		loan.End()
		lent = append(lent, weak.Make(&rows.Columns[0].Data[0]))
	}
	collect(t, conn, "SELECT 1")
	runtime.GC()
	for i, rows := range lent {
		if rows.Value() != nil {
			t.Errorf("the rows of statement %d are still held", i)
		}
	}
}
