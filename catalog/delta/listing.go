package delta

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"splitql-proxy/catalog/store"
)

// listing is the log's folder, or its end.
type listing struct {
	commits map[int64]store.Object
	// checkpoints holds the parts of a complete checkpoint for each version that has one.
	checkpoints map[int64][]store.Object
	latest      int64
}

func newListing() *listing {
	return &listing{commits: map[int64]store.Object{}, checkpoints: map[int64][]store.Object{}, latest: -1}
}

var logName = regexp.MustCompile(`/(\d{20})\.(json|checkpoint(?:\.\d{10}\.(\d{10})\.parquet|\.parquet|\.[-\w]{36}\.(?:json|parquet)))$`)

func (l *listing) add(objects []store.Object) {
	parts := map[string][]store.Object{}
	for _, o := range objects {
		match := logName.FindStringSubmatch(o.Path)
		if match == nil {
			continue
		}
		version, _ := strconv.ParseInt(match[1], 10, 64)
		switch count, _ := strconv.Atoi(match[3]); {
		case match[2] == "json":
			l.commits[version] = o
		case count == 0:
			l.checkpoints[version] = []store.Object{o}
		default:
			if parts[match[1]+match[3]] = append(parts[match[1]+match[3]], o); len(parts[match[1]+match[3]]) < count {
				continue
			}
			l.checkpoints[version] = parts[match[1]+match[3]]
		}
		l.latest = max(l.latest, version)
	}
}

// list takes a request for each thousand files, so in a bucket it starts from the last version that
// was read or checkpointed, if that is still there. A log is cleaned from its start.
func (r *Reader) list(ctx context.Context) (*listing, error) {
	if from := r.knownVersion(ctx); from >= 0 {
		l, err := r.listFrom(ctx, from)
		if err != nil || l.checkpoints[from] != nil || r.state.isAt(from, l) {
			return l, err
		}
	}
	l := newListing()
	objects, err := r.store.List(ctx, r.path+logFolder)
	l.add(objects)
	return l, err
}

// knownVersion returns -1 if it is best to list everything.
func (r *Reader) knownVersion(ctx context.Context) int64 {
	switch {
	case r.pinned != nil || !store.IsURL(r.path):
		return -1
	case r.state != nil:
		return r.state.version
	}
	hint, _ := r.store.Get(ctx, r.path+logFolder+"_last_checkpoint", 0, -1) // It is only a hint.
	if version := gjson.GetBytes(hint, "version"); version.Type == gjson.Number {
		return version.Int()
	}
	return -1
}

// versionsPerRequest is how many share all but their last two digits.
const versionsPerRequest = 100

func (r *Reader) listFrom(ctx context.Context, version int64) (*listing, error) {
	l := newListing()
	for block := version / versionsPerRequest; ; block++ {
		objects, err := r.store.List(ctx, fmt.Sprintf("%s%s%018d", r.path, logFolder, block))
		if l.add(objects); err != nil || l.latest != (block+1)*versionsPerRequest-1 {
			return l, err
		}
	}
}
