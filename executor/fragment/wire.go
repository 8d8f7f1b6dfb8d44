package fragment

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

// MaxBytes bounds an encoded fragment.
const MaxBytes = 256 << 20

// WrongToken is what a worker says to a coordinator that fails SameToken.
const WrongToken = "the token is wrong: set SPLITQL_WORKER_TOKEN alike on both sides"

// SameToken compares tokens in a time that tells nothing of either.
func SameToken(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// Write encodes a fragment.
func Write(w io.Writer, f *Fragment) error {
	if _, err := io.WriteString(w, greeting()); err != nil {
		return err
	}
	sent := *f
	sent.ZoneRules = pgtime.DigestRules(f.SQL)
	return gob.NewEncoder(w).Encode(&sent)
}

// Read decodes a fragment, and reads r to its end.
func Read(r io.Reader) (*Fragment, error) {
	buffered := bufio.NewReader(io.LimitReader(r, MaxBytes))
	line, _ := buffered.ReadSlice('\n')
	if err := checkGreeting(string(line)); err != nil {
		return nil, err
	}
	f := &Fragment{}
	if err := gob.NewDecoder(buffered).Decode(f); err != nil {
		return nil, fmt.Errorf("the fragment is damaged or larger than %d MiB: %w", MaxBytes>>20, err)
	}
	if _, err := io.Copy(io.Discard, buffered); err != nil {
		return nil, err
	}
	return f, f.validate()
}

// frame is one message of a reply. Any but a batch ends it, so a reply that is cut short shows.
type frame struct {
	Batch    *vector.Batch
	Done     *Outcome
	Raised   *pgerr.Error
	Declined string
}

// frameBytes is the size up to which small batches are joined.
const frameBytes = 1 << 20

// Answer runs a fragment and encodes the reply. Its error is only that of writing.
func Answer(ctx context.Context, w io.Writer, runner Runner, f *Fragment) error {
	encoder := gob.NewEncoder(w)
	if f.ZoneRules != pgtime.DigestRules(f.SQL) {
		return encoder.Encode(frame{Declined: "it has other rules for a time zone of the query: install the same IANA database on both sides"})
	}
	if strings.Contains(f.SQL, collate.WeightsMark) {
		return encoder.Encode(frame{Declined: "only the proxy has the weights of another database's collation"})
	}
	var held *vector.Batch
	outcome, err := runner.Run(ctx, f, func(batch *vector.Batch) error {
		if held == nil {
			held = vector.NewBatch(batch.Types())
		}
		if held.AppendRows(batch, 0, batch.Len); held.Size() < frameBytes {
			return nil
		}
		full := held
		held = nil
		return encoder.Encode(frame{Batch: full})
	})
	var raised *pgerr.Error
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &raised):
		return encoder.Encode(frame{Raised: raised})
	case err != nil:
		return encoder.Encode(frame{Declined: err.Error()})
	case held != nil:
		if err := encoder.Encode(frame{Batch: held}); err != nil {
			return err
		}
	}
	return encoder.Encode(frame{Done: &outcome})
}

// ReadAnswer is the other end of Answer. The batches that it passes to use may be kept.
func ReadAnswer(r io.Reader, use func(*vector.Batch) error) (Outcome, error) {
	decoder := gob.NewDecoder(r)
	for {
		var next frame
		if err := decoder.Decode(&next); err != nil {
			return Outcome{}, fmt.Errorf("the reply was cut short: %w", err)
		}
		switch {
		case next.Done != nil:
			return *next.Done, validateTypes(next.Done.Types)
		case next.Raised != nil:
			return Outcome{}, next.Raised
		case next.Batch == nil:
			return Outcome{}, fmt.Errorf("%w: %s", ErrDeclined, next.Declined)
		}
		if err := validateBatch(next.Batch); err != nil {
			return Outcome{}, err
		}
		if err := use(next.Batch); err != nil {
			return Outcome{}, err
		}
	}
}
