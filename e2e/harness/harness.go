// Package harness runs the real splitql-proxy binary and a real PostgreSQL for black-box tests,
// and compares their answers. A package that uses it calls Main from its TestMain.
package harness

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// patience bounds every wait, so that a hang fails its own test.
const patience = 60 * time.Second

// Main runs a package's tests and then stops the PostgreSQL that they shared.
func Main(m *testing.M) {
	code := m.Run()
	reference.remove()
	os.Exit(code)
}

// Root returns the repository's top folder.
var Root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic("finding the module: " + err.Error())
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Program returns the path of a freshly built splitql-proxy, with the race detector if the tests have it.
func Program(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building splitql-proxy: %v", err)
	}
	return path
}

// Race reports whether the tests, and so the server, have the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var build = sync.OnceValues(func() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	path := filepath.Join(Root(), ".tools", "bin", "splitql-proxy")
	if Race() {
		path += "-race"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(Race()), "-o", path, "./cmd/splitql-proxy")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(out)))
	}
	return path, nil
})

// dependOnSources lists every source folder. go test notes that, and so does not reuse a cached
// pass after a change to code that only the binary imports.
func dependOnSources() error {
	return filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
}

// Endpoint is a database to connect to: the proxy's or PostgreSQL's.
type Endpoint struct {
	Addr, User, Password, Database string
	// Params are added to the connection string. sslmode defaults to disable.
	Params url.Values
}

// URL returns a connection string.
func (e Endpoint) URL() string {
	params := url.Values{"sslmode": {"disable"}}
	for key, values := range e.Params {
		params[key] = values
	}
	user := url.User(e.User)
	if e.Password != "" {
		user = url.UserPassword(e.User, e.Password)
	}
	query := strings.ReplaceAll(params.Encode(), "+", "%20") // libpq does not read + as a space
	return (&url.URL{Scheme: "postgres", User: user, Host: e.Addr, Path: "/" + e.Database, RawQuery: query}).String()
}

// Connect opens a connection that is closed with the test. Each setting is written as after SET.
func (e Endpoint) Connect(t testing.TB, settings ...string) *Conn {
	t.Helper()
	conn, err := pgconn.Connect(Context(t), e.URL())
	if err != nil {
		t.Fatalf("connecting: %v", err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	c := &Conn{conn}
	for _, setting := range settings {
		c.Must(t, "SET "+setting)
	}
	return c
}

// AwaitBuilder waits until the proxy has built what its queries so far have asked for.
func (c *Conn) AwaitBuilder(t testing.TB) {
	t.Helper()
	Eventually(t, "the builder has finished", func() bool { return c.Must(t, "SELECT building FROM splitql.cache").String() == "f" })
}

// Psql returns a psql command that is connected to the endpoint and reads no startup file.
func (e Endpoint) Psql(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(Context(t), PostgresProgram(t, "psql"), append([]string{"-X", "-d", e.URL()}, args...)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "PGCLIENTENCODING=UTF8")
	return cmd
}

// Context returns a context that ends with the test, or when something has plainly hung.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
