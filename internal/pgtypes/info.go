package pgtypes

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:embed types.tsv
var typesTable string

// Info is a type's row in pg_type.
type Info struct {
	OID       OID
	Name      string // as in pg_type: int4
	SQLName   string // as in messages: integer
	Len       int16
	Kind      byte // typtype
	Category  byte
	Preferred bool
	Element   OID
	Array     OID
}

// Categories that type resolution singles out.
const (
	ArrayCategory   = 'A'
	StringCategory  = 'S'
	NumericCategory = 'N'
)

// All lists PostgreSQL's built-in types by OID.
var All = readTypes()

var byOID, byName = indexTypes()

func readTypes() []*Info {
	var all []*Info
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	for line := range strings.Lines(typesTable) {
		f := strings.Split(strings.TrimSpace(line), "\t")
		all = append(all, &Info{OID(number(f[0])), f[1], f[2], int16(number(f[3])), f[4][0], f[5][0], f[6] == "t", OID(number(f[7])), OID(number(f[8]))})
	}
	return all
}

func indexTypes() (map[OID]*Info, map[string]*Info) {
	oids, names := map[OID]*Info{}, map[string]*Info{}
	for _, info := range All {
		oids[info.OID], names[info.Name] = info, info
	}
	return oids, names
}

// ByOID returns a built-in type, or nil.
func ByOID(oid OID) *Info { return byOID[oid] }

// ByName returns a built-in type by its name in pg_type, or nil.
func ByName(name string) *Info { return byName[name] }
