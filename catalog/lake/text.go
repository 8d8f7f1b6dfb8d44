package lake

import (
	"context"
	"errors"
	"io"

	lru "github.com/hashicorp/golang-lru/v2"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/catalog/textfile"
)

// surveys lets the tables that share a text file, as one of a series and the series do, read it once.
type surveys = lru.Cache[surveyKey, *textfile.Survey]

type surveyKey struct {
	version
	options *textfile.Options
}

const maxSharedSurveys = 1024

var errEmpty = errors.New("it is empty")

// newTextFile reads a file through, unless that version has just been. shared may be nil.
func (a *assembly) newTextFile(ctx context.Context, r *root, piece catalog.Piece, content io.ReaderAt, shared *surveys) (_ *file, err error) {
	var survey *textfile.Survey
	key := surveyKey{version{piece.Path, piece.Version}, a.options}
	if shared != nil {
		survey, _ = shared.Get(key)
	}
	if survey == nil && piece.Bytes > 0 {
		if survey, err = textfile.Read(ctx, rawtext.Source{Path: piece.Path, Content: content, Size: piece.Bytes}, r.format, a.options); err != nil {
			return nil, err
		}
	}
	if survey == nil || len(survey.Names) == 0 && survey.Rows == 0 {
		return nil, errEmpty
	}
	if shared != nil {
		shared.Add(key, survey)
	}
	// Only all the files together tell the types.
	read := &footer.Footer{Rows: survey.Rows, Columns: make([]footer.Column, len(survey.Names))}
	for i, name := range survey.Names {
		read.Columns[i].Name = name
	}
	piece.Clean = survey.Clean
	f := newFile(r, read, &a.layouts, piece)
	f.text = survey
	return f, nil
}

// settleText returns the columns that text files store, or nil for Parquet.
func settleText(files []*file, options *textfile.Options) (*textfile.Schema, error) {
	if files[0].text == nil {
		return nil, nil
	}
	surveys := make([]*textfile.Survey, len(files))
	for i, f := range files {
		surveys[i] = f.text
	}
	return textfile.Unify(surveys, options)
}

// textMappings numbers the ways in which a snapshot's text files are read.
type textMappings struct {
	schema   *textfile.Schema
	mappings []catalog.Mapping
	// meanings has a hash of each mapping, and places its position by a file's layout.
	meanings []uint64
	places   map[string]int
}

// pieceOf returns the same pointer for as long as a file is read in the same way. Another file can change
// what its values mean, as by showing that days come before months.
func (m *textMappings) pieceOf(f *file) *catalog.Piece {
	layout := f.text.Layout()
	place, known := m.places[layout]
	if !known {
		format := m.schema.Format(f.text)
		place, m.places[layout] = len(m.mappings), len(m.mappings)
		m.mappings, m.meanings = append(m.mappings, catalog.Mapping{Text: format}), append(m.meanings, catalog.PieceID(&catalog.Piece{}, *format))
	}
	if id := f.ID ^ m.meanings[place]; f.adapted == nil || f.adapted.ID != id || f.adapted.Mapping != place {
		f.adapted = new(f.Piece)
		f.adapted.ID, f.adapted.Mapping = id, place
	}
	return f.adapted
}
