package rawtext

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"splitql-proxy/catalog"
)

// Clean writes a file's rows in UTF-8, uncompressed. CSV gets commas, line feeds and quotes, and no header.
func Clean(ctx context.Context, out io.Writer, source Source, dialect catalog.Dialect) error {
	source.Encoding = dialect.Encoding
	text, err := source.Open(dialect.Start)
	if err != nil {
		return err
	}
	defer text.Close()
	if dialect.Delimiter == "" {
		_, err := io.Copy(out, text)
		return err
	}
	rows := &CSV{Window: NewWindow(ctx, text, dialect.Start), Dialect: dialect}
	defer rows.Close()
	buffered := bufio.NewWriterSize(out, windowSize)
	for err = rows.Row(); err == nil; err = rows.Row() {
		line := buffered.AvailableBuffer()
		for _, field := range rows.Fields {
			line = append(line, '"')
			line = append(line, strings.ReplaceAll(rows.Value(field), `"`, `""`)...)
			line = append(line, '"', ',')
		}
		line[len(line)-1] = '\n'
		if _, err := buffered.Write(line); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return buffered.Flush()
	}
	return err
}
