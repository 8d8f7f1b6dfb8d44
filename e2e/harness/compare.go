package harness

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// Diff describes the first difference between two results, or returns "" if they agree. Errors
// agree by SQLSTATE. Numeric and float8 cells agree to 12 digits, float4 to 6, and the rest
// byte for byte. Row order counts only if ordered is set.
func Diff(got, want Result, ordered bool) string {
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
	gotRows, wantRows := got.cells(), want.cells()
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

// cell is a value, with its number if it is a finite one of an inexact type.
type cell struct {
	raw       []byte
	number    *big.Float
	tolerance float64
}

func (c cell) String() string {
	switch {
	case c.raw == nil:
		return "NULL"
	case c.number != nil:
		return c.number.Text('g', 17)
	}
	return fmt.Sprintf("%q", c.raw)
}

var tolerances = map[uint32]float64{pgtype.NumericOID: 1e-12, pgtype.Float8OID: 1e-12, pgtype.Float4OID: 1e-6}

func (r Result) cells() [][]cell {
	rows := make([][]cell, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = make([]cell, len(row))
		for j, raw := range row {
			c := cell{raw: raw, tolerance: tolerances[r.OIDs[j]]}
			if c.tolerance > 0 && raw != nil {
				if r.Format == Binary {
					c.raw = numberText(r.OIDs[j], raw)
				}
				c.number, _ = new(big.Float).SetString(string(c.raw))
				if c.number != nil && c.number.IsInf() {
					c.number = nil
				}
			}
			rows[i][j] = c
		}
	}
	return rows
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
