package dialect

import "fmt"

// BitsAsInteger is the template that casts text to bit(length), and that to an integer of a width.
func BitsAsInteger(length, width int32) string {
	return fmt.Sprintf("pg_bits($1, %d, %d)::INT%d", length, width, width)
}
