package functions

import "math"

func init() {
	provide(
		go1("pg_quadrant_angle", quadrantAngle),
		go1("pg_sine_sign", total1(sineSign)),
		go1("pg_cosine_sign", total1(cosineSign)),
		go3("pg_tangent", func(degrees, rise, run float64) (float64, error) {
			// Adding zero turns -0 into 0.
			return sineSign(degrees)*cosineSign(degrees)*(rise/run) + 0, nil
		}),
	)
}

// halfTurnAngle mirrors an angle into the range from 0 to 180.
func halfTurnAngle(degrees float64) float64 {
	angle := math.Abs(math.Mod(degrees, 360))
	return min(angle, 360-angle)
}

func quadrantAngle(degrees float64) (float64, error) {
	angle := halfTurnAngle(degrees)
	_, err := within(-math.MaxFloat64, math.MaxFloat64)(degrees)
	return min(angle, 180-angle), err
}

func sineSign(degrees float64) float64 {
	if angle := math.Mod(degrees, 360); math.Signbit(angle) != (math.Abs(angle) > 180) {
		return -1
	}
	return 1
}

func cosineSign(degrees float64) float64 {
	if halfTurnAngle(degrees) > 90 {
		return -1
	}
	return 1
}
