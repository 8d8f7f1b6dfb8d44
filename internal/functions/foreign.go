package functions

import (
	"fmt"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() { provide(enumKeyFunction()) }

// InvalidLabel is the error for text that an enum does not list.
func InvalidLabel(enum collate.Foreign, text string) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, enum.Name, text)
}

// enumKeyFunction gives a label's place as text of a fixed width. Its second argument, the collation, is a constant.
func enumKeyFunction() vector.Function {
	return goWrite("pg_enum_key", sqlTypes(sqlText, sqlText), sqlText, func() (rowWriter, func()) {
		var enum collate.Foreign
		keys := map[string]string{}
		return buffered(func(dst []byte, r argRow) ([]byte, error) {
			if len(keys) == 0 {
				enum = collate.ForeignOf(r.text(1))
				for place, label := range enum.Labels {
					keys[label] = fmt.Sprintf("%08x", place)
				}
			}
			key, listed := keys[r.text(0)]
			if !listed {
				return nil, InvalidLabel(enum, r.text(0))
			}
			return append(dst, key...), nil
		}), func() {}
	})
}
