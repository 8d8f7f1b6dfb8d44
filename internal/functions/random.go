package functions

import (
	cryptorand "crypto/rand"
	"math/big"
	"math/rand/v2"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		volatile(go2("pg_random_integer", randomInteger)),
		volatile(go2("pg_random_numeric", randomNumeric)),
		volatile(go2("pg_random_normal", total2(func(mean, deviation float64) float64 {
			return mean + deviation*rand.NormFloat64()
		}))),
	)
}

func volatile(f vector.Function) vector.Function {
	f.Volatile = true
	return f
}

func errRandomBounds() error {
	return invalidParameter("lower bound must be less than or equal to upper bound")
}

func randomInteger(low, high int64) (int64, error) {
	if low > high {
		return 0, errRandomBounds()
	}
	if choices := uint64(high-low) + 1; choices != 0 {
		return low + int64(rand.Uint64N(choices)), nil
	}
	return int64(rand.Uint64()), nil
}

func randomNumeric(low, high numeric.Number) (numeric.Number, error) {
	span := high.Sub(low)
	if !span.IsFinite() {
		return span, invalidParameter("the bounds cannot be NaN or infinity")
	}
	if span.Sign() < 0 {
		return span, errRandomBounds()
	}
	choices, _ := new(big.Int).SetString(span.Shift(span.Scale()).Add(numeric.New(1, 0)).String(), 10)
	choice, err := cryptorand.Int(cryptorand.Reader, choices)
	if err != nil {
		return span, err
	}
	return low.Add(numeric.FromBig(choice, span.Scale())), nil
}
