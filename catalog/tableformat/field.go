package tableformat

import (
	"strconv"
	"strings"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Shape says what a field's Children are.
type Shape uint8

// The shapes.
const (
	Scalar Shape = iota
	Struct       // its fields
	List         // its element
	Map          // its key and value
)

// Field is a column, or a part of a nested one.
type Field struct {
	ID   int
	Name string
	// Source is its name in files that are read by name.
	Source   string
	Shape    Shape
	Type     footer.Type // of a Scalar
	Children []Field
	// Default is its value in files that lack it, as DuckDB reads text, or nil for NULL.
	Default *string
	// Partition is set for a column that no file stores.
	Partition bool
}

// The scalar types that formats have in common.
var (
	Boolean     = footer.Type{Kind: footer.Bool}
	SmallInt    = footer.Type{Kind: footer.Integer, Bits: 16}
	Integer     = footer.Type{Kind: footer.Integer, Bits: 32}
	BigInt      = footer.Type{Kind: footer.Integer, Bits: 64}
	Real        = footer.Type{Kind: footer.Float, Bits: 32}
	Double      = footer.Type{Kind: footer.Float, Bits: 64}
	Date        = footer.Type{Kind: footer.Date}
	Time        = footer.Type{Kind: footer.Time, Unit: time.Microsecond}
	Timestamp   = footer.Type{Kind: footer.Timestamp, Unit: time.Microsecond}
	TimestampTZ = footer.Type{Kind: footer.Timestamp, Unit: time.Microsecond, Zoned: true}
	Text        = footer.Type{Kind: footer.Text}
	Binary      = footer.Type{Kind: footer.Binary}
	UUID        = footer.Type{Kind: footer.UUID}
)

// InNanoseconds returns a time's or a timestamp's type with that unit.
func InNanoseconds(t footer.Type) footer.Type {
	t.Unit = time.Nanosecond
	return t
}

// ScalarType finds a type by its name among a format's own, or reads decimal(p,s). It refuses any other.
func ScalarType(format, name string, types map[string]footer.Type) (footer.Type, error) {
	if t, ok := types[name]; ok {
		return t, nil
	}
	if arguments, ok := strings.CutPrefix(strings.TrimSuffix(name, ")"), "decimal("); ok {
		p, s, _ := strings.Cut(strings.ReplaceAll(arguments, " ", ""), ",")
		precision, _ := strconv.ParseUint(p, 10, 8)
		if scale, err := strconv.ParseUint(s, 10, 8); err == nil && precision >= 1 && precision <= 38 && scale <= precision {
			return footer.Type{Kind: footer.Decimal, Precision: uint8(precision), Scale: uint8(scale)}, nil
		}
	}
	return footer.Type{}, pgerr.Unsupported("the %s type %s", format, name)
}

// Postgres returns the type that clients see, which is that of the same values in a loose file.
func (f *Field) Postgres() pgtypes.Type {
	switch {
	case f.Shape == Scalar:
		return f.Type.Postgres()
	case f.Shape == List && f.Children[0].Shape != List:
		return f.Children[0].Postgres().Array()
	}
	return pgtypes.Of(pgtypes.JSONB)
}

// DuckType returns the type that DuckDB reads the field as.
func (f *Field) DuckType() string {
	parts := make([]string, len(f.Children))
	for i := range f.Children {
		if parts[i] = f.Children[i].DuckType(); f.Shape == Struct {
			parts[i] = vector.QuoteName(f.Children[i].Name) + " " + parts[i]
		}
	}
	switch {
	case f.Shape == Struct:
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	case f.Shape == Map:
		return "MAP(" + strings.Join(parts, ", ") + ")"
	case f.Shape == List:
		return parts[0] + "[]"
	case f.Type.Kind == footer.JSON:
		return "JSON"
	}
	return f.Type.Postgres().Storage().String()
}

// Absent returns the field as files that lack it have it, where they are read by name.
func (f Field) Absent() Field {
	f.Source = "\x01absent " + strconv.Itoa(f.ID)
	return f
}

// PartNames are what DuckDB calls the parts of lists and maps, and partSources what it finds them by, whatever a file does.
var (
	PartNames   = map[Shape][]string{List: {"element"}, Map: {"key", "value"}}
	partSources = map[Shape][]string{List: {"list"}, Map: {"key", "value"}}
)

func (f *Field) mapped() catalog.Field {
	out := catalog.Field{ID: f.ID, Name: f.Name, Source: f.Source, Type: f.DuckType()}
	if f.Default != nil {
		out.Default, out.HasDefault = *f.Default, true
	}
	holdsStruct := f.Shape == Struct
	var children []catalog.Field
	for i := range f.Children {
		child := f.Children[i].mapped()
		if f.Shape != Struct {
			child.Name, child.Source = PartNames[f.Shape][i], partSources[f.Shape][i]
		}
		children, holdsStruct = append(children, child), holdsStruct || child.Children != nil
	}
	if holdsStruct {
		out.Children = children
	}
	return out
}
