package functions

import (
	"regexp"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/numeric/picture"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	params := []vector.Type{vector.Of(vector.Any), vector.Of(vector.Text)}
	provide(
		rowFunction("pg_format_number", params, formatNumbers),
		rowFunction("pg_scan_number", params, scanNumbers),
		go1("pg_size_text", total1(prettySize)),
	)
}

// pictures parses a column of templates, each run of equal ones once.
func pictures(templates *vector.Vector) func(row int) (*picture.Picture, error) {
	var last string
	var parsed *picture.Picture
	return func(row int) (_ *picture.Picture, err error) {
		if template := templates.Text(row); parsed == nil || template != last {
			last = template
			parsed, err = picture.Parse(template)
		}
		return parsed, err
	}
}

func formatNumbers(args []vector.Vector) func(int) (string, error) {
	values, pictureAt := &args[0], pictures(&args[1])
	var text []byte
	return func(row int) (string, error) {
		p, err := pictureAt(row)
		switch {
		case err != nil:
		case values.Type.Kind == vector.Float32:
			text, err = p.AppendFloat(text[:0], float64(vector.Values[float32](values)[row]), 32)
		case values.Type.Kind == vector.Float64:
			text, err = p.AppendFloat(text[:0], vector.Values[float64](values)[row], 64)
		default:
			text, err = p.AppendNumber(text[:0], numeric.At(values, row))
		}
		return viewText(text), err
	}
}

func scanNumbers(args []vector.Vector) func(int) (numeric.Number, error) {
	pictureAt := pictures(&args[1])
	return func(row int) (numeric.Number, error) {
		p, err := pictureAt(row)
		if err != nil {
			return numeric.Number{}, err
		}
		if args[1].Text(row) == "" {
			return numeric.Number{}, errNull
		}
		return p.Scan(args[0].Text(row))
	}
}

// prettySize uses the first unit in which the rounded size is below 10240.
func prettySize(bytes numeric.Number) string {
	limit, step := numeric.New(10240, 0), numeric.New(1024, 0)
	size, exact, unit := bytes, bytes, "bytes"
	for _, larger := range strings.Fields("kB MB GB TB PB") {
		if size.Abs().Cmp(limit) < 0 {
			break
		}
		exact, _ = exact.Round(exact.Scale() + 10).Div(step)
		size, unit = exact.Round(0), larger
	}
	return size.String() + " " + unit
}

func init() { provide(go1("pg_size_bytes", parseSize)) }

var (
	sizePattern = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?i:(|bytes|b|kb|mb|gb|tb|pb))\s*$`)
	sizeShifts  = map[string]int{"kb": 10, "mb": 20, "gb": 30, "tb": 40, "pb": 50}
)

func parseSize(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, invalidParameter(`invalid size: "%s"`, text)
	}
	n, err := numeric.Parse(match[1])
	if err != nil {
		return 0, err
	}
	bytes, fits := n.Mul(numeric.New(1<<sizeShifts[strings.ToLower(match[2])], 0)).Round(0).Int64()
	if !fits {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
	}
	return bytes, nil
}
