package iceberg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

const (
	metadataFolder = "/metadata/"
	// unnumbered is the version of a file whose name has none.
	unnumbered = -1
)

var metadataName = regexp.MustCompile(`^(?:v(\d+)|(\d+)-[-0-9a-f]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// IsMetadata reports whether a file's name is that of a table's metadata.
func IsMetadata(name string) bool {
	return strings.HasSuffix(name, ".metadata.json") || strings.HasSuffix(name, ".metadata.json.gz")
}

// New reads the table in a folder or a metadata file, at its current snapshot unless one is pinned.
// With guess, the highest metadata file in a folder counts even if a catalog is in charge of the table.
func New(files *store.Store, name catalog.Name, location string, pinned *int64, guess bool) *Reader {
	if !IsMetadata(location) {
		// A pinned snapshot is the same in any metadata that has it.
		return newReader(files, name, pinned, (&folder{store: files, path: location, guess: guess || pinned != nil}).locate)
	}
	return newReader(files, name, pinned, func(ctx context.Context) (pointer, error) {
		o, err := files.Stat(ctx, location)
		home, _ := strings.CutSuffix(location, metadataFolder+path.Base(location))
		if home == location {
			home = ""
		}
		return pointer{path: location, version: o.Version, home: home}, err
	})
}

// Holds reports whether a path is Iceberg metadata, or a folder that has some.
func Holds(ctx context.Context, files *store.Store, location string) (bool, error) {
	if IsMetadata(location) {
		return true, nil
	}
	objects, err := files.ListIf(ctx, location+metadataFolder, IsMetadata)
	return len(objects) > 0, err
}

// folder finds the latest metadata of a table that has no catalog.
type folder struct {
	store *store.Store
	path  string
	guess bool
	// If prefixes is set, latest holds for as long as they list just what is in seen.
	latest   pointer
	prefixes []string
	seen     []string
}

// manyFiles take several requests to list, one after another.
const manyFiles = 1000

func (f *folder) locate(ctx context.Context) (_ pointer, err error) {
	if f.prefixes != nil && f.unchanged(ctx) {
		return f.latest, nil
	}
	listed := 0
	f.prefixes, f.seen = nil, nil
	objects, err := f.store.ListIf(ctx, f.path+metadataFolder, func(path string) bool { listed++; return IsMetadata(path) })
	if err == nil {
		f.latest, err = latestOf(objects, f.path)
	}
	if err == nil && !f.guess {
		err = f.checkCommitted(ctx, objects)
	}
	if match := metadataName.FindStringSubmatch(path.Base(f.latest.path)); err == nil && match != nil && listed > manyFiles && store.IsURL(f.path) {
		// A commit adds the next version, and a table that is made anew the first.
		number, _ := strconv.Atoi(match[1] + match[2])
		spelling := map[bool]string{true: "v%d.", false: "%05d-"}[match[1] != ""]
		for _, n := range slices.Compact([]int{0, number, number + 1}) {
			f.prefixes = append(f.prefixes, f.path+metadataFolder+fmt.Sprintf(spelling, n))
			f.seen = append(f.seen, versionsUnder(f.prefixes[len(f.prefixes)-1], objects))
		}
	}
	return f.latest, err
}

// checkCommitted returns an error unless the folder itself vouches for the latest file. Without a catalog,
// a writer commits by giving a file the name vN. With one, it leaves its file behind whether or not
// the catalog then takes it, as does a table that is dropped.
func (f *folder) checkCommitted(ctx context.Context, objects []store.Object) error {
	isCatalogs := func(o store.Object) bool {
		match := metadataName.FindStringSubmatch(path.Base(o.Path))
		return match == nil || match[1] == ""
	}
	if !slices.ContainsFunc(objects, isCatalogs) {
		return nil
	}
	hint, err := f.store.Get(ctx, f.path+metadataFolder+"version-hint.text", 0, -1)
	if err != nil && !store.Gone(err) {
		return err
	}
	// Tools that publish a catalog's table for readers of folders put the name of its current file there.
	stem, _, _ := strings.Cut(path.Base(f.latest.path), ".")
	if hinted, _, _ := strings.Cut(strings.TrimSpace(string(hint)), "."); hinted == stem {
		return nil
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "only its catalog knows which metadata file of the Iceberg table in %q is current", f.path).
		WithHint("In a configuration file, name the catalog in [[lakes]], or give a table the path of one metadata file, such as %q. "+
			"With guess_iceberg_version = true the highest counts, even if its commit failed.", f.latest.path)
}

func versionsUnder(prefix string, objects []store.Object) (versions string) {
	for _, o := range objects {
		if strings.HasPrefix(o.Path, prefix) && IsMetadata(o.Path) {
			versions += o.Path + o.Version
		}
	}
	return versions
}

func (f *folder) unchanged(ctx context.Context) bool {
	now := make([]string, len(f.prefixes))
	err := store.Each(ctx, len(now), func(ctx context.Context, i int) error {
		objects, err := f.store.List(ctx, f.prefixes[i])
		now[i] = versionsUnder(f.prefixes[i], objects)
		return err
	})
	return err == nil && slices.Equal(now, f.seen)
}

func byVersion(objects []store.Object) map[int][]store.Object {
	versions := map[int][]store.Object{}
	for _, o := range objects {
		if match := metadataName.FindStringSubmatch(path.Base(o.Path)); match != nil {
			number, _ := strconv.Atoi(match[1] + match[2])
			versions[number] = append(versions[number], o)
		} else {
			versions[unnumbered] = append(versions[unnumbered], o)
		}
	}
	return versions
}

// latestOf takes the highest version. Not even a guess is possible where two
// writers both wrote the last version, or a table was made twice in one folder.
func latestOf(objects []store.Object, folder string) (pointer, error) {
	versions := byVersion(objects)
	if len(versions) == 0 {
		return pointer{}, tableformat.ErrNoTable
	}
	latest := versions[slices.Max(slices.Collect(maps.Keys(versions)))]
	if len(versions) > 1 {
		latest = append(latest, versions[unnumbered]...)
	}
	for _, rivals := range [][]store.Object{latest, versions[0]} {
		if len(rivals) > 1 {
			return pointer{}, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "Iceberg metadata is ambiguous: nothing says whether %q or %q counts", rivals[0].Path, rivals[1].Path).
				WithHint("Name the table's catalog, or one metadata file, in a configuration file.")
		}
	}
	return pointer{path: latest[0].Path, version: latest[0].Version, home: folder}, nil
}
