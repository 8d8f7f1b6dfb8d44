package pgtypes

// OID identifies a PostgreSQL type.
type OID = uint32

// The types that code refers to by name. types.tsv lists all of PostgreSQL's.
const (
	Bool          OID = 16
	Bytea         OID = 17
	Char          OID = 18
	Name          OID = 19
	Int8          OID = 20
	Int2          OID = 21
	Int2Vector    OID = 22
	Int4          OID = 23
	Regproc       OID = 24
	Text          OID = 25
	Oid           OID = 26
	Tid           OID = 27
	Xid           OID = 28
	Cid           OID = 29
	OidVector     OID = 30
	JSON          OID = 114
	NodeTree      OID = 194
	CIDR          OID = 650
	Float4        OID = 700
	Float8        OID = 701
	Unknown       OID = 705
	Money         OID = 790
	Inet          OID = 869
	ACLItem       OID = 1033
	Bpchar        OID = 1042
	Varchar       OID = 1043
	Date          OID = 1082
	Time          OID = 1083
	Timestamp     OID = 1114
	TimestampTZ   OID = 1184
	Interval      OID = 1186
	TimeTZ        OID = 1266
	Bit           OID = 1560
	Varbit        OID = 1562
	Numeric       OID = 1700
	Regprocedure  OID = 2202
	Regoper       OID = 2203
	Regoperator   OID = 2204
	Regclass      OID = 2205
	Regtype       OID = 2206
	Record        OID = 2249
	Void          OID = 2278
	UUID          OID = 2950
	TSVector      OID = 3614
	TSQuery       OID = 3615
	Regconfig     OID = 3734
	Regdictionary OID = 3769
	JSONB         OID = 3802
	JSONPath      OID = 4072
	Regnamespace  OID = 4089
	Regrole       OID = 4096
	Regcollation  OID = 4191
	Xid8          OID = 5069

	Any                   OID = 2276
	AnyArray              OID = 2277
	AnyElement            OID = 2283
	AnyNonArray           OID = 2776
	AnyRange              OID = 3831
	AnyMultirange         OID = 4537
	AnyCompatible         OID = 5077
	AnyCompatibleArray    OID = 5078
	AnyCompatibleNonArray OID = 5079
)
