package functions

import (
	"cmp"
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/textsearch"
	"splitql-proxy/internal/vector"
)

var sqlBigint = vector.Of(vector.Int64)

func init() {
	rankArgs := sqlTypes(sqlBlob, sqlBlob, vector.ListOf(vector.Of(vector.Float32)), sqlInteger)
	lexemeRow := vector.StructOf([]string{"f1", "f2", "f3"}, sqlTypes(sqlText, vector.ListOf(vector.Of(vector.Int16)), sqlTextList))
	provide(
		analyzing("pg_to_tsvector", sqlTypes(sqlText), sqlBlob, func(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error) {
			return a.Vector(r.text(0)).AppendBinary(dst)
		}),
		queryParser("pg_to_tsquery", (*textsearch.Analyzer).Query),
		queryParser("pg_websearch_to_tsquery", (*textsearch.Analyzer).WebQuery),
		queryParser("pg_plainto_tsquery", func(a *textsearch.Analyzer, text string) (*textsearch.Query, error) {
			return a.PlainQuery(text, textsearch.And)
		}),
		queryParser("pg_phraseto_tsquery", func(a *textsearch.Analyzer, text string) (*textsearch.Query, error) {
			return a.PlainQuery(text, textsearch.FollowedBy)
		}),
		analyzing("pg_ts_headline", sqlTypes(sqlText, sqlBlob, sqlText), sqlText, appendHeadline),
		goList("pg_ts_lexize", sqlTypes(sqlText, sqlBigint), sqlText, lexize),

		searching("pg_ts_match", sqlTypes(sqlBlob, sqlBlob), func(v textsearch.Vector, q *textsearch.Query, _ argRow) (bool, error) {
			return v.Matches(q), nil
		}),
		searching("pg_ts_rank", rankArgs, ranking(textsearch.Vector.Rank)),
		searching("pg_ts_rank_cd", rankArgs, ranking(textsearch.Vector.CoverDensity)),

		vectorEdit("pg_tsvector_concat", sqlTypes(sqlBlob), func(v textsearch.Vector, r argRow) (textsearch.Vector, error) {
			return v.Concat(textsearch.StoredVector(r.text(1))), nil
		}),
		vectorEdit("pg_tsvector_delete", sqlTypes(sqlTextList), func(v textsearch.Vector, r argRow) (textsearch.Vector, error) {
			return slices.DeleteFunc(v, listedIn(r, 1)), nil
		}),
		vectorEdit("pg_tsvector_strip", nil, stripPositions),
		vectorEdit("pg_tsvector_weigh", sqlTypes(sqlText), setWeight),
		vectorEdit("pg_tsvector_weigh", sqlTypes(sqlText, sqlTextList), setWeight),
		vectorEdit("pg_tsvector_filter", sqlTypes(sqlTextList), filterByWeight),
		goRow("pg_tsvector_of", sqlTypes(sqlTextList), vectorOfLexemes),
		goList("pg_tsvector_rows", sqlTypes(sqlBlob), lexemeRow, listLexemes),
		go1("pg_tsvector_sort_key", total1(func(v []byte) []byte { return textsearch.StoredVector(viewText(v)).AppendSortKey(nil) })),
		go1("pg_tsvector_length", total1(func(v []byte) int32 { return int32(len(textsearch.StoredVector(viewText(v)))) })),

		go4("pg_tsquery_combine", combineQueries),
		go2("pg_tsquery_mentions", total2(func(a, b []byte) bool { return storedQuery(a).Mentions(storedQuery(b)) })),
		go1("pg_tsquery_length", total1(func(q []byte) int32 { return int32(storedQuery(q).Len()) })),
		go1("pg_tsquery_sort_key", total1(func(q []byte) []byte { return storedQuery(q).AppendSortKey(nil) })),
		go1("pg_tsquery_group_key", func(q []byte) ([]byte, error) { return storedQuery(q).WithoutModifiers().AppendBinary(nil) }),
		go1("pg_tsquery_tree", total1(requiredPart)),
	)
}

func storedQuery(stored []byte) *textsearch.Query { return textsearch.StoredQuery(viewText(stored)) }

func analyzerFor(objects pgvalue.SearchObjects, object int64) (*textsearch.Analyzer, error) {
	language := objects.Language(object)
	if language == "" {
		return nil, pgerr.New(pgerr.UndefinedObject, "text search object %d does not exist", object)
	}
	return textsearch.NewAnalyzer(language)
}

// analyzing makes a function that takes a regconfig after the given parameters. A batch shares its stems.
func analyzing(name string, params []vector.Type, result vector.Type, f func(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error)) vector.Function {
	return goWrite(name, append(params, sqlBigint), result, func() (rowWriter, func()) {
		analyzers := map[int64]*textsearch.Analyzer{}
		return buffered(func(dst []byte, r argRow) (_ []byte, err error) {
			configuration := storedAt[int64](r.args, len(params), r.row)
			if analyzers[configuration] == nil {
				if analyzers[configuration], err = analyzerFor(pgvalue.SearchConfigurations, configuration); err != nil {
					return nil, err
				}
			}
			return f(dst, analyzers[configuration], r)
		}), func() {}
	})
}

func queryParser(name string, parse func(*textsearch.Analyzer, string) (*textsearch.Query, error)) vector.Function {
	return analyzing(name, sqlTypes(sqlText), sqlBlob, func(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error) {
		q, err := parse(a, r.text(0))
		if err != nil {
			return nil, err
		}
		return q.AppendBinary(dst)
	})
}

// appendHeadline takes a document, a query and options.
func appendHeadline(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error) {
	options, err := textsearch.ParseHeadlineOptions(r.text(2))
	if err != nil {
		return nil, err
	}
	return a.AppendHeadline(dst, r.text(0), textsearch.StoredQuery(r.text(1)), options, r.stop)
}

func lexize(r argRow, lexemes *vector.Vector) error {
	a, err := analyzerFor(pgvalue.SearchDictionaries, storedAt[int64](r.args, 1, r.row))
	if err != nil {
		return err
	}
	if stem := a.Stem(r.text(0)); stem != "" {
		lexemes.AppendText(stem)
	}
	return nil
}

// searching makes a function of a vector and a query, which is mostly the same in every row.
func searching[R any](name string, params []vector.Type, f func(textsearch.Vector, *textsearch.Query, argRow) (R, error)) vector.Function {
	return goWrite(name, params, codecOf[R]().storage, func() (rowWriter, func()) {
		var stored string
		var q *textsearch.Query
		return func(r argRow, out *vector.Vector) error {
			if r.text(1) != stored {
				stored = r.text(1)
				q = textsearch.StoredQuery(stored)
			}
			result, err := f(textsearch.StoredVector(r.text(0)), q, r)
			vector.Append(out, result)
			return cmp.Or(err, r.stopped())
		}, func() {}
	})
}

// ranking reads the worths of the weights and the normalisation after a vector and a query.
func ranking(rank func(textsearch.Vector, *textsearch.Query, textsearch.Ranking) float32) func(textsearch.Vector, *textsearch.Query, argRow) (float32, error) {
	return func(v textsearch.Vector, q *textsearch.Query, r argRow) (float32, error) {
		worths, given := textsearch.DefaultWorths, &r.args[2].Children[0]
		from, to := r.args[2].Span(r.row)
		if to-from < len(worths) {
			return 0, pgerr.New(pgerr.ArraySubscriptError, "array of weight is too short")
		}
		for range given.Nulls(from, to) {
			return 0, pgerr.New(pgerr.NullValueNotAllowed, "array of weight must not contain nulls")
		}
		for i, worth := range vector.Values[float32](given)[from : from+len(worths)] {
			if worth > 1 {
				return 0, invalidParameter("weight out of range")
			} else if worth >= 0 {
				worths[i] = worth
			}
		}
		return rank(v, q, textsearch.Ranking{Worths: worths, Normalization: r.integer(3), Stop: r.stop}), nil
	}
}

// vectorEdit makes a function of a vector and further parameters.
func vectorEdit(name string, params []vector.Type, edit func(textsearch.Vector, argRow) (textsearch.Vector, error)) vector.Function {
	return goRow(name, append(sqlTypes(sqlBlob), params...), func(r argRow) ([]byte, error) {
		v, err := edit(textsearch.StoredVector(r.text(0)), r)
		if err != nil {
			return nil, err
		}
		return v.AppendBinary(nil)
	})
}

func listedIn(r argRow, arg int) func(textsearch.Lexeme) bool {
	listed := map[string]bool{}
	for text := range r.texts(arg) {
		listed[text] = true
	}
	return func(lexeme textsearch.Lexeme) bool { return listed[lexeme.Text] }
}

func stripPositions(v textsearch.Vector, _ argRow) (textsearch.Vector, error) {
	for i := range v {
		v[i].Positions = nil
	}
	return v, nil
}

// setWeight applies to all lexemes, unless a third argument lists some.
func setWeight(v textsearch.Vector, r argRow) (textsearch.Vector, error) {
	weight, err := textsearch.WeightOf(r.text(1))
	applies := func(textsearch.Lexeme) bool { return true }
	if len(r.args) > 2 {
		applies = listedIn(r, 2)
	}
	for _, lexeme := range v {
		if !applies(lexeme) {
			continue
		}
		for i, p := range lexeme.Positions {
			lexeme.Positions[i] = p.WithWeight(weight)
		}
	}
	return v, err
}

func filterByWeight(v textsearch.Vector, r argRow) (textsearch.Vector, error) {
	var wanted []textsearch.Weight
	for letter, valid := range r.texts(1) {
		if !valid {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "weight array may not contain nulls")
		}
		weight, err := textsearch.WeightOf(letter)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, weight)
	}
	for i := range v {
		v[i].Positions = slices.DeleteFunc(v[i].Positions, func(p textsearch.Position) bool { return !slices.Contains(wanted, p.Weight()) })
	}
	return slices.DeleteFunc(v, func(lexeme textsearch.Lexeme) bool { return len(lexeme.Positions) == 0 }), nil
}

func vectorOfLexemes(r argRow) ([]byte, error) {
	var lexemes []string
	for text, valid := range r.texts(0) {
		if !valid {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "lexeme array may not contain nulls")
		} else if text == "" {
			return nil, pgerr.New(pgerr.ZeroLengthCharacterString, "lexeme array may not contain empty strings")
		}
		lexemes = append(lexemes, text)
	}
	return textsearch.VectorOf(lexemes).AppendBinary(nil)
}

func listLexemes(r argRow, rows *vector.Vector) error {
	texts, places, weights := &rows.Children[0], &rows.Children[1], &rows.Children[2]
	for _, lexeme := range textsearch.StoredVector(r.text(0)) {
		texts.AppendText(lexeme.Text)
		for _, p := range lexeme.Positions {
			vector.Append(&places.Children[0], int16(p.Place()))
			weights.Children[0].AppendText(p.Weight().String())
		}
		for _, list := range []*vector.Vector{places, weights} {
			if list.EndList(len(lexeme.Positions)); len(lexeme.Positions) == 0 {
				list.SetNull(list.Len - 1)
			}
		}
		rows.EndStruct()
	}
	return nil
}

var queryOperators = map[string]textsearch.Operator{"&&": textsearch.And, "||": textsearch.Or, "!!": textsearch.Not, "<->": textsearch.FollowedBy}

// combineQueries applies an operator of SQL. The left side of a negation is an empty string.
func combineQueries(left []byte, symbol string, distance int32, right []byte) ([]byte, error) {
	q, err := textsearch.Combine(storedQuery(left), queryOperators[symbol], int(distance), storedQuery(right))
	if err != nil {
		return nil, err
	}
	return q.AppendBinary(nil)
}

func requiredPart(stored []byte) string {
	q := storedQuery(stored)
	if q != nil && q.Required() == nil {
		return "T"
	}
	return string(q.Required().AppendText(nil))
}
