package textsearch

import (
	"slices"
	"strings"
)

// A rank counts a word once, so of cat and cat:* it keeps whichever is sorted first. To keep the same one as
// PostgreSQL, operands are sorted by its algorithm: Bentley and McIlroy's quicksort, which is not stable.

// The lengths at which that algorithm changes its method.
const (
	leastForQuicksort = 7
	mostForOneMedian  = 40
)

func compareOperands(a, b *Query) int { return strings.Compare(a.text, b.text) }

func sortOperands(operands []*Query) {
	if len(operands) < leastForQuicksort || slices.IsSortedFunc(operands, compareOperands) {
		slices.SortStableFunc(operands, compareOperands)
		return
	}
	swap(operands, 0, pivotOf(operands), 1)
	less, greater := partition(operands)
	sortOperands(less)
	sortOperands(greater)
}

// swap exchanges the runs of n operands that start at i and j.
func swap(operands []*Query, i, j, n int) {
	for k := range n {
		operands[i+k], operands[j+k] = operands[j+k], operands[i+k]
	}
}

func pivotOf(operands []*Query) int {
	first, middle, last := 0, len(operands)/2, len(operands)-1
	if len(operands) == leastForQuicksort {
		return middle
	}
	if len(operands) > mostForOneMedian {
		step := len(operands) / 8
		first = medianOf(operands, first, first+step, first+2*step)
		middle = medianOf(operands, middle-step, middle, middle+step)
		last = medianOf(operands, last-2*step, last-step, last)
	}
	return medianOf(operands, first, middle, last)
}

func medianOf(operands []*Query, i, j, k int) int {
	a, b, c := operands[i].text, operands[j].text, operands[k].text
	switch {
	case a < b && b < c, a >= b && b > c:
		return j
	case (a < b) == (a < c):
		return k
	}
	return i
}

// partition divides operands around the first. Its equals gather at both ends, and then move to the middle.
func partition(operands []*Query) (less, greater []*Query) {
	pivot, n := operands[0].text, len(operands)
	lessFrom, low, high, greaterTo := 1, 1, n-1, n-1
	for low <= high {
		switch {
		case operands[low].text == pivot:
			swap(operands, lessFrom, low, 1)
			lessFrom++
			low++
		case operands[low].text < pivot:
			low++
		case operands[high].text == pivot:
			swap(operands, high, greaterTo, 1)
			greaterTo--
			high--
		case operands[high].text > pivot:
			high--
		default:
			swap(operands, low, high, 1)
			low++
			high--
		}
	}
	lessCount, greaterCount := low-lessFrom, greaterTo-high
	moved := min(lessFrom, lessCount)
	swap(operands, 0, low-moved, moved)
	moved = min(greaterCount, n-1-greaterTo)
	swap(operands, low, n-moved, moved)
	return operands[:lessCount], operands[n-greaterCount:]
}
