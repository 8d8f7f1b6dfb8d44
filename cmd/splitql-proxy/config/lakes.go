package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog/iceberg"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/textfile"
)

// The formats of a Lake.
const (
	DuckLake = "ducklake"
	Iceberg  = "iceberg"
)

// Lake attaches every table of a catalog.
type Lake struct {
	Format string `toml:"format"`
	// Catalog is a database's file or URL, or the URL of a REST catalog.
	Catalog string `toml:"catalog"`

	// These are for DuckLake.
	DataPath string `toml:"data_path"`
	Snapshot *int64 `toml:"snapshot"`

	// These are for Iceberg.
	Name          string `toml:"name"`
	TokenEnv      string `toml:"token_env"`
	CredentialEnv string `toml:"credential_env"`
	Scope         string `toml:"scope"`
}

func (c *checker) checkLakes(lakes []Lake) {
	for i := range lakes {
		l, key := &lakes[i], "lakes."+strconv.Itoa(i)
		switch {
		case l.Format != DuckLake && l.Format != Iceberg:
			c.complain(key+".format", "a lake's format must be %q or %q", DuckLake, Iceberg)
		case l.Format == DuckLake && l.Name+l.TokenEnv+l.CredentialEnv+l.Scope != "":
			c.complain(key+".format", "name, token_env, credential_env and scope are for Iceberg")
		case l.Format == Iceberg && (l.DataPath != "" || l.Snapshot != nil):
			c.complain(key+".format", "data_path and snapshot are for DuckLake")
		}
		scheme, _, _ := strings.Cut(l.Catalog, "://")
		isServer := scheme == "postgres" || scheme == "postgresql" || l.Format == Iceberg && (scheme == "http" || scheme == "https")
		if !isServer {
			c.resolveData(key+".catalog", &l.Catalog)
		}
		if l.DataPath != "" {
			c.resolveData(key+".data_path", &l.DataPath)
		}
		for name, variable := range map[string]string{"token_env": l.TokenEnv, "credential_env": l.CredentialEnv} {
			if variable != "" && os.Getenv(variable) == "" {
				c.complain(key+"."+name, "the environment variable %s is not set", variable)
			}
		}
	}
}

// checkFormat takes the format of text files from their names, unless it is given.
func (c *checker) checkFormat(key string, table *Table) {
	path := cmp.Or(append([]string{table.Path}, table.Files...)...)
	if store.IsWeb(path) {
		path, _ = store.WebPath(path) // Its faults are reported with the path.
	}
	if table.Format == "" && !iceberg.IsMetadata(filepath.Base(path)) {
		table.Format = textfile.FormatOf(path)
	}
	switch option, problem := table.Check(table.Format); {
	case !slices.Contains([]string{"", textfile.CSV, textfile.JSONLines, textfile.JSON}, table.Format):
		c.complain(key+".format", "format must be %q, %q or %q: Parquet, Delta and Iceberg need none", textfile.CSV, textfile.JSONLines, textfile.JSON)
	case problem != "":
		c.complain(key+"."+option, "%s", problem)
	case table.Snapshot != nil && (table.Format != "" || len(table.Files) > 1):
		c.complain(key+".snapshot", "only a Delta or Iceberg table has snapshots")
	}
}
