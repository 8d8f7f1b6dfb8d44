package bind

import (
	"slices"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

// Text carries a collation, which may stand for an enum, citext or other type of another database (see
// collate.Foreign). Such a type lasts while values are only compared or passed on, and ends where they are used as text.

func kindOf(e tree.Expr) collate.Kind { return collate.KindOf(e.Type().Collation) }

func hasForeignType(e tree.Expr) bool { return kindOf(e).IsType() }

// commonCollation is textCollation for values that become one type. As in PostgreSQL, citext yields
// to text. An enum does not: PostgreSQL would refuse the mixture.
func (b *binder) commonCollation(values []tree.Expr) (string, error) {
	if !slices.ContainsFunc(values, hasForeignType) {
		return b.textCollation(values)
	}
	values = slices.DeleteFunc(slices.Clone(values), func(e tree.Expr) bool { return !collatable(e.Type()) })
	having := func(kind collate.Kind) []tree.Expr {
		return slices.DeleteFunc(slices.Clone(values), func(e tree.Expr) bool { return kindOf(e) != kind })
	}
	if opaque := having(collate.Opaque); len(opaque) > 0 {
		return opaque[0].Type().Collation, nil
	}
	if enums := having(collate.Enum); len(enums) > 0 {
		collation := enums[0].Type().Collation
		if slices.ContainsFunc(enums, func(e tree.Expr) bool { return e.Type().Collation != collation }) {
			return collate.Foreign{Kind: collate.Enum, Name: "enum, of which there are two here,"}.Collation(), nil
		}
		return collation, b.checkLabels(collation, values)
	}
	if len(having(collate.Citext)) == len(values) {
		return values[0].Type().Collation, nil
	}
	return b.textCollation(values)
}

// checkLabels fails if a constant among values is not one of an enum's labels.
func (b *binder) checkLabels(collation string, values []tree.Expr) error {
	enum := collate.ForeignOf(collation)
	if len(enum.Labels) == 0 {
		return nil
	}
	for _, e := range values {
		value, known := b.constant(e)
		if !known || value.IsNull() {
			continue
		}
		texts, from, to := &value.Vector, 0, 1
		if value.Type.IsArray() {
			texts = &value.Vector.Children[0]
			from, to = value.Vector.Span(0)
		}
		for row := from; row < to; row++ {
			if !texts.IsNull(row) && !slices.Contains(enum.Labels, texts.Text(row)) {
				return functions.InvalidLabel(enum, texts.Text(row))
			}
		}
	}
	return nil
}

// adoptCitext makes citext of the literals and parameters that were written with no type beside a
// citext. It changes converted, which holds the same values once they have types.
func (b *binder) adoptCitext(written, converted []tree.Expr) {
	model := slices.IndexFunc(written, func(e tree.Expr) bool { return kindOf(e) == collate.Citext })
	if model < 0 {
		return
	}
	for i, e := range converted {
		if !isUntyped(written[i]) {
			continue
		}
		t := collated(e.Type(), written[model].Type().Collation)
		if param, ok := e.(*tree.Param); ok {
			b.paramCollations[param.Index] = t.Collation
		}
		converted[i] = relabel(e, t)
	}
}

// comparing holds the routines on text that enums and citext have too.
var comparing = []string{"=", "<>", "<", "<=", ">", ">=", "min", "max"}

// keepsType reports whether a routine takes an argument in its own type, rather than as text.
func keepsType(m signature.Match, arg int) bool {
	if signature.Polymorphic(m.Declared[arg]) {
		return signature.Polymorphic(m.Result) || !collatable(pgtypes.Of(m.Result))
	}
	return slices.Contains(comparing, m.Name)
}

// collateCall finds the collation of a call whose arguments, as written, have been converted.
func (b *binder) collateCall(c *call, written []tree.Expr) (err error) {
	if err := checkForeignArgs(c, written); err != nil {
		return err
	}
	adopted := slices.Clone(c.args)
	if len(written) > 0 && keepsType(c.Match, 0) {
		b.adoptCitext(written, adopted)
	}
	var kept []tree.Expr
	for i := range c.args {
		if keepsType(c.Match, i) {
			c.args[i] = adopted[i]
			kept = append(kept, c.args[i])
		}
	}
	if slices.ContainsFunc(kept, hasForeignType) {
		if c.collation, err = b.commonCollation(kept); err != nil || collate.KindOf(c.collation).IsType() {
			return err
		}
	}
	c.collation, err = b.textCollation(written)
	switch kind := collate.KindOf(c.collation); {
	case kind == collate.Native, kind == collate.Weighted:
	case slices.Contains(readsCase, c.Name), kind == collate.Nondeterministic && searches(c.Name):
		return dialect.RefuseForeign("applying "+c.Name+" to", c.collation)
	}
	return err
}

var (
	// readsCase holds the routines that ask a collation which letters go together.
	readsCase = []string{"lower", "upper", "initcap", "~~*", "!~~*", "~*", "!~*"}
	// citextOwn holds the routines that citext has its own versions of, and that are not translated.
	citextOwn = []string{
		"regexp_match", "regexp_matches", "regexp_replace", "regexp_split_to_array", "regexp_split_to_table",
		"strpos", "replace", "split_part", "translate", "~<~", "~<=~", "~>~", "~>=~",
	}
)

// searches picks out the routines that look for one text in another, which PostgreSQL refuses under a nondeterministic collation.
func searches(name string) bool {
	return strings.HasPrefix(name, "regexp_") || slices.Contains([]string{
		"~~", "!~~", "~", "!~", "^@", "starts_with", "strpos", "position", "replace", "split_part", "string_to_array", "string_to_table",
	}, name)
}

// checkForeignArgs refuses a call that would mean something else for an argument's true type:
// lower(tsrange) is no lower(text).
func checkForeignArgs(c *call, written []tree.Expr) error {
	for i, arg := range written {
		passedOn := c.Name == "count" || signature.Polymorphic(c.Declared[i]) && signature.Polymorphic(c.Result)
		if collation := opaqueIn(arg.Type()); collation != "" && !passedOn {
			return dialect.RefuseForeign("applying "+c.Name+" to", collation)
		}
		if kindOf(arg) == collate.Citext && slices.Contains(citextOwn, c.Name) {
			return dialect.RefuseForeign("applying "+c.Name+" to", arg.Type().Collation)
		}
	}
	return nil
}

// opaqueIn returns the collation of an opaque value or field, or "".
func opaqueIn(t pgtypes.Type) string {
	if collate.KindOf(t.Collation) == collate.Opaque {
		return t.Collation
	}
	if t.Fields != nil {
		for _, field := range t.Fields.Types {
			if collation := opaqueIn(field); collation != "" {
				return collation
			}
		}
	}
	return ""
}

// operatorFor returns the operator on text that does what a symbol does to its operands: citext matches in any case.
func operatorFor(symbol string, args []tree.Expr) string {
	if len(args) != 2 || !slices.Contains([]string{"~~", "!~~", "~", "!~"}, symbol) {
		return symbol
	}
	if kindOf(args[0]) == collate.Citext || isUntyped(args[0]) && kindOf(args[1]) == collate.Citext {
		return symbol + "*"
	}
	return symbol
}

// beforeCast turns a value of another database's type into its text, from which a cast goes on.
func beforeCast(e tree.Expr, to pgtypes.Type) (tree.Expr, error) {
	from := e.Type()
	if kindOf(e) == collate.Opaque && (!collatable(to) || to.IsArray() != from.IsArray()) {
		return nil, dialect.RefuseForeign("a cast to "+to.String()+" of", from.Collation)
	}
	from.Collation = collate.OfText(from.Collation)
	return relabel(e, from), nil
}

// recollated returns a value's collation after a COLLATE clause, which leaves citext what it is.
func recollated(e tree.Expr, collation string) string {
	if kindOf(e) != collate.Citext {
		return collation
	}
	citext := collate.ForeignOf(e.Type().Collation)
	citext.Base = collation
	return citext.Collation()
}
