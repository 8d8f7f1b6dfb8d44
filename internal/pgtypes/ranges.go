package pgtypes

// RangeFamily is an element type with its range and multirange types.
type RangeFamily struct{ Element, Range, Multirange OID }

// RangeFamilies lists the built-in ones.
var RangeFamilies = []RangeFamily{
	{Int4, 3904, 4451}, {Int8, 3926, 4536}, {Numeric, 3906, 4532},
	{Date, 3912, 4535}, {Timestamp, 3908, 4533}, {TimestampTZ, 3910, 4534},
}

// RangeFamilyOf returns the family of a range or multirange type, and zeros for any other type.
func RangeFamilyOf(oid OID) RangeFamily {
	for _, family := range RangeFamilies {
		if oid == family.Range || oid == family.Multirange {
			return family
		}
	}
	return RangeFamily{}
}

func init() {
	for _, family := range RangeFamilies {
		storage[family.Range], storage[family.Multirange] = storage[Bytea], storage[Bytea]
	}
}
