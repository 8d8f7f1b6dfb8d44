package functions

import (
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// maxElements is the length of PostgreSQL's longest array.
const maxElements = 134217727

func init() {
	provide(
		goList("pg_split", sqlTypes(sqlText, sqlText, sqlBoolean), sqlText, splitText),
		goAppend("pg_join", sqlTypes(sqlTextList, sqlText), joinTexts),
		fillLengths,
	)
}

// joinTexts leaves out NULLs.
func joinTexts(dst []byte, r argRow) ([]byte, error) {
	separator := ""
	for text, valid := range r.texts(0) {
		if valid {
			dst, separator = append(append(dst, separator...), text...), r.text(1)
		}
		if err := checkSize(len(dst)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func splitText(r argRow, parts *vector.Vector) error {
	switch text, delimiter := r.text(0), r.text(1); {
	case text == "":
	case delimiter == "" && !r.flag(2):
		parts.AppendText(text)
	default:
		for part := range strings.SplitSeq(text, delimiter) {
			parts.AppendText(part)
		}
	}
	return nil
}

// fillLengths checks the lengths that array_fill is given, against the number of dimensions that was planned for.
// Those of an empty array are all 0.
var fillLengths = vector.Function{
	Name: "pg_fill_lengths", Args: sqlTypes(sqlIntegerList, sqlInteger), Result: sqlIntegerList, SeesNulls: true,
	Run: func(args *vector.Batch, out *vector.Vector) error {
		total := 0
		for row := range args.Len {
			r := argRow{args: args.Columns, row: row}
			count, err := filledElements(r)
			if err != nil {
				return err
			}
			if total += count; total > maxElements {
				return errArraySize
			}
			if lengths := vector.Extend[int32](&out.Children[0], r.integer(1)); count > 0 {
				from, to := r.args[0].Span(row)
				copy(lengths, vector.Values[int32](&r.args[0].Children[0])[from:to])
			}
			out.EndList(r.integer(1))
		}
		return nil
	},
}

var sqlIntegerList = vector.ListOf(sqlInteger)

var errArraySize = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxElements)

func filledElements(r argRow) (int, error) {
	errNullLength := func() error { return pgerr.New(pgerr.NullValueNotAllowed, "dimension values cannot be null") }
	if r.args[0].IsNull(r.row) {
		return 0, errNullLength()
	}
	if r.count(0) > r.integer(1) {
		return 0, pgerr.Unsupported("array_fill with a computed number of dimensions")
	}
	count, lengths := min(1, r.count(0)), &r.args[0].Children[0]
	for i, to := r.args[0].Span(r.row); i < to; i++ {
		if lengths.IsNull(i) {
			return 0, errNullLength()
		}
		if count *= int(vector.Values[int32](lengths)[i]); count < 0 || count > maxElements {
			return 0, errArraySize
		}
	}
	return count, nil
}
