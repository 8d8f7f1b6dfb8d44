package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
)

// maxTypos is the most edits by which a suggested name differs from the one written.
const maxTypos = 3

// suggest hints at the one or two columns that a misspelt name is nearest to, by PostgreSQL's rule. table may be empty.
func suggest(err *pgerr.Error, table, name string, s *scope) error {
	var nearest []string
	least := maxTypos
	for ; s != nil; s = s.parent {
		for _, it := range s.items {
			if it.name == "" && !it.joined && slices.ContainsFunc(s.items, func(other *item) bool { return other.joined }) {
				continue // A join only repeats the columns of its members.
			}
			for _, c := range it.columns {
				// Those of Parquet files often differ only in case.
				if c.name != name && strings.EqualFold(c.name, name) && (table == "" || table == it.name) {
					return err.WithHint(`Perhaps you meant to reference the column "%s". Names keep their case only in double quotes.`, c.name)
				}
				typos := editDistance(c.name, name)
				if typos > len(name)/2 {
					continue
				}
				if table != "" {
					typos += editDistance(it.name, table)
				}
				if typos < least {
					least, nearest = typos, nil
				}
				if typos == least {
					nearest = append(nearest, fmt.Sprintf(`the column "%s.%s"`, cmp.Or(it.name, "unnamed_subquery"), c.name))
				}
			}
		}
	}
	if len(nearest) == 0 || len(nearest) > 2 {
		return err
	}
	return err.WithHint("Perhaps you meant to reference %s.", strings.Join(nearest, " or "))
}

// editDistance counts the characters to insert, delete or replace to make one name of the other.
func editDistance(from, to string) int {
	target := []rune(to)
	row := tree.Indexes(len(target) + 1)
	for _, r := range from {
		diagonal := row[0]
		row[0]++
		for i, other := range target {
			replaced := diagonal
			if r != other {
				replaced++
			}
			diagonal = row[i+1]
			row[i+1] = min(replaced, row[i]+1, row[i+1]+1)
		}
	}
	return row[len(target)]
}
