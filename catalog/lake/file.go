package lake

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
)

// file is one version of a Parquet file. Only outdated ever changes.
type file struct {
	catalog.Piece
	id     identity
	layout *layout
	stats  footer.PackedStats
	// partitions holds the values of layout.partitions.
	partitions []partitionValue
	// root is the real folder, or file, that the nearest link or table root above the file leads to.
	root string
	// outdated is set once the table has noticed that the file changed or went.
	outdated atomic.Bool
}

var errNotParquet = errors.New("it is not a Parquet file")

// readFile reads the footer of the file that a node leads to.
func readFile(n *node, layouts *layouts, spelling string) (*file, error) {
	if !utf8.ValidString(n.path) || !utf8.ValidString(n.real) {
		return nil, errors.New("its name is not UTF-8")
	}
	if n.root.claim(n.path) == dataIfParquet && !startsAsParquet(n.real) {
		return nil, errNotParquet
	}
	read, err := readFooter(n.real, n.id.size)
	if err != nil {
		return nil, err
	}
	f := newFile(n.root, read, layouts, catalog.Piece{Path: n.path, Location: spelling + n.real, Version: n.id.String(), Bytes: n.id.size})
	f.id, f.root = n.id, n.realRoot()
	return f, nil
}

func newFile(r *root, read *footer.Footer, layouts *layouts, piece catalog.Piece) *file {
	keys, values := partitionsOf(piece.Path[min(r.partitionsFrom, len(piece.Path)):])
	piece.ID, piece.Rows, piece.RowGroups = catalog.NewPieceID(), read.Rows, read.RowGroups
	return &file{Piece: piece, layout: layouts.intern(read.Columns, keys), stats: slices.Clone(read.Stats), partitions: values}
}

func readFooter(path string, size int64) (*footer.Footer, error) {
	opened, err := open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return footer.Read(opened, size)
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
	id, err := identify(unix.Stat, f.Location)
	return err == nil && id == f.id
}

func unreadable(path string, cause error) error {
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
