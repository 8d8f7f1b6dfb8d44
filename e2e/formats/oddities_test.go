package formats

import (
	"os"
	"path/filepath"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestOddTextFilesLoseNothing(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"long.jsonl":  `{"d":NaN,"c":0.1234567890123456789}` + "\n" + `{"d":1,"c":-Infinity}` + "\n",
		"blank.jsonl": "{}\n{}\n",
		"unnamed.csv": "name,score,\nAnn,,\nBob,absent,ill\nCy,4,\nDi,5,\n",
		"padded.csv":  "code\n        1234\n        2234\n        0123\n",
		"offsets.csv": "at\n2024-01-01 10:00:00+01:00\n2024-01-01 10:00:00+99:99\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	conn := harness.Start(t, dir).Connect(t)
	for sql, want := range map[string]string{
		"SELECT d, c FROM long ORDER BY d":   "1|-Infinity;NaN|0.1234567890123456789",
		"SELECT count(*) FROM blank":         "2",
		"SELECT min(trim(code)) FROM padded": "0123",
	} {
		if got := conn.Query(t, harness.Text, sql); got.String() != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	// These may be refused, naming the value, or read as text.
	for sql, want := range map[string]string{"SELECT count(*) FROM unnamed": "4", "SELECT max(at) FROM offsets": "2024-01-01 10:00:00+99:99"} {
		if got := conn.Query(t, harness.Text, sql); got.Err == nil && got.String() != want {
			t.Errorf("%s: got %s", sql, got)
		} else {
			t.Log(got)
		}
	}
}
