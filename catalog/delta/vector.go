package delta

import (
	"context"
	"encoding/ascii85"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// deletionVector is the zero value for a file that has none.
type deletionVector struct {
	StorageType, PathOrInlineDv      string
	Offset, SizeInBytes, Cardinality int64
}

func (v deletionVector) id() string {
	return v.StorageType + v.PathOrInlineDv + "@" + strconv.FormatInt(v.Offset, 10)
}

func (r *Reader) readVector(ctx context.Context, v deletionVector) (deleted *roaring.Bitmap, err error) {
	switch v.StorageType {
	case "":
		return nil, nil
	case "i":
		deleted, err = tableformat.DecodeVector(decodeZ85(v.PathOrInlineDv))
	case "p":
		deleted, err = r.readStoredVector(ctx, resolve(r.path, v.PathOrInlineDv), v)
	case "u":
		const encodedUUID = 20
		cut := max(0, len(v.PathOrInlineDv)-encodedUUID)
		id, invalid := uuid.FromBytes(decodeZ85(v.PathOrInlineDv[cut:]))
		if invalid != nil {
			return nil, errors.New("a deletion vector's name is damaged")
		}
		deleted, err = r.readStoredVector(ctx, r.path+"/"+path.Join(v.PathOrInlineDv[:cut], "deletion_vector_"+id.String()+".bin"), v)
	default:
		return nil, pgerr.Unsupported("the storage type %q of a Delta deletion vector", v.StorageType)
	}
	if err == nil && deleted.GetCardinality() != uint64(v.Cardinality) {
		err = fmt.Errorf("a deletion vector has %d rows, and the log says %d", deleted.GetCardinality(), v.Cardinality)
	}
	return deleted, err
}

func (r *Reader) readStoredVector(ctx context.Context, path string, v deletionVector) (*roaring.Bitmap, error) {
	if err := tableformat.CheckReach(r.path, path); err != nil {
		return nil, err
	}
	const lengthAndChecksum = 8
	stored, err := r.store.Get(ctx, path, max(v.Offset, 1), v.SizeInBytes+lengthAndChecksum) // A file starts with its version.
	if err != nil {
		return nil, err
	}
	deleted, err := tableformat.DecodeStoredVector(stored)
	return deleted, store.Damaged(path, err)
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 reads what is Ascii85 with other digits. It returns nil for anything else.
func decodeZ85(text string) []byte {
	digits := []byte(text)
	for i, c := range digits {
		value := strings.IndexByte(z85Digits, c)
		if value < 0 {
			return nil
		}
		digits[i] = '!' + byte(value)
	}
	decoded := make([]byte, len(digits)+4)
	n, _, _ := ascii85.Decode(decoded, digits, true) // Every digit is valid.
	return decoded[:n]
}
