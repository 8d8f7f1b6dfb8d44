package dialect

import (
	"cmp"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// The keys of text that compares by another database's rules. See collate.Foreign.

// weightKey starts the template of a Weighted collation's key.
const weightKey = "pg_weight_key($1, "

func foreignSortKey(collation string, s Settings) (string, error) {
	switch f := collate.ForeignOf(collation); {
	case f.Kind == collate.Citext:
		return expand(collationKey(cmp.Or(f.Base, s.Collation)), lowerTemplate(f.Base)), nil
	case f.Kind == collate.Weighted:
		return foreignGroupKey(collation)
	case len(f.Labels) > 0:
		return "pg_enum_key($1, " + vector.Quote(collation) + ")", nil
	}
	return "", RefuseForeign("ordering", collation)
}

// foreignGroupKey returns "" where equal values have equal bytes.
func foreignGroupKey(collation string) (string, error) {
	switch collate.KindOf(collation) {
	case collate.Citext:
		return lowerTemplate(collate.OfText(collation)), nil
	case collate.Weighted:
		return weightKey + vector.Quote(collation) + ")", nil
	case collate.Opaque, collate.Nondeterministic:
		return "", RefuseForeign("comparing", collation)
	}
	return "", nil
}

// RefuseForeign is the error for doing to another database's values what only that database can.
func RefuseForeign(action, collation string) error {
	f := collate.ForeignOf(collation)
	if f.Kind.IsType() {
		return pgerr.Unsupported("%s another database's values of type %s", action, f.Name).WithHint("Cast them to text.")
	}
	return pgerr.Unsupported("%s text that has %s", action, f.Name).WithHint(`Choose another, such as COLLATE "C".`)
}
