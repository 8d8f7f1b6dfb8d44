package numeric

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func mustParse(t testing.TB, text string) Number {
	t.Helper()
	n, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// randomNumber favours the lengths at which the 64- and 128-bit paths end, and runs of zeros and nines.
func randomNumber(t testing.TB, r *rand.Rand) Number {
	t.Helper()
	alphabet := []string{"0123456789", "09", "0001", "05"}[r.IntN(4)]
	digits := make([]byte, 1+r.IntN([]int{4, 22, 42, 90}[r.IntN(4)]))
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	spread := []int{3, 25, 300}[r.IntN(3)]
	return mustParse(t, []string{"", "-"}[r.IntN(2)]+string(digits)+"e"+strconv.Itoa(r.IntN(spread+spread/3)-spread))
}

func rational(n Number) *big.Rat {
	r, _ := new(big.Rat).SetString(n.String())
	return r
}

func TestFormsRoundTripAndKeysSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	numbers := []Number{NaN(), Inf(1), Inf(-1), {}, New(0, 300), Inf(1), NaN()}
	for range 20000 {
		numbers = append(numbers, randomNumber(t, r))
	}
	var previous Number
	for _, n := range numbers {
		decoded, err := Decode(n.AppendBinary(nil))
		stored, key := n.AppendStored(nil), n.AppendKey(nil)
		if want := n.String(); err != nil || decoded.String() != want || FromStored(stored).String() != want || mustParse(t, want).String() != want {
			t.Fatalf("%s came back as %s (%v) and %s", n, decoded, err, FromStored(stored))
		}
		if !bytes.Equal(Key(stored), key) || !bytes.Equal(n.Trim().AppendKey(nil), key) || FromStored(key).String() != n.Trim().String() {
			t.Fatalf("the key of %s depends on its scale", n)
		}
		if got := bytes.Compare(previous.AppendKey(nil), key); got != previous.Cmp(n) {
			t.Fatalf("the keys of %s and %s compare as %d", previous, n, got)
		}
		for keyOnly, want := range map[bool][]byte{false: stored, true: key} {
			written, appended := vector.New(vector.Of(vector.Blob)), vector.New(vector.Of(vector.Blob))
			Writer(&written, 1, keyOnly)(0, &n)
			if appended.AppendBytes(want); !bytes.Equal(written.Data, appended.Data) || !bytes.Equal(written.Bytes(0), want) {
				t.Fatalf("%s was written as %x, want %x", n, written.Data, appended.Data)
			}
		}
		previous = n
	}
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		a, b := randomNumber(t, r), randomNumber(t, r)
		x, y := rational(a), rational(b)
		check := func(operation string, got Number, want *big.Rat) {
			if rounded := mustParse(t, want.FloatString(got.Scale())); got.String() != rounded.String() {
				t.Fatalf("%s %s %s = %s, want %s", a, operation, b, got, rounded)
			}
		}
		check("+", a.Add(b), new(big.Rat).Add(x, y))
		check("-", a.Sub(b), new(big.Rat).Sub(x, y))
		check("*", a.Mul(b), new(big.Rat).Mul(x, y))
		check("round", a.Round(r.IntN(45)), x)
		check("floor", a.Floor(), new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())))
		if quotient, err := a.Div(b); err == nil {
			check("/", quotient, new(big.Rat).Quo(x, y))
			if quotient.Scale() != quotientScale(a, b) {
				t.Fatalf("%s / %s = %s, want the scale %d", a, b, quotient, quotientScale(a, b))
			}
		}
		if root, err := a.Sqrt(); err == nil {
			half := New(5, root.Scale()+1)
			if low, high := root.Sub(half), root.Add(half); low.Sign() > 0 && low.Mul(low).Cmp(a) > 0 || high.Mul(high).Cmp(a) <= 0 {
				t.Fatalf("the root of %s is not %s", a, root)
			}
		}
		if want, _ := x.Float64(); a.Cmp(b) != x.Cmp(y) || a.Float64() != want {
			t.Fatalf("%s compares with %s as %d, and is the double %g", a, b, a.Cmp(b), a.Float64())
		}
	}
}

// randomColumn favours small values, among which ties are common.
func randomColumn(r *rand.Rand, rows int) vector.Vector {
	width := 1 + r.IntN(24)
	v := vector.New(vector.DecimalOf(uint8(width), uint8(r.IntN(min(width, 5)))))
	limit := int64(pow10[1+r.IntN(min(width, 18))].lo)
	if r.IntN(5) == 0 {
		v = vector.New(vector.Of(vector.Float64))
	}
	for range rows {
		if n := New(r.Int64N(limit)-r.Int64N(limit/10+1)/2, int(v.Type.Scale)); v.Type.Kind == vector.Float64 {
			vector.Append(&v, n.Float64()/200)
		} else {
			n.AppendTo(&v)
		}
	}
	return v
}

// evaluate applies a formula's operations to one row, in their general forms.
func evaluate(t *testing.T, text string, columns []vector.Vector, row int) (Number, error) {
	var held []Number
	for word := range strings.FieldsSeq(text) {
		if op, ok := operationNamed(word); ok {
			first := len(held) - op.takes
			result, err := op.general(held[first], held[len(held)-1])
			if err != nil {
				return result, err
			}
			held = append(held[:first], result)
		} else if word == Operand {
			held, columns = append(held, At(&columns[0], row)), columns[1:]
		} else {
			held = append(held, mustParse(t, word))
		}
	}
	return held[0], nil
}

func TestEstimatesNeverChangeAResult(t *testing.T) {
	const rows = 40
	r := rand.New(rand.NewPCG(9, 10))
	values := []string{"_", "_ _ /", "_ 3 / 3 *", "_ _ - _ / 100 *", "_ _ / _ _ / -", "_ _ _ / /", "_ _ * negate", "_ abs sqrt", "_ ln", "10 _ log", "_ 0.5 power", "_ ln exp"}
	ends := []string{"round:0", "round:2", "round:9", "trunc:1", "floor:0", "ceil:0", "1 compare", "0 compare", "_ compare", "round:1 _ / floor:0"}
	for range 1500 {
		text, nulls := values[r.IntN(len(values))]+" "+ends[r.IntN(len(ends))], &vector.Vector{}
		columns, want := make([]vector.Vector, strings.Count(text, Operand)), make([]Number, rows)
		for i := range columns {
			columns[i] = randomColumn(r, rows)
		}
		// Rows that fail must do so unless they are NULL.
		for row := range rows {
			var err error
			if want[row], err = evaluate(t, text, columns, row); err != nil {
				if f, _ := NewFormula(text, columns, nulls); f.Run(row+1, func(int, []Number) error { return nil }) == nil {
					t.Fatalf("%s gave a result, want %v", text, err)
				}
				nulls.SetNull(row)
			}
		}
		f, err := NewFormula(text, columns, nulls)
		if err == nil {
			err = f.Run(rows, func(_ int, results []Number) error {
				for row, got := range results {
					if !nulls.IsNull(row) && got.String() != want[row].String() {
						t.Fatalf("%s of %s and so on gave %s, want %s", text, At(&columns[0], row), got, want[row])
					}
				}
				return nil
			})
		}
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
}

func TestLimbsAddUp(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 10000 {
		n, limbs := randomNumber(t, r), [SumLimbs][]int64{{0}, {0}, {0}, {0}, {0}}
		if !n.Cut(&limbs, 0) {
			continue
		}
		var sums [SumLimbs]Number
		for i, limb := range limbs {
			sums[i] = New(limb[0], 0)
		}
		if Join(sums).Cmp(n) != 0 {
			t.Fatalf("%s was cut into %v", n, limbs)
		}
	}
}

func TestFromFloatRoundsAsPrintf(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 50000 {
		f := math.Ldexp(float64(r.Int64N(1<<r.IntN(54)))-1000, r.IntN(90)-70)
		for _, digits := range []int{6, 15} {
			if got, want := FromFloat(f, digits), mustParse(t, strconv.FormatFloat(f, 'g', digits, 64)).Trim(); got.String() != want.String() {
				t.Fatalf("%g has the %d digits %s, want %s", f, digits, got, want)
			}
		}
	}
}

func TestParse(t *testing.T) {
	const invalid, overflow = pgerr.InvalidTextRepresentation, pgerr.NumericValueOutOfRange
	for text, want := range map[string]string{
		" 1.50 ": "1.50", "-.5": "-0.5", "+5.": "5", "-0.0": "0.0", "1.5e3": "1500", "15E-3": "0.015", "1_000.0_1": "1000.01",
		"0x_fF": "255", "-0b11": "-3", "nan": "NaN", "-INF": "-Infinity", "0e999999": "0", "1e40": "1" + strings.Repeat("0", 40),
		"": invalid, ".": invalid, "1e": invalid, "1__0": invalid, "1._5": invalid, "1 2": invalid, "-nan": invalid, "0x-1": invalid,
		"1e131072": overflow, "1e-16384": overflow, "1e99999999999": overflow,
	} {
		n, err := Parse(text)
		got := n.String()
		if err != nil {
			got = pgerr.From(err).Code
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestPairsStayWithinTheirSlack(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for range 2000 {
		n := New(1+r.Int64N(int64(pow10[1+r.IntN(18)].lo)), r.IntN(25))
		logarithm := fromBigFloat(ln(n.bigFloat(200)), 30)
		power, rough := fromBigFloat(exp(logarithm.bigFloat(200)), 70), logarithm.pair().exp()
		gap := func(a pair, want Number) float64 {
			difference := new(big.Rat).Add(new(big.Rat).SetFloat64(a.hi), new(big.Rat).SetFloat64(a.lo))
			f, _ := difference.Sub(difference, rational(want)).Float64()
			return math.Abs(f)
		}
		if gap(n.pair().ln(), logarithm) > pairSlack/10 || gap(rough, power) > rough.hi*pairSlack/10 {
			t.Fatalf("ln(%s) is off by %g, and its exp by %g", n, gap(n.pair().ln(), logarithm), gap(rough, power)/rough.hi)
		}
		if got, err := n.Ln(); err != nil || got.String() != fromBigFloat(ln(n.bigFloat(300)), got.Scale()).String() {
			t.Fatalf("ln(%s) = %s, %v, want %s", n, got, err, logarithm)
		}
	}
}
