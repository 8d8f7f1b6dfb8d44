package functions

import (
	"encoding/json"
	"unsafe"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// JSONPicks is the option of pg_json_picks, in JSON. That function lists several fields of a text, or gives
// NULL if any of them fails.
type JSONPicks struct {
	// Parses is the type that the text is cast to first, or 0 if it is JSON already.
	Parses pgtypes.OID
	Picks  []JSONPick
}

// JSONPick is one field. The first step of its path is a key.
type JSONPick struct {
	Path   []string
	AsText bool
}

func init() {
	picks := goWrite("pg_json_picks", sqlTypes(sqlText, sqlText), sqlTextList, func() (rowWriter, func()) { return new(picker).appendRow, func() {} })
	// DuckDB copies any other call into each filter that uses its result.
	picks.Volatile = true
	provide(picks)
}

type picker struct {
	JSONPicks
	keys, found []string
	normal      []byte
}

// appendRow expects the same option in all rows.
func (p *picker) appendRow(r argRow, out *vector.Vector) error {
	if p.keys == nil {
		if err := json.Unmarshal([]byte(r.text(1)), &p.JSONPicks); err != nil {
			return err
		}
		for _, pick := range p.Picks {
			p.keys, p.found = append(p.keys, pick.Path[0]), append(p.found, "")
		}
	}
	if p.appendFields(r.text(0), &out.Children[0]) != nil {
		return errNull
	}
	out.EndList(len(p.Picks))
	return nil
}

func (p *picker) appendFields(text string, fields *vector.Vector) (err error) {
	switch p.Parses {
	case pgtypes.JSONB:
		err = jsonb.ValidateBinary(text)
	case pgtypes.JSON:
		err = jsonb.Validate(text)
	}
	if err != nil {
		return err
	}
	jsonb.Fields(text, p.keys, p.found)
	for i, pick := range p.Picks {
		value, output := p.found[i], asJSON
		for _, step := range pick.Path[1:] {
			if value != "" {
				value = jsonb.Step(value, step)
			}
		}
		if pick.AsText {
			output = asText
		}
		// Only what is taken need be put in jsonb's form.
		if p.Parses == pgtypes.JSONB && value != "" && (!pick.AsText || value[0] != '"') {
			p.normal, err = jsonb.Normalize(p.normal[:0], value)
			value = unsafe.String(unsafe.SliceData(p.normal), len(p.normal))
		}
		if err == nil {
			err = output(fields, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
