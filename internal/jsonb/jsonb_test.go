package jsonb

import (
	"strings"
	"testing"

	"splitql-proxy/internal/pgerr"
)

func TestNormalize(t *testing.T) {
	for text, want := range map[string]string{
		` {"bb":1,"a":{"z":[],"y":{}},"bb":2,"c":null} `: `{"a": {"y": {}, "z": []}, "c": null, "bb": 2}`,
		`[1.50,1e2,-0,-0.0,1.5E-3,12.30e1,0e5,-0.5]`:     `[1.50, 100, 0, 0.0, 0.0015, 123.0, 0, -0.5]`,
		`"\u00e9\/\ud83d\ude00\u0001\n"`:                 `"é/😀\u0001\n"`,
	} {
		if got, err := Normalize(nil, text); err != nil || string(got) != want {
			t.Errorf("Normalize(%s) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestInvalidInput(t *testing.T) {
	for _, text := range []string{``, `01`, `1.`, `-`, `1e`, `[1,]`, `[,1]`, `{"a"}`, `{"a":1,}`, `{a:1}`, `"a`, `"\x"`, "\"\n\"", `truex`, `1 2`, `[1`} {
		if err := Validate(text); err == nil || pgerr.From(err).Code != pgerr.InvalidTextRepresentation {
			t.Errorf("Validate(%s) = %v", text, err)
		}
	}
	for text, code := range map[string]string{
		`"\u0000"`: "22P05", `"\ud83d"`: "22P02", `1e999999`: "22003", strings.Repeat("[", 1e5): "54001",
	} {
		if _, err := Normalize(nil, text); err == nil || pgerr.From(err).Code != code {
			t.Errorf("Normalize(%.20s) = %v; want %s", text, err, code)
		}
	}
}

func TestStep(t *testing.T) {
	const doc = ` { "a" : 1 , "\u0061":[ 1e2 , {"]":"}"} ] }`
	for path, want := range map[string]string{"a": `[ 1e2 , {"]":"}"} ]`, "a/0": "1e2", "a/-1/]": `"}"`, "a/2": "", "b": ""} {
		got := doc
		for step := range strings.SplitSeq(path, "/") {
			got = Step(got, step)
		}
		if got != want {
			t.Errorf("%s = %s; want %s", path, got, want)
		}
	}
}
