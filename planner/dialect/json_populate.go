package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name:     "JSON",
		computed: map[string]func(Call) (Translation, error){"json_populate_record jsonb_populate_record(...)": populateRecord},
		sets: map[string]func(Call) (SetTranslation, error){
			"json_populate_recordset jsonb_populate_recordset(...)": setFrom(func(c Call) (Translation, error) {
				row, err := populateRecord(c)
				return Translation{"list_transform(pg_json_elements($2), lambda object: " + expand(row.SQL, "$1", "object") + ")", row.Type}, err
			}),
		},
	})
}

// populateRecord replaces those fields of a record that a JSON object has.
func populateRecord(c Call) (Translation, error) {
	base := c.Args[0].Type
	if base.OID != pgtypes.Record {
		return Translation{}, pgerr.New(pgerr.DatatypeMismatch, "first argument of %s must be a row type", c.Name)
	}
	result := base
	result.Fields = &pgtypes.Fields{Names: base.Fields.Names, OfTable: base.Fields.OfTable}
	var fields []string
	for i, t := range base.Fields.Types {
		if t.Fields != nil {
			return Translation{}, pgerr.Unsupported("%s of a record that holds another", c.Name)
		}
		read, err := fromJSON(c.Args[1].Type, Widest(t), c.Settings)
		if err != nil {
			return Translation{}, err
		}
		member := "pg_json_field($2, " + vector.Quote(base.Fields.Names[i]) + ")"
		kept := expand(Store(t, read.Type), fmt.Sprintf("struct_extract($1, 'f%d')", i+1))
		fields = append(fields, "CASE WHEN "+member+" IS NULL THEN "+kept+" ELSE "+expand(read.SQL, member)+" END")
		result.Fields.Types = append(result.Fields.Types, read.Type)
	}
	notObject := raise(pgerr.InvalidParameterValue, "cannot populate a record from JSON that is not an object")
	return Translation{"CASE WHEN pg_json_typeof($2) <> 'object' THEN " + notObject + " WHEN $1 IS NOT NULL OR $2 IS NOT NULL THEN " + packFields(fields) + " END", result}, nil
}
