package lake

import (
	"errors"
	"os"
	"time"

	"splitql-proxy/catalog/watch"
)

const (
	// finishWait is how long a query waits for an unfinished file that it cannot do without.
	finishWait = 500 * time.Millisecond
	finishPoll = 5 * time.Millisecond
	// defaultGrowthHolds is how long a file that was seen growing counts as being written, though nobody is known to have it open.
	defaultGrowthHolds = 10 * time.Second
)

var errBeingWritten = errors.New("it is being written")

// progress is what has been seen of an unfinished file.
type progress struct {
	id identity
	// grew is set if it has been seen at a smaller size, and open if a writer had it open at the last look.
	grew, open bool
	// cause is what a query that needs it is told.
	cause error
}

// observe notes a file's state. The receiver is nil at first.
func (p *progress) observe(id identity, open bool, cause error) *progress {
	grew := p != nil && p.id.inode == id.inode && (id.size > p.id.size || p.grew && id.size == p.id.size)
	return &progress{id: id, grew: grew, open: open, cause: cause}
}

// awaited lists the unfinished files that a query cannot do without: those that nobody seems to be writing, and
// those that were part of the table, since leaving one out would give a smaller total.
func (t *table) awaited() []*node {
	var awaited []*node
	for n := range t.unfinished {
		isGrowing := n.progress.grew && time.Since(time.Unix(0, n.id.changed)) < t.growthHolds
		if n.file != nil || !n.progress.open && !isGrowing {
			awaited = append(awaited, n)
		}
	}
	return awaited
}

// isOpen reports whether a writer has the file open. Where the kernel does not say, the events tell.
func (n *node) isOpen(opened *os.File) bool {
	if is, known := watch.IsOpenForWriting(opened); known {
		return is
	}
	return n.writing
}

// isUnfinishedText stands in for the footer that text lacks. While a file is open it counts only if the user
// has named it or it was part of the table, and it has since gained whole lines, as a log does.
func (t *table) isUnfinishedText(n *node, opened *os.File) bool {
	if !n.isOpen(opened) {
		return false
	}
	var last [1]byte
	_, _ = opened.ReadAt(last[:], n.id.size-1) // What cannot be read does not end in a line.
	isNamed := t.configured && n.parent == nil
	return last[0] != '\n' || n.file == nil && !isNamed || n.file != nil && n.id.size < n.file.Bytes
}
