package sqldb

import (
	"bytes"
	"context"
	"database/sql"
	"unicode/utf8"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// generic is a database that is reached through database/sql, and whose values are read as text.
type generic struct {
	db      *sql.DB
	dialect dialect
	column  func(*sql.ColumnType) (pgtypes.Type, Field)
}

func newGeneric(db *sql.DB, d dialect, column func(*sql.ColumnType) (pgtypes.Type, Field)) generic {
	db.SetMaxOpenConns(maxConnections)
	db.SetConnMaxIdleTime(idleLifetime)
	d.filler = "0"
	d.total = func(total catalog.Total, of pgtypes.Type, sql string) string {
		return string(total.Op) + "(" + sql + ")"
	}
	return generic{db, d, column}
}

func (g generic) close() { _ = g.db.Close() }

func (generic) sharesSnapshots() bool { return false }

func (g generic) describe(ctx context.Context, name catalog.Name, from string) (*Relation, error) {
	rows, err := g.db.QueryContext(ctx, "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	r := &Relation{Table: &catalog.Table{Schema: name.Schema, Name: name.Name}, From: from, dialect: g.dialect}
	for _, column := range columns {
		t, field := g.column(column)
		r.Table.Columns, r.Fields = append(r.Table.Columns, catalog.Column{Name: column.Name(), Type: t}), append(r.Fields, field)
	}
	return r, err
}

func (g generic) begin(ctx context.Context, _ string) (reader, error) {
	conn, err := g.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return genericReader{conn, tx}, nil
}

type genericReader struct {
	conn *sql.Conn
	tx   *sql.Tx
}

func (r genericReader) Close() {
	_ = r.tx.Rollback()
	_ = r.conn.Close()
}

func (genericReader) share(context.Context) (string, error) { return "", nil }

func (genericReader) sampled(context.Context, string) (string, float64, error) { return "", 0, nil }

// each passes on a statement's rows, with nil for NULL.
func (r genericReader) each(ctx context.Context, query string, width int, take func([][]byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	rows, err := r.tx.QueryContext(ctx, query)
	if err != nil {
		cancel()
		return err
	}
	defer func() {
		cancel() // or closing would read the rest
		_ = rows.Close()
	}()
	cells, targets, row := make([]sql.Null[sql.RawBytes], width), make([]any, width), make([][]byte, width)
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, cell := range cells {
			if row[i] = cell.V; cell.Valid && cell.V == nil {
				row[i] = []byte{}
			}
		}
		if err := take(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (r genericReader) texts(ctx context.Context, query string) (texts []*string, err error) {
	err = r.each(ctx, query, 1, func(row [][]byte) error {
		if texts = append(texts, nil); row[0] != nil {
			texts[len(texts)-1] = new(string(row[0]))
		}
		return nil
	})
	return texts, err
}

func (r genericReader) rows(ctx context.Context, query string, types []pgtypes.Type, emit func(*vector.Batch) error) error {
	batcher := newBatcher(types, textDecoder, emit)
	if err := r.each(ctx, query, len(types), batcher.add); err != nil {
		return err
	}
	return batcher.Flush()
}

func textDecoder(t pgtypes.Type) decoder {
	parse := pgvalue.Parser(t, pgvalue.Style{}, nil)
	return func(data []byte, out *vector.Vector) error {
		switch {
		case t.OID == pgtypes.Bytea:
			out.AppendBytes(data)
			return nil
		case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
			return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
		}
		return parse(string(data), out)
	}
}
