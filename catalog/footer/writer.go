package footer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/catalog"
)

// writer is what a footer tells of the program that wrote it, and so of that program's habits.
type writer struct {
	*fileMetadata
	// arrowCpp is the major version of Arrow's C++ library, which pyarrow and R use, or -1.
	arrowCpp int
	// arrow is nil, or has an entry for each column chunk.
	arrow []arrowLeaf
}

var (
	arrowCppVersion = regexp.MustCompile(`^parquet-cpp(?:-arrow)? version (\d+)\.`)
	duckDBVersion   = regexp.MustCompile(`^DuckDB version v(\d+)\.(\d+)`)
)

func writerOf(meta *fileMetadata, leaves int) *writer {
	w := &writer{fileMetadata: meta, arrowCpp: -1}
	if match := arrowCppVersion.FindStringSubmatch(meta.CreatedBy); match != nil {
		w.arrowCpp, _ = strconv.Atoi(match[1])
	}
	if schema, found := w.note("ARROW:schema"); found {
		w.arrow = arrowLeaves(schema, leaves)
	}
	return w
}

func (m *fileMetadata) note(key string) (value string, found bool) {
	for _, note := range m.Notes {
		if note.Key == key {
			return note.Value, true
		}
	}
	return "", false
}

func (w *writer) isArrowCppBefore(version int) bool { return w.arrowCpp >= 0 && w.arrowCpp < version }

func (w *writer) isDuckDB() bool      { return strings.HasPrefix(w.CreatedBy, "DuckDB") }
func (w *writer) isFastparquet() bool { return strings.HasPrefix(w.CreatedBy, "fastparquet") }

// durationUnit returns what a leaf counts if it holds durations, for which Parquet has no type, or else 0.
// fastparquet calls them times of day, and writes no real ones.
func (w *writer) durationUnit(f *field) time.Duration {
	switch {
	case f.Type.V != format.Int64:
	case f.converted(deprecated.TimeMicros) && w.isFastparquet():
		return time.Microsecond
	case w.arrow != nil && f.valueType() == Type{Kind: Integer, Bits: 64}:
		return w.arrow[f.leaf].duration
	}
	return 0
}

// mayBeCategorical reports whether a leaf may have been written straight from a dictionary. Its
// bounds can then be those of categories that no row has.
func (w *writer) mayBeCategorical(f *field, groups []rowGroup) bool {
	// DuckDB gives every dictionary a Bloom filter, but that of an enum.
	isEnum := func(g rowGroup) bool {
		chunk := &g.Columns[f.leaf].Metadata
		return chunk.DictionaryPage > 0 && chunk.BloomFilter == 0
	}
	switch {
	case w.arrow != nil:
		return w.arrow[f.leaf].dictionary
	case f.Type.V != format.ByteArray:
		return false
	}
	return w.arrowCpp >= 0 || w.isDuckDB() && slices.ContainsFunc(groups, isEnum)
}

// keptCount reports whether a leaf's statistics cover all its values. Of categorical text, Arrow counted
// no NULLs before version 6, and looked only at the first batch of a row group before version 11.
func (w *writer) keptCount(f *field) bool {
	return !w.isArrowCppBefore(11) || f.Type.V != format.ByteArray || !w.mayBeCategorical(f, w.RowGroups)
}

// countsNestedNulls reports whether the writer is known to count, for a leaf, the rows in which a struct above it is NULL.
func (w *writer) countsNestedNulls() bool {
	if version := duckDBVersion.FindStringSubmatch(w.CreatedBy); version != nil {
		major, _ := strconv.Atoi(version[1])
		minor, _ := strconv.Atoi(version[2])
		return major > 1 || major == 1 && minor >= 4
	}
	return w.arrowCpp >= 11 || strings.HasPrefix(w.CreatedBy, "parquet-mr")
}

// hasSoundOrder reports whether the writer compared a leaf's values as we do.
func (w *writer) hasSoundOrder(f *field, t Type, groups []rowGroup) bool {
	hasDictionary := func(g rowGroup) bool { return g.Columns[f.leaf].Metadata.DictionaryPage > 0 }
	isBytes := f.Type.V == format.ByteArray || f.Type.V == format.FixedLenByteArray
	switch {
	case t.Kind == Decimal && isBytes && w.isArrowCppBefore(4): // It misordered negative ones.
		return false
	case w.isFastparquet() && slices.ContainsFunc(groups, hasDictionary): // A categorical, in the order of its categories.
		return false
	case f.leaf < len(w.ColumnOrders):
		return w.ColumnOrders[f.leaf] != columnOrder{}
	}
	// With no stated order, only signed numbers have one. DuckDB long stated none, and kept to the usual.
	return !isBytes && !t.Unsigned || w.isDuckDB()
}

const (
	sparkVersion = "org.apache.spark.version"
	sparkSchema  = "org.apache.spark.sql.parquet.row.metadata"
)

func (w *writer) isSpark() bool {
	_, hasVersion := w.note(sparkVersion)
	_, hasSchema := w.note(sparkSchema)
	return hasVersion || hasSchema && strings.HasPrefix(w.CreatedBy, "parquet-mr")
}

// isLegacySpark reports whether Spark used the Julian calendar: always before a version, and since then if a key says so.
func (w *writer) isLegacySpark(before, key string) bool {
	version, _ := w.note(sparkVersion)
	_, isMarked := w.note(key)
	return isMarked || w.isSpark() && version < before
}

var utcNames = regexp.MustCompile(`^((Etc/)?(UTC|UCT|GMT|Universal|Zulu)|Z|(UTC|GMT)?[-+]00(:00)?)$`)

// calendar returns the Julian coding of a leaf's values, or Plain.
func (w *writer) calendar(f *field, t Type) catalog.CodingKind {
	legacy := w.isLegacySpark("3.0.0", "org.apache.spark.legacyDateTime")
	if f.Type.V == format.Int96 {
		legacy = w.isLegacySpark("3.1.0", "org.apache.spark.legacyINT96")
	}
	hiveProleptic, _ := w.note("writer.date.proleptic")
	zone, _ := w.note("org.apache.spark.timeZone")
	// Spark's timestamps without a zone came after the change of calendar.
	isInstant := t.Kind == Timestamp && (t.Zoned || f.LogicalType.Value == nil)
	switch {
	case t.Kind == Date && (legacy || hiveProleptic == "false"):
		return catalog.JulianDate
	case !isInstant || !legacy:
		return catalog.Plain
	case utcNames.MatchString(zone):
		return catalog.JulianTimestamp
	}
	return catalog.JulianLocalTimestamp
}
