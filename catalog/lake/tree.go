package lake

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog/watch"
)

// tree mirrors a table's folders, and finds out which files have changed at a cost that follows
// the changes wherever the kernel reports them.
type tree struct {
	watcher *watch.Watcher[*node]
	inbox   *watch.Inbox[*node]
	roots   []*node
	// polled holds what can change without an event: roots, links, and whatever has no watch.
	polled map[*node]struct{}
	// touched holds the files that may have appeared, changed or gone, until the table reads them.
	touched map[*node]struct{}
	// faults holds what keeps the table from being read.
	faults map[*node]error
	// sinkLogs holds the folders named sinkLogFolder.
	sinkLogs map[*node]struct{}
	// scratch holds the folders named scratchFolder, and unmarked the paths of those that have lost their successMarker.
	scratch  map[*node]struct{}
	unmarked map[string]bool
	// required is set if a root that is missing is a fault.
	required bool
	// unwatched holds the files in watched folders that there was no watch left for. They were last
	// polled at swept, and are again once that is more than staleness ago.
	unwatched map[*node]struct{}
	swept     time.Time
	staleness time.Duration
}

// node is a name in a tree.
type node struct {
	root   *root
	parent *node
	// path is the name as listed, and real is the same with links resolved.
	path, real string
	id         identity
	// link is set for a symbolic link, and for a root, as any folder above it could be one.
	link bool
	// racy is set if id was taken too soon after a change to vouch for the content.
	racy bool
	// ambiguous is set if id may also have stood for another content, so that the piece needs an ID of its own.
	ambiguous bool
	gone      bool
	// isMarker is set once a successMarker has been found here.
	isMarker bool
	watch    *watch.Watch[*node]
	children map[string]*node
	// file is what the table last read here, and stays set if a later read fails.
	file *file
	// withheld is set if a sink's log had not committed the file when the table last looked.
	withheld bool
	// writing is set if the last event was a write, and progress if the last reading found the file unfinished.
	writing  bool
	progress *progress
}

// scrutiny is how much a visit takes on trust.
type scrutiny uint8

const (
	// glance trusts the events of whatever is watched.
	glance scrutiny = iota
	// relist trusts only identities.
	relist
	// reread follows an event: it is relist, and a file counts as changed whatever its identity.
	reread
)

func newTree(watcher *watch.Watcher[*node], roots []*root, staleness time.Duration, required bool) *tree {
	t := &tree{
		watcher: watcher, inbox: watcher.Inbox(), staleness: staleness, required: required,
		scratch: map[*node]struct{}{}, unmarked: map[string]bool{},
		sinkLogs: map[*node]struct{}{}, unwatched: map[*node]struct{}{},
		polled: map[*node]struct{}{}, touched: map[*node]struct{}{}, faults: map[*node]error{},
	}
	for _, r := range roots {
		n := &node{root: r, path: r.path, link: true}
		t.roots = append(t.roots, n)
		t.polled[n] = struct{}{}
	}
	return t
}

// update brings the tree up to date.
func (t *tree) update() {
	t.takeEvents()
	due := slices.Collect(maps.Keys(t.polled))
	if time.Since(t.swept) >= t.staleness {
		due, t.swept = slices.AppendSeq(due, maps.Keys(t.unwatched)), time.Now()
	}
	for _, n := range due {
		if !n.gone {
			t.visit(n, glance)
		}
	}
}

// linkedFolders lists the real folders that roots and links lead to, or into.
func (t *tree) linkedFolders() (folders []string) {
	for n := range t.polled {
		if n.link && n.id.isFolder() {
			folders = append(folders, n.real)
		} else if n.link && n.id.isFile() {
			folders = append(folders, parent(n.real))
		}
	}
	return folders
}

// touchIf touches the files at or below a node that pass a test.
func (t *tree) touchIf(n *node, test func(*node) bool) {
	if n.id.isFile() && test(n) {
		t.touched[n] = struct{}{}
	}
	for _, child := range n.children {
		t.touchIf(child, test)
	}
}

func (t *tree) takeEvents() {
	changes, lost := t.inbox.Take()
	for change, activity := range changes {
		n := change.Key
		switch {
		case n.gone:
		case change.Name == "":
			t.visit(n, reread)
		case n.children != nil:
			t.visitChild(n, change.Name, reread)
			n = n.children[change.Name]
		}
		if n != nil && activity != watch.Unknown {
			n.writing = activity == watch.Writing
		}
	}
	if lost {
		for _, root := range t.roots {
			t.touchIf(root, func(n *node) (was bool) { was, n.writing = n.writing, false; return was })
		}
		t.relistAll()
	}
}

// jobs lists the folders in which one seems to be at work.
func (t *tree) jobs() (jobs []job) {
	for n := range t.scratch {
		if n.parent.children[successMarker] == nil {
			jobs = append(jobs, job{folder: n.parent.path, hadMarker: t.unmarked[n.parent.path]})
		}
	}
	return jobs
}

func (t *tree) relistAll() {
	for _, n := range t.roots {
		t.visit(n, relist)
	}
}

func (t *tree) visitChild(parent *node, name string, how scrutiny) {
	n := parent.children[name]
	if n == nil {
		if !parent.root.notices(name, parent.parent == nil) {
			return
		}
		n = &node{root: parent.root, parent: parent, path: filepath.Join(parent.path, name)}
		parent.children[filepath.Base(n.path)] = n
	}
	t.visit(n, how)
}

func (t *tree) visit(n *node, how scrutiny) {
	delete(t.faults, n)
	id, real, err := n.locate()
	format, name := tableFormat(n.path), ""
	if n.parent != nil {
		name = filepath.Base(n.path)
	}
	switch {
	case isAbsent(err) && !n.link:
		t.remove(n)
		return
	case name == successMarker:
		delete(t.unmarked, n.parent.path)
		n.isMarker = true
		return
	case name == scratchFolder:
		t.scratch[n] = struct{}{}
		return
	case err != nil:
		t.clear(n)
		if !isAbsent(err) || n.root.claim(n.path) == data && (t.required || n.parent != nil) {
			t.faults[n] = unreadable(n.path, err)
		}
	case format != "" && n.root.yieldsTo(format):
		t.faults[n] = errFormat(format, n.path)
	case name == sinkLogFolder:
		t.sinkLogs[n] = struct{}{}
		return
	case id.isFolder() && n.root.enters(n.path) && !n.isInside(id.inode):
		t.visitFolder(n, id, real, how)
	case id.isFile() && n.root.claim(n.path) != notData:
		t.visitFile(n, id, real, how)
	case n.link:
		t.clear(n)
	default:
		t.remove(n)
		return
	}
	if n.link || t.faults[n] != nil || n.watch == nil && (id.isFolder() || id.hardLinked) {
		t.polled[n] = struct{}{}
	} else {
		delete(t.polled, n)
	}
	if n.id.isFile() && n.watch == nil && n.parent != nil && n.parent.watch != nil {
		t.unwatched[n] = struct{}{}
	} else {
		delete(t.unwatched, n)
	}
}

// locate identifies what the node's name leads to now.
func (n *node) locate() (id identity, real string, err error) {
	real = n.path
	if n.parent != nil {
		if n.parent.real != n.parent.path {
			real = filepath.Join(n.parent.real, filepath.Base(n.path))
		}
		id, err = identify(unix.Lstat, real)
		if n.link = err == nil && id.isLink(); !n.link {
			return id, real, err
		}
	}
	if id, err = identify(unix.Stat, real); err != nil || id == n.id && id.isFile() && n.real != "" {
		return id, n.real, err
	}
	real, err = filepath.EvalSymlinks(real)
	return id, real, err
}

// isInside detects a link that leads back to a folder above it.
func (n *node) isInside(folder inode) bool {
	for above := n.parent; above != nil; above = above.parent {
		if above.id.inode == folder {
			return true
		}
	}
	return false
}

func (t *tree) visitFolder(n *node, id identity, real string, how scrutiny) {
	if n.children == nil || id.inode != n.id.inode || real != n.real {
		t.clear(n)
		n.children, how = map[string]*node{}, relist
	}
	n.id, n.real = id, real
	if how == glance && n.watch != nil {
		return
	}
	if how != glance {
		t.rewatch(n) // before listing, so that no change falls between the two
	}
	names, err := listFolder(real)
	if err != nil && !isAbsent(err) {
		t.clear(n)
		t.faults[n] = unreadable(n.path, err)
		return
	}
	listed := make(map[string]bool, len(names))
	for _, name := range names {
		listed[name] = true
		// A glance comes to each folder without a watch by itself.
		if child := n.children[name]; how != glance || child == nil || child.children == nil {
			t.visitChild(n, name, relist)
		}
	}
	for name, child := range n.children {
		if !listed[name] {
			t.remove(child)
		}
	}
}

func listFolder(path string) ([]string, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	return folder.Readdirnames(0)
}

func (t *tree) visitFile(n *node, id identity, real string, how scrutiny) {
	doubtful := n.racy && (how == relist || n.watch == nil)
	if id == n.id && real == n.real && how != reread && !doubtful {
		return
	}
	if n.children != nil {
		t.clear(n)
	}
	wasTrusted := id == n.id && !n.racy
	n.id, n.real, n.racy = id, real, id.recent()
	n.ambiguous = n.racy || wasTrusted
	// Only a file's own watch sees a write through a hard link in another folder, or the making of one.
	if n.link || id.hardLinked || n.watch != nil || t.watcher.HasSpare() {
		t.rewatch(n)
	}
	t.touched[n] = struct{}{}
}

func (t *tree) rewatch(n *node) {
	old := n.watch
	n.watch = t.inbox.Add(n.real, n)
	old.Stop()
}

// clear forgets what a node led to, but keeps its name.
func (t *tree) clear(n *node) {
	for _, child := range n.children {
		t.remove(child)
	}
	if n.id.isFile() {
		t.touched[n] = struct{}{}
	}
	n.watch.Stop()
	n.id, n.real, n.watch, n.children = identity{}, "", nil, nil
}

func (t *tree) remove(n *node) {
	t.clear(n)
	n.gone = true
	delete(t.polled, n)
	delete(t.faults, n)
	delete(t.sinkLogs, n)
	delete(t.scratch, n)
	if n.isMarker {
		t.unmarked[n.parent.path] = true
	}
	delete(t.unwatched, n)
	if n.parent != nil {
		delete(n.parent.children, filepath.Base(n.path))
	}
}
