package dialect

//go:generate go test -run TestDocsListEveryFunction -args -update-docs

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the function list in docs/sql.md")

func TestDocsListEveryFunction(t *testing.T) {
	const path, marker = "../../docs/sql.md", "<!-- The rest is written by `go generate ./planner/dialect`. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), marker)
	want += marker
	listing := Listing()
	for _, family := range slices.Sorted(maps.Keys(listing)) {
		want += "\n### " + family + "\n\n`" + strings.Join(listing[family], "` `") + "`\n"
	}
	if *updateDocs {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/sql.md is out of date: run go generate ./planner/dialect")
	}
}
