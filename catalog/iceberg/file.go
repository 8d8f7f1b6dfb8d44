package iceberg

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
)

// firstPartitionID is where the ids of partition fields start if version 1 leaves them out.
const firstPartitionID = 1000

func (v *version) partitionFields(file ice.DataFile) []partitionField {
	for _, spec := range v.Specs {
		if spec.ID == file.SpecID() {
			return spec.Fields
		}
	}
	return nil
}

func (v *version) file(entry ice.ManifestEntry) (*tableformat.File, error) {
	data := entry.DataFile()
	o, err := v.object(data)
	file := &tableformat.File{Object: o, Rows: data.Count(), Partition: map[int]tableformat.Value{}}
	var periods []period
	values := data.Partition()
	for i, part := range v.partitionFields(data) {
		value, recorded := values[cmp.Or(part.ID, firstPartitionID+i)]
		column := slices.IndexFunc(v.table.Fields, func(f tableformat.Field) bool { return f.ID == part.Source })
		if value == nil || !recorded || column < 0 {
			continue
		}
		if part.Transform != "identity" {
			periods = append(periods, period{part, value})
		} else if constant := constantOf(&v.table.Fields[column], value); constant != nil {
			file.Partition[part.Source] = constant
		}
	}
	file.Stats = func(f *tableformat.Field) tableformat.Stats { return statsOf(data, periods, f) }
	return file, err
}

// constantOf returns an identity partition's value, or nil if it is not one of the column's present type.
func constantOf(f *tableformat.Field, value any) tableformat.Value {
	var text string
	switch value := value.(type) {
	case string:
		text = value
	case []byte:
		if f.Type.Kind != footer.Binary {
			return f.FromBound(footer.DecodeBound(value, f.Type, false))
		}
		text = string(value)
	case bool:
		text = strconv.FormatBool(value)
	case float32:
		text = strconv.FormatFloat(float64(value), 'g', -1, 64)
	case float64:
		text = strconv.FormatFloat(value, 'g', -1, 64)
	case uuid.UUID:
		text = value.String()
	case ice.DecimalLiteral:
		text = value.String()
	default:
		n, ok := integerOf(value)
		if _, isDate := value.(ice.Date); !ok || f.Type.Unit == time.Nanosecond || isDate && f.Type.Kind != footer.Date {
			return nil
		}
		return f.FromBound(footer.IntegerBound(n))
	}
	if constant, err := f.Parse(text); err == nil {
		return constant
	}
	return nil
}

func integerOf(value any) (int64, bool) {
	switch n := value.(type) {
	case int:
		return int64(n), true
	case int32:
		return int64(n), true
	case int64:
		return n, true
	case ice.Date:
		return int64(n), true
	case ice.Time:
		return int64(n), true
	case ice.Timestamp:
		return int64(n), true
	}
	return 0, false
}

func statsOf(data ice.DataFile, periods []period, f *tableformat.Field) tableformat.Stats {
	stats := tableformat.Stats{Nulls: -1}
	if nulls, known := data.NullValueCounts()[f.ID]; known {
		stats.Nulls = nulls
	}
	low, hasLow := data.LowerBoundValues()[f.ID]
	high, hasHigh := data.UpperBoundValues()[f.ID]
	// Java's writer merges the bounds of UUIDs as signed numbers, so they need not enclose the values.
	if hasLow && hasHigh && f.Type.Kind != footer.UUID {
		stats.Min, stats.Max = f.FromBound(footer.DecodeBound(low, f.Type, false)), f.FromBound(footer.DecodeBound(high, f.Type, true))
		return stats
	}
	for _, p := range periods {
		if from, to, ok := p.span(); ok && p.Source == f.ID {
			stats.Min, stats.Max = instantOf(f, from), instantOf(f, to)
		}
	}
	return stats
}

// period is the value of a hidden partition, which bounds a column that has no bounds of its own.
type period struct {
	partitionField
	value any
}

// span returns the microseconds at the two ends of a year, a month, a day or an hour. Before 1970
// early writers were off by one.
func (p period) span() (from, to int64, ok bool) {
	n, ok := integerOf(p.value)
	start := func(n int) time.Time {
		return map[string]time.Time{
			"year": time.Date(1970+n, 1, 1, 0, 0, 0, 0, time.UTC), "month": time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC),
			"day": time.Date(1970, 1, 1+n, 0, 0, 0, 0, time.UTC), "hour": time.Date(1970, 1, 1, n, 0, 0, 0, time.UTC),
		}[p.Transform]
	}
	const lastYear = 9999
	end := start(int(n) + 1)
	return start(int(n)).UnixMicro(), end.UnixMicro(), ok && n > 0 && !end.IsZero() && end.Year() <= lastYear
}

func instantOf(f *tableformat.Field, micros int64) tableformat.Value {
	if f.Type.Kind == footer.Date {
		micros /= (24 * time.Hour).Microseconds()
	}
	return f.FromBound(footer.IntegerBound(micros))
}
