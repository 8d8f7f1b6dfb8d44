package diskcache

import (
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"splitql-proxy/internal/guard"
)

// File is a local file of an object's size, with holes where nothing was fetched.
type File struct {
	cache *Cache
	path  string
	// The cache's lock guards these three.
	holders int
	bytes   int64
	place   *list.Element

	// vouched is set while some holder may be reading what a Fill has vouched for.
	vouched atomic.Bool

	// turn guards the fields below. It is a channel so that waiting for it can be cancelled.
	turn chan struct{}
	// seen is the file as we last left it.
	seen os.FileInfo
	// whole is the same for a file that Make wrote.
	whole os.FileInfo
	// checked holds the extents that are known to be intact, and present their bytes, joined.
	checked, unchecked []extent
	present            []Range
}

// extent is a record of the index.
type extent struct {
	Range
	Sum uint64
}

// Source passes a range of an object to use, possibly more than once if reading fails midway.
type Source func(ctx context.Context, r Range, use func(io.Reader) error) error

// requestsPerFile bounds the ranges of one file that are in flight.
const requestsPerFile = 32

// errRemoved keeps a new file, with its holes, from taking the name that a statement is about to open.
var errRemoved = errors.New("its copy in the disk cache was removed while it was in use")

// Path is the file's name.
func (f *File) Path() string { return f.path }

// Fill makes ranges of an object of the given size readable. If it must fetch, it takes the ranges ahead too.
func (f *File) Fill(ctx context.Context, size int64, ranges, ahead []Range, source Source) (err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { f.vouched.CompareAndSwap(false, err == nil) }()
	now, lost := os.Stat(f.path)
	if isSame := lost == nil && f.seen != nil && os.SameFile(now, f.seen) && now.Size() == size; !isSame && f.seen != nil && f.vouched.Load() {
		return errRemoved
	} else if !isSame || !now.ModTime().Equal(f.seen.ModTime()) {
		f.readIndex(size)
	}
	missing := without(joined(ranges, 0), f.present)
	if len(missing) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	data, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	f.check(data, missing)
	if missing = without(missing, f.present); len(missing) > 0 {
		missing = joined(slices.Concat(missing, ahead), 0)
	}
	err = f.fetch(ctx, data, size, missing, source)
	if f.seen, _ = data.Stat(); f.seen != nil {
		f.settle(diskBytes(f.seen))
	}
	return errors.Join(err, data.Close())
}

// readIndex forgets what was known, and takes the index's records as claims to be checked.
func (f *File) readIndex(size int64) {
	index, _ := os.ReadFile(indexOf(f.path)) // Without one, nothing is there.
	claims := make([]extent, len(index)/binary.Size(extent{}))
	_, _ = binary.Decode(index, binary.LittleEndian, claims) // The length fits.
	f.seen, f.checked, f.present = nil, nil, nil
	f.unchecked = slices.DeleteFunc(claims, func(e extent) bool { return e.Offset < 0 || e.End <= e.Offset || e.End > size })
}

// sum covers a range's place too, so that a damaged record cannot vouch for other bytes.
func (f *File) sum(r Range, content io.Reader) (uint64, error) {
	hash := xxh3.New()
	place, _ := binary.Append([]byte(filepath.Base(f.path)), binary.LittleEndian, r)
	_, _ = hash.Write(place)
	_, err := io.CopyN(hash, content, r.Len())
	return hash.Sum64(), err
}

// check accepts or drops the claims that overlap ranges.
func (f *File) check(data *os.File, ranges []Range) {
	f.unchecked = slices.DeleteFunc(f.unchecked, func(e extent) bool {
		if !slices.ContainsFunc(ranges, func(r Range) bool { return r.Offset < e.End && e.Offset < r.End }) {
			return false
		}
		if sum, err := f.sum(e.Range, io.NewSectionReader(data, e.Offset, e.Len())); err == nil && sum == e.Sum {
			f.checked, f.present = append(f.checked, e), append(f.present, e.Range)
		}
		return true
	})
	f.present = joined(f.present, 0)
}

func (f *File) fetch(ctx context.Context, data *os.File, size int64, missing []Range, source Source) error {
	if info, err := data.Stat(); err != nil || info.Size() != size {
		if err := data.Truncate(size); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	parts := requests(without(bridged(missing), f.present))
	bytes := int64(blockSize)
	for _, part := range parts {
		bytes += part.Len() + blockSize
	}
	if err := f.reserve(bytes); err != nil {
		return err
	}
	fetched := make([]extent, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsPerFile)
	for i, part := range parts {
		group.Go(func() (err error) {
			defer guard.Recover(&err)
			return source(ctx, part, func(content io.Reader) error {
				sum, err := f.sum(part, io.TeeReader(content, io.NewOffsetWriter(data, part.Offset)))
				if err == nil {
					fetched[i] = extent{part, sum}
				}
				return err
			})
		})
	}
	err := group.Wait()
	for _, e := range fetched {
		if e.Len() > 0 {
			f.checked, f.present = append(f.checked, e), append(f.present, e.Range)
		}
	}
	f.present = joined(f.present, 0)
	return errors.Join(err, f.writeIndex())
}

// writeIndex does not truncate, which makes some file systems flush. What is left over is only a claim.
func (f *File) writeIndex() error {
	index, err := os.OpenFile(indexOf(f.path), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(binary.Write(index, binary.LittleEndian, slices.Concat(f.checked, f.unchecked)), index.Close())
}
