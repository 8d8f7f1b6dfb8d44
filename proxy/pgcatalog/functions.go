package pgcatalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
	"splitql-proxy/proxy/settings"
)

// A function serves every overload of its names. It returns nil for NULL, or a value that prints as its text form.
type function func(*call) (any, error)

// call is one call of a function. visible is set only for those that read the catalog.
type call struct {
	*Session
	*visible
	ctx    context.Context
	types  []pgtypes.OID
	result pgtypes.OID
	args   []*string
}

// text, number and flag give zero for an argument that is NULL or left out.
func (c *call) text(i int) string {
	if i >= len(c.args) || c.args[i] == nil {
		return ""
	}
	return *c.args[i]
}

func (c *call) number(i int) int64 { return number(c.text(i)) }

func (c *call) flag(i int) bool { return strings.HasPrefix(c.text(i), "t") }

// class reads an argument that is a table's name or OID, and gives nil for an OID that is not there.
func (c *call) class(arg int) (_ *class, err error) {
	oid := c.number(arg)
	if c.types[arg] == pgtypes.Text {
		oid, err = c.Find(pgtypes.Regclass, c.text(arg))
	}
	return c.byOID[oid], err
}

var functionsByName = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for names, f := range sessionFunctions() {
		for name := range strings.FieldsSeq(names) {
			all[name] = f
		}
	}
	for names, f := range catalogFunctions() {
		for name := range strings.FieldsSeq(names) {
			all[name] = func(c *call) (_ any, err error) {
				if c.visible, err = c.view(c.ctx); err != nil {
					return nil, err
				}
				return f(c)
			}
		}
	}
	return all
})

// Provides implements bind.Host.
func (*Session) Provides(name string) bool { return functionsByName()[name] != nil }

// Call implements bind.Host.
func (s *Session) Call(ctx context.Context, f functions.HostFunction, args []*string) (*string, error) {
	value, err := functionsByName()[f.Name](&call{Session: s, ctx: ctx, types: f.Args, result: f.Result, args: args})
	if value == nil || err != nil {
		return nil, err
	}
	return new(fmt.Sprint(value)), nil
}

func always(value any) function { return func(*call) (any, error) { return value, nil } }

// sessionFunctions need no listing of the tables.
func sessionFunctions() map[string]function {
	return map[string]function{
		"current_setting":          currentSetting,
		"set_config":               setConfig,
		"pg_sleep":                 sleep,
		"pg_stat_statements_reset": resetStatements,
		"pg_cancel_backend":        signal("cancel query", Server.Cancel),
		"pg_terminate_backend":     signal("terminate process", Server.Terminate),
		"pg_postmaster_start_time": func(c *call) (any, error) {
			return c.Server.Started().Format(time.RFC3339Nano), nil
		},
		"format_type": func(c *call) (any, error) {
			mod := -1
			if c.args[1] != nil {
				mod = int(c.number(1))
			}
			return when(c.args[0] != nil, formatType(pgtypes.OID(c.number(0)), mod, c.args[1] != nil)), nil
		},
		"pg_encoding_to_char":    encoding(fmt.Sprint(utf8Encoding), "UTF8"),
		"pg_char_to_encoding":    encoding("UTF8", utf8Encoding),
		"pg_encoding_max_length": encoding(fmt.Sprint(utf8Encoding), 4),

		"pg_client_encoding getdatabaseencoding": always("UTF8"),
		"oidvectortypes":                         func(c *call) (any, error) { return typeList(c.text(0)), nil },
		"pg_get_function_result": ofFunction(func(r row) any {
			return map[any]string{"t": "SETOF "}[r["proretset"]] + typeList(r["prorettype"].(string))
		}),
		"pg_get_function_arguments pg_get_function_identity_arguments": ofFunction(func(r row) any { return typeList(r["proargtypes"].(string)) }),
		"pg_function_is_visible": ofFunction(func(row) any { return true }),
		"pg_type_is_visible":     func(c *call) (any, error) { return when(typeRows()[c.number(0)] != nil, true), nil },
		"pg_collation_is_visible pg_opclass_is_visible pg_operator_is_visible": always(true),

		// There are no such objects, so no OID stands for one.
		`pg_get_expr pg_get_ruledef pg_get_triggerdef pg_get_partkeydef pg_get_partition_constraintdef pg_get_statisticsobjdef
			pg_get_statisticsobjdef_columns pg_statistics_obj_is_visible pg_get_function_sqlbody pg_partition_root
			pg_relation_filenode pg_relation_filepath has_sequence_privilege has_server_privilege shobj_description`: always(nil),
		"pg_is_in_recovery pg_is_other_temp_schema pg_relation_is_publishable pg_column_is_updatable has_tablespace_privilege": always(false),
		"pg_my_temp_schema pg_relation_is_updatable":    always(0),
		"pg_tablespace_location pg_advisory_unlock_all": always(""),
	}
}

func catalogFunctions() map[string]function {
	return map[string]function{
		"current_schema":  func(c *call) (any, error) { return orNull(append(c.path(false), "")[0]), nil },
		"current_schemas": func(c *call) (any, error) { return braced(c.path(c.flag(0))), nil },
		"regclass":        func(c *call) (any, error) { return c.Find(c.result, c.text(0)) },

		"to_regclass to_regtype to_regproc to_regnamespace to_regrole": findIfThere,

		"pg_get_userbyid": func(c *call) (any, error) {
			if name, ok := c.roles.of(c.number(0)); ok {
				return name, nil
			}
			return "unknown (OID=" + c.text(0) + ")", nil
		},
		"pg_table_is_visible":    ofClass(func(c *call, t *class) any { return c.search(t.Name.Name) == t }),
		"pg_get_viewdef":         ofClass(func(_ *call, t *class) any { return orNull(t.view) }),
		"pg_get_serial_sequence": ofClass(func(*call, *class) any { return nil }),
		"col_description":        ofClass(func(c *call, t *class) any { return orNull(t.comment(int(c.number(1)))) }),
		"obj_description": ofClass(func(c *call, t *class) any {
			return when(len(c.args) == 1 || c.text(1) == "pg_class", orNull(t.Comment))
		}),
		"pg_get_constraintdef": constraintDefinition,
		"pg_get_indexdef":      indexDefinition,

		"pg_indexes_size": ofClass(func(*call, *class) any { return 0 }),
		"pg_relation_size pg_table_size pg_total_relation_size": ofClass(func(c *call, t *class) any {
			if _, bytes := c.size(t); len(c.args) == 1 || c.text(1) == "main" {
				return bytes
			}
			return 0
		}),
		"pg_database_size pg_tablespace_size": totalSize,

		"has_table_privilege": tablePrivilege.check, "has_any_column_privilege": anyColumnPrivilege.check,
		"has_column_privilege": columnPrivilege.check, "has_schema_privilege": schemaPrivilege.check,
		"has_database_privilege": databasePrivilege.check, "has_function_privilege": functionPrivilege.check,
		"has_type_privilege has_language_privilege": usagePrivilege.check, "pg_has_role": hasRole,
	}
}

func ofClass(describe func(*call, *class) any) function {
	return func(c *call) (any, error) {
		found, err := c.class(0)
		if found == nil {
			return nil, err
		}
		return describe(c, found), nil
	}
}

func ofFunction(describe func(row) any) function {
	return func(c *call) (any, error) {
		if found := functionRows()[c.number(0)]; found != nil {
			return describe(found), nil
		}
		return nil, nil
	}
}

// typeList names the types in a list of OIDs, whatever separates them.
func typeList(oids string) string {
	numbers := strings.FieldsFunc(oids, func(r rune) bool { return r < '0' || r > '9' })
	return strings.Join(tree.Each(numbers, func(oid string) string { return formatType(pgtypes.OID(number(oid)), -1, false) }), ", ")
}

func encoding(utf8 string, answer any) function {
	return func(c *call) (any, error) {
		if !strings.EqualFold(strings.ReplaceAll(c.text(0), "-", ""), utf8) {
			return nil, pgerr.Unsupported("an encoding other than UTF8")
		}
		return answer, nil
	}
}

func findIfThere(c *call) (any, error) {
	oid, err := c.Find(c.result, c.text(0))
	if err != nil && (pgerr.From(err).Code == pgerr.FeatureNotSupported || pgerr.From(err).Code == pgerr.SyntaxError) {
		return nil, err
	}
	if err != nil && c.Authority != nil {
		return nil, c.refuseIfUpstreamHas()
	}
	return when(err == nil, oid), nil
}

// refuseIfUpstreamHas keeps the likes of to_regclass from denying an object that only the upstream knows.
// While that is down, the catalog is said to show only the mapped tables.
func (c *call) refuseIfUpstreamHas() error {
	function := "to_" + pgtypes.Of(c.result).Info().Name
	found, err := c.Authority.Call(c.ctx, function, c.text(0))
	switch {
	case found != nil:
		return pgerr.Unsupported(`%s of the upstream's "%s" in a query of mapped tables`, function, c.text(0))
	case err != nil && pgerr.From(err).Code == pgerr.UnableToConnect:
		return nil
	}
	return err
}

func totalSize(c *call) (any, error) {
	total := int64(0)
	for _, table := range c.tables {
		_, bytes := c.size(table)
		total += bytes
	}
	return total, nil
}

func currentSetting(c *call) (_ any, err error) {
	name := c.text(0)
	c.mu.Lock()
	own, ok := c.Settings.Get(name)
	changed := c.changed[strings.ToLower(name)]
	c.mu.Unlock()
	var value *string
	if ok {
		value = &own
	}
	if c.Authority != nil && !changed {
		if value, err = c.Authority.Setting(c.ctx, name, value); err != nil {
			return nil, err
		}
	}
	switch {
	case value != nil:
		return *value, nil
	case c.flag(1):
		return nil, nil
	}
	return nil, settings.Unrecognized(name)
}

// setConfig changes the statement's own copy of the settings. The session takes the changes over
// between batches, since this runs on the engine's threads.
func setConfig(c *call) (any, error) {
	if c.args[0] == nil {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	change := SettingChange{c.text(0), c.text(1), c.flag(2)}
	if c.args[1] == nil {
		change.Value = c.Settings.Initial(change.Name)
	}
	if err := c.Change(&c.Settings, change.Name, change.Value, change.Local); err != nil {
		return nil, err
	}
	if c.changed == nil {
		c.changed = map[string]bool{}
	}
	c.changed[strings.ToLower(change.Name)] = true
	// Only the last change of a setting counts, however many rows call for one.
	c.changes = append(slices.DeleteFunc(c.changes, func(old SettingChange) bool { return old.Name == change.Name && old.Local == change.Local }), change)
	return c.Settings.Text(change.Name), nil
}
