package iceberg

import (
	"context"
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
func New(files *store.Store, name catalog.Name, location string, pinned *int64) *Reader {
	return newReader(files, name, pinned, func(ctx context.Context) (pointer, error) {
		if !IsMetadata(location) {
			return latestIn(ctx, files, location)
		}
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
	versions, err := versionsIn(ctx, files, location)
	return len(versions) > 0, err
}

func versionsIn(ctx context.Context, files *store.Store, folder string) (map[int][]store.Object, error) {
	objects, err := files.ListIf(ctx, folder+metadataFolder, IsMetadata)
	versions := map[int][]store.Object{}
	for _, o := range objects {
		if match := metadataName.FindStringSubmatch(path.Base(o.Path)); match != nil {
			number, _ := strconv.Atoi(match[1] + match[2])
			versions[number] = append(versions[number], o)
		} else {
			versions[unnumbered] = append(versions[unnumbered], o)
		}
	}
	return versions, err
}

// latestIn takes the highest version. Only a catalog knows better, and that is plain where two
// writers both wrote the last version, or a table was made twice in one folder.
func latestIn(ctx context.Context, files *store.Store, folder string) (pointer, error) {
	versions, err := versionsIn(ctx, files, folder)
	if err != nil {
		return pointer{}, err
	}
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
