package lake

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// A job of Spark or Hadoop works in scratchFolder, and leaves successMarker when it is done.
const scratchFolder, successMarker = "_temporary", "_SUCCESS"

const (
	// defaultQuiet is how long a table that has lost files must stay as it is to count as finished.
	defaultQuiet = 500 * time.Millisecond
	// A query looks every rewritePoll, and is refused after rewriteWait.
	rewritePoll, rewriteWait = 50 * time.Millisecond, 2 * time.Second
	// refillHolds is how long after a loss that new files in its place are taken for the same rewrite.
	refillHolds = time.Minute
)

// rewriteError says that a table is between two states, and would answer for neither.
type rewriteError struct{ client *pgerr.Error }

func (e rewriteError) Error() string { return e.client.Error() }
func (e rewriteError) Unwrap() error { return e.client }

func errRewriting(table catalog.Name, hint, format string, args ...any) error {
	return rewriteError{pgerr.New(pgerr.SerializationFailure, "table %q is being rewritten: "+format, append([]any{table.Name}, args...)...).WithHint("%s", hint)}
}

// awaitRewrite gives a writer a moment to finish. It holds no lock meanwhile.
func awaitRewrite(ctx context.Context, read func() (*catalog.Snapshot, error)) (*catalog.Snapshot, error) {
	for started := time.Now(); ; {
		snapshot, err := read()
		if err == nil || !errors.As(err, new(rewriteError)) || time.Since(started) > rewriteWait {
			return snapshot, err
		}
		select {
		case <-time.After(rewritePoll):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// job is a folder that has a scratchFolder and no successMarker.
type job struct {
	folder string
	// hadMarker is set if the marker was seen there before.
	hadMarker bool
}

// checkJobs refuses a table while a job overwrites one of its folders. One that appends leaves the marker and the old files.
func (a *assembly) checkJobs(jobs []job, now []*file) error {
	for _, j := range jobs {
		if before := below(a.published, j.folder); j.hadMarker || len(before) > 0 && len(missingFrom(now, before)) == len(before) {
			return errRewriting(a.name, "Run the query again. If no job is running, remove that folder.",
				"%q is there, and %s is not", j.folder+"/"+scratchFolder, successMarker)
		}
	}
	return nil
}

// below returns those of some sorted files that lie in a folder, at any depth.
func below(files []*file, folder string) []*file {
	start, _ := slices.BinarySearchFunc(files, folder+"/", comparePath)
	end, _ := slices.BinarySearchFunc(files, folder+string('/'+1), comparePath)
	return files[start:end]
}

// missingFrom returns the files whose paths are not among those of others. Both are sorted.
func missingFrom(others, files []*file) (missing []*file) {
	for _, f := range files {
		for len(others) > 0 && others[0] != f && others[0].Path < f.Path {
			others = others[1:]
		}
		if len(others) == 0 || others[0].Path != f.Path {
			missing = append(missing, f)
		}
	}
	return missing
}

// losses follows a table from the first loss of a file until it has come to rest.
type losses struct {
	// fewest is the least number of files that the table has had, and refills that of the new ones in emptied folders.
	fewest, refills int
	// shrank is when fewest last changed, and changed when either did.
	shrank, changed time.Time
}

// checkLosses refuses a table that is shrinking, or whose emptied folders are filling up. One that gains files as
// fast as it loses them, or gains them elsewhere, is streaming and comes to rest all the same.
// unfinished holds the paths of the files that are being written.
func (a *assembly) checkLosses(now []*file, unfinished []string) error {
	// The files that a link no longer leads to are still there: that change was atomic.
	lost := slices.DeleteFunc(missingFrom(now, a.published), func(f *file) bool { return !store.IsURL(f.Path) && exists(f.real) })
	if len(lost) == 0 {
		a.losses = nil
		return nil
	}
	folders, refills, isFilling := map[string]bool{}, 0, false
	for _, f := range lost {
		if folder := parent(f.Path); !folders[folder] {
			folders[folder] = true
			if len(below(lost, folder)) == len(below(a.published, folder)) {
				refills += len(below(now, folder))
				isFilling = isFilling || slices.ContainsFunc(unfinished, func(path string) bool { return strings.HasPrefix(path, folder+"/") })
			}
		}
	}
	if len(lost) == len(a.published) {
		refills, isFilling = len(now), len(unfinished) > 0
		for _, f := range now {
			folders[parent(f.Path)] = true
		}
	}
	switch l := a.losses; {
	case l == nil, len(now) < l.fewest:
		changed := lastChange(folders)
		a.losses = &losses{fewest: len(now), refills: refills, shrank: changed, changed: changed}
	case refills != l.refills && time.Since(l.shrank) < refillHolds:
		l.refills, l.changed = refills, lastChange(folders)
	}
	if isFilling && (refills == 0 || time.Since(a.losses.shrank) < refillHolds) {
		a.losses.changed = time.Now()
	}
	if time.Since(a.losses.changed) < a.quiet {
		return errRewriting(a.name, "Run the query again.", "%q is gone, and its files are still changing", lost[0].Path)
	}
	return nil
}

func exists(path string) bool {
	_, err := identify(unix.Stat, path)
	return !isAbsent(err)
}

// lastChange returns a time after which nothing in the folders has come or gone. One that has gone shows in the folder above.
func lastChange(folders map[string]bool) time.Time {
	var last int64
	for folder := range folders {
		if store.IsURL(folder) {
			return time.Now()
		}
		id, err := identify(unix.Stat, folder)
		for err != nil && strings.Contains(folder, "/") {
			folder = parent(folder)
			id, err = identify(unix.Stat, folder+"/")
		}
		last = max(last, id.changed)
	}
	return time.Unix(0, min(last, time.Now().UnixNano()))
}
