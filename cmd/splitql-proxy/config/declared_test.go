package config

import (
	"strings"
	"testing"
)

func TestMistakesInDeclarations(t *testing.T) {
	const view, metadata = "[[views]]\nname = 'v'\n", "[[metadata]]\nname = 't'\n"
	for text, want := range map[string]string{
		view + "sql = 'SELEC 1'":      `:3: in view "v": syntax error`,
		view + "sql = 'DROP TABLE t'": `:3: view "v" needs sql that is one SELECT`,
		view:                          `:1: view "v" needs sql`,
		view + "sql = 'TABLE t'\n" + view + "sql = 'TABLE t'": `:5: public.v is defined twice`,
		metadata + metadata:                                                   `:4: public.t has metadata twice`,
		metadata + "primary_key = ['a', 'a']":                                 `:3: a column appears twice`,
		metadata + "foreign_keys = [{columns = ['a'], references = 'u'}]":     `:3: a foreign key references "u", which has no primary_key`,
		metadata + "primary_key = ['a']\nforeign_keys = [{references = 't'}]": `:4: a foreign key has 0 columns`,
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "c.toml"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
