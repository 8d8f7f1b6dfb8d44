package duck

import (
	"fmt"
	"slices"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/vector"
)

var typeIDs = []api.Type{
	vector.Any: api.TypeAny, vector.Bool: api.TypeBoolean,
	vector.Int8: api.TypeTinyInt, vector.Int16: api.TypeSmallInt, vector.Int32: api.TypeInteger,
	vector.Int64: api.TypeBigInt, vector.HugeInt: api.TypeHugeInt,
	vector.Uint8: api.TypeUTinyInt, vector.Uint16: api.TypeUSmallInt,
	vector.Uint32: api.TypeUInteger, vector.Uint64: api.TypeUBigInt,
	vector.Float32: api.TypeFloat, vector.Float64: api.TypeDouble, vector.Decimal: api.TypeDecimal,
	vector.Date: api.TypeDate, vector.Time: api.TypeTime, vector.TimeTZ: api.TypeTimeTZ,
	vector.Timestamp: api.TypeTimestamp, vector.TimestampTZ: api.TypeTimestampTZ, vector.Interval: api.TypeInterval,
	vector.UUID: api.TypeUUID, vector.Text: api.TypeVarchar, vector.Blob: api.TypeBlob,
	vector.List: api.TypeList, vector.Struct: api.TypeStruct,
}

// consumeType converts a DuckDB type and frees it.
func consumeType(logical api.LogicalType) (vector.Type, error) {
	defer api.DestroyLogicalType(&logical)
	id := api.GetTypeId(logical)
	if id == api.TypeSQLNull {
		id = api.TypeInteger
	}
	kind := slices.Index(typeIDs, id)
	if kind < 0 {
		return vector.Type{}, fmt.Errorf("DuckDB type %d has no vector form", id)
	}
	t := vector.Of(vector.Kind(kind))
	switch t.Kind {
	case vector.Decimal:
		t.Width, t.Scale = api.DecimalWidth(logical), api.DecimalScale(logical)
	case vector.List:
		element, err := consumeType(api.ListTypeChildType(logical))
		return vector.ListOf(element), err
	case vector.Struct:
		for i := range api.StructTypeChildCount(logical) {
			field, err := consumeType(api.StructTypeChildType(logical, i))
			if err != nil {
				return t, err
			}
			t.Children = append(t.Children, field)
			t.Names = append(t.Names, api.StructTypeChildName(logical, i))
		}
	}
	return t, nil
}

// withTypes calls use with DuckDB's form of the types, which lives for that call.
func withTypes(types []vector.Type, use func([]api.LogicalType)) {
	logical := make([]api.LogicalType, len(types))
	for i, t := range types {
		withTypes(t.Children, func(children []api.LogicalType) {
			switch t.Kind {
			case vector.Decimal:
				logical[i] = api.CreateDecimalType(t.Width, t.Scale)
			case vector.List:
				logical[i] = api.CreateListType(children[0])
			case vector.Struct:
				logical[i] = api.CreateStructType(children, t.Names)
			default:
				logical[i] = api.CreateLogicalType(typeIDs[t.Kind])
			}
		})
	}
	use(logical)
	for _, t := range logical {
		api.DestroyLogicalType(&t)
	}
}
