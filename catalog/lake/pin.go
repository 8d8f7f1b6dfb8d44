package lake

import (
	"context"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
)

// Pin makes a snapshot that another process took readable here, without listing a folder or reading
// a footer. It fails unless each piece lies within Roots and is the version that the snapshot saw.
func (c *Catalog) Pin(_ context.Context, snapshot *catalog.Snapshot) error {
	for _, piece := range snapshot.Pieces {
		pin := c.pinFile
		if store.IsURL(piece.Path) {
			pin, snapshot.Fetch = c.pinObject, c.store.Fetcher(snapshot, nil)
		}
		if err := pin(piece); err != nil {
			return err
		}
		piece.ID = catalog.NewPieceID()
	}
	if snapshot.Fetch != nil {
		return nil // What is fetched is the version that was asked for.
	}
	snapshot.Changed = func(pieces []*catalog.Piece) bool {
		return slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool {
			id, err := identify(unix.Stat, piece.Location)
			return err != nil || id.String() != piece.Version
		})
	}
	return nil
}

func (c *Catalog) pinObject(piece *catalog.Piece) (err error) {
	if !isWithin(piece.Path, c.urls) || slices.Contains(strings.Split(piece.Path, "/"), "..") {
		return notServed(piece)
	}
	piece.Location, _, err = c.store.Locate(store.ObjectOf(piece))
	return err
}

func isWithin(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
	})
}

func notServed(piece *catalog.Piece) error {
	return fmt.Errorf("%q is not among the files that this worker serves", piece.Path)
}

var spellingSeed = maphash.MakeSeed()

func (c *Catalog) pinFile(piece *catalog.Piece) error {
	real, err := filepath.EvalSymlinks(piece.Location)
	if err != nil || !isWithin(real, c.roots) {
		return notServed(piece)
	}
	id, err := identify(unix.Stat, real)
	// Until its clock tick has passed, a version may stand for more than one content.
	for err == nil && id.String() == piece.Version && id.recent() {
		time.Sleep(20 * time.Millisecond)
		id, err = identify(unix.Stat, real)
	}
	if err != nil || !id.isFile() || id.String() != piece.Version {
		return fmt.Errorf("%q has changed, or is a copy of the coordinator's file and not the same one", piece.Path)
	}
	// A version keeps its name from one fragment to the next, and with that its cached footer.
	piece.Location = catalog.Spelling(maphash.String(spellingSeed, piece.Version)>>16) + real
	return nil
}
