package protocol

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/e2e/harness"
)

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loginAs(proxy *harness.Proxy, user, password string) harness.Endpoint {
	endpoint := proxy.Endpoint
	endpoint.User, endpoint.Password = user, password
	return endpoint
}

func tryLogin(t *testing.T, endpoint harness.Endpoint) error {
	conn, err := pgconn.Connect(harness.Context(t), endpoint.URL())
	if err != nil {
		return err
	}
	return conn.Close(t.Context())
}

func TestLoginAndGrants(t *testing.T) {
	hash := exec.Command(harness.Program(t), "verifier")
	hash.Stdin = strings.NewReader("pässword of ann\n")
	verifier, err := hash.Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("BOB_SECRET", "password of bob")
	config := harness.Config(t, `
		log = {level = "debug", format = "json"}
		users = [{name = "ann", secret_file = "ann.secret", admin = true}, {name = "bob", secret_env = "BOB_SECRET", tables = ["num*"]}]`)
	writeText(t, filepath.Join(filepath.Dir(config), "ann.secret"), string(verifier))
	proxy := harness.Start(t, "--config", config, protocolLake(t))
	ann, bob := loginAs(proxy, "ann", "pässword of ann").Connect(t), loginAs(proxy, "bob", "password of bob").Connect(t)

	expectAnswer(t, bob, "SELECT current_user, count(*) FROM numbers", "bob|5000")
	for _, sql := range []string{
		"SELECT count(*) FROM items", "SELECT (SELECT max(id) FROM public.items) FROM numbers", "WITH i AS (TABLE items) SELECT 1 FROM i",
		"EXPLAIN SELECT * FROM items", "DECLARE c CURSOR WITH HOLD FOR TABLE items", "PREPARE p AS TABLE items", "COPY items TO STDOUT",
	} {
		if err := <-runInBackground(t, ann, sql); err != nil { // which fills every cache
			t.Errorf("%s: %v", sql, err)
		}
		expectAnswer(t, bob, sql, "42501")
	}

	wrong, unknown := tryLogin(t, loginAs(proxy, "bob", "guess")), tryLogin(t, loginAs(proxy, "eve", "guess"))
	if codeOf(wrong) != "28P01" || strings.ReplaceAll(fmt.Sprint(unknown), "eve", "bob") != wrong.Error() {
		t.Errorf("a wrong password gives %v, and an unknown user %v", wrong, unknown)
	}
	for _, secret := range []string{"ssword of", "guess", "SCRAM-SHA-256$"} {
		if strings.Contains(proxy.Log(), secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

// reloadConfig rewrites the configuration, and waits for the server to log its verdict.
func reloadConfig(t *testing.T, proxy *harness.Proxy, path, text, verdict string) {
	t.Helper()
	before := strings.Count(proxy.Log(), verdict)
	writeText(t, path, text)
	if err := proxy.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, verdict, func() bool { return strings.Count(proxy.Log(), verdict) > before })
}

func TestReload(t *testing.T) {
	dir := protocolLake(t)
	settings := func(password, granted, table string) string {
		return fmt.Sprintf(`users = [{name = "ann", secret = %q, tables = [%q]}]
			tables = [{name = "t", path = %q}]`, password, granted, table)
	}
	config := harness.Config(t, settings("first", "t", filepath.Join(dir, "items")))
	proxy := harness.Start(t, "--config", config)
	conn := loginAs(proxy, "ann", "first").Connect(t)
	conn.Must(t, "PREPARE p AS SELECT count(*) FROM t")
	expectAnswer(t, conn, "EXECUTE p", "5")

	reloadConfig(t, proxy, config, "users = 1", "keeping the old configuration")
	expectAnswer(t, loginAs(proxy, "ann", "first").Connect(t), "SELECT count(*) FROM t", "5")

	elsewhere := filepath.Join(protocolLake(t), "numbers")
	reloadConfig(t, proxy, config, settings("second", "t", elsewhere), "configuration reloaded")
	expectAnswer(t, conn, "EXECUTE p", "5000")
	expectAnswer(t, loginAs(proxy, "ann", "second").Connect(t), "SELECT max(n) FROM t WHERE n % 2 = 1", "4999")
	if err := tryLogin(t, loginAs(proxy, "ann", "first")); codeOf(err) != "28P01" {
		t.Errorf("the old password: %v", err)
	}

	reloadConfig(t, proxy, config, settings("second", "other", elsewhere), "configuration reloaded")
	expectAnswer(t, conn, "EXECUTE p", "42501")
}

func TestOlderSessionsGetNoRightsFromNewUsers(t *testing.T) {
	config := harness.Config(t, "")
	proxy := harness.Start(t, "--config", config, protocolLake(t))
	conn := loginAs(proxy, "ann", "").Connect(t)
	expectAnswer(t, conn, "SELECT count(*) FROM items", "5")
	reloadConfig(t, proxy, config, `users = [{name = "ann", secret = "password", admin = true}]`, "configuration reloaded")
	expectAnswer(t, conn, "SELECT count(*) FROM items", "42501")
}

func TestTLS(t *testing.T) {
	config := harness.Config(t, `
		tls = {cert = "cert.pem", key = "key.pem"}
		users = [{name = "ann", secret = "password", admin = true}]`)
	dir := filepath.Dir(config)
	harness.WriteCertificate(t, dir)
	endpoint := loginAs(harness.Start(t, "--config", config, protocolLake(t)), "ann", "password")
	if err := tryLogin(t, endpoint); codeOf(err) != "28000" {
		t.Errorf("without TLS: %v", err)
	}
	for _, negotiation := range []string{"postgres", "direct"} {
		harness.WriteCertificate(t, dir) // only the newest one verifies
		endpoint.Params = url.Values{
			"sslmode": {"verify-full"}, "sslrootcert": {filepath.Join(dir, "cert.pem")},
			"sslnegotiation": {negotiation}, "channel_binding": {"require"},
		}
		conn := endpoint.Connect(t)
		conn.Must(t, "SET statement_timeout = 200") // long enough for the socket to be watched
		expectAnswer(t, conn, endlessQuery, "57014")
		expectAnswer(t, conn, "SHOW statement_timeout", "200ms")
		t.Run("psql "+negotiation, func(t *testing.T) {
			if out, err := endpoint.Psql(t, "-Atc", "SELECT count(*) FROM items").CombinedOutput(); string(out) != "5\n" {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
