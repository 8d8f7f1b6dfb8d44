package clients

import (
	"path/filepath"
	"testing"

	"splitql-proxy/e2e/harness"
)

// These are large to install, so each waits for the long runs.
func TestFrameworksGetWhatPostgresGives(t *testing.T) {
	harness.OnlyInFull(t)
	p := newPair(t)
	for name, client := range map[string]struct {
		tool, program string
		args          []string
	}{
		"Superset": {"superset", "python", []string{"with_superset.py"}},
		"Rails":    {"rails", "ruby", []string{"rails.rb"}},
		"Django":   {"django", "python", []string{"with_django.py"}},
		"ADBC":     {"adbc", "python", []string{"with_adbc.py"}},
		"dbplyr":   {"dbplyr", "R", []string{"--vanilla", "--no-echo", "--file=dbplyr.R"}},
	} {
		t.Run(name, func(t *testing.T) {
			p.compare(t, append([]string{harness.Install(t, client.tool, client.program)}, client.args...)...)
		})
	}
	// PostgreSQL's information_schema, where these look for keys, hides them from a role that can only read.
	p.postgres.User = "postgres"
	for name, args := range map[string][]string{
		"Sequelize": {"sequelize.cjs"}, "Prisma": {"pull.cjs", "prisma"}, "drizzle-kit": {"pull.cjs", "drizzle-kit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("MODULES", filepath.Join(harness.Install(t, "orms", ""), "..", "node_modules"))
			p.compare(t, append([]string{onPath(t, "node")}, args...)...)
		})
	}
}
