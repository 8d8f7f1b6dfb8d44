package harness

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Diff describes the first difference between two results, or returns "" if they agree. Errors
// agree by SQLSTATE. Numerics are equal if they are whole or want's column declares a precision, as a
// stored one does, and otherwise agree to 15 digits. Float8 cells agree to 12 digits, float4 to 6,
// and the rest byte for byte. Row order counts only if ordered is set.
func Diff(got, want Result, ordered bool) string { return diff(got, want, ordered, promised) }

// DiffRoughly is Diff with every numeric held to 12 digits, for a peer that divides in doubles.
func DiffRoughly(got, want Result, ordered bool) string { return diff(got, want, ordered, rough) }

// DiffQuery is Diff as strict as a query's text allows: row order counts if the query has an ORDER BY,
// which must then leave no ties, and floats are equal unless it adds some up.
func DiffQuery(sql string, got, want Result) string {
	if summingAggregate.MatchString(sql) {
		return diff(got, want, IsOrdered(sql), promised)
	}
	return diff(got, want, IsOrdered(sql), exactFloats)
}

var (
	summingAggregate = regexp.MustCompile(`\b(sum|avg|corr|(var|stddev|covar|regr)\w*)\(`)
	innermost        = regexp.MustCompile(`'[^']*'|\([^()']*\)`)
)

// IsOrdered reports whether a query has an ORDER BY outside all parentheses.
func IsOrdered(sql string) bool {
	for innermost.MatchString(sql) {
		sql = innermost.ReplaceAllString(sql, "")
	}
	return strings.Contains(sql, "ORDER BY")
}

func diff(got, want Result, ordered bool, allowed tolerance) string {
	switch {
	case got.SQLState() != want.SQLState():
		return fmt.Sprintf("got %.300s, want %.300s", got, want)
	case got.Err != nil:
		return ""
	case !slices.Equal(got.Names, want.Names):
		return fmt.Sprintf("got columns %q, want %q", got.Names, want.Names)
	case !slices.Equal(got.OIDs, want.OIDs):
		return fmt.Sprintf("got types %v, want %v", got.OIDs, want.OIDs)
	case len(got.Rows) != len(want.Rows):
		return fmt.Sprintf("got %d rows (%.200s), want %d (%.200s)", len(got.Rows), got, len(want.Rows), want)
	}
	got.Modifiers = want.Modifiers
	gotRows, wantRows := got.cells(allowed), want.cells(allowed)
	if !ordered {
		slices.SortFunc(gotRows, compareRows)
		slices.SortFunc(wantRows, compareRows)
	}
	for i := range gotRows {
		if compareRows(gotRows[i], wantRows[i]) != 0 {
			return fmt.Sprintf("row %d: got %.200v, want %.200v", i+1, gotRows[i], wantRows[i])
		}
	}
	return ""
}

// cell is a value, with its number if it is a finite numeric or float.
type cell struct {
	raw       []byte
	number    *big.Float
	tolerance float64
	// whole marks a numeric with no fraction, such as a sum of bigints.
	whole bool
}

func (c cell) String() string {
	switch {
	case c.raw == nil:
		return "NULL"
	case c.number != nil:
		return c.number.Text('g', 40)
	}
	return fmt.Sprintf("%q", c.raw)
}

// tolerance holds the relative errors by which numbers may differ.
type tolerance struct {
	computedNumeric, float8, float4 float64
	// roundsAll extends computedNumeric to whole numerics and those of a declared precision.
	roundsAll bool
}

var (
	promised    = tolerance{computedNumeric: 5e-15, float8: 1e-12, float4: 1e-6}
	exactFloats = tolerance{computedNumeric: promised.computedNumeric}
	rough       = tolerance{computedNumeric: promised.float8, float8: promised.float8, float4: promised.float4, roundsAll: true}
)

func (t tolerance) ofColumn(r Result, column int) float64 {
	switch oid := r.OIDs[column]; {
	case oid == pgtype.Float8OID:
		return t.float8
	case oid == pgtype.Float4OID:
		return t.float4
	case t.roundsAll || r.Modifiers == nil || r.Modifiers[column] < 0:
		return t.computedNumeric
	}
	return 0
}

func (r Result) cells(allowed tolerance) [][]cell {
	rows := make([][]cell, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = make([]cell, len(row))
		for j, raw := range row {
			c := newCell(r.OIDs[j], r.Format, raw)
			c.tolerance = allowed.ofColumn(r, j)
			c.whole = c.whole && !allowed.roundsAll
			rows[i][j] = c
		}
	}
	return rows
}

func newCell(oid uint32, format Format, raw []byte) cell {
	if raw == nil || oid != pgtype.NumericOID && oid != pgtype.Float8OID && oid != pgtype.Float4OID {
		return cell{raw: raw}
	}
	if format == Binary {
		raw = numberText(oid, raw)
	}
	// Four bits to a digit keep any two numbers apart, up to the widest stored decimal and well beyond.
	number, ok := new(big.Float).SetPrec(4 * 128).SetString(string(raw))
	if !ok || number.IsInf() {
		return cell{raw: raw}
	}
	return cell{raw: raw, number: number, whole: oid == pgtype.NumericOID && number.IsInt()}
}

// numberText respells a binary number. It leaves a malformed one as it is.
func numberText(oid uint32, raw []byte) []byte {
	switch {
	case oid == pgtype.Float4OID && len(raw) == 4:
		return fmt.Append(nil, math.Float32frombits(binary.BigEndian.Uint32(raw)))
	case oid == pgtype.Float8OID && len(raw) == 8:
		return fmt.Append(nil, math.Float64frombits(binary.BigEndian.Uint64(raw)))
	case oid == pgtype.NumericOID:
		var n pgtype.Numeric
		err := pgtype.NumericCodec{}.PlanScan(nil, oid, pgtype.BinaryFormatCode, &n).Scan(raw, &n)
		if err == nil && n.Int != nil {
			return fmt.Appendf(nil, "%ve%d", n.Int, n.Exp)
		}
	}
	return raw
}

func compareRows(a, b []cell) int { return slices.CompareFunc(a, b, compareCells) }

func compareCells(a, b cell) int {
	switch {
	case a.rank() != b.rank():
		return cmp.Compare(a.rank(), b.rank())
	case a.number == nil:
		return bytes.Compare(a.raw, b.raw)
	case a.whole && b.whole:
		return a.number.Cmp(b.number)
	}
	gap := new(big.Float).Sub(a.number, b.number)
	allowed := new(big.Float).Mul(a.number, big.NewFloat(a.tolerance))
	if gap.Abs(gap).Cmp(allowed.Abs(allowed)) <= 0 {
		return 0
	}
	return a.number.Cmp(b.number)
}

// rank orders NULLs, then numbers, then the rest.
func (c cell) rank() int {
	switch {
	case c.raw == nil:
		return 0
	case c.number != nil:
		return 1
	}
	return 2
}
