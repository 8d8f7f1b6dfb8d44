package diskcache

import (
	"cmp"
	"slices"
)

// Range is the bytes from Offset up to End.
type Range struct{ Offset, End int64 }

// Len is the number of bytes.
func (r Range) Len() int64 { return r.End - r.Offset }

// joined sorts ranges, and joins those that are at most gap apart.
func joined(ranges []Range, gap int64) []Range {
	var out []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if last := len(out) - 1; last >= 0 && r.Offset-out[last].End <= gap {
			out[last].End = max(out[last].End, r.End)
		} else if r.Len() > 0 {
			out = append(out, r)
		}
	}
	return out
}

// without returns the parts of ranges that are not in holes. Both are joined.
func without(ranges, holes []Range) []Range {
	var left []Range
	for _, r := range ranges {
		for ; len(holes) > 0 && holes[0].Offset < r.End; holes = holes[1:] {
			if holes[0].Offset > r.Offset {
				left = append(left, Range{r.Offset, holes[0].Offset})
			}
			if r.Offset = max(r.Offset, holes[0].End); r.Offset >= r.End {
				break
			}
		}
		if r.Len() > 0 {
			left = append(left, r)
		}
	}
	return left
}

const (
	// maxRequest cuts a long range so that its parts arrive side by side.
	maxRequest = 4 << 20
	// One byte in wasteShare may be fetched only to save requests.
	wasteShare = 12
)

// bridged joins ranges across their smallest gaps, as far as the waste allows.
func bridged(ranges []Range) []Range {
	var gaps []int64
	budget := int64(0)
	for i, r := range ranges {
		if budget += r.Len() / wasteShare; i > 0 {
			gaps = append(gaps, r.Offset-ranges[i-1].End)
		}
	}
	slices.Sort(gaps)
	widest := int64(0)
	for i, gap := range gaps {
		if budget -= gap; budget >= 0 && (i+1 == len(gaps) || gaps[i+1] > gap) {
			widest = gap
		}
	}
	return joined(ranges, widest)
}

func requests(ranges []Range) []Range {
	var parts []Range
	for _, r := range ranges {
		for ; r.Len() > 0; r.Offset += maxRequest {
			parts = append(parts, Range{r.Offset, min(r.End, r.Offset+maxRequest)})
		}
	}
	return parts
}
