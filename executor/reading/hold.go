package reading

import (
	"slices"
	"sync"
	"sync/atomic"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/descriptors"
)

// fewHeld is how many files a scan may hold and still have its footers cached. A held file's name is seldom met again.
const fewHeld = 8

var (
	// allHeld counts the files that all queries hold, and mostHeld bounds that.
	allHeld  atomic.Int64
	mostHeld = sync.OnceValue(func() int64 { return int64(descriptors.ForHeldFiles()) })
)

// Hold keeps pieces readable until Close, even if they are replaced, as far as the system and the descriptors allow.
func (r *Reader) Hold(snapshot *catalog.Snapshot, pieces []*catalog.Piece) {
	if snapshot.Holder == nil {
		return
	}
	for _, piece := range pieces {
		// One query leaves half to the others.
		if int64(len(r.held)) >= mostHeld()/2 || allHeld.Load() >= mostHeld() {
			return
		}
		if r.held[piece.Location] != nil {
			continue
		}
		file := snapshot.Holder.Hold(piece)
		if file == nil {
			continue
		}
		if r.held == nil {
			r.held = map[string]catalog.HeldFile{}
		}
		r.held[piece.Location] = file
		allHeld.Add(1)
	}
}

// heldOf returns the files that are held of some pieces, or nil.
func (r *Reader) heldOf(pieces []*catalog.Piece) (held map[string]catalog.HeldFile) {
	if len(r.held) == 0 {
		return nil
	}
	for _, piece := range pieces {
		if file := r.held[piece.Location]; file != nil {
			if held == nil {
				held = map[string]catalog.HeldFile{}
			}
			held[piece.Location] = file
		}
	}
	return held
}

// Close lets go of the files that are held, once no statement reads them.
func (r *Reader) Close() {
	for _, file := range r.held {
		file.Close()
	}
	allHeld.Add(-int64(len(r.held)))
	r.held = nil
}

// HoldsMany reports whether some scan reads more than a few held files.
func (set Set) HoldsMany() bool {
	return slices.ContainsFunc(set, func(r scan.Request) bool { return len(r.Held) > fewHeld })
}

// changed reports whether a request may have read something else than its snapshot saw.
func changed(r scan.Request) bool {
	if r.Snapshot.Changed == nil {
		return false
	}
	// A held file can be replaced between the two questions.
	for exposed := linked(r, r.Pieces); r.Snapshot.Changed(exposed); {
		still := linked(r, exposed)
		if len(still) == len(exposed) {
			return true
		}
		exposed = still
	}
	return false
}

// linked leaves out the pieces that are held, and can change no more.
func linked(r scan.Request, pieces []*catalog.Piece) []*catalog.Piece {
	if r.Held == nil {
		return pieces
	}
	return slices.DeleteFunc(slices.Clone(pieces), func(piece *catalog.Piece) bool {
		file := r.Held[piece.Location]
		return file != nil && file.Unlinked()
	})
}
