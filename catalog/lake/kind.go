package lake

import (
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/internal/pgerr"
)

// kind is the format and the column names of some rows.
type kind struct {
	format string
	// columns are folded and sorted.
	columns []string
	hasLog  bool
}

func kindOf(format string, names []string) *kind {
	k := &kind{format: strings.Replace(format, textfile.JSONLines, textfile.JSON, 1)}
	for _, name := range names {
		k.columns = append(k.columns, footer.FoldName(name))
	}
	slices.Sort(k.columns)
	return k
}

// commonplace matches the columns that any kind of rows may have.
var commonplace = regexp.MustCompile(`^((.*_)?id|name|title|description|type|status|(created|updated|deleted)_?at)$`)

// overlap compares the columns of two kinds.
type overlap struct {
	shared, narrower, all int
	// isTelling is set if a shared column is not commonplace.
	isTelling bool
}

func (k *kind) overlap(other *kind) (o overlap) {
	for _, name := range k.columns {
		if _, found := slices.BinarySearch(other.columns, name); found {
			o.shared++
			o.isTelling = o.isTelling || !commonplace.MatchString(name)
		}
	}
	o.narrower = min(len(k.columns), len(other.columns))
	o.all = len(k.columns) + len(other.columns) - o.shared
	return o
}

// resembles allows for columns that come and go over time, and for more of that between Parquet files that lie side by side.
// It does not take employees (id, name, salary) for departments (id, name) with a new column.
func (k *kind) resembles(other *kind, sideBySide bool) bool {
	o := k.overlap(other)
	switch {
	case k.hasLog || other.hasLog || k.format != other.format:
		return false
	case o.shared == o.all:
		return true
	case !o.isTelling:
		return false
	case sideBySide && k.format == parquet:
		return o.shared == o.narrower || 2*o.shared >= o.all
	case o.shared == o.narrower:
		return 2*o.shared >= o.all
	}
	return 3*o.shared >= 2*o.all
}

// firstUnlinked returns an item that is not linked to the first, not even by way of others. It reorders the rest.
func firstUnlinked[T any](items []T, linked func(a, b T) bool) (item T, found bool) {
	reached := min(1, len(items))
	for from := 0; from < reached; from++ {
		for i := reached; i < len(items); i++ {
			if linked(items[from], items[i]) {
				items[reached], items[i] = items[i], items[reached]
				reached++
			}
		}
	}
	if reached == len(items) {
		return item, false
	}
	return items[reached], true
}

// checkOneKind refuses files that are not one table's, such as 2024-01/orders.parquet and 2024-01/customers.parquet.
// Those whose names have one subject need less in common.
func (a *assembly) checkOneKind(files []*file) error {
	type example struct {
		path, subject string
		// isOnTop is set if it lies directly in the table's folder.
		isOnTop bool
		*kind
	}
	var examples []example
	for _, f := range onePerLayout(files) {
		names := make([]string, len(f.layout.stored))
		for i, column := range f.layout.stored {
			names[i] = column.Name
		}
		below := strings.TrimPrefix(f.Path, a.foundAt)
		examples = append(examples, example{f.Path, subjectOf(below), strings.Count(below, "/") <= 1, kindOf(a.format, names)})
	}
	other, found := firstUnlinked(examples, func(x, y example) bool {
		switch {
		case a.format == parquet && x.isOnTop && y.isOnTop && x.overlap(y.kind).shared > 0: // Columns come and go, whatever files are called.
			return true
		case x.subject != y.subject:
			return x.resembles(y.kind, true)
		case x.subject == "" && a.format != textfile.CSV: // Parts may be sparse, as with one for each type of event.
			return true
		}
		o := x.overlap(y.kind)
		return 2*o.shared >= o.narrower
	})
	if !found {
		return nil
	}
	return pgerr.New(pgerr.DatatypeMismatch, "table %q would mix different kinds of rows: %q and %q have too few columns in common", a.name.Name, examples[0].path, other.path).
		WithHint("Give each kind a folder of its own, or serve it by a glob such as 'export/*/orders.parquet'. To have one table all the same, name it in a configuration file.")
}
