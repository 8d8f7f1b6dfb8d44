package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAccessMistakesNameTheirLineAndNoSecret(t *testing.T) {
	const user = "[[users]]\nname = 'ann'\nadmin = true\n"
	for text, want := range map[string]string{
		user:                                           ":1: user \"ann\" needs exactly one of",
		user + "secret_env = 'hunter2'":                ":4: the environment variable",
		user + "secret_file = 'hunter2'":               ":4: the file is missing",
		user + "secret = hunter2":                      ":4: ",
		user + "secret = ['hunter2']":                  ":4: users.secret must be a string",
		strings.Repeat(user+"secret = 'hunter2'\n", 2): ":6: user \"ann\" is defined twice",
		"[[users]]\nname = 'ann'\nsecret = 'hunter2'":  ":1: user \"ann\" needs tables",
		"\n[tls]\ncert = 'a'":                          ":2: tls needs both",
		"[clients]\nconnections = -1":                  ":2: clients.connections must be",
		"[clients]\nlogin_timeout = '30'":              ":2: \"30\" is not a duration",
		"[clients]\nlogin_timeout = 30":                ":2: ",
		"[log]\nlevel = 'loud'":                        ":2: log.level must be one of",
	} {
		path := filepath.Join(t.TempDir(), "splitql.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
