package functions

import (
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/jsonb/jsonpath"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		pathFunction("pg_jsonpath_exists", sqlBoolean, pathExists),
		pathFunction("pg_jsonpath_match", sqlBoolean, pathMatch),
		pathFunction("pg_jsonpath_query", sqlTextList, pathQuery),
		go1("pg_jsonpath", jsonpath.Normalize),
	)
}

// pathFunction takes a jsonb, a path, its variables, whether to be silent, the session's zone, and whether to use it.
func pathFunction(name string, result vector.Type, run func(*jsonpath.Path, argRow, *vector.Vector) error) vector.Function {
	return goWrite(name, sqlTypes(sqlText, sqlText, sqlText, sqlBoolean, sqlText, sqlBoolean), result, func() (rowWriter, func()) {
		var path *jsonpath.Path
		var source string
		return func(r argRow, out *vector.Vector) (err error) {
			if r.text(1) != source {
				source = r.text(1)
				if path, err = jsonpath.Parse(source); err != nil {
					return err
				}
				path.Stop = r.stop
			}
			if err = run(path, r, out); r.flag(3) && jsonpath.IsSuppressible(err) {
				return errNull
			}
			return err
		}, func() {}
	})
}

func pathContext(r argRow) jsonpath.Context {
	return jsonpath.Context{Variables: r.text(2), Zone: r.text(4), UsesZone: r.flag(5)}
}

func pathItems(path *jsonpath.Path, r argRow) ([]string, error) {
	items, err := path.Query(r.text(0), pathContext(r))
	if r.flag(3) && jsonpath.IsSuppressible(err) {
		return items, nil
	}
	return items, err
}

func pathQuery(path *jsonpath.Path, r argRow, out *vector.Vector) error {
	items, err := pathItems(path, r)
	appendItems(out, items)
	return err
}

func appendItems(out *vector.Vector, items []string) {
	for _, item := range items {
		out.Children[0].AppendText(item)
	}
	out.EndList(len(items))
}

func pathExists(path *jsonpath.Path, r argRow, out *vector.Vector) error {
	found, err := path.Exists(r.text(0), pathContext(r))
	if err == nil {
		vector.Append(out, found)
	}
	return err
}

func pathMatch(path *jsonpath.Path, r argRow, out *vector.Vector) error {
	switch items, err := pathItems(path, r); {
	case err != nil:
		return err
	case len(items) == 1 && items[0] == "null":
		return errNull
	case len(items) == 1 && jsonb.KindOf(items[0]) == jsonb.Boolean:
		vector.Append(out, items[0] == "true")
		return nil
	}
	return pgerr.New(pgerr.SingletonSQLJSONItemRequired, "single boolean result is expected")
}
