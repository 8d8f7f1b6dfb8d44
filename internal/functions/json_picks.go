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
	picks := kernelMaker{1, func(options []string) (kernel, error) {
		p := &picker{}
		if err := json.Unmarshal([]byte(options[0]), &p.JSONPicks); err != nil {
			return nil, err
		}
		for _, pick := range p.Picks {
			p.keys = append(p.keys, pick.Path[0])
		}
		p.found = make([]string, len(p.keys))
		return appendRows(p.appendRow), nil
	}}.function("pg_json_picks", vector.Any, vector.Text)
	// DuckDB copies any other call into each filter that uses its result.
	picks.Result, picks.Volatile = sqlTextList, true
	provide(picks)
}

type picker struct {
	JSONPicks
	keys, found []string
	normal      []byte
}

func (p *picker) appendRow(args []vector.Vector, row int, out *vector.Vector) error {
	fields := &out.Children[0]
	before := fields.Len
	if p.appendFields(args[0].Text(row), fields) != nil {
		out.AppendNull()
	} else {
		out.EndList(fields.Len - before)
	}
	return nil
}

func (p *picker) appendFields(text string, fields *vector.Vector) (err error) {
	switch p.Parses {
	case pgtypes.JSONB:
		p.normal, err = jsonb.Normalize(p.normal[:0], text)
		text = unsafe.String(unsafe.SliceData(p.normal), len(p.normal))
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
		if err := output(fields, value); err != nil {
			return err
		}
	}
	return nil
}
