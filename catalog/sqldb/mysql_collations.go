package sqldb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/vector"
)

// mysqlCollations holds, by a server's name for each collation that has been met, its name here.
type mysqlCollations struct{ known sync.Map }

// of returns the collation of each of some text columns.
func (c *mysqlCollations) of(ctx context.Context, r genericReader, from string, names []string) ([]string, error) {
	var calls, theirs []string
	for _, name := range names {
		calls = append(calls, fmt.Sprintf("charset(min(%s)), collation(min(%[1]s))", name))
	}
	err := r.each(ctx, "SELECT "+strings.Join(calls, ", ")+" FROM "+from+" WHERE FALSE", func(row [][]byte) error {
		for _, cell := range row {
			theirs = append(theirs, string(cell))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	collations := make([]string, len(names))
	for i := range names {
		collation := mysqlCollation{charset: theirs[2*i], name: theirs[2*i+1]}
		found, known := c.known.Load(collation)
		if !known {
			if found, err = collation.learn(ctx, r); err != nil {
				return nil, err
			}
			c.known.Store(collation, found)
		}
		collations[i] = found.(string)
	}
	return collations, nil
}

type mysqlCollation struct{ charset, name string }

// applied gives a text the collation.
func (c mysqlCollation) applied(sql string) string {
	return "CONVERT(" + sql + " USING " + backquote(c.charset) + ") COLLATE " + backquote(c.name)
}

// learn asks the server for the collation's weights, so that it means here just what it does there.
func (c mysqlCollation) learn(ctx context.Context, r genericReader) (string, error) {
	if c.name == "binary" || c.name == "utf8mb4_0900_bin" || c.name == "utf8mb4_nopad_bin" {
		return "", nil
	}
	name := "MySQL's collation " + c.name
	unknown := collate.Foreign{Kind: collate.Nondeterministic, Name: name}.Collation()
	weights, err := c.weights(ctx, r)
	if refusal := new(mysql.MySQLError); errors.As(err, &refusal) && bytes.HasPrefix(refusal.SQLState[:], []byte("42")) {
		return unknown, nil // a server that speaks MySQL's protocol need not have all of its functions
	}
	if err != nil {
		return "", err
	}
	probe, expected := letterPairs(), ""
	for _, letter := range probe {
		expected += weights[letter]
	}
	spaces, weighed := collate.SpacesCount, ""
	err = r.each(ctx, "SELECT weight_string("+c.applied(vector.Quote(probe))+"), "+c.applied("'a'")+" = 'a '", func(row [][]byte) error {
		weighed = string(row[0])
		if string(row[1]) == "1" {
			spaces = collate.SpacesPad
		}
		return nil
	})
	if weighed != expected {
		// It has several levels, as with accents and then case, or letters such as the Czech ch.
		return unknown, err
	}
	return collate.ByWeights(name, weights, spaces), err
}

// letterPairs has each letter followed by each other.
func letterPairs() string {
	var pairs []byte
	for first := byte('a'); first <= 'z'; first++ {
		for second := byte('a'); second <= 'z'; second++ {
			pairs = append(pairs, first, second)
		}
	}
	return string(pairs)
}

// weights reads those of the characters that the character set has in Unicode's first two planes.
// The other planes hold only rare ideographs and private characters.
func (c mysqlCollation) weights(ctx context.Context, r genericReader) (map[rune]string, error) {
	digits := "SELECT 0 AS n"
	for n := 1; n < 16; n++ {
		digits += " UNION ALL SELECT " + strconv.Itoa(n)
	}
	points := fmt.Sprintf("SELECT p.n * 65536 + a.n * 4096 + b.n * 256 + c.n * 16 + d.n AS n FROM (%s) p, (%[1]s) a, (%[1]s) b, (%[1]s) c, (%[1]s) d WHERE p.n < 2", digits)
	character := c.applied("CONVERT(unhex(lpad(hex(n), 8, '0')) USING utf32)")
	query := "SELECT n, weight_string(" + character + ") FROM (" + points + ") points " +
		"WHERE CASE WHEN n BETWEEN 55296 AND 57343 THEN FALSE ELSE hex(CONVERT(" + character + " USING utf32)) = lpad(hex(n), 8, '0') END"
	weights := map[rune]string{}
	return weights, r.each(ctx, query, func(row [][]byte) error {
		point, err := strconv.ParseInt(string(row[0]), 10, 32)
		weights[rune(point)] = string(row[1])
		return err
	})
}
