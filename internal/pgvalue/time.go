package pgvalue

import (
	"encoding/binary"
	"math"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

// In the binary forms, the infinite past is the smallest integer, one less than the stored one.

var dateCodec = codec{
	parse: parseFixed(func(in *input, text string) (int32, error) { return in.Date(text) }),
	decode: decodeFixed(4, func(data []byte) (int32, error) {
		d := signed(data)
		if d == math.MaxInt32 || d == math.MinInt32 {
			return max(int32(d), -pgtime.InfiniteDate), nil
		}
		return pgtime.CheckDate(d + pgtime.WireEpoch)
	}),
	text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
		return pgtime.AppendDate(dst, vector.Values[int32](v)[row])
	}),
	binary: func(dst []byte, v *vector.Vector, row int) []byte {
		d := vector.Values[int32](v)[row]
		if pgtime.FiniteDate(d) {
			d -= pgtime.WireEpoch
		} else if d < 0 {
			d = math.MinInt32
		}
		return binary.BigEndian.AppendUint32(dst, uint32(d))
	},
}

var timestampCodec = codec{
	parse:  parseFixed(func(in *input, text string) (int64, error) { return in.Timestamp(text) }),
	decode: decodeFixed(8, decodeTimestamp),
	text:   unstyled(timestampEncoder(nil)),
	binary: appendBinaryTimestamp,
}

var timestampTZCodec = codec{
	parse:  parseFixed(func(in *input, text string) (int64, error) { return in.TimestampTZ(text) }),
	decode: decodeFixed(8, decodeTimestamp),
	text:   func(style Style) Encoder { return timestampEncoder(pgtime.SessionZone(style.TimeZone)) },
	binary: appendBinaryTimestamp,
}

func timestampEncoder(zone *pgtime.Zone) Encoder {
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return pgtime.AppendTimestamp(dst, vector.Values[int64](v)[row], zone)
	}
}

func decodeTimestamp(data []byte) (int64, error) {
	t := signed(data)
	if t == math.MaxInt64 || t == math.MinInt64 {
		return max(t, -pgtime.InfiniteTimestamp), nil
	}
	return pgtime.Join(pgtime.WireEpoch, t)
}

func appendBinaryTimestamp(dst []byte, v *vector.Vector, row int) []byte {
	t := vector.Values[int64](v)[row]
	if pgtime.Finite(t) {
		t -= pgtime.WireEpoch * pgtime.Day
	} else if t < 0 {
		t = math.MinInt64
	}
	return binary.BigEndian.AppendUint64(dst, uint64(t))
}

var timeCodec = codec{
	parse:  parseFixed(func(in *input, text string) (int64, error) { return in.Time(text) }),
	decode: decodeFixed(8, decodeTime),
	text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
		return pgtime.AppendTime(dst, vector.Values[int64](v)[row])
	}),
	binary: integerCodec[int64]("time").binary,
}

func decodeTime(data []byte) (int64, error) {
	if clock := signed(data); 0 <= clock && clock <= pgtime.Day {
		return clock, nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")
}

// The binary form of a timetz counts its offset westward.
var timeTZCodec = codec{
	parse: parseFixed(func(in *input, text string) (int64, error) { return in.TimeTZ(text) }),
	decode: decodeFixed(12, func(data []byte) (int64, error) {
		clock, err := decodeTime(data[:8])
		west := signed(data[8:])
		if err == nil && max(west, -west) > vector.MaxZoneOffset {
			return 0, pgerr.New(pgerr.InvalidTimeZoneDisplacementValue, "time zone displacement out of range")
		}
		return pgtime.TimeTZ(clock, -west), err
	}),
	text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
		return pgtime.AppendTimeTZ(dst, vector.Values[int64](v)[row])
	}),
	binary: func(dst []byte, v *vector.Vector, row int) []byte {
		clock, east := pgtime.SplitTimeTZ(vector.Values[int64](v)[row])
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(clock)), uint32(-east))
	},
}

var intervalCodec = codec{
	parse: parseFixed(func(in *input, text string) (pgtime.Interval, error) { return pgtime.ParseInterval(text, in.mod) }),
	decode: decodeFixed(16, func(data []byte) (pgtime.Interval, error) {
		return pgtime.Interval{Micros: signed(data[:8]), Days: int32(signed(data[8:12])), Months: int32(signed(data[12:]))}, nil
	}),
	text: func(style Style) Encoder {
		write := pgtime.AppendInterval
		if style.IntervalStyle == "iso_8601" {
			write = pgtime.AppendISOInterval
		}
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return write(dst, vector.Values[pgtime.Interval](v)[row])
		}
	},
	binary: func(dst []byte, v *vector.Vector, row int) []byte {
		span := vector.Values[pgtime.Interval](v)[row]
		dst = binary.BigEndian.AppendUint64(dst, uint64(span.Micros))
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(span.Days)), uint32(span.Months))
	},
}
