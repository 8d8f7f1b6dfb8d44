package functions

import "splitql-proxy/internal/jsonb"

func init() {
	provide(
		go2("pg_jsonb_concat", jsonb.Concat),
		go2("pg_jsonb_delete", func(value, name string) (string, error) { return jsonb.Delete(value, name) }),
		go2("pg_jsonb_delete_index", func(value string, index int32) (string, error) {
			return jsonb.DeleteIndex(value, int(index))
		}),
		goRow("pg_jsonb_delete_all", sqlTypes(sqlText, sqlTextList), deleteNames),
		rewriteFunction("pg_jsonb_pretty", sqlText, jsonb.AppendPretty),
		rewriteFunction("pg_json_strip_nulls", sqlText, jsonb.AppendStripped),
		goRow("pg_jsonb_edit", sqlTypes(sqlText, sqlTextList, sqlText, sqlInteger), editJSONB),
	)
}

func deleteNames(r argRow) (string, error) {
	var names []string
	for name, valid := range r.texts(1) {
		if valid {
			names = append(names, name)
		}
	}
	return jsonb.Delete(r.text(0), names...)
}

func editJSONB(r argRow) (string, error) {
	edit := jsonb.Edit{Action: jsonb.Action(r.integer(3)), Value: r.text(2), Path: make([]*string, r.count(1))}
	for i := range edit.Path {
		if step, valid := r.element(1, i); valid {
			edit.Path[i] = &step
		}
	}
	return edit.Apply(r.text(0))
}
