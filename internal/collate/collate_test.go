package collate

import (
	"testing"

	"splitql-proxy/internal/pgerr"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"default": "", "POSIX": C, "C.UTF-8": Unicode, "unicode": "und", "en-US-x-icu": "en", "de_DE.utf8": "de.utf8", "sv_SE": "sv.utf8",
		"fr-CA-x-icu": "fr_CA", "zh-Hant-x-icu": "zh_TW", "sr-Latn-x-icu": "0A000",
		"c": "42704", "en": "42704", "en-us-x-icu": "42704", "nonsense-x-icu": "42704", "en_US.latin9": "42704",
	} {
		got, err := Canonical(name)
		if err != nil {
			got = pgerr.From(err).Code
		}
		if got != want {
			t.Errorf("Canonical(%q) = %q; want %q", name, got, want)
		}
	}
}

func TestCase(t *testing.T) {
	for collation, want := range map[string]string{C: "éßI", "": "ÉßI", "de.utf8": "ÉßI", "de": "ÉSSI", "tr": "ÉSSİ"} {
		if got := string(Upper(collation)(nil, "éßi")); got != want {
			t.Errorf("upper under %q = %q; want %q", collation, got, want)
		}
	}
}
