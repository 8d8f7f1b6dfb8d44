package conformance

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

// The expected orders are those of glibc 2.36. PostgreSQL cannot be asked, as few machines have these locales.
func TestLocalesOfTheCLibraryPassOverPunctuation(t *testing.T) {
	conn := harness.Start(t, conformanceLake).Connect(t)
	const words = `'{Dean,de la Cruz,dela,de-la,de_la,De la,-z,11,1-1,de.b@x,dea@x,délai}'::text[]`
	for collation, want := range map[string]string{
		"en_US.utf8": "1-1;11;Dean;dea@x;de.b@x;de-la;de_la;dela;De la;de la Cruz;délai;-z",
		"es_ES.utf8": "1-1;11;De la;de la Cruz;Dean;dea@x;de.b@x;de-la;de_la;dela;délai;-z",
	} {
		if got := conn.Must(t, "SELECT x FROM unnest("+words+`) x ORDER BY x COLLATE "`+collation+`"`).String(); got != want {
			t.Errorf("%s: got %s, want %s", collation, got, want)
		}
	}
}
