package pgcatalog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/parse"
)

func qualified(name catalog.Name) string {
	return functions.QuoteIdentifier(name.Schema) + "." + functions.QuoteIdentifier(name.Name)
}

// path lists the schemas of the search path that exist, with pg_catalog first if it is implicit.
func (c *call) path(implicit bool) (schemas []string) {
	path := c.settings().SearchPath
	if implicit && !slices.Contains(path, pgCatalog) {
		schemas = []string{pgCatalog}
	}
	for _, schema := range path {
		if c.schemas[schema] != 0 && !slices.Contains(schemas, schema) {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

func (c *call) search(name string) *class {
	for _, schema := range c.path(true) {
		if found := c.byName[catalog.Name{Schema: schema, Name: name}]; found != nil {
			return found
		}
	}
	return nil
}

// className is the shortest name by which the session finds a class.
func (c *call) className(of *class) string {
	if c.search(of.Name.Name) == of {
		return functions.QuoteIdentifier(of.Name.Name)
	}
	return qualified(of.Name)
}

// NameOf implements pgvalue.Names. An object that is not there has only its number.
func (s *Session) NameOf(t pgtypes.OID, object int64) string {
	if t == pgtypes.Regproc && functionRows()[object] != nil {
		return functions.QuoteIdentifier(functionRows()[object]["proname"].(string))
	}
	if v, err := s.view(s.Context); err == nil {
		if class := v.byOID[object]; t == pgtypes.Regclass && class != nil {
			return (&call{Session: s, visible: v}).className(class)
		}
		if name, ok := v.namesOf(t).of(object); ok {
			return functions.QuoteIdentifier(name)
		}
	}
	return strconv.FormatInt(object, 10)
}

func (v *visible) namesOf(t pgtypes.OID) names {
	return map[pgtypes.OID]names{pgtypes.Regnamespace: v.schemas, pgtypes.Regrole: v.roles}[t]
}

// Find implements pgvalue.Names.
func (s *Session) Find(t pgtypes.OID, text string) (int64, error) {
	if t == pgtypes.Regtype {
		found, err := findType(text)
		return int64(found.OID), err
	}
	parts, err := splitName(text)
	if err != nil {
		return 0, err
	}
	if t == pgtypes.Regproc {
		return findFunction(parts)
	}
	v, err := s.view(s.Context)
	switch {
	case err != nil:
		return 0, err
	case t == pgtypes.Regclass:
		return (&call{Session: s, visible: v}).findClass(parts)
	case len(parts) > 1:
		return 0, errNameSyntax
	}
	return v.findNamed(t, parts[0])
}

func (v *visible) findNamed(t pgtypes.OID, name string) (int64, error) {
	switch oid := v.namesOf(t)[name]; {
	case oid != 0:
		return oid, nil
	case t == pgtypes.Regrole:
		return 0, pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
	}
	return 0, pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func (c *call) findClass(parts []string) (int64, error) {
	if len(parts) > 3 || len(parts) == 3 && parts[0] != c.database {
		return 0, pgerr.New(pgerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	name := parts[len(parts)-1]
	found := c.search(name)
	if len(parts) > 1 {
		found = c.byName[catalog.Name{Schema: parts[len(parts)-2], Name: name}]
	}
	if found == nil {
		return 0, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, strings.Join(parts, "."))
	}
	return found.oid, nil
}

func findFunction(parts []string) (found int64, err error) {
	name := strings.TrimPrefix(strings.Join(parts, "."), pgCatalog+".")
	for oid, r := range functionRows() {
		if r["proname"] != name {
			continue
		}
		if found != 0 {
			return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one function named "%s"`, name)
		}
		found = oid
	}
	if found == 0 {
		err = pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, name)
	}
	return found, err
}

func findType(text string) (pgtypes.Type, error) {
	const before = "SELECT CAST(NULL AS "
	statements, err := parse.Statements(before + text + "\n)")
	if err == nil && len(statements) == 1 && statements[0].Stmt.GetSelectStmt().GetFromClause() == nil {
		if targets := statements[0].Stmt.GetSelectStmt().GetTargetList(); len(targets) == 1 {
			if cast := targets[0].GetResTarget().GetVal().GetTypeCast(); cast.GetArg().GetAConst() != nil {
				return bind.TypeOf(cast.TypeName)
			}
		}
	}
	return pgtypes.Type{}, pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
}

var (
	namePart      = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s."][^\s.]*))\s*`)
	upperCase     = regexp.MustCompile(`[A-Z]+`)
	errNameSyntax = pgerr.New(pgerr.InvalidName, "invalid name syntax")
)

// splitName reads a dotted name. Unlike in SQL, a part needs quotes only for its case, spaces and dots.
func splitName(text string) (parts []string, err error) {
	for more := true; more; text, more = strings.CutPrefix(text, ".") {
		m := namePart.FindStringSubmatch(text)
		if m == nil {
			return nil, errNameSyntax
		}
		part := strings.ReplaceAll(m[1], `""`, `"`) + upperCase.ReplaceAllStringFunc(m[2], strings.ToLower)
		parts, text = append(parts, keyName(part, "")), text[len(m[0]):]
	}
	if text != "" {
		return nil, errNameSyntax
	}
	return parts, nil
}

// lengthHeader is what PostgreSQL adds to the modifiers of numeric and the character types.
const lengthHeader = 4

func numericDigits(mod int) (precision, scale int) {
	mod -= lengthHeader
	return mod >> 16 & 0xffff, (mod&0x7ff ^ 1024) - 1024
}

// intervalFields is keyed by the parser's mask of fields.
var intervalFields = map[int]string{
	4: " year", 2: " month", 8: " day", 1024: " hour", 2048: " minute", 4096: " second", 6: " year to month", 1032: " day to hour",
	3080: " day to minute", 7176: " day to second", 3072: " hour to minute", 7168: " hour to second", 6144: " minute to second",
}

// formatType writes a type as in a declaration. With given, a modifier of -1 says that there is none.
func formatType(oid pgtypes.OID, mod int, given bool) string {
	info := pgtypes.ByOID(oid)
	switch {
	case oid == 0:
		return "-"
	case info == nil:
		return "???"
	case strings.HasSuffix(info.SQLName, "[]"):
		return formatType(info.Element, mod, given) + "[]"
	case mod < 0 && given && oid == pgtypes.Bpchar:
		return info.Name
	case mod < 0:
		return info.SQLName
	}
	switch oid {
	case pgtypes.Numeric:
		precision, scale := numericDigits(mod)
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	case pgtypes.Varchar, pgtypes.Bpchar:
		return fmt.Sprintf("%s(%d)", info.SQLName, mod-lengthHeader)
	case pgtypes.Time, pgtypes.TimeTZ, pgtypes.Timestamp, pgtypes.TimestampTZ:
		return strings.Replace(info.SQLName, " ", fmt.Sprintf("(%d) ", mod), 1)
	case pgtypes.Interval:
		if mod&0xffff == 0xffff {
			return info.SQLName + intervalFields[mod>>16]
		}
		return fmt.Sprintf("interval%s(%d)", intervalFields[mod>>16], mod&0xffff)
	}
	return info.SQLName
}
