package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// sinkLogFolder is where Spark's streaming sink lists the files that it has committed. Any others
// beside it are left from batches that failed, or were run again.
const sinkLogFolder = "_spark_metadata"

// sinks holds the logs that have a say in a table, by their sinks' folders.
type sinks map[string]*sinkLog

// update reads the logs of the given sinks, forgets all others, and reports whether anything has changed.
func (s sinks) update(ctx context.Context, files *store.Store, folders []string) (changed bool, err error) {
	before := len(s)
	maps.DeleteFunc(s, func(folder string, _ *sinkLog) bool { return !slices.Contains(folders, folder) })
	changed = len(s) != before
	for _, folder := range folders {
		if s[folder] == nil {
			s[folder], changed = &sinkLog{}, true
		}
		grew, err := s[folder].update(ctx, files, folder+"/"+sinkLogFolder+"/")
		if changed = changed || grew; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// entryOf returns the nearest log above a file, if there is one, and the file's path in it, or "".
func (s sinks) entryOf(path string) (log *sinkLog, entry string) {
	for folder := parent(path); len(s) > 0 && folder != ""; folder = parent(folder) {
		if log = s[folder]; log == nil {
			continue
		}
		// The folder may have been moved since the log was written.
		for _, entry := range log.committed[filepath.Base(path)] {
			if strings.HasSuffix(entry, path[len(folder):]) {
				return log, entry
			}
		}
		return log, ""
	}
	return nil, ""
}

func (s sinks) admit(path string) bool {
	log, entry := s.entryOf(path)
	return log == nil || entry != ""
}

// checkComplete returns an error if a committed file is not among the paths, of a sink that lies wholly within the folders.
func (s sinks) checkComplete(folders, paths []string) error {
	found := map[string]bool{}
	for _, path := range paths {
		_, entry := s.entryOf(path)
		found[entry] = true
	}
	for folder, log := range s {
		if !isWithin(folder, folders) {
			continue
		}
		for _, entries := range log.committed {
			if i := slices.IndexFunc(entries, func(entry string) bool { return !found[entry] }); i >= 0 {
				return pgerr.New(pgerr.IOError, "%q lists %q, which is not among the table's files", folder+"/"+sinkLogFolder, entries[i]).
					WithHint("To read the files that are left, choose them with a glob in a configuration file.")
			}
		}
	}
	return nil
}

// sinkLog has a file for each batch. Every so often one is compact, and repeats all before it.
type sinkLog struct {
	batches []store.Object
	parsed  tableformat.Memo[[]sinkEntry]
	// committed holds the files' paths as they were written, by their names.
	committed map[string][]string
}

type sinkEntry struct {
	path    string
	deleted bool
}

func (l *sinkLog) update(ctx context.Context, files *store.Store, folder string) (changed bool, err error) {
	listed, err := files.List(ctx, folder)
	if err != nil {
		return false, err
	}
	batches, err := currentBatches(listed)
	if err != nil {
		return false, store.Damaged(folder, err)
	}
	if slices.EqualFunc(batches, l.batches, func(a, b store.Object) bool { return a.Path == b.Path && a.Version == b.Version }) {
		return false, nil
	}
	key := func(i int) string { return batches[i].Path + "\x00" + batches[i].Version }
	parsed, err := l.parsed.All(ctx, len(batches), key, func(ctx context.Context, i int) ([]sinkEntry, error) {
		content, err := files.Read(ctx, batches[i])
		if err != nil {
			return nil, err
		}
		entries, err := parseBatch(string(content))
		return entries, store.Damaged(batches[i].Path, err)
	})
	if err != nil {
		return false, err
	}
	l.batches, l.committed = batches, map[string][]string{}
	for _, entry := range slices.Concat(parsed...) {
		name := filepath.Base(entry.path)
		l.committed[name] = slices.DeleteFunc(l.committed[name], func(path string) bool { return path == entry.path })
		if !entry.deleted {
			l.committed[name] = append(l.committed[name], entry.path)
		}
	}
	return true, nil
}

var batchName = regexp.MustCompile(`/(\d{1,18})(\.compact)?$`)

// currentBatches returns the last compact batch and those after it, in order.
func currentBatches(listed []store.Object) (batches []store.Object, err error) {
	byNumber := map[int64]store.Object{}
	last := int64(-1)
	for _, o := range listed {
		if match := batchName.FindStringSubmatch(o.Path); match != nil {
			number, _ := strconv.ParseInt(match[1], 10, 64)
			byNumber[number], last = o, max(last, number)
		}
	}
	for number := last; number >= 0; number-- {
		batch, found := byNumber[number]
		if !found {
			return nil, fmt.Errorf("it lacks batch %d", number)
		}
		if batches = append(batches, batch); strings.HasSuffix(batch.Path, ".compact") {
			break
		}
	}
	slices.Reverse(batches)
	return batches, nil
}

func parseBatch(content string) (entries []sinkEntry, err error) {
	version, rest, _ := strings.Cut(content, "\n")
	if strings.TrimSpace(version) != "v1" {
		return nil, errors.New("it does not start with v1")
	}
	for line := range strings.Lines(strings.TrimSpace(rest)) {
		path := gjson.Get(line, "path").Str
		if path == "" || !gjson.Valid(line) {
			return nil, errors.New("a line of it names no file")
		}
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		entries = append(entries, sinkEntry{path: path, deleted: gjson.Get(line, "action").Str == "delete"})
	}
	return entries, nil
}
