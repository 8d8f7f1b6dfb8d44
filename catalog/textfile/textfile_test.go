package textfile

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"splitql-proxy/catalog/rawtext"
)

// surveyOf returns a text's rows and columns, or what is wrong with it.
func surveyOf(t *testing.T, format, content string) string {
	source := rawtext.Source{Path: "f", Content: strings.NewReader(content), Size: int64(len(content))}
	survey, err := Read(t.Context(), source, format, &Options{})
	if err != nil {
		return err.Error()
	}
	schema, err := Unify([]*Survey{survey}, &Options{})
	if err != nil {
		return err.Error()
	}
	found := fmt.Sprint(survey.Rows)
	for _, column := range schema.Columns {
		found += fmt.Sprint(", ", column.Name, " ", column.Type.Postgres())
	}
	return found
}

// The segments start within rows, quotes and characters, and only the last row tells the type.
func TestLargeFilesAreReadInSegments(t *testing.T) {
	for _, c := range []struct{ format, header, row, last, want string }{
		{CSV, "n,s\n", "12,été\n", "0.5,x", "%d, n numeric, s text"},
		{CSV, "n,s\r\n", "12,\"a\n1,\"\"b\n2,c\"\r\n", "0.5,x", "%d, n numeric, s text"},
		{CSV, "n,s\n", "12,abc\n", "x,y\n", `and also "x" in row %d of`},
		{CSV, "", "n,s\n", "1,2,3\n", "line %d of"},
		{CSV, "", "n,s\n", "\xff,2\n", `line %d of "f": it is not UTF-8`},
		{JSONLines, "", `{"n": 12, "s": "é\"\u00e9"}` + "\n", `{"n": 0.5, "t": true}`, "%d, n double precision, s text, t boolean"},
		{JSONLines, "", `{"n": -1e3}` + "\r\n", `{"n": 1, "n": 2}`, "line %d of"},
		{JSON, "[", `{"n": -Infinity, "b": false},` + "\n", `{"n": [1]}]`, "%d, n jsonb, b boolean"},
	} {
		rows := 2*segmentSize/len(c.row) + 10
		got := surveyOf(t, c.format, c.header+strings.Repeat(c.row, rows)+c.last)
		if want := fmt.Sprintf(c.want, rows+1); !strings.Contains(got, want) {
			t.Errorf("rows of %q: got %s, want %s", c.row, got, want)
		}
	}
}

func TestTheQuickTestOfDoublesIsSound(t *testing.T) {
	random, known := rand.New(rand.NewPCG(1, 2)), 0
	const tries = 20_000
	for i := range tries {
		number := random.Float64() * float64(int64(1)<<random.IntN(40)) / 1000
		value := strconv.FormatFloat(number, 'f', -1, 64)
		if i%2 == 0 {
			value = value[:len(value)-1] + strconv.Itoa(1+random.IntN(9))
		}
		if !isNearestToDouble(value) {
			continue
		}
		known++
		nearest, _ := strconv.ParseFloat(value, 64)
		if _, fraction, _ := strings.Cut(value, "."); strconv.FormatFloat(nearest, 'f', len(fraction), 64) != value {
			t.Fatalf("%s does not survive", value)
		}
	}
	if known < tries/2 {
		t.Errorf("it knew only %d of %d", known, tries)
	}
}

func TestRowsAreNotTakenForTitles(t *testing.T) {
	for content, want := range map[string]string{
		"id,n\n1,2\n3,4\n\nSource: ONS, Eurostat, OECD\n":            "line 5 of",
		"Title\n\nid,n\n1,2\n\nSource,a,b\n":                         "line 6 of",
		"id,n\n1,2\n3,4\n\nk,x,y\n1,2,3\n":                           "line 5 of",
		"name,n\nAnn,2\nBob,4\n\nk,x,y\n1,2,3\n":                     "line 5 of",
		"name,city\nAnn,Paris\nBob,Rome\n\nNotes,see,below\na,b,c\n": "line 5 of",
		",name,score\nx,Ann,absent\ny,Bob,3\nz,Cy,4\n":               `"absent"`,
		"note\nfoo\nbar\n\nx; y\n":                                   "3, note text",
		"Account,123\nFrom,2024-01-01\n\nk,x,n\na,b,5\n":             "1, k text, x text, n bigint",
		"Report,Sales\nDay,2024-01-01\n\nk,x,n\na,b,5\n":             "1, k text, x text, n bigint",
		"Report\nJanuary\n\nk;x\n":                                   "0, k text, x text",
	} {
		if got := surveyOf(t, CSV, content); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
