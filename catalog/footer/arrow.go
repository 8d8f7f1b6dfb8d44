package footer

import (
	"bytes"
	"encoding/base64"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// arrowLeaf is what an Arrow writer's own schema says of a column chunk, beyond the Parquet schema.
type arrowLeaf struct {
	dictionary bool
	// duration is the unit that it counts, or 0.
	duration time.Duration
}

// These are places in the tables of Arrow's Message.fbs and Schema.fbs. Arrow's own reader would
// allocate whatever a damaged length claims.
const (
	messageHeader   = 8
	schemaFields    = 6
	fieldTypeKind   = 8
	fieldType       = 10
	fieldDictionary = 12
	fieldChildren   = 14
	durationUnit    = 4

	durationKind = 18
	millisecond  = 1
)

var arrowUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// arrowLeaves decodes the value of the key ARROW:schema. It returns nil unless that describes so many leaves.
func arrowLeaves(encoded string, count int) (leaves []arrowLeaf) {
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) == 0 {
		return nil
	}
	defer func() {
		if recover() != nil || len(leaves) != count {
			leaves = nil
		}
	}()
	message = bytes.TrimPrefix(message, []byte{0xff, 0xff, 0xff, 0xff})[flatbuffers.SizeInt32:]
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	var walk func(parent flatbuffers.Table, slot flatbuffers.VOffsetT, depth int) (children int)
	walk = func(parent flatbuffers.Table, slot flatbuffers.VOffsetT, depth int) (children int) {
		vector := flatbuffers.UOffsetT(parent.Offset(slot))
		if vector == 0 || depth > maxSchemaDepth {
			return 0
		}
		for ; children < parent.VectorLen(vector) && len(leaves) <= count; children++ {
			at := parent.Vector(vector) + flatbuffers.UOffsetT(children*flatbuffers.SizeUOffsetT)
			field := flatbuffers.Table{Bytes: message, Pos: parent.Indirect(at)}
			if walk(field, fieldChildren, depth+1) == 0 {
				leaves = append(leaves, arrowLeafOf(field))
			}
		}
		return children
	}
	walk(subTable(root, messageHeader), schemaFields, 0)
	return leaves
}

func subTable(t flatbuffers.Table, slot flatbuffers.VOffsetT) (sub flatbuffers.Table) {
	t.Union(&sub, flatbuffers.UOffsetT(t.Offset(slot)))
	return sub
}

func arrowLeafOf(field flatbuffers.Table) arrowLeaf {
	leaf := arrowLeaf{dictionary: field.Offset(fieldDictionary) != 0}
	if field.GetByteSlot(fieldTypeKind, 0) == durationKind {
		duration := subTable(field, fieldType)
		leaf.duration = arrowUnits[duration.GetInt16Slot(durationUnit, millisecond)]
	}
	return leaf
}
