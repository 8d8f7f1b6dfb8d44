package vector

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Quote spells text as a DuckDB string literal.
func Quote(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.IndexByte(text, 0) >= 0 {
		// A statement travels as a C string, which would end at the NUL.
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// QuoteName spells a name as a quoted identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Big returns n as a big integer.
func (n Int128) Big() *big.Int {
	b := big.NewInt(n.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(n.Lo))
}

// Literal spells one value as a DuckDB expression of exactly the vector's type.
func (v *Vector) Literal(row int) string {
	if v.IsNull(row) {
		return "NULL::" + v.Type.String()
	}
	switch v.Type.Kind {
	case Bool:
		return strconv.FormatBool(Values[bool](v)[row])
	case Text:
		return Quote(v.Text(row)) + "::VARCHAR"
	case Blob:
		return "from_hex('" + hex.EncodeToString(v.Bytes(row)) + "')"
	case Interval:
		i := Values[IntervalValue](v)[row]
		return fmt.Sprintf("(to_months(%d::BIGINT) + to_days(%d::BIGINT) + to_microseconds('%d'::BIGINT))", i.Months, i.Days, i.Micros)
	case List:
		from, to := v.Span(row)
		return v.Children[0].listLiteral(from, to) + "::" + v.Type.String()
	case Struct:
		fields := make([]string, len(v.Children))
		for i := range v.Children {
			fields[i] = Quote(v.Type.Names[i]) + ": " + v.Children[i].Literal(row)
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return "'" + v.scalarText(row) + "'::" + v.Type.String()
}

// longList is the length from which a list is written as one JSON string, which DuckDB reads a
// hundred times faster than as many literals.
const longList = 64

func (v *Vector) listLiteral(from, to int) string {
	if to-from < longList || slices.Contains([]Kind{Bool, Blob, Interval, List, Struct}, v.Type.Kind) {
		var elements []string
		for row := from; row < to; row++ {
			elements = append(elements, v.Literal(row))
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	elements := make([]*string, to-from)
	for i := range elements {
		if !v.IsNull(from + i) {
			elements[i] = new(v.scalarText(from + i))
		}
	}
	text, _ := json.Marshal(elements) // Strings always marshal.
	return "from_json(" + Quote(string(text)) + `, '["VARCHAR"]')`
}

func (v *Vector) scalarText(row int) string {
	switch v.Type.Kind {
	case Text:
		return v.Text(row)
	case Uint8, Uint16, Uint32, Uint64:
		return strconv.FormatUint(v.Integer(row).Lo&(math.MaxUint64>>(64-8*v.Type.Size())), 10)
	case Float32:
		return floatText(float64(Values[float32](v)[row]), 32)
	case Float64:
		return floatText(Values[float64](v)[row], 64)
	case Date, Timestamp, TimestampTZ:
		return instantText(int64(v.Integer(row).Lo), v.Type.Kind)
	case Time:
		return clockText(Values[int64](v)[row])
	case TimeTZ:
		return zonedClockText(Values[uint64](v)[row])
	case UUID:
		n := v.Integer(row)
		return fmt.Sprintf("%016x%016x", uint64(n.Hi)^(1<<63), n.Lo)
	}
	return decimalText(v.Integer(row), int(v.Type.Scale))
}

func floatText(f float64, bits int) string {
	return strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, bits), "+")
}

func decimalText(n Int128, scale int) string {
	digits := strconv.FormatInt(int64(n.Lo), 10)
	if n.Hi != int64(n.Lo)>>63 {
		digits = n.Big().String()
	}
	if scale == 0 {
		return digits
	}
	digits, negative := strings.CutPrefix(digits, "-")
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	if negative {
		return "-" + digits
	}
	return digits
}
