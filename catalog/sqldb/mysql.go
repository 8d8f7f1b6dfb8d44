package sqldb

import (
	"database/sql"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

func openMySQL(address string) (database, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errURL
	}
	// The URL's parameters are the driver's own.
	config, err := mysql.ParseDSN("tcp(" + parsed.Host + ")" + "/" + strings.TrimPrefix(parsed.EscapedPath(), "/") + "?" + parsed.RawQuery)
	if err != nil {
		return nil, errURL
	}
	config.User, config.ParseTime, config.Logger = parsed.User.Username(), false, &mysql.NopLogger{}
	if config.Passwd, _ = parsed.User.Password(); config.Timeout == 0 {
		config.Timeout = connectTimeout
	}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	config.Params["time_zone"] = "'+00:00'"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return newGeneric(sql.OpenDB(connector), dialect{
		random: "rand()", literal: mysqlLiteral, exact: mysqlExact,
		bytewise: func(sql string) string { return "CAST(CONVERT(" + sql + " USING utf8mb4) AS BINARY)" },
	}, mysqlColumn), nil
}

// portable matches the numbers, dates and times that MySQL reads as PostgreSQL does: no NaN, infinity or era.
var portable = regexp.MustCompile(`^(-?\d{1,30}(\.\d{1,30})?|[1-9]\d{3}-\d\d-\d\d( [\d:.]+(\+00)?)?)$`)

func mysqlExact(op catalog.Operation, column pgtypes.Type, values []pgvalue.Value) bool {
	switch kind := family(column); {
	case op == catalog.Like || op == catalog.Order:
		return false
	case op == catalog.IsNull || op == catalog.IsNotNull:
		return column.OID != pgtypes.Date && column.OID != pgtypes.Timestamp // a zero date can count as NULL
	case column.OID == pgtypes.Float4:
		return op == catalog.Count || op == catalog.Sum // its text has too few digits
	case kind == pgtypes.Text:
		return op != catalog.Min && op != catalog.Max // long values are compared by their start
	}
	return !slices.ContainsFunc(values, func(v pgvalue.Value) bool { return !portable.MatchString(v.String()) || v.Type.OID == pgtypes.Float4 })
}

func mysqlLiteral(v pgvalue.Value) string {
	text := v.String()
	switch family(v.Type) {
	case pgtypes.Text:
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
			return "_utf8mb4 x'" + hex.EncodeToString([]byte(text)) + "'" // whatever sql_mode says
		}
		return vector.Quote(text)
	case pgtypes.Timestamp, pgtypes.TimestampTZ:
		return "CAST(" + vector.Quote(strings.TrimSuffix(text, "+00")) + " AS DATETIME(6))"
	case pgtypes.Float8:
		return text + "e0"
	}
	return text
}

var mysqlTypes = map[string]pgtypes.OID{
	"TINYINT": pgtypes.Int2, "UNSIGNED TINYINT": pgtypes.Int2, "SMALLINT": pgtypes.Int2, "YEAR": pgtypes.Int2,
	"UNSIGNED SMALLINT": pgtypes.Int4, "MEDIUMINT": pgtypes.Int4, "UNSIGNED MEDIUMINT": pgtypes.Int4, "INT": pgtypes.Int4,
	"UNSIGNED INT": pgtypes.Int8, "BIGINT": pgtypes.Int8, "FLOAT": pgtypes.Float4, "DOUBLE": pgtypes.Float8,
	"DATE": pgtypes.Date, "DATETIME": pgtypes.Timestamp, "TIMESTAMP": pgtypes.TimestampTZ, "TIME": pgtypes.Interval, "JSON": pgtypes.JSONB,
	"BIT": pgtypes.Bytea, "BINARY": pgtypes.Bytea, "VARBINARY": pgtypes.Bytea, "GEOMETRY": pgtypes.Bytea, "VECTOR": pgtypes.Bytea,
	"TINYBLOB": pgtypes.Bytea, "BLOB": pgtypes.Bytea, "MEDIUMBLOB": pgtypes.Bytea, "LONGBLOB": pgtypes.Bytea,
}

func mysqlColumn(column *sql.ColumnType) (pgtypes.Type, Field) {
	name := "`" + strings.ReplaceAll(column.Name(), "`", "``") + "`"
	field := Field{SQL: name, Read: name}
	switch declared := column.DatabaseTypeName(); {
	case declared == "UNSIGNED BIGINT":
		return pgtypes.DeclaredDecimal(20, 0), field
	case declared == "DECIMAL":
		// The driver takes a sign off the width, which an unsigned column does not have.
		if precision, scale, _ := column.DecimalSize(); precision < 38 {
			return pgtypes.Decimal(uint8(max(precision, scale)+1), uint8(scale)), field
		}
		return pgtypes.Of(pgtypes.Numeric), field
	case mysqlTypes[declared] == 0:
		return pgtypes.Of(pgtypes.Text), field
	case declared == "FLOAT":
		field.Read += " + 0e0" // to get all of its digits
	case declared == "YEAR":
		field.Opaque = true // it equals 26 where it is 2026
	}
	return pgtypes.Of(mysqlTypes[column.DatabaseTypeName()]), field
}
