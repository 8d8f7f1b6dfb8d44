package physical

import (
	"slices"

	"splitql-proxy/planner/prune"
)

// bytesOf adds up the candidates' sizes.
func bytesOf(candidates []prune.Candidate) (bytes int64) {
	for _, c := range candidates {
		bytes += c.Piece.Bytes
	}
	return bytes
}

// singly puts each candidate in a group of its own.
func singly(candidates []prune.Candidate) [][]prune.Candidate {
	return slices.Collect(slices.Chunk(candidates, 1))
}

// balance joins neighbouring units into count groups, or as many as there are units.
func balance(units [][]prune.Candidate, count int) [][]prune.Candidate {
	left := int64(0)
	for _, unit := range units {
		left += bytesOf(unit)
	}
	var groups [][]prune.Candidate
	for count = min(count, len(units)); count > 0; count-- {
		n, bytes := 0, int64(0)
		// A unit goes where most of it fits, and each later group gets at least one.
		for n == 0 || len(units)-n >= count && (count == 1 || bytes+bytesOf(units[n])/2 < left/int64(count)) {
			bytes += bytesOf(units[n])
			n++
		}
		groups, units, left = append(groups, slices.Concat(units[:n]...)), units[n:], left-bytes
	}
	return groups
}

// cutLarge cuts the pieces that are larger than a fragment's share along their row groups.
func cutLarge(candidates []prune.Candidate, count int) []prune.Candidate {
	share := max(1, bytesOf(candidates)/int64(count))
	var parts []prune.Candidate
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

// byPath makes a group of each list of paths, and one of the rest.
func byPath(candidates []prune.Candidate, named [][]string) [][]prune.Candidate {
	place := map[string]int{}
	for i, paths := range named {
		for _, path := range paths {
			place[path] = i + 1
		}
	}
	groups := make([][]prune.Candidate, len(named)+1)
	for _, c := range candidates {
		groups[place[c.Piece.Path]] = append(groups[place[c.Piece.Path]], c)
	}
	return slices.DeleteFunc(append(groups[1:], groups[0]), func(group []prune.Candidate) bool { return len(group) == 0 })
}
