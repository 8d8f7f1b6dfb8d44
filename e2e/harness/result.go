package harness

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Format is a wire format for results.
type Format int16

// The formats.
const (
	Text Format = iota
	Binary
)

// Conn is a connection to the proxy or to PostgreSQL.
type Conn struct{ *pgconn.PgConn }

// Result is a statement's answer: rows, or the error that the server sent.
type Result struct {
	Format Format
	Names  []string
	OIDs   []uint32
	// Modifiers holds -1 for a type with none. It is nil in a result that no server sent.
	Modifiers []int32
	// Rows holds nil for NULL.
	Rows [][][]byte
	Tag  string
	Err  *pgconn.PgError
}

// Query runs one statement through the extended protocol, with untyped parameters in text.
// An error from the server is part of the result. Any other fails the test.
func (c *Conn) Query(t testing.TB, format Format, sql string, params ...string) Result {
	t.Helper()
	values := make([][]byte, len(params))
	for i, param := range params {
		values[i] = []byte(param)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	reader := c.ExecParams(ctx, sql, values, nil, nil, []int16{int16(format)})
	result := Result{Format: format}
	for _, field := range reader.FieldDescriptions() {
		result.Names, result.OIDs = append(result.Names, field.Name), append(result.OIDs, field.DataTypeOID)
		result.Modifiers = append(result.Modifiers, field.TypeModifier)
	}
	read := reader.Read()
	result.Rows, result.Tag = read.Rows, read.CommandTag.String()
	if read.Err != nil && !errors.As(read.Err, &result.Err) {
		t.Fatalf("%.500s: %v", sql, read.Err)
	}
	return result
}

// Must is Query in text format, for a statement that has to succeed.
func (c *Conn) Must(t testing.TB, sql string, params ...string) Result {
	t.Helper()
	result := c.Query(t, Text, sql, params...)
	if result.Err != nil {
		t.Fatalf("%.500s: %v", sql, result.Err)
	}
	return result
}

// SQLState returns the error's code, or "" for a success.
func (r Result) SQLState() string {
	if r.Err == nil {
		return ""
	}
	return r.Err.Code
}

// String gives the rows as a|b;c|d with NULL empty, or the error.
func (r Result) String() string {
	if r.Err != nil {
		return r.Err.Error()
	}
	rows := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = string(bytes.Join(row, []byte("|")))
	}
	return strings.Join(rows, ";")
}
