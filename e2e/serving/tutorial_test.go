package serving

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	// A count may be off by one at midnight, but is zero only where the page says so.
	someCount = regexp.MustCompile(`\b[1-9]\d*\b`)
)

// reader follows the tutorial in a folder of its own.
type reader struct {
	*testing.T
	dir    string
	env    []string
	proxy  *harness.Proxy
	conn   *harness.Conn
	answer string
}

func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	r := &reader{T: t, dir: t.TempDir()}
	r.env = append(os.Environ(), "PROXY="+harness.Program(t), "PSQL="+harness.PostgresProgram(t, "psql"), "XDG_CACHE_HOME="+t.TempDir())
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		follow, separator := r.expect, "\n"
		switch block[1] {
		case "sh":
			follow = r.run
		case "sql":
			follow, separator = r.query, ";\n"
			r.conn.AwaitBuilder(t)
		}
		for step := range strings.SplitSeq(strings.TrimSpace(block[2]), separator) {
			follow(step)
		}
	}
	if r.answer == "" {
		t.Error("the page has no query")
	}
}

// run runs a command as it is written, but for the server's port.
func (r *reader) run(command string) {
	if folder, serves := strings.CutPrefix(command, "splitql-proxy serve "); serves {
		r.proxy = harness.Start(r.T, filepath.Join(r.dir, folder))
		r.conn = r.proxy.Connect(r.T)
		return
	}
	if r.proxy != nil {
		_, port, _ := net.SplitHostPort(r.proxy.Addr)
		command = strings.ReplaceAll(command, "5433", port)
	}
	const programs = `splitql-proxy() { "$PROXY" "$@"; }; psql() { "$PSQL" -X "$@"; }; `
	cmd := exec.CommandContext(harness.Context(r.T), "bash", "-c", programs+command)
	cmd.Dir = r.dir
	cmd.Env = r.env
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func (r *reader) query(sql string) {
	if r.answer = r.conn.Must(r.T, sql).String(); r.answer == "" {
		r.Errorf("%s gave no rows", sql)
	}
}

// expect looks for a line in the last answer. An ellipsis stands for anything.
func (r *reader) expect(line string) {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
	if !regexp.MustCompile(someCount.ReplaceAllLiteralString(pattern, `[1-9]\d*`)).MatchString(r.answer) {
		r.Errorf("there is no %q in:\n%s", line, r.answer)
	}
}
