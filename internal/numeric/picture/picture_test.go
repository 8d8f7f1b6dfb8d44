package picture

import (
	"testing"

	"splitql-proxy/internal/numeric"
)

// The answers are PostgreSQL 17's. An empty scanned means that the text cannot be read back.
func TestWriteAndScan(t *testing.T) {
	for _, c := range []struct{ number, template, text, scanned string }{
		{"1234.5", "9,999.99", " 1,234.50", "1234.50"},
		{"-0.5", "9.99", " -.50", "-0.50"},
		{"0", "FM9.99", "0.", "0"},
		{"-12.30", "FM0999.90", "-0012.30", "-12.30"},
		{"-12", "999PR", " <12>", "-12"},
		{"12", "S999", " +12", "12"},
		{"-12", "999MI", " 12-", "-12"},
		{"12345", "999", " ###", ""},
		{"22", "FM99th", "22nd", "22"},
		{"1994", "FMRN", "MCMXCIV", ""},
		{"0.000485", "9.99EEEE", " 4.85e-04", ""},
		{"12.34", "99V99", " 1234", "12.340000000000000000"},
	} {
		p, err := Parse(c.template)
		if err != nil {
			t.Fatal(err)
		}
		n, _ := numeric.Parse(c.number)
		if text, err := p.AppendNumber(nil, n); err != nil || string(text) != c.text {
			t.Errorf("%s as %s is %q (%v), want %q", n, c.template, text, err, c.text)
		}
		if n, err := p.Scan(c.text); (err != nil) != (c.scanned == "") || err == nil && n.String() != c.scanned {
			t.Errorf("%q as %s is read as %s (%v), want %q", c.text, c.template, n, err, c.scanned)
		}
	}
}
