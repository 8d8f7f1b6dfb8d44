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
		fillLength,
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

// fillLength checks the dimensions that array_fill is given.
var fillLength = vector.Function{
	Name: "pg_fill_length", Args: sqlTypes(vector.ListOf(sqlInteger)), Result: sqlInteger, SeesNulls: true,
	Run: func(args *vector.Batch, out *vector.Vector) error {
		lists, total := &args.Columns[0], 0
		lengths := vector.Extend[int32](out, args.Len)
		for row := range lengths {
			from, to := lists.Span(row)
			switch {
			case lists.IsNull(row) || to > from && lists.Children[0].IsNull(from):
				return pgerr.New(pgerr.NullValueNotAllowed, "dimension values cannot be null")
			case to-from > 1:
				return pgerr.Unsupported("an array of several dimensions")
			case to > from:
				lengths[row] = vector.Values[int32](&lists.Children[0])[from]
			}
			if total += int(lengths[row]); lengths[row] < 0 || total > maxElements {
				return pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxElements)
			}
		}
		return nil
	},
}
