package engine

import (
	"math/bits"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// rowTime is the guess for each row that a statement of an unknown shape reads.
	rowTime = 20 * time.Nanosecond
	// rememberedShapes bounds the shapes whose times are kept.
	rememberedShapes = 4096
)

// shape stands for statements that take about as long: they differ only in their constants and files, and read about as many rows.
type shape uint64

// shapeOf is an FNV hash that leaves out strings, and takes only the length of a number.
func shapeOf(statement Statement) shape {
	const prime = 1099511628211
	hash := shape(1+bits.Len64(uint64(statement.Rows))) * prime
	for sql := statement.SQL; sql != ""; {
		var code string
		code, sql, _ = strings.Cut(sql, "'")
		_, sql, _ = strings.Cut(sql, "'")
		for _, c := range []byte(code) {
			if '0' <= c && c <= '9' {
				c = '0'
			}
			hash = (hash ^ shape(c)) * prime
		}
	}
	return hash
}

// costs holds the processor time that a query last spent on each shape.
type costs struct {
	*simplelru.LRU[shape, *time.Duration]
}

func newCosts() costs {
	lru, _ := simplelru.NewLRU[shape, *time.Duration](rememberedShapes, nil) // Only a bad size fails.
	return costs{lru}
}

// cost is the time of one query's statements of one shape, such as the fragments of a stage. The admission's lock guards it.
type cost struct {
	// usual is shared by all queries. It rises while one of them runs, so that those that wait are known to be long.
	usual *time.Duration
	// used is its time so far, and least what it is taken to need after it was stopped.
	used, least time.Duration
}

func (c *cost) expected() time.Duration { return max(*c.usual, c.used, c.least) }

func (c *cost) charge(used time.Duration) {
	c.used += used
	*c.usual = max(*c.usual, c.used)
}

// discard takes back the time of a call that must start over. Doubling bounds how often that happens.
func (c *cost) discard(used time.Duration) {
	c.least = max(c.least, 2*used)
	c.used -= used
}

// turnFor returns the turn that a statement should ask for. One that reads few rows always tries the light lane first.
func (a *admission) turnFor(job *Job, statement Statement) *turn {
	key, guess := shapeOf(statement), time.Duration(statement.Rows)*rowTime
	a.mu.Lock()
	defer a.mu.Unlock()
	c := job.costs[key]
	if c == nil {
		usual, known := a.costs.Get(key)
		if !known {
			usual = new(guess)
			a.costs.Add(key, usual)
		}
		c = &cost{usual: usual}
		job.costs[key] = c
	}
	t := &turn{cost: c, arrived: job.arrived}
	if c.least == 0 && min(guess, *c.usual) < lightTime {
		t.lane = a.light
	}
	return t
}

// learn takes a query's times as the usual ones for their shapes.
func (a *admission) learn(job *Job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range job.costs {
		*c.usual = c.used
	}
}
