package upstream

import "testing"

func TestLocaleOf(t *testing.T) {
	for name, want := range map[string]string{
		"C": "C", "POSIX": "C", "C.UTF-8": "", "C.utf8": "", "en_US.UTF-8": "en.utf8", "de_DE.utf-8": "de.utf8", "sv_SE": "sv.utf8",
		"en-US-x-icu": "en", "en_US-x-icu": "en", "und-x-icu": "und",
	} {
		if got := localeOf(name); got.collation != want || got.err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got.collation, got.err, want)
		}
	}
	for _, name := range []string{"English_United States.1252", "en-u-kn-x-icu"} {
		if localeOf(name).err == nil {
			t.Errorf("%s passes for a known order", name)
		}
	}
}
