package functions

import (
	"math"

	"splitql-proxy/internal/pgerr"
)

func init() {
	provide(
		go2("pg_shift_left", total2(func(n int16, by int32) int16 { return n << (by & 31) })),
		go2("pg_shift_left", total2(func(n, by int32) int32 { return n << (by & 31) })),
		go2("pg_shift_left", total2(func(n int64, by int32) int64 { return n << (by & 63) })),
		go2("pg_shift_right", total2(func(n int16, by int32) int16 { return n >> (by & 31) })),
		go2("pg_shift_right", total2(func(n, by int32) int32 { return n >> (by & 31) })),
		go2("pg_shift_right", total2(func(n int64, by int32) int64 { return n >> (by & 63) })),
		go2("pg_gcd", integerGCD),
		go2("pg_lcm", integerLCM),
	)
}

func integerGCD(a, b int64) (int64, error) {
	for b != 0 {
		a, b = b, a%b
	}
	if a == math.MinInt64 {
		return 0, errOutOfRange("bigint")
	}
	return max(a, -a), nil
}

func integerLCM(a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	divisor, err := integerGCD(a, b)
	if err != nil {
		return 0, err
	}
	product := a / divisor * b
	if product/b != a/divisor || product == math.MinInt64 {
		return 0, errOutOfRange("bigint")
	}
	return max(product, -product), nil
}

func errOutOfRange(typeName string) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", typeName)
}
