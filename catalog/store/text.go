package store

import (
	"context"
	"io"
	"os"

	"splitql-proxy/catalog/rawtext"
)

// WithText passes a whole object to use.
func (s *Store) WithText(ctx context.Context, o Object, use func(rawtext.Source) error) error {
	name, release, err := s.Hold(ctx, o)
	if err != nil {
		return err
	}
	defer release()
	file, err := os.Open(name)
	if err != nil {
		return Failure(o.Path, err)
	}
	defer func() { _ = file.Close() }()
	return Damaged(o.Path, use(rawtext.Source{Path: o.Path, Content: file, Size: o.Size}))
}

// writeClean writes the content of an object that is a text file's clean copy.
func (s *Store) writeClean(ctx context.Context, out io.WriterAt, o Object) error {
	original := o
	original.Clean = nil
	err := s.WithText(ctx, original, func(source rawtext.Source) error {
		return rawtext.Clean(ctx, io.NewOffsetWriter(out, 0), source, *o.Clean)
	})
	if changed := checkUnchanged(o); changed != nil {
		return changed
	}
	return err
}
