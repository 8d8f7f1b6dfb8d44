package conformance

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
)

// The grammar of generated expressions. In a form, {int4} stands for an expression of that type,
// and <unit> for one of a list of words.

// columnsOf lists the expressions of each type that read a row of orders.
var columnsOf = map[string][]string{
	"bool": {"is_gift"}, "int2": {"qty"}, "int4": {"customer_id", "product_id"}, "int8": {"id"}, "numeric": {"amount"},
	"float4": {"weight::float4"}, "float8": {"weight"}, "text": {"status", "note"}, "date": {"order_date"},
	"timestamp": {"created_at"}, "timestamptz": {"paid_at"}, "time": {"created_at::time"}, "interval": {"(paid_at - created_at)"},
	"json": {"attrs::json"}, "jsonb": {"attrs::jsonb"}, "bytea": {"convert_to(note, 'UTF8')"},
	"_int4": {"ARRAY[product_id, customer_id, 2]"}, "_text": {"string_to_array(note, ' ')"},
}

// constantsOf lists values of each type, ordinary and extreme, separated by |.
var constantsOf = map[string]string{
	"bool":        "true|false",
	"int2":        "0|1|-1|7|300|32767|-32768",
	"int4":        "0|1|2|3|-1|-2|5|12|31|100|2024|2147483647|-2147483648",
	"int8":        "0|1|-3|64|5000000000|9223372036854775807|-9223372036854775808",
	"numeric":     "0|1|-1|0.5|2.5|-3.75|0.001|100|12345.678|1e20|99999999999999999999999999999999999999.5|NaN|Infinity",
	"float4":      "0|1.5|-2.5|0.1|33554448|3e38|1e-30|NaN|Infinity",
	"float8":      "0|-0|1|0.5|2.5|-1.25|0.1|59.9999999|1e15|1e23|1e300|1e-300|NaN|Infinity|-Infinity",
	"text":        `|a|e|ab|Abc d| x |,|é東|12|-1.5|%a_|a''b|\|^(.)e+|tags|ship`,
	"varchar":     "|paid|b ",
	"bpchar":      "|paid|paid  |b ",
	"bytea":       `|\x00ff|abc|\x65`,
	"uuid":        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|00000000-0000-0000-0000-000000000001",
	"date":        "2024-02-29|2024-03-10|2023-11-05|2024-12-30|1999-01-31|1883-11-18|0001-01-01|0044-03-15 BC|infinity|-infinity",
	"time":        "00:00|12:30:45.5|23:59:59.999999|24:00",
	"timetz":      "00:00+05:30|12:30:45.5-08|23:00-05|18:30+00|24:00+01",
	"timestamp":   "2024-03-10 02:30|2023-11-05 01:30|2024-01-31 23:59:59.999999|2024-03-10 00:00|1969-12-31 12:00:00.5|0101-01-01 BC|3000-07-01|infinity|-infinity",
	"timestamptz": "2024-03-10 07:00+00|2023-11-05 05:30+00|2023-11-05 06:30+00|2024-10-05 15:45+00|2024-02-29|1850-06-01|0001-06-01 BC|2700-11-01|infinity|-infinity",
	"interval":    "0|1 day|1 mon|-1 mon 2 days|90 minutes|1 year 2 mons 3 days 04:05:06.789|-36 hours|1 day -1 hour|23 hours|720 hours|0.000001 s|infinity|-infinity",
	"json":        `{"a": 1, "a": [2]}|[1, "x", null]|"s"|1.50|null|{}`,
	"jsonb":       `{"a": 1, "tags": ["a"]}|[1, "a", null, [2]]|"a"|1.50|null|true|{}|[]`,
	"_int4":       "{}|{1}|{3,1,2,1}|{1,NULL}",
	"_text":       `{}|{a}|{tags,0}|{ship,zone}|{"",NULL,"a b"}`,
}

// formsOf adds SQL's own syntax, and calls that need particular text, to those from the signatures.
// The forms under "T" hold for any type, and U stands for any other.
var formsOf = map[string][]string{
	"T": {
		"CASE WHEN {bool} THEN {T} ELSE {T} END", "CASE {U} WHEN {U} THEN {T} END", "coalesce({T}, {T})", "nullif({T}, {T})",
		"greatest({T}, {T})", "least({T}, {T}, {T})", "{T}::text::T", "(SELECT {T})",
	},
	"bool": {
		"{bool} AND {bool}", "{bool} OR {bool}", "NOT {bool}", "{bool} IS NOT TRUE", "{U} IS NULL", "{U} IS DISTINCT FROM {U}",
		"{U} < {U}", "{U} = {U}", "{U} BETWEEN {U} AND {U}", "{U} IN ({U}, {U})", "{U} NOT IN ({U}, {U})", "({U}, {int4}) <= ({U}, {int4})",
		"{int4} = ANY ({_int4})", "{text} <> ALL ({_text})", "{int2} < {numeric}", "{int8} = {float4}", "{numeric} >= {float8}",
		"{text} LIKE {text}", "{text} SIMILAR TO {text}", "{varchar} = {bpchar}", "({date}, {date}) OVERLAPS ({date}, {interval})",
	},
	"int4":    {"({_int4})[{int4}]", "width_bucket({numeric}, {numeric}, {numeric}, {int4})"},
	"_int4":   {"ARRAY[{int4}, {int2}]", "({_int4})[{int4}:{int4}]"},
	"numeric": {"extract(<unit> FROM {<moment>})", "{numeric}::numeric(8, 1)", "{float8}::numeric(12, 3)", "{int8} * {numeric}", "coalesce({int4}, {numeric})"},
	"float8":  {"date_part('<unit>', {<moment>})", "{float4} * {int4}", "{numeric} + {float4}"},
	"text": {
		"{U}::text", "ROW({U}, {text})::text", "ARRAY[{U}]::text", "concat({U}, {text})", "{text} || {int4}", "{text}::char(3)::text", "to_json({U})::text",
		"to_char({timestamp}, '<picture> <picture>')", "to_char({timestamptz}, '<picture><picture>')", "to_char({interval}, '<picture>')",
	},
	"date":     {"to_date(to_char({timestamp}, '<layout>'), '<layout>')"},
	"time":     {"{time}::time(0)"},
	"timetz":   {"{timetz} AT TIME ZONE '<zone>'"},
	"interval": {"date_trunc('<unit>', {interval})", "{interval}::interval hour to minute", "{interval}::interval(1)"},
	"timestamp": {
		"date_trunc('<unit>', {timestamp})", "{timestamptz} AT TIME ZONE '<zone>'", "{timestamp}::timestamp(0)",
	},
	"timestamptz": {
		"date_trunc('<unit>', {timestamptz})", "date_trunc('<unit>', {timestamptz}, '<zone>')", "{timestamp} AT TIME ZONE '<zone>'",
		"date_add({timestamptz}, {interval}, '<zone>')", "to_timestamp(to_char({timestamptz}, '<layout>'), '<layout>')",
	},
}

var wordsOf = map[string]string{
	"join": "JOIN|LEFT JOIN|RIGHT JOIN|FULL JOIN", "in": "IN|NOT IN|< ALL|>= ANY", "exists": "EXISTS|NOT EXISTS",
	"combine": "UNION|INTERSECT|EXCEPT|INTERSECT ALL|EXCEPT ALL",
	"moment":  "date|time|timetz|timestamp|timestamptz|interval",
	"unit": "microseconds|milliseconds|second|minute|hour|day|week|month|quarter|year|decade|century|millennium|" +
		"dow|isodow|doy|isoyear|epoch|julian|timezone|timezone_hour|timezone_minute",
	"zone": "UTC|europe/berlin|America/Sao_Paulo|Asia/Kathmandu|PST|CET|MSK|UTC+3|+05:30|XXX5YYY|AAA3BBB,M10.1.0,M2.3.0",
	"picture": `HH|HH24|MI|SS|MS|US|FF2|SSSS|AM|p.m.|Y,YYY|YYYY|YYY|YY|Y|IYYY|IY|BC|a.d.|MONTH|Month|FMmonth|Mon|MM|FMMM|Day|TMDay|DY|dy|` +
		`DDD|IDDD|DD|DDth|FMDDTH|D|ID|W|WW|IW|CC|J|Q|RM|rm|TZ|tz|TZH|TZM|OF|FMOF|"at D"|\"|-|é`,
	"layout": "YYYY-MM-DD|YYYYMMDD|YYYYMMDDHH24MISS|DD Mon YY|FMMonth DDth, YYYY BC|MM/DD/YYYY HH:MI:SS.MS AM|IYYY-IW-ID|IYYY IDDD|YYYY DDD|YYYY WW|" +
		"J|Y,YYY RM W|CC YY|YYYY-MM-DD HH24:MI:SS.US OF|YYYY MM DD SSSS TZH:TZM|Dy DD MM YYYY HH24 TZ|FXYYYY MM|YYYY-MM-DD SS.FF1",
}

var (
	typeSlot    = regexp.MustCompile(`\{(\w+)\}`)
	wordSlot    = regexp.MustCompile(`<([a-z]+)>`)
	typeLetter  = regexp.MustCompile(`\b[TU]\b`)
	typeNames   = slices.Sorted(maps.Keys(constantsOf))
	elementName = []string{"int4", "text"}
)

// unasked are the functions whose answer is left open, or that would keep PostgreSQL busy for long.
var unasked = strings.Fields("scale min_scale factorial repeat lpad rpad array_fill width_bucket")

// grammar holds the forms of each type, with a call of every listed function and operator and every cast.
func grammar() map[string][]string {
	forms := map[string][]string{}
	for _, name := range typeNames {
		forms[name] = slices.Clone(formsOf[name])
		for _, from := range typeNames {
			if from != name && signature.CanCast(pgtypes.ByName(from).OID, pgtypes.ByName(name).OID, signature.Explicit) {
				forms[name] = append(forms[name], "{"+from+"}::"+name)
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(dialect.Listing()))...)))) {
		for _, routine := range slices.Concat(signature.Functions(name), signature.Operators(name)) {
			for _, element := range elementName {
				if form, result := callForm(routine, element); form != "" && !slices.Contains(forms[result], form) {
					forms[result] = append(forms[result], form)
				}
			}
		}
	}
	return forms
}

// callForm returns "" for a routine that the grammar cannot call.
func callForm(r *signature.Routine, element string) (form, result string) {
	nameOf := func(oid pgtypes.OID) string {
		switch {
		case signature.IsArrayOfAny(oid):
			return "_" + element
		case signature.Polymorphic(oid), oid == pgtypes.Any:
			return element
		}
		return pgtypes.ByOID(oid).Name
	}
	var args []string
	for i, oid := range r.Args {
		if i == len(r.Args)-1 && r.Variadic != 0 {
			oid = r.Variadic
		}
		if args = append(args, "{"+nameOf(oid)+"}"); constantsOf[nameOf(oid)] == "" {
			return "", ""
		}
	}
	switch result = nameOf(r.Result); {
	case constantsOf[result] == "" || len(args) == 0 || r.Volatile || r.ReturnsSet || slices.Contains(unasked, r.Name):
		return "", ""
	case pgtypes.ByName(r.Name) != nil && len(args) > 1 && args[1] == "{int4}":
		// It applies a type modifier, which only a cast does here.
		return "", ""
	case !isFunctionName(r.Name):
		return strings.Join(slices.Insert(args, len(args)-1, r.Name), " "), result
	case r.Kind == signature.Plain:
		return `"` + r.Name + `"(` + strings.Join(args, ", ") + ")", result
	}
	return "", ""
}

// expression is generated SQL with the operands that it was built from.
type expression struct {
	sql      string
	operands []expression
}

type generator struct {
	*rand.Rand
	forms map[string][]string
}

func (g generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

// fillWords replaces word slots. A layout is mostly the same throughout, so that it reads what it wrote.
func (g generator) fillWords(form string) string {
	if g.IntN(4) > 0 {
		form = strings.ReplaceAll(form, "<layout>", g.pick(strings.Split(wordsOf["layout"], "|")))
	}
	return wordSlot.ReplaceAllStringFunc(form, func(slot string) string {
		return g.pick(strings.Split(wordsOf[slot[1:len(slot)-1]], "|"))
	})
}

func (g generator) leaf(typeName string) expression {
	switch roll := g.IntN(30); {
	case roll == 0:
		return expression{sql: "NULL::" + typeName}
	case roll < 14 && columnsOf[typeName] != nil:
		return expression{sql: g.pick(columnsOf[typeName])}
	}
	return expression{sql: "'" + g.pick(strings.Split(constantsOf[typeName], "|")) + "'::" + typeName}
}

func (g generator) expression(typeName string, depth int) expression {
	if depth == 0 {
		return g.leaf(typeName)
	}
	var form string
	switch roll := g.IntN(8); {
	case roll == 0:
		form = g.pick(formsOf["T"])
	case roll < 3 && formsOf[typeName] != nil:
		form = g.pick(formsOf[typeName])
	default:
		form = g.pick(g.forms[typeName])
	}
	letters := map[string]string{"T": typeName, "U": g.pick(typeNames)}
	form = g.fillWords(typeLetter.ReplaceAllStringFunc(form, func(letter string) string { return letters[letter] }))
	var e expression
	e.sql = "(" + typeSlot.ReplaceAllStringFunc(form, func(slot string) string {
		operand := g.expression(slot[1:len(slot)-1], g.IntN(depth))
		e.operands = append(e.operands, operand)
		return operand.sql
	}) + ")"
	return e
}
