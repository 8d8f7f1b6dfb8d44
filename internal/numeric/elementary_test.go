package numeric

import "testing"

// The answers are PostgreSQL 17's.
func TestElementaryFunctions(t *testing.T) {
	unary := func(f func(Number) (Number, error)) func(a, _ Number) (Number, error) {
		return func(a, _ Number) (Number, error) { return f(a) }
	}
	functions := map[string]func(a, b Number) (Number, error){
		"sqrt": unary(Number.Sqrt), "exp": unary(Number.Exp), "ln": unary(Number.Ln), "log": Number.Log, "power": Number.Pow,
	}
	for _, c := range []struct{ function, a, b, want string }{
		{"sqrt", "2", "0", "1.414213562373095"},
		{"sqrt", "0.000123", "0", "0.01109053650640942"},
		{"sqrt", "123456789012345678901234567890", "0", "351364182882014.4"},
		{"exp", "1", "0", "2.7182818284590452"},
		{"exp", "-30.5", "0", "0.00000000000005675685232632722"},
		{"exp", "100", "0", "26881171418161354484126255515800135873611119"},
		{"ln", "2", "0", "0.6931471805599453"},
		{"ln", "1.000001", "0", "0.0000009999995000003333"},
		{"ln", "1e300", "0", "690.77552789821371"},
		{"log", "10", "1000", "3.0000000000000000"},
		{"log", "0.5", "12345.678", "-13.5917184481385512"},
		{"power", "1.05", "30", "4.3219423751506620"},
		{"power", "1.0001", "10000", "2.7181459268252249"},
		{"power", "-2.5", "-3", "-0.06400000000000000"},
		{"power", "12345.678", "0.37", "32.648296796954058"},
		{"power", "-Infinity", "3", "-Infinity"},
	} {
		if got, err := functions[c.function](mustParse(t, c.a), mustParse(t, c.b)); err != nil || got.String() != c.want {
			t.Errorf("%s(%s, %s) = %s (%v), want %s", c.function, c.a, c.b, got, err, c.want)
		}
	}
}
