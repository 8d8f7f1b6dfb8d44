package lake

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/internal/pgerr"
)

// file is one version of a file. Only outdated and adapted ever change.
type file struct {
	catalog.Piece
	id     identity
	layout *layout
	stats  footer.PackedStats
	// partitions holds the values of layout.partitions.
	partitions []string
	// real is its path with links resolved, if it is local.
	real string
	// text is nil for Parquet.
	text *textfile.Survey
	// adapted is the piece with the quirks or the mapping that it has in the latest snapshot, if any.
	adapted *catalog.Piece
	// root is the real folder, or file, that the nearest link or table root above the file leads to.
	root string
	// outdated is set once the table has noticed that the file changed or went.
	outdated atomic.Bool
}

var (
	errNotParquet = errors.New("it is not a Parquet file")
	errOtherRows  = errors.New("it holds rows that the table cannot read")
)

// readFile fills in what reading the file that a node leads to has found.
func (t *table) readFile(ctx context.Context, n *node, spelling string, r *reading) error {
	opened, err := open(n.real)
	if err != nil && n.root.claim(n.path) == strayIfParquet {
		return errNotParquet
	}
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	switch claim, err := n.root.settle(n.path, opened, n.id.size); {
	case err != nil:
		return err
	case claim == notData:
		return errNotParquet
	case claim == stray:
		return errOtherRows
	case !utf8.ValidString(n.path) || !utf8.ValidString(n.real):
		return errors.New("its name is not UTF-8")
	case n.root.format != parquet && t.isUnfinishedText(n, opened):
		r.open = true
		return errBeingWritten
	}
	f, err := t.describeFile(ctx, n, opened, catalog.Piece{Path: n.path, Location: spelling + n.real, Version: n.id.String(), Bytes: n.id.size})
	if err != nil {
		r.open = n.root.format == parquet && n.isOpen(opened)
		return err
	}
	f.id, f.real, f.root = n.id, n.real, n.realRoot()
	if n.ambiguous {
		f.ID = rand.Uint64()
	}
	if f.IsCopied() {
		// The copy is kept by version, which may stand for more than one content until its clock tick has passed.
		for n.id.recent() {
			time.Sleep(finishPoll)
		}
		if f.Location, f.root, err = t.store.Locate(store.ObjectOf(&f.Piece)); err != nil {
			return err
		}
	}
	r.file = f
	return nil
}

func (t *table) describeFile(ctx context.Context, n *node, opened *os.File, piece catalog.Piece) (*file, error) {
	switch {
	case n.root.format != parquet && n.ambiguous:
		return t.newTextFile(ctx, n.root, piece, opened, nil)
	case n.root.format != parquet:
		return t.newTextFile(ctx, n.root, piece, opened, t.surveys)
	}
	read, err := footer.Read(opened, n.id.size)
	if err != nil {
		return nil, err
	}
	return newFile(n.root, read, &t.layouts, piece), nil
}

// pieceWith returns the same pointer for as long as the quirks stay the same.
func (f *file) pieceWith(quirks []catalog.ColumnQuirk) *catalog.Piece {
	if quirks == nil {
		return &f.Piece
	}
	if f.adapted == nil || !slices.Equal(f.adapted.Quirks, quirks) {
		f.adapted = new(f.Piece)
		f.adapted.Quirks = quirks
	}
	return f.adapted
}

func newFile(r *root, read *footer.Footer, layouts *layouts, piece catalog.Piece) *file {
	keys, values := partitionsOf(piece.Path[min(r.partitionsFrom, len(piece.Path)):], read.CreatedBy)
	piece.Mended = read.NeedsMending
	piece.ID, piece.Rows, piece.RowGroups = catalog.PieceID(&piece, r.partitionsFrom), read.Rows, read.RowGroups
	return &file{Piece: piece, layout: layouts.intern(read.Columns, keys), stats: slices.Clone(read.Stats), partitions: values}
}

func startsAsParquet(path string) bool {
	opened, err := open(path)
	if err != nil {
		return !isAbsent(err) // It may be data, so let reading it fail aloud.
	}
	defer func() { _ = opened.Close() }()
	is, _ := footer.HasMagic(opened)
	return is
}

// open does not hang if a pipe has taken the file's place.
func open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) }

// realRoot returns where the nearest link on the way to a file leads.
func (n *node) realRoot() string {
	if n.link && n.parent != nil {
		return filepath.Dir(n.real)
	}
	for !n.link {
		n = n.parent
	}
	return n.real
}

// intact reports whether the file system still describes the file as it did.
func (f *file) intact() bool {
	id, err := identify(unix.Stat, f.real)
	return err == nil && id == f.id
}

func unreadable(path string, cause error) error {
	if errors.As(cause, new(*pgerr.Error)) {
		return cause
	}
	code := pgerr.DataCorrupted
	var pathError *fs.PathError
	if errors.As(cause, &pathError) {
		cause = pathError.Err
	}
	if errors.As(cause, new(unix.Errno)) {
		code = pgerr.IOError
	}
	return pgerr.New(code, "could not read %q: %v", path, cause)
}
