package textfile

import (
	"slices"
	"strings"
)

// record is one of the first few of a CSV file.
type record struct {
	// cells have no spaces around them.
	cells []string
	// offset and end are where it lies in the text.
	offset, end int64
	// padded is set if a space follows each delimiter.
	padded bool
}

func (r *record) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func (r *record) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// isWords reports whether no cell is a number or a date.
func (r *record) isWords() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return formOf(cell).isValue() })
}

// isTitle is true of a line that fills only its first cell.
func (r *record) isTitle() bool { return r.filled() == 1 && r.cells[0] != "" }

// matches reports whether two records have the same fields, but for empty ones at the end.
func (r *record) matches(other *record) bool {
	shared := min(len(r.cells), len(other.cells))
	return strings.Join(r.cells[shared:], "")+strings.Join(other.cells[shared:], "") == "" && (shared > 1 || len(r.cells) == len(other.cells))
}

// records are those at the start of a file, without the empty ones.
type records []record

// headerPlace returns where the header is. Titles, notes and a row of group names may stand above it.
func (all records) headerPlace() int {
	widest := 0
	place := 0
	for i := range all {
		if filled := all[i].filled(); filled > max(widest, 1) && i > 0 && all.endsPreamble(i) && !all[place:].mayBeRowsAbove(i-place) {
			place = i
		}
		if !strings.HasPrefix(all[i].cells[0], "# ") {
			widest = max(widest, all[i].filled())
		}
	}
	return place
}

// endsPreamble reports whether a record that fills more cells than all above it shows that those are no rows.
func (all records) endsPreamble(i int) bool {
	r, above := &all[i], all[:i]
	if i+1 < len(all) && !r.matches(&all[i+1]) {
		return false
	}
	setOff, asWide := above[i-1].end < r.offset, len(above[0].cells) == len(r.cells)
	onlyTitles := !slices.ContainsFunc(above, func(line record) bool { return !line.isTitle() })
	onlyWords := !slices.ContainsFunc(above, func(line record) bool { return !line.isWords() })
	switch {
	case onlyTitles && onlyWords && (setOff && (!asWide || r.isWords()) || asWide && len(r.cells) > 2):
		return true
	case !r.isWords():
		return false
	case asWide:
		return all.namesValues(i) && (setOff || onlyWords)
	}
	return all.namesValues(i) || setOff
}

// mayBeRowsAbove reports whether the first record may be the header after all, and a wider one a row, a footnote or a second table.
func (all records) mayBeRowsAbove(i int) bool {
	first, r, above := &all[0], &all[i], all[:i]
	switch {
	case i+1 == len(all) && (r.padded || i+1 == headRecords):
		return true
	case first.filled() < 2 || !first.isWords() || strings.HasPrefix(first.cells[0], "# "):
		return false
	case first.cells[0] == "" && first.filled() == len(r.cells)-1 && above[i-1].end == r.offset:
		return true // pandas names no index.
	case i > 1 && len(first.cells) == len(r.cells) && first.filled() == len(r.cells)-1 && above[i-1].end == r.offset:
		return true // One column has no name.
	case i == 1 || !first.matches(&above[1]):
		return false
	}
	// Notes, such as "Account,123", are mostly pairs that start with a word.
	startsWithValue := slices.ContainsFunc(above[1:], func(line record) bool { return formOf(line.cells[0]).isValue() })
	return startsWithValue || first.filled() > 2 || !all.namesValues(i) || i > 2 && above.namesValues(0)
}

// namesValues reports whether a record has a word above a column of numbers or dates.
func (all records) namesValues(i int) bool {
	for column, cell := range all[i].cells {
		if f := formOf(cell); f.isValue() || f.isMissing {
			continue
		}
		balance := 0
		for _, below := range all[i+1:] {
			if f := formOf(below.cell(column)); f.isValue() {
				balance++
			} else if !f.isMissing {
				balance--
			}
		}
		if balance > 0 {
			return true
		}
	}
	return false
}
