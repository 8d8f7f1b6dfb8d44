package lake

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog/iceberg"
	"splitql-proxy/catalog/poll"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

const hiveACID = "Hive ACID"

var (
	duckLakeFile = regexp.MustCompile(`^ducklake-[-0-9a-f]{36}(-delete)?\.parquet$`)
	// hiveACIDFolder has seven digits, where a date would have eight.
	hiveACIDFolder  = regexp.MustCompile(`^(base_\d{7}|(delete_)?delta_\d{7}_\d{7}(_\d{4})?)(_v\d+)?$`)
	paimonSchema    = regexp.MustCompile(`/schema/schema-\d+$`)
	icebergManifest = regexp.MustCompile(`/metadata/(snap-\d+-.*|[-0-9a-f]{36}-m\d+)\.avro$`)
)

// tableFormat names the table format that the end of a path gives away, if any. Such a table's
// folder holds deleted and superseded rows beside the live ones.
func tableFormat(path string) string {
	switch name := filepath.Base(path); {
	case name == "_delta_log":
		return "Delta"
	case name == ".hoodie":
		return "Hudi"
	case iceberg.IsMetadata(name) && strings.ContainsRune("v0123456789", rune(name[0])), strings.HasSuffix(name, ".avro") && icebergManifest.MatchString(path):
		return "Iceberg"
	case strings.HasPrefix(name, "ducklake-") && duckLakeFile.MatchString(name):
		return "DuckLake"
	case strings.HasPrefix(name, "schema-") && paimonSchema.MatchString(path):
		return "Paimon"
	case hiveACIDFolder.MatchString(name):
		return hiveACID
	}
	return ""
}

func errFormat(format, path string) error {
	return pgerr.Unsupported("reading loose files of the %s table that %q belongs to", format, path).
		WithHint("They include deleted rows. Name a Delta or Iceberg table's own folder, or a DuckLake's catalog.")
}

// markerFolders are the sub-folders in which table formats and Spark's streaming sink keep their records.
var markerFolders = []string{"_delta_log", ".hoodie", "metadata", "schema", sinkLogFolder}

// marks is what a folder's markerFolders say of it.
type marks struct {
	// format is empty unless the folder is the home of such a table, as witness shows.
	format, witness string
	isSink          bool
}

// readMarks takes a folder that may not be listed for one without marks.
func readMarks(ctx context.Context, files *store.Store, folder string, markers []string) (m marks, err error) {
	listed := make([][]store.Object, len(markers))
	err = store.Each(ctx, len(markers), func(ctx context.Context, i int) (err error) {
		if listed[i], err = files.ListSome(ctx, folder+"/"+markers[i]+"/"); errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
	for i, objects := range listed {
		m.isSink = m.isSink || markers[i] == sinkLogFolder && len(objects) > 0
		for _, o := range objects {
			for _, path := range []string{folder + "/" + markers[i], o.Path} {
				if format := tableFormat(path); format != "" {
					m.format, m.witness = format, path
				}
			}
		}
	}
	return m, err
}

// surroundings knows the marks of the folders above tables, which no listing of a table would show.
type surroundings struct {
	store *store.Store
	// known holds a *localMarks or a *poll.Value[marks] by folder.
	known sync.Map
}

// localMarks holds for as long as the folder and its marker folders keep their identities.
type localMarks struct {
	marks
	ids map[string]identity
}

// remoteMarksHold is how long marks in object storage are kept, as they take several requests for each folder.
const remoteMarksHold = time.Minute

func (s *surroundings) marksOf(ctx context.Context, folder string) (marks, error) {
	if format := tableFormat(folder); format == hiveACID {
		return marks{format: format, witness: folder}, nil
	}
	known, found := s.known.Load(folder)
	if store.IsURL(folder) {
		if !found {
			read := func(ctx context.Context) (marks, error) { return readMarks(ctx, s.store, folder, markerFolders) }
			known, _ = s.known.LoadOrStore(folder, poll.New(remoteMarksHold, read))
		}
		return known.(*poll.Value[marks]).Current(ctx)
	}
	if found && known.(*localMarks).holds() {
		return known.(*localMarks).marks, nil
	}
	return s.readLocal(ctx, folder)
}

func (m *localMarks) holds() bool {
	for path, id := range m.ids {
		if now, _ := identify(unix.Stat, path); now != id {
			return false
		}
	}
	return true
}

func (s *surroundings) readLocal(ctx context.Context, folder string) (_ marks, err error) {
	id, _ := identify(unix.Stat, folder+"/")
	read, racy := &localMarks{ids: map[string]identity{folder + "/": id}}, id.recent()
	var present []string
	for _, marker := range markerFolders {
		if id, err := identify(unix.Stat, folder+"/"+marker); err == nil {
			present, read.ids[folder+"/"+marker], racy = append(present, marker), id, racy || id.recent()
		}
	}
	read.marks, err = readMarks(ctx, s.store, folder, present)
	read.isSink = slices.Contains(present, sinkLogFolder) // Its log may be empty as yet.
	if err == nil && !racy {
		s.known.Store(folder, read)
	}
	return read.marks, err
}

// inspect looks at the folders and all above them. It returns those that are streaming sinks, or an
// error if one is the home of a table format that matters.
func (s *surroundings) inspect(ctx context.Context, folders []string, matters func(format string) bool) (sinks []string, err error) {
	seen := map[string]bool{}
	for _, folder := range folders {
		// The folder above s3://bucket is s3:/, and that above /top is empty.
		for ; !seen[folder] && !strings.HasSuffix(folder, ":/"); folder = parent(folder) {
			seen[folder] = true
			m, err := s.marksOf(ctx, folder)
			switch {
			case err != nil:
				return nil, err
			case m.format != "" && matters(m.format):
				return nil, errFormat(m.format, m.witness)
			case m.isSink:
				sinks = append(sinks, folder)
			}
		}
	}
	return sinks, nil
}

// isOneTable reports whether a folder with the given entries is itself the home of a table with a log.
func isOneTable(ctx context.Context, files *store.Store, folder string, entries []string) (bool, error) {
	present := slices.DeleteFunc(entries, func(name string) bool { return !slices.Contains(markerFolders, name) })
	m, err := readMarks(ctx, files, folder, present)
	return (m.format != "" || m.isSink) && tableName(filepath.Base(folder)) != "", err
}
