package diskcache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Whatever fails, is damaged or is evicted in between, a range that Fill vouches for has the object's bytes.
func TestFilledRangesHoldTheObject(t *testing.T) {
	const size = 100_000
	random, dir, object := rand.New(rand.NewPCG(1, 2)), t.TempDir(), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(object)
	for range 20 {
		cache, err := Open(dir, 3*size)
		if err != nil {
			t.Fatal(err)
		}
		for range 30 {
			var ranges []Range
			for range 1 + random.IntN(5) {
				offset := random.Int64N(size)
				ranges = append(ranges, Range{offset, min(size, offset+random.Int64N(size/5))})
			}
			cut := random.IntN(4) == 0
			file := cache.Hold(strconv.Itoa(random.IntN(5)))
			err := file.Fill(t.Context(), size, ranges, nil, func(_ context.Context, r Range, use func(io.Reader) error) error {
				if cut && r.Offset%2 == 0 {
					r.End -= 1 + r.Len()/2
				}
				return use(bytes.NewReader(object[r.Offset:max(r.Offset, r.End)]))
			})
			if err != nil && (!cut || !errors.Is(err, io.EOF)) {
				t.Fatal(err)
			}
			content, _ := os.ReadFile(file.Path())
			for _, r := range ranges {
				if err == nil && r.Len() > 0 && !bytes.Equal(content[r.Offset:r.End], object[r.Offset:r.End]) {
					t.Fatalf("%v of %v is wrong", r, ranges)
				}
			}
			file.Release()
		}
		cache.Close()
		if content, err := os.ReadFile(cache.Path("0")); err == nil {
			content[random.IntN(len(content))]++
			if err := os.WriteFile(cache.Path("0"), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAFileThatIsRemovedInUseGetsNoHoles(t *testing.T) {
	cache, err := Open(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	fill := func(r Range) (*File, error) {
		file := cache.Hold("key")
		return file, file.Fill(t.Context(), 100, []Range{r}, nil, func(_ context.Context, r Range, use func(io.Reader) error) error {
			return use(bytes.NewReader(make([]byte, r.Len())))
		})
	}
	first, err := fill(Range{0, 10})
	if err := errors.Join(err, os.Remove(first.Path())); err != nil {
		t.Fatal(err)
	}
	second, err := fill(Range{50, 60})
	if _, absent := os.Stat(first.Path()); err == nil || absent == nil {
		t.Error("a file without the first holder's bytes took its name")
	}
	first.Release()
	second.Release()
	if _, err := fill(Range{50, 60}); err != nil {
		t.Error(err)
	}
}
