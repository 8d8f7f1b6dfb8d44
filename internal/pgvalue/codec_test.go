package pgvalue

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

func typeNamed(name string) pgtypes.Type { return pgtypes.Of(pgtypes.ByName(name).OID) }

func fixedClock() time.Time { return time.Date(2024, 3, 10, 3, 0, 0, 0, time.UTC) }

var newYork = Style{TimeZone: "America/New_York"}

// textCases give PostgreSQL's output, or the SQLSTATE. e2e compares many more with a real server.
var textCases = []struct {
	typeName, text string
	style          Style
	want           string
}{
	{"bool", " Of ", Style{}, "f"},
	{"bool", "o", Style{}, "22P02"},
	{"int2", "-0x7f_ff", Style{}, "-32767"},
	{"int4", "2147483648", Style{}, "22003"},
	{"int8", "010", Style{}, "10"},
	{"oid", "-1", Style{}, "4294967295"},
	{"float8", "1e23", Style{}, "9.999999999999999e+22"},
	{"float8", "0.1234567890123456", Style{RoundFloats: true}, "0.123456789012346"},
	{"float4", "1234567", Style{}, "1.234567e+06"},
	{"float4", "1e-50", Style{}, "22003"},
	{"numeric", "1.50e1", Style{}, "15.0"},
	{"char", "é", Style{}, `\303`},
	{"bytea", `\x5c00 41`, Style{ByteaEscape: true}, `\\\000A`},
	{"uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", Style{}, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{"jsonb", `{"bb":1,"c":2}`, Style{}, `{"c": 2, "bb": 1}`},
	{"date", "01/02/03", Style{}, "2003-01-02"},
	{"date", "01/02/03", Style{DateOrder: "DMY"}, "2003-02-01"},
	{"date", "01/02/03", Style{DateOrder: "YMD"}, "2001-02-03"},
	{"date", "today", newYork, "2024-03-09"},
	{"date", "2023-02-29", Style{}, "22008"},
	{"time", "4:05 pm", Style{}, "16:05:00"},
	{"timetz", "12:00", newYork, "12:00:00-05"},
	{"timestamp", "0044-03-15 BC", Style{}, "0044-03-15 00:00:00 BC"},
	{"timestamptz", "2024-03-10 02:30", newYork, "2024-03-10 03:30:00-04"},
	{"timestamptz", "2023-11-05 01:30", newYork, "2023-11-05 01:30:00-05"},
	{"timestamptz", "-infinity", newYork, "-infinity"},
	{"interval", "1.5 mons ago", Style{}, "-1 mons -15 days"},
	{"interval", "1 year -2 days 0.5 s", Style{IntervalStyle: "iso_8601"}, "P1Y-2DT0.5S"},
	{"_text", `{ a b ,"null",NULL,"\"\\"}`, Style{}, `{"a b","null",NULL,"\"\\"}`},
	{"_numeric", "{1.5,20.5}", Style{}, "{1.5,20.5}"},
	{"_int4", "{{1}}", Style{}, "{{1}}"},
	{"oidvector", "1 2", Style{}, "1 2"},
}

func TestTextForms(t *testing.T) {
	for _, c := range textCases {
		var got string
		if v, err := Parse(typeNamed(c.typeName), c.text, c.style, fixedClock); err != nil {
			got = pgerr.From(err).Code
		} else {
			got = string(TextEncoder(v.Type, c.style)(nil, &v.Vector, 0))
			checkRoundTrips(t, v)
		}
		if got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.typeName, c.text, got, c.want)
		}
	}
}

func TestShortFloatsAreShortest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		f := float64(random.Int64N(2e15)>>random.IntN(50)-1000) / math.Pow10(1+random.IntN(7))
		if got, want := appendFloat(nil, f, 64, &Style{}), strconv.FormatFloat(f, 'f', -1, 64); math.Abs(f) >= 1e-4 && string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestNumericsGetTheSmallestDecimal(t *testing.T) {
	for text, want := range map[string]string{"{1.50,20.25}": "DECIMAL(4,2)[]", "{1,2.5}": "BLOB[]", "{1,NaN}": "BLOB[]"} {
		v, err := Parse(typeNamed("_numeric"), text, Style{}, nil)
		if err != nil || v.Vector.Type.String() != want {
			t.Errorf("%s: got %s, %v, want %s", text, v.Vector.Type, err, want)
		}
	}
}

func TestEncodersDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 256)
	for name, text := range map[string]string{"int8": "7", "float8": "0.1", "numeric": "1.25", "timestamptz": "2024-01-01", "interval": "1 day", "_text": `{"a b"}`} {
		v, _ := Parse(typeNamed(name), text, newYork, nil)
		for _, encode := range []Encoder{TextEncoder(v.Type, newYork), BinaryEncoder(v.Type)} {
			if n := testing.AllocsPerRun(10, func() { encode(buffer, &v.Vector, 0) }); n > 0 {
				t.Errorf("%s allocates %v times", name, n)
			}
		}
	}
}

// checkRoundTrips requires that a value's binary form reads back as the same value.
func checkRoundTrips(t *testing.T, v Value) {
	data := BinaryEncoder(v.Type)(nil, &v.Vector, 0)
	if back, err := Decode(v.Type, data, Style{}); err != nil || back.String() != v.String() {
		t.Errorf("%s %q came back from %x with %v", v.Type, v, data, err)
	}
}

func checkOutcome(t *testing.T, v Value, err error) {
	if err == nil {
		checkRoundTrips(t, v)
	} else if pgerr.From(err).Code == pgerr.InternalError {
		t.Errorf("no SQLSTATE: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for i, c := range textCases {
		f.Add(uint8(i), c.text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		// The protocol refuses other text before it is parsed.
		if utf8.ValidString(text) && !strings.ContainsRune(text, 0) {
			v, err := Parse(typeNamed(textCases[int(which)%len(textCases)].typeName), text, newYork, fixedClock)
			checkOutcome(t, v, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for i, c := range textCases {
		if v, err := Parse(typeNamed(c.typeName), c.text, c.style, fixedClock); err == nil {
			f.Add(uint8(i), BinaryEncoder(v.Type)(nil, &v.Vector, 0))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		v, err := Decode(typeNamed(textCases[int(which)%len(textCases)].typeName), data, Style{})
		checkOutcome(t, v, err)
	})
}
