package functions

import "splitql-proxy/internal/vector"

// The last steps of the aggregates that keep all their input.

func init() {
	provide(
		goList("pg_first_places", sqlTypes(sqlTextList), sqlInteger, firstPlaces),
		concatFunction("pg_concat_texts", sqlText),
		concatFunction("pg_concat_bytes", sqlBlob),
	)
}

// firstPlaces lists where each key first occurs.
func firstPlaces(r argRow, places *vector.Vector) error {
	type key struct {
		text  string
		valid bool
	}
	seen, place := map[key]bool{}, int32(0)
	for text, valid := range r.texts(0) {
		if place++; !seen[key{text, valid}] {
			seen[key{text, valid}] = true
			vector.Append(places, place)
		}
	}
	return nil
}

// concatFunction joins the values that are not NULL, each but the first after its own delimiter.
func concatFunction(name string, t vector.Type) vector.Function {
	return goWrite(name, sqlTypes(vector.ListOf(t), vector.ListOf(t)), t, func() (rowWriter, func()) {
		return buffered(func(dst []byte, r argRow) ([]byte, error) {
			none := errNull
			for i := range r.count(0) {
				if value, valid := r.element(0, i); valid {
					if delimiter, _ := r.element(1, i); none == nil {
						dst = append(dst, delimiter...)
					}
					dst, none = append(dst, value...), nil
				}
			}
			return dst, none
		}), func() {}
	})
}
