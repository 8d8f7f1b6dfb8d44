package lake

import (
	"context"
	"slices"
	"strings"

	"splitql-proxy/catalog/store"
)

// lister finds the files of a table that is listed for each query.
type lister struct {
	store *store.Store
	above *surroundings
	roots []*root
	// walk lists a root's files, and perhaps others.
	walk func(context.Context, *root) ([]store.Object, error)
	// scratch holds the folders in which the last listing showed a scratchFolder. marked holds those that have
	// ever had a successMarker, and says whether they still do.
	scratch, marked map[string]bool
	// sinkFolders are those that the last listing showed.
	sinkFolders []string
	sinks       sinks
}

type listedObject struct {
	store.Object
	root *root
}

// list returns the files in order. A sink's log is read before its files are listed, as it is written after them.
func (l *lister) list(ctx context.Context) ([]listedObject, error) {
	for {
		if _, err := l.sinks.update(ctx, l.store, l.sinkFolders); err != nil {
			return nil, err
		}
		objects, sinkFolders, err := l.walkAll(ctx)
		if err != nil {
			return nil, err
		}
		if slices.Equal(sinkFolders, l.sinkFolders) {
			return l.committed(objects)
		}
		l.sinkFolders = sinkFolders
	}
}

func (l *lister) walkAll(ctx context.Context) (objects []listedObject, sinkFolders []string, err error) {
	walked := make([][]store.Object, len(l.roots))
	err = store.Each(ctx, len(l.roots), func(ctx context.Context, i int) (err error) {
		walked[i], err = l.walk(ctx, l.roots[i])
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	clear(l.scratch)
	for folder := range l.marked {
		l.marked[folder] = false
	}
	var unseen []string
	for i, r := range l.roots {
		for _, o := range walked[i] {
			visible, sink, err := l.follow(r, o.Path)
			switch {
			case err != nil:
				return nil, nil, err
			case sink != "":
				sinkFolders = append(sinkFolders, sink)
			case visible && r.claim(o.Path) != notData:
				objects = append(objects, listedObject{o, r})
			}
		}
		unseen = append(unseen, parent(r.path))
		if r.pattern != "" || tableFormat(r.path) != "" {
			unseen = append(unseen, r.path)
		}
	}
	above, err := l.above.inspect(ctx, unseen, l.roots[0].yieldsTo)
	slices.SortStableFunc(objects, func(a, b listedObject) int { return strings.Compare(a.Path, b.Path) })
	objects = slices.CompactFunc(objects, func(a, b listedObject) bool { return a.Path == b.Path })
	return objects, slices.Compact(slices.Sorted(slices.Values(append(sinkFolders, above...)))), err
}

// follow applies the rules for a tree to each step from a root to a file. If that is part of a sink's log, it returns the sink.
func (l *lister) follow(r *root, path string) (visible bool, sink string, err error) {
	if path == r.path || !strings.HasPrefix(path, r.path+"/") {
		return path == r.path, "", nil
	}
	end := len(r.path)
	for name := range strings.SplitSeq(path[end+1:], "/") {
		end += 1 + len(name)
		switch format := tableFormat(path[:end]); {
		case name != "" && !r.notices(name, end == len(r.path)+1+len(name)):
			return false, "", nil
		case format != "" && r.yieldsTo(format):
			return false, "", errFormat(format, path)
		case name == sinkLogFolder:
			return false, parent(path[:end]), nil
		case name == scratchFolder:
			l.scratch[parent(path[:end])] = true
			return false, "", nil
		case name == successMarker:
			l.marked[parent(path[:end])] = true
			return false, "", nil
		}
	}
	return !strings.HasSuffix(path, "/"), "", nil
}

// jobs lists the folders in which one seems to be at work.
func (l *lister) jobs() (jobs []job) {
	for folder := range l.scratch {
		if hasMarker, hadMarker := l.marked[folder]; !hasMarker {
			jobs = append(jobs, job{folder: folder, hadMarker: hadMarker})
		}
	}
	return jobs
}

func (l *lister) committed(objects []listedObject) ([]listedObject, error) {
	if len(l.sinks) == 0 {
		return objects, nil
	}
	var whole, paths []string
	for _, r := range l.roots {
		if r.pattern == "" {
			whole = append(whole, r.path)
		}
	}
	for _, o := range objects {
		paths = append(paths, o.Path)
	}
	return slices.DeleteFunc(objects, func(o listedObject) bool { return !l.sinks.admit(o.Path) }), l.sinks.checkComplete(whole, paths)
}
