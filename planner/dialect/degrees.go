package dialect

// Trigonometry in degrees is scaled to be exact at 30, 45 and 60 degrees, as PostgreSQL's is.
// These templates take an angle of the first quadrant, or a ratio from 0 to 1.
const (
	smallSine      = "sin(radians($1)) / sin(radians(30)) / 2"
	largeCosine    = "1 - (1 - cos(radians($1))) / (1 - cos(radians(60))) / 2"
	smallArcsine   = "asin($1) / asin(0.5) * 30"
	smallArccosine = "acos($1) / acos(0.5) * 60"
	arcsine        = "CASE WHEN $1 <= 0.5 THEN " + smallArcsine + " ELSE 90 - " + smallArccosine + " END"
	arccosine      = "CASE WHEN $1 <= 0.5 THEN 90 - " + smallArcsine + " ELSE " + smallArccosine + " END"
)

func init() {
	sine := expand("CASE WHEN $1 <= 30 THEN "+smallSine+" ELSE "+expand(largeCosine, "90 - $1")+" END", "pg_quadrant_angle($1)")
	cosine := expand("CASE WHEN $1 <= 60 THEN "+largeCosine+" ELSE "+expand(smallSine, "90 - $1")+" END", "pg_quadrant_angle($1)")
	const ratio = "pg_unit_domain($1)"
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			"sind(float8)":           "pg_sine_sign($1) * " + sine,
			"cosd(float8)":           "pg_cosine_sign($1) * " + cosine,
			"tand(float8)":           "pg_tangent($1, " + sine + ", " + cosine + ")",
			"cotd(float8)":           "pg_tangent($1, " + cosine + ", " + sine + ")",
			"asind(float8)":          expand("CASE WHEN $1 >= 0 THEN $2 ELSE -$3 END", "$1", expand(arcsine, ratio), expand(arcsine, "-"+ratio)),
			"acosd(float8)":          expand("CASE WHEN $1 >= 0 THEN $2 ELSE 90 + $3 END", "$1", expand(arccosine, ratio), expand(arcsine, "-"+ratio)),
			"atand(float8)":          "atan($1) / atan(1) * 45",
			"atan2d(float8, float8)": "atan2($1, $2) / atan(1) * 45",
		},
	})
}
