package cluster

import (
	"encoding/gob"
	"io"
	"os"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
)

// Result holds a fragment's rows until they are known to be complete, so that a try which fails
// halfway leaves no trace in the answer.
type Result struct {
	fragment.Outcome
	tempDir string
	held    []*vector.Batch
	bytes   int

	// file has no name, and holds the batches that come after the first maxHeld bytes.
	file    *os.File
	encoder *gob.Encoder
	written int
}

const maxHeld = 2 << 20

func (r *Result) add(batch *vector.Batch) (err error) {
	if batch = batch.Clone(); r.bytes < maxHeld {
		r.held, r.bytes = append(r.held, batch), r.bytes+batch.Size()
		return nil
	}
	if r.file == nil {
		if r.file, err = os.CreateTemp(r.tempDir, "splitql-result-"); err != nil {
			return err
		}
		if err := os.Remove(r.file.Name()); err != nil {
			return err
		}
		r.encoder = gob.NewEncoder(r.file)
	}
	r.written++
	return r.encoder.Encode(batch)
}

// Each passes the batches to use, which may keep them.
func (r *Result) Each(use func(*vector.Batch) error) error {
	for _, batch := range r.held {
		if err := use(batch); err != nil {
			return err
		}
	}
	if r.file == nil {
		return nil
	}
	if _, err := r.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(r.file)
	for range r.written {
		batch := &vector.Batch{}
		if err := decoder.Decode(batch); err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the rows.
func (r *Result) Close() {
	if r.file != nil {
		_ = r.file.Close() // Nothing in it is needed any more.
	}
}
