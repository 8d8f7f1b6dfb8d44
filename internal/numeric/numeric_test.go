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
			Writer(&written, 1, keyOnly)(0, n)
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
		if want, _ := x.Float64(); a.Cmp(b) != x.Cmp(y) || a.Float64() != want {
			t.Fatalf("%s compares with %s as %d, and is the double %g", a, b, a.Cmp(b), a.Float64())
		}
	}
}

func TestDivideColumnsRoundsAsDivDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	column := func() *vector.Vector {
		width := 1 + r.IntN(20)
		v := vector.New(vector.DecimalOf(uint8(width), uint8(r.IntN(min(width, 5)))))
		limit := int64(pow10[min(width, 18)].lo)
		New(r.Int64N(limit)-r.Int64N(limit), int(v.Type.Scale)).AppendTo(&v)
		return &v
	}
	taken := 0
	for range 50000 {
		a, b, mode, out := column(), column(), Rounding(r.IntN(4)), []int64{0}
		scale := r.IntN(5) * (1 - int(mode/Down))
		if !DivideColumns(out, a, b, new(vector.Vector), scale, mode) {
			continue
		}
		taken++
		if quotient, err := At(a, 0).Div(At(b, 0)); err != nil || quotient.RoundBy(scale, mode).Cmp(New(out[0], scale)) != 0 {
			t.Fatalf("%s / %s under rounding %d gave %s, want %s", At(a, 0), At(b, 0), mode, New(out[0], scale), quotient)
		}
	}
	if taken < 10000 {
		t.Errorf("only %d divisions took the fast way", taken)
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
		for _, f := range []float64{f, float64(r.Int64N(1<<r.IntN(54))) / 1000} {
			scale := r.IntN(6)
			if got, want := RoundDouble(f, scale, HalfAway), FromFloat(f, 15).Round(scale); got.String() != want.String() {
				t.Fatalf("%g rounds to %s, want %s", f, got, want)
			}
		}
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
