package reuse

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"splitql-proxy/catalog"
)

// Hash stands for a value, an expression or a relation. It is the same in every process.
type Hash [16]byte

// Sum hashes a label and other hashes, in their order.
func Sum(label string, parts ...Hash) Hash {
	data := make([]byte, 0, 4+len(label)+len(parts)*len(Hash{}))
	data = append(binary.LittleEndian.AppendUint32(data, uint32(len(label))), label...)
	for _, part := range parts {
		data = append(data, part[:]...)
	}
	return sumOf(data)
}

// SumSet is Sum for hashes whose order and repeats do not matter.
func SumSet(label string, parts ...Hash) Hash {
	return Sum(label, slices.Compact(slices.SortedFunc(slices.Values(parts), Hash.Compare))...)
}

// SumPieces identifies the rows of some pieces.
func SumPieces(pieces []*catalog.Piece) Hash {
	data := make([]byte, 0, 8*len(pieces))
	for _, piece := range pieces {
		data = binary.LittleEndian.AppendUint64(data, piece.ID)
	}
	return sumOf(data)
}

func sumOf(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:len(Hash{})])
}

// Compare puts hashes in some order.
func (h Hash) Compare(other Hash) int { return bytes.Compare(h[:], other[:]) }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }
