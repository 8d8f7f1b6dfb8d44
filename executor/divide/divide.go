// Package divide puts the pieces that pruning has left into the groups that become fragments.
package divide

import (
	"slices"

	"splitql-proxy/executor/skip"
)

// MinCommon is the fewest pieces for which dropping a conjunct is worth a statement.
const MinCommon = 4

// Bytes adds up the candidates' sizes.
func Bytes(candidates []skip.Candidate) (bytes int64) {
	for _, c := range candidates {
		bytes += c.Piece.Bytes
	}
	return bytes
}

// Singly puts each candidate in a group of its own.
func Singly(candidates []skip.Candidate) [][]skip.Candidate {
	return slices.Collect(slices.Chunk(candidates, 1))
}

// Balance joins neighbouring units into count groups, or as many as there are units.
func Balance(units [][]skip.Candidate, count int) [][]skip.Candidate {
	left := int64(0)
	for _, unit := range units {
		left += Bytes(unit)
	}
	var groups [][]skip.Candidate
	for count = min(count, len(units)); count > 0; count-- {
		n, bytes := 0, int64(0)
		// A unit goes where most of it fits, and each later group gets at least one.
		for n == 0 || len(units)-n >= count && (count == 1 || bytes+Bytes(units[n])/2 < left/int64(count)) {
			bytes += Bytes(units[n])
			n++
		}
		groups, units, left = append(groups, slices.Concat(units[:n]...)), units[n:], left-bytes
	}
	return groups
}

// CutLarge cuts the pieces that are larger than a fragment's share along their row groups.
func CutLarge(candidates []skip.Candidate, count int) []skip.Candidate {
	share := max(1, Bytes(candidates)/int64(count))
	var parts []skip.Candidate
	for _, c := range candidates {
		groups := c.Piece.RowGroups
		cuts := min(len(groups), int((c.Piece.Bytes+share/2)/share))
		if cuts < 2 {
			parts = append(parts, c)
			continue
		}
		for i := range cuts {
			if part := c.RowGroups(i*len(groups)/cuts, (i+1)*len(groups)/cuts); part.Piece.Rows > 0 {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// CommonAndRest lets the bulk of the pieces do without the conjuncts that only the edges need.
func CommonAndRest(candidates []skip.Candidate) [][]skip.Candidate {
	groups := skip.ByNeeds(candidates)
	if len(groups) == 1 || len(groups[0]) < MinCommon {
		return [][]skip.Candidate{candidates}
	}
	return [][]skip.Candidate{groups[0], slices.Concat(groups[1:]...)}
}

// ByPath makes a group of each list of paths, and one of the rest.
func ByPath(candidates []skip.Candidate, named [][]string) [][]skip.Candidate {
	place := map[string]int{}
	for i, paths := range named {
		for _, path := range paths {
			place[path] = i + 1
		}
	}
	groups := make([][]skip.Candidate, len(named)+1)
	for _, c := range candidates {
		groups[place[c.Piece.Path]] = append(groups[place[c.Piece.Path]], c)
	}
	return slices.DeleteFunc(append(groups[1:], groups[0]), func(group []skip.Candidate) bool { return len(group) == 0 })
}
