package protocol

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// rawMessage is a type byte and a body that pgproto3 would not write.
type rawMessage string

func (rawMessage) Frontend()           {}
func (rawMessage) Decode([]byte) error { return nil }
func (m rawMessage) Encode(dst []byte) ([]byte, error) {
	return append(binary.BigEndian.AppendUint32(append(dst, m[0]), uint32(len(m)+3)), m[1:]...), nil
}

var msgSync = &pgproto3.Sync{}

func msgQuery(sql string) *pgproto3.Query { return &pgproto3.Query{String: sql} }

func msgParse(name, sql string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Name: name, Query: sql, ParameterOIDs: oids}
}

func msgBind(portal, statement string, params ...string) *pgproto3.Bind {
	bind := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, param := range params {
		bind.Parameters = append(bind.Parameters, []byte(param))
	}
	return bind
}

func withFormats(bind *pgproto3.Bind, params, results []int16) *pgproto3.Bind {
	bind.ParameterFormatCodes, bind.ResultFormatCodes = params, results
	return bind
}

func msgDescribe(kind byte, name string) *pgproto3.Describe {
	return &pgproto3.Describe{ObjectType: kind, Name: name}
}

func msgExecute(portal string, rows uint32) *pgproto3.Execute {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

func msgClose(kind byte, name string) *pgproto3.Close {
	return &pgproto3.Close{ObjectType: kind, Name: name}
}

const allNumbers = "SELECT n FROM numbers ORDER BY n"

var messageScripts = map[string]script{
	"parameter types": {
		msgParse("", "SELECT name, $2, $3 + 1 FROM items WHERE id = $1"), msgDescribe('S', ""),
		msgBind("", "", "1", "x", "41"), msgDescribe('P', ""), msgExecute("", 0), msgSync,
		msgParse("", "SELECT $1, $2 + 1", pgtype.NumericOID, 0, pgtype.BoolOID), msgDescribe('S', ""),
		msgBind("", "", "1.250", "2", "t"), msgExecute("", 0), msgSync,
		msgParse("", "SELECT $1 + 1", pgtype.UnknownOID), msgDescribe('S', ""), msgSync,
		msgParse("", "SELECT $2::int"), msgSync,
		msgParse("", "SELECT 1", 0), msgSync,
		msgParse("", "SHOW TimeZone", pgtype.Int4OID), msgDescribe('S', ""), msgBind("", "", "1"), msgExecute("", 0), msgSync,
	},
	"formats": {
		msgParse("s", "SELECT *, $2::text FROM items WHERE id < $1 ORDER BY id"),
		withFormats(msgBind("", "s", "\x00\x00\x00\x04", ""), []int16{1}, []int16{1}), msgDescribe('P', ""), msgExecute("", 0),
		withFormats(msgBind("", "s", "3", "é"), []int16{0, 1}, []int16{1, 0, 1, 0, 1}), msgDescribe('P', ""), msgExecute("", 0),
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("2"), nil}}, msgExecute("", 0), msgSync,
		withFormats(msgBind("", "s", "1", ""), []int16{0, 0, 0}, nil), msgSync,
		withFormats(msgBind("", "s", "1", ""), nil, []int16{0, 0}), msgSync,
		withFormats(msgBind("", "s", "1", ""), []int16{2}, nil), msgSync,
		withFormats(msgBind("", "s", "2", ""), nil, []int16{2}), msgExecute("", 0), msgSync,
	},
	"bad parameters": {
		msgParse("s", "SELECT $1::int, $2::text"), msgSync,
		msgBind("", "s", "1"), msgExecute("", 0), msgSync,
		msgBind("", "s", "one", ""), msgExecute("", 0), msgSync,
		msgBind("", "s", "99999999999", ""), msgSync,
		msgBind("", "s", "1", "\xff"), msgSync,
		msgBind("", "s", "1", "a\x00b"), msgSync,
		withFormats(msgBind("", "s", "\x00\x00\x00\x01", "\xff"), []int16{1}, nil), msgSync,
		withFormats(msgBind("", "s", "\x00\x00\x00\x00\x01", ""), []int16{1}, nil), msgSync,
	},
	"suspension": {
		msgParse("s", allNumbers), msgBind("", "s"), msgExecute("", 2), msgExecute("", 2100), msgExecute("", 0), msgExecute("", 0), msgSync,
		msgBind("", "s"), msgExecute("", 5000), msgExecute("", 1), msgSync,
		msgBind("p", "s"), msgExecute("p", 1), msgSync, msgExecute("p", 1), msgSync,
		msgQuery("BEGIN"), msgBind("p", "s"), msgBind("q", "s"), msgExecute("p", 1), msgSync,
		msgExecute("q", 2), msgExecute("p", 1), msgSync, msgQuery("FETCH 2 p"), msgExecute("p", 1), msgSync,
		msgQuery("COMMIT"), msgExecute("p", 1), msgSync,
		msgParse("", "SHOW TimeZone"), msgBind("", ""), msgExecute("", 1), msgExecute("", 1), msgSync,
	},
	"names": {
		msgBind("", ""), msgSync, msgBind("", "none"), msgSync, msgExecute("none", 0), msgSync,
		msgDescribe('S', "none"), msgSync, msgDescribe('P', "none"), msgSync,
		msgClose('S', "none"), msgClose('P', "none"), msgSync,
		msgParse("s", "SELECT 1"), msgParse("s", "SELECT 2"), msgSync,
		msgBind("p", "s"), msgBind("p", "s"), msgSync,
		msgQuery("EXECUTE s"), msgQuery("PREPARE sql AS SELECT $1::int"), msgBind("", "sql", "7"), msgExecute("", 0), msgSync,
		msgBind("p", "s"), msgClose('S', "s"), msgExecute("p", 0), msgClose('P', "p"), msgExecute("p", 0), msgSync,
	},
	"the unnamed statement": {
		msgParse("", "SELECT 1"), msgBind("p", ""), msgParse("", "SELECT 2"), msgExecute("p", 0), msgSync,
		msgBind("", ""), msgExecute("", 0), msgSync,
		msgQuery("SELECT 3"), msgBind("", ""), msgSync,
		msgParse("", "SELECT 1"), msgParse("", "SELEC"), msgSync, msgBind("", ""), msgSync,
		msgParse("", "SELECT 1; SELECT 2"), msgSync,
	},
	"empty and rowless statements": {
		msgParse("", " "), msgDescribe('S', ""), msgBind("", ""), msgDescribe('P', ""), msgExecute("", 0), msgExecute("", 0), msgSync,
		msgParse("", "SET a.b = 1"), msgDescribe('S', ""), msgBind("", ""), msgExecute("", 1), msgExecute("", 0), msgSync,
		msgParse("", "COPY items TO STDOUT"), msgBind("", ""), msgDescribe('P', ""), msgExecute("", 1), msgSync,
		msgSync, &pgproto3.Flush{}, msgSync,
	},
	"an error skips to sync": {
		msgParse("", "SET TimeZone = 'Asia/Tokyo'"), msgBind("", ""), msgExecute("", 0),
		msgParse("", "SELECT '€', nothing"), msgBind("", ""), msgExecute("", 0), msgQuery("SELECT 1"), msgSync,
		msgQuery("SHOW TimeZone"),
		msgParse("", "SELECT 1 / (n - 1) FROM numbers"), msgBind("", ""), msgExecute("", 0), msgParse("", "SELECT 1"), msgSync,
	},
	"a failed transaction": {
		msgParse("s", "SELECT 1"), msgParse("end", "ROLLBACK"), msgSync, msgQuery("BEGIN"), msgBind("p", "s"), msgSync,
		msgParse("", "SELECT nothing"), msgSync,
		msgParse("", "SELECT 1"), msgSync, msgBind("", "s"), msgSync, msgDescribe('S', "s"), msgSync, msgExecute("p", 0), msgSync,
		msgParse("", ""), msgDescribe('S', "end"), msgBind("", "end"), msgExecute("", 0), msgBind("", "s"), msgExecute("", 0), msgSync,
	},
	"cursors": {
		msgParse("", "BEGIN"), msgBind("", ""), msgExecute("", 0),
		msgParse("", "DECLARE c CURSOR FOR SELECT n FROM numbers WHERE n > $1 ORDER BY n"), msgDescribe('S', ""),
		msgBind("", "", "4990"), msgExecute("", 0), msgDescribe('P', "c"), msgSync,
		msgParse("f", "FETCH 3 c"), msgDescribe('S', "f"), withFormats(msgBind("", "f"), nil, []int16{1}), msgDescribe('P', ""), msgExecute("", 0),
		msgExecute("c", 2), msgBind("", "f"), msgExecute("", 0), msgSync,
		msgParse("", "CLOSE c"), msgBind("", ""), msgExecute("", 0), msgSync,
	},
	"malformed messages": {
		rawMessage("QSELECT 1"), rawMessage("QSELECT 1\x00more\x00"), msgQuery("SELECT '\xc3('"),
		rawMessage("Ps"), msgSync,
		msgParse("", "SELECT $1"), rawMessage("B\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe\x00\x00"), msgSync,
		rawMessage("DX\x00"), msgSync, rawMessage("CX\x00"), msgSync, rawMessage("E\x00"), msgSync,
		&pgproto3.CopyData{Data: []byte("1")}, &pgproto3.CopyDone{}, &pgproto3.CopyFail{}, msgQuery("SELECT 1"),
	},
}
