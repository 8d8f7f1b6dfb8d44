package functions

import (
	"encoding/hex"
	"fmt"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(enumKeyFunction())
	provide(weightsFunction("pg_weight_key", appendWeightKey))
	provide(weightsFunction("pg_weight_fold", (*collate.Weights).Fold))
}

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

// weightsFunction maps text by a collation's weights. Its second argument, the collation, is a constant.
func weightsFunction(name string, write func(w *collate.Weights, dst []byte, text string) []byte) vector.Function {
	return goWrite(name, sqlTypes(sqlText, sqlText), sqlText, func() (rowWriter, func()) {
		var weights *collate.Weights
		return buffered(func(dst []byte, r argRow) ([]byte, error) {
			if weights == nil {
				weights = collate.WeightsOf(r.text(1))
			}
			return write(weights, dst, r.text(0)), nil
		}), func() {}
	})
}

// appendWeightKey spells the key in hexadecimal, since text must be UTF-8.
func appendWeightKey(w *collate.Weights, dst []byte, text string) []byte {
	var key [256]byte
	return hex.AppendEncode(dst, w.Key(key[:0], text))
}
