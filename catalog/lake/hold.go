package lake

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
)

const (
	// A table's mostRecent newest files are recent for recentFor.
	mostRecent = 8
	recentFor  = 10 * time.Second
)

// holder implements catalog.Holder for local files.
type holder struct {
	// files is sorted by path, and newest by time.
	files, newest []*file
}

// newHolder returns nil on the systems where files cannot be held.
func newHolder(files []*file) catalog.Holder {
	if runtime.GOOS != "linux" {
		return nil
	}
	h, since := &holder{files: files}, time.Now().Add(-recentFor).UnixNano()
	for _, f := range files {
		if f.id.changed > since {
			h.newest = append(h.newest, f)
		}
	}
	slices.SortFunc(h.newest, func(a, b *file) int { return cmp.Compare(b.id.changed, a.id.changed) })
	h.newest = slices.Clone(h.newest[:min(len(h.newest), mostRecent)])
	return h
}

func (h *holder) Recent() (pieces []*catalog.Piece) {
	for _, f := range h.newest {
		if time.Since(time.Unix(0, f.id.changed)).Abs() < recentFor {
			pieces = append(pieces, &f.Piece)
		}
	}
	return pieces
}

func (h *holder) Hold(piece *catalog.Piece) catalog.HeldFile {
	at, found := slices.BinarySearchFunc(h.files, piece.Path, comparePath)
	if !found || piece.IsCopied() || h.files[at].outdated.Load() {
		return nil
	}
	opened, err := open(h.files[at].real)
	if err != nil {
		return nil
	}
	held := &heldFile{file: h.files[at], opened: opened, link: catalog.HeldFolder + "/" + strconv.Itoa(int(opened.Fd()))}
	// Going by the link also proves that the system has it.
	if id, err := identify(unix.Stat, held.link); err != nil || id != held.file.id {
		held.Close()
		return nil
	}
	return held
}

var errOtherVersion = errors.New("a file changed before its row groups were read")

// ownRowGroups returns a snapshot's RowGroups. Footers are read by path, where a query that holds
// a replaced file would find those of its successor, and skip rows by them.
func (t *table) ownRowGroups(snapshot *catalog.Snapshot) func(context.Context, []*catalog.Piece) (*catalog.Snapshot, error) {
	read := t.store.RowGroups(snapshot)
	return func(ctx context.Context, pieces []*catalog.Piece) (*catalog.Snapshot, error) {
		groups, err := read(ctx, pieces)
		if err == nil && snapshot.Changed(pieces) {
			return nil, errOtherVersion
		}
		return groups, err
	}
}

type heldFile struct {
	file   *file
	opened *os.File
	link   string
}

// Location differs for each version, since descriptors are used again and DuckDB caches footers by name.
func (h *heldFile) Location() string { return catalog.Spelling(h.file.ID>>8) + h.link }

func (h *heldFile) Unlinked() bool {
	var s unix.Stat_t
	err := unix.Fstat(int(h.opened.Fd()), &s)
	return err == nil && s.Nlink == 0 && s.Size == h.file.id.size && s.Mtim.Nano() == h.file.id.modified
}

func (h *heldFile) Close() { _ = h.opened.Close() }
