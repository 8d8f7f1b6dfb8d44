package pgvalue

import (
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// OfNumeric returns a numeric in the smallest storage that holds it.
func OfNumeric(n numeric.Number) Value {
	t := pgtypes.Decimal(n.Digits())
	v := Value{Type: t, Vector: vector.New(t.Storage())}
	n.AppendTo(&v.Vector)
	return v
}

var numericCodec = codec{
	parse: func(in *input, text string, out *vector.Vector) error {
		n, err := numeric.Parse(text)
		if err == nil {
			in.numbers.add(n, out)
		}
		return err
	},
	decode: func(in *input, data []byte, out *vector.Vector) error {
		n, err := numeric.Decode(data)
		if err == nil {
			in.numbers.add(n, out)
		}
		return err
	},
	text:   unstyled(func(dst []byte, v *vector.Vector, row int) []byte { return numeric.At(v, row).AppendText(dst) }),
	binary: func(dst []byte, v *vector.Vector, row int) []byte { return numeric.At(v, row).AppendBinary(dst) },
}

// numberStorage finds the smallest DECIMAL that holds every numeric read, each with its own scale.
type numberStorage struct {
	whole, scale    uint8
	unbounded, used bool
}

func (s *numberStorage) add(n numeric.Number, out *vector.Vector) {
	precision, scale := n.Digits()
	s.unbounded = s.unbounded || precision == 0 || s.used && scale != s.scale
	s.whole, s.scale, s.used = max(s.whole, precision-scale), scale, true
	n.AppendTo(out)
}

// decimal has precision 0 if there is none.
func (s *numberStorage) decimal() (precision, scale uint8) {
	if s.unbounded {
		return 0, 0
	}
	return s.whole + s.scale, s.scale
}
