package functions

func init() {
	provide(
		go1("pg_uuid_version", uuidVersion),
		go1("pg_uuid_timestamp", uuidTimestamp),
	)
}

func uuidVersion(u storedUUID) (int16, error) {
	const standardVariant = 0b10
	if u.Lo>>62 != standardVariant {
		return 0, errNull
	}
	return int16(u.Hi >> 12 & 0xf), nil
}

func uuidTimestamp(u storedUUID) (storedTimestampTZ, error) {
	if version, _ := uuidVersion(u); version != 1 {
		return 0, errNull
	}
	// Version 1 counts tenths of a microsecond from October 1582, and puts the low bits first.
	const microsBefore1970 = 12219292800_000_000
	high := uint64(u.Hi) ^ 1<<63
	ticks := high>>32 | high>>16&0xffff<<32 | high&0xfff<<48
	return storedTimestampTZ(int64(ticks/10) - microsBefore1970), nil
}
