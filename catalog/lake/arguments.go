package lake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog/store"
)

// addArguments takes folders, files and globs. Files are named as they would be in their folder.
func (c *Catalog) addArguments(arguments []string) error {
	files := map[string][]entry{}
	for _, argument := range arguments {
		found, err := c.addArgument(argument)
		if err != nil {
			return err
		}
		for _, e := range found {
			if c.addRoot(e.path); !slices.Contains(files[parent(e.path)], e) {
				files[parent(e.path)] = append(files[parent(e.path)], e)
			}
		}
	}
	for folder, entries := range files {
		found := placesOf(folder, entries)
		for _, e := range entries {
			if !e.mayHoldRows() { // It is Parquet by another name.
				found.add(argumentName(e.name()), placeOf(e))
			}
		}
		for name, all := range found {
			for _, p := range all {
				p.isArgument = true
				c.finder.arguments.add(name, p)
			}
		}
	}
	return nil
}

// argumentName is tableName for what the user has asked for, however it is named.
func argumentName(name string) string { return cmp.Or(tableName(strings.TrimLeft(name, "._")), "data") }

// addArgument returns the files that are left to add.
func (c *Catalog) addArgument(argument string) (files []entry, err error) {
	if store.IsURL(argument) {
		return c.addURL(argument)
	}
	path, err := filepath.Abs(argument)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case err != nil && strings.ContainsAny(argument, globCharacters):
		return c.addLocalGlob(path)
	case err != nil:
		return nil, unreadable(argument, err)
	case info.IsDir():
		c.addFolder(&folder{path: path})
		return nil, nil
	case !info.Mode().IsRegular() || !hasDataExtension(path) && !startsAsParquet(path):
		return nil, fmt.Errorf("%q is not Parquet, nor named as CSV or JSON: give it a format in a configuration file", argument)
	}
	return []entry{{path: path}}, nil
}

func (c *Catalog) addURL(url string) (files []entry, err error) {
	if store.IsWeb(url) {
		path, err := c.addWebFile(url)
		return []entry{{path: path}}, err
	}
	switch url, err = strings.TrimRight(url, "/"), store.CheckURL(url); {
	case err != nil:
		return nil, err
	case strings.ContainsAny(url, globCharacters):
		c.addGlob(url, entry{path: url}.format())
	case hasDataExtension(url) && strings.Count(url, "/") > len("//"):
		return []entry{{path: url}}, nil
	default:
		c.addFolder(newRemoteFolder(c.store, url, c.staleness))
	}
	return nil, nil
}

// addWebFile returns a URL's path.
func (c *Catalog) addWebFile(url string) (string, error) {
	path, err := c.store.AddWebFile(url)
	if known, ok := c.webFiles[path]; ok && known != url && err == nil {
		return "", fmt.Errorf("two addresses differ only in their login or query: %q", path)
	}
	c.webFiles[path] = url
	return path, err
}

func (c *Catalog) addFolder(f *folder) {
	if !slices.ContainsFunc(c.finder.folders, func(other *folder) bool { return other.path == f.path }) {
		c.finder.folders = append(c.finder.folders, f)
		c.addRoot(f.path)
	}
}

// addLocalGlob makes one table of a glob's files. If they hold different kinds of rows, it returns them, as a shell would.
func (c *Catalog) addLocalGlob(glob string) ([]entry, error) {
	matches, err := doublestar.FilepathGlob(glob, doublestar.WithFilesOnly())
	if err != nil {
		return nil, fmt.Errorf("%q is neither a path that exists nor a valid glob", glob)
	}
	r := configuredRoot(glob)
	var files []entry
	for _, path := range matches {
		isVisible := !slices.ContainsFunc(strings.Split(r.relative(path), "/"), isHidden)
		if e := (entry{path: path}); isVisible && (e.mayHoldRows() || startsAsParquet(path)) {
			files = append(files, e)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%q matches no file of Parquet, CSV or JSON", glob)
	}
	hasPart := slices.ContainsFunc(files, func(e entry) bool { stem, _ := stemOf(e.name()); return isPart(stem) })
	if len(files) <= maxNames && !hasPart {
		if differ, _, err := new(outline).differ(context.Background(), c.store, files); differ || err != nil {
			return files, err
		}
	}
	preferred := slices.MinFunc(files, func(a, b entry) int {
		return slices.Index(preferredFormats, a.format()) - slices.Index(preferredFormats, b.format())
	})
	c.addGlob(glob, preferred.format())
	return nil, nil
}

var wildcards = regexp.MustCompile(`\[[^]]*]|\{[^}]*}|[*?]`)

// addGlob names a table after the last step of a glob that has a name: trips_*.parquet and trips/*/*.parquet give trips.
func (c *Catalog) addGlob(glob, format string) {
	name := ""
	for rest := glob; name == "" && rest != ""; rest = parent(rest) {
		step := filepath.Base(rest)
		if name = step; wildcards.MatchString(step) || hasDataExtension(step) || strings.Contains(step, "=") {
			name, _ = stemOf(wildcards.ReplaceAllString(strings.TrimSuffix(step, "*"), "-"))
			if isPart(name) {
				name = ""
			}
		}
	}
	c.finder.arguments.add(argumentName(name), &place{entry: entry{path: glob}, isArgument: true, matched: format})
	c.addRoot(configuredRoot(glob).path)
}
