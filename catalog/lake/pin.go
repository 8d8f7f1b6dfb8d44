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
	fetched := false
	for _, piece := range snapshot.Pieces {
		if err := c.pin(piece); err != nil {
			return err
		}
		fetched = fetched || piece.Immutable || store.IsURL(piece.Path)
	}
	if fetched {
		snapshot.Fetch = c.store.Fetcher(snapshot, nil) // It checks the versions.
		return nil
	}
	snapshot.Changed = func(pieces []*catalog.Piece) bool {
		return slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool {
			id, err := identify(unix.Stat, piece.Location)
			return err != nil || id.String() != piece.Version
		})
	}
	return nil
}

func (c *Catalog) pin(piece *catalog.Piece) (err error) {
	piece.ID = catalog.NewPieceID()
	if piece.Deletes != nil {
		piece.Deletes = new(*piece.Deletes)
		piece.Deletes.Equal = slices.Clone(piece.Deletes.Equal)
		for i, keys := range piece.Deletes.Equal {
			piece.Deletes.Equal[i] = new(*keys)
			if err := c.pin(&piece.Deletes.Equal[i].Piece); err != nil {
				return err
			}
		}
	}
	isURL := store.IsURL(piece.Path)
	if !isURL && !piece.Immutable {
		return c.pinFile(piece)
	}
	if isURL && (!isWithin(piece.Path, c.urls) || slices.Contains(strings.Split(piece.Path, "/"), "..")) {
		return notServed(piece)
	}
	location, _, err := c.store.Locate(store.ObjectOf(piece))
	if err != nil || !isWithin(location, c.roots) {
		return notServed(piece)
	}
	piece.Location = catalog.Spelling(maphash.String(spellingSeed, piece.Version)>>48) + location
	return nil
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
