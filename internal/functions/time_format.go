package functions

import (
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		kernelMaker{1, readDates}.function("pg_to_date", vector.Date, vector.Text),
		zonedWith(1, formatTimestamps).function("pg_to_char", vector.Text, vector.TimestampTZ),
		kernelMaker{1, func(options []string) (kernel, error) { return formatTimestamps(nil, options) }}.function("pg_to_char", vector.Text, vector.Timestamp),
		kernelMaker{1, formatIntervals}.function("pg_to_char", vector.Text, vector.Interval),
		zonedWith(1, readTimestamps).function("pg_to_timestamp", vector.TimestampTZ, vector.Text),
	)
}

// formatRows is to_char, which gives NULL for an empty format or an infinite value.
// A fault in the format only shows on another value.
func formatRows[T any](format string, fault error, finite func(T) bool, write func([]byte, T) []byte) kernel {
	var buffer []byte
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		switch value := storedAt[T](args, 0, row); {
		case format == "" || !finite(value):
			out.AppendNull()
		case fault != nil:
			return fault
		default:
			buffer = write(buffer[:0], value)
			out.AppendBytes(buffer)
		}
		return nil
	})
}

func formatTimestamps(z *pgtime.Zone, options []string) (kernel, error) {
	return formatRows(options[0], nil, pgtime.Finite, pgtime.NewPicture(options[0]).TimestampWriter(z)), nil
}

func formatIntervals(options []string) (kernel, error) {
	picture := pgtime.NewPicture(options[0])
	return formatRows(options[0], picture.CheckForInterval(), pgtime.FiniteInterval, picture.AppendInterval), nil
}

func readDates(options []string) (kernel, error) {
	picture := pgtime.NewPicture(options[0])
	return mapRows(func(args []vector.Vector, row int) (int32, error) {
		if local, ok := pgtime.ReadPlain(options[0], args[0].Text(row)); ok {
			return pgtime.UTC.DateOf(local), nil
		}
		return picture.ReadDate(args[0].Text(row))
	}), nil
}

func readTimestamps(z *pgtime.Zone, options []string) (kernel, error) {
	picture := pgtime.NewPicture(options[0])
	return mapRows(func(args []vector.Vector, row int) (int64, error) {
		if local, ok := pgtime.ReadPlain(options[0], args[0].Text(row)); ok {
			return z.FromLocal(local)
		}
		return picture.ReadTimestamp(args[0].Text(row), z)
	}), nil
}
