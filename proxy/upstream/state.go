package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/proxy/settings"
)

// knownState is what a lake query must know of its session upstream. It is always read from there,
// and never inferred from the client's text, since a function can change any of it unseen.
type knownState struct {
	// stale is set once a statement has run there since it was read.
	stale bool
	// checked is set if it has been read in the present exchange.
	checked bool
	// unusable holds the schemas of search_path that do not exist there, or that the role may not use.
	unusable  []string
	temporary []string
	overloads knownOverloads
	// limitsIdling is the value of idleLimitSQL.
	limitsIdling bool
	// changes holds a lake query's calls of set_config, which the upstream has yet to repeat.
	changes []string
}

// tracked lists the settings that every lake query depends on. The upstream reports some of them by
// itself, but only at the end of an exchange.
var tracked = []string{
	"session_authorization", "role", "is_superuser", "search_path", "timezone", "datestyle", "intervalstyle", "extra_float_digits",
	"bytea_output", "statement_timeout", "array_nulls", "transform_null_equals", "standard_conforming_strings",
	"default_transaction_isolation", "default_transaction_read_only", "server_version", "server_version_num", "server_encoding",
	"timezone_abbreviations", "quote_all_identifiers",
}

// stateList selects the usable schemas of search_path, the mark of the overloads, the tracked settings, and then idleLimitSQL.
var stateList = func() string {
	list := []string{"pg_catalog.to_json(pg_catalog.current_schemas(false))", overloadsMarkSQL}
	for _, name := range tracked {
		list = append(list, currentSetting(name))
	}
	return strings.Join(append(list, idleLimitSQL), ", ")
}()

// idleLimitSQL is true if the upstream ends a session that idles for too long.
var idleLimitSQL = "(" + currentSetting("idle_session_timeout") + " <> '0' OR " + currentSetting("idle_in_transaction_session_timeout") + " <> '0')"

var stateSQL = "SELECT (extract(epoch FROM pg_catalog.now()) * 1000000)::pg_catalog.int8, " +
	"(SELECT pg_catalog.json_agg(relname) FROM pg_catalog.pg_class WHERE pg_catalog.pg_my_temp_schema() <> 0 AND relnamespace = pg_catalog.pg_my_temp_schema()), " +
	stateList

// restorableStateSQL spares the upstream the planning of a search for what such a session cannot have.
var restorableStateSQL = "SELECT (extract(epoch FROM pg_catalog.now()) * 1000000)::pg_catalog.int8, NULL, " + stateList

func currentSetting(name string) string {
	return "pg_catalog.current_setting(" + sqldb.QuotePostgres(name) + ", true)"
}

// setConfig is the statement that gives a setting a value as SHOW prints it.
func setConfig(name, value string, local bool) string {
	return fmt.Sprintf("SELECT pg_catalog.set_config(%s, %s, %t)", sqldb.QuotePostgres(name), sqldb.QuotePostgres(value), local)
}

// Invalidate says that the client's settings have gone back to earlier ones, which may lack what was read since.
func (s *Session) Invalidate() { s.known.stale = true }

// Refresh gives the client's settings and clock the upstream's values, if those may have changed. With
// byPath, for a statement that has a name without a schema, other sessions count too: they can make a schema at any time.
func (s *Session) Refresh(ctx context.Context, byPath bool) error {
	if s.conn == nil || s.client.Transaction().Failed {
		return nil
	}
	err := s.refreshState(ctx, byPath)
	if err == nil {
		err = s.refreshOverloads(ctx)
	}
	if Unreachable(err) && s.state == Disconnected {
		return nil // mapped tables must not go down with the upstream
	}
	return err
}

func (s *Session) refreshState(ctx context.Context, byPath bool) error {
	due := s.known.stale || s.tx.clocked != s.tx.joined || byPath && !s.known.checked && len(s.known.unusable) > 0
	if !due {
		return nil
	}
	sql := stateSQL
	if s.state == Restorable {
		sql = restorableStateSQL
	}
	rows, err := s.Lookup(ctx, sql)
	if err != nil {
		return err
	}
	return s.adopt(rows[0])
}

func (s *Session) adopt(row []*string) error {
	clock, temporary, schemas, values := row[0], row[1], row[2], row[4:]
	s.known.overloads.latest = *row[3]
	idleLimit := values[len(tracked)]
	s.known.limitsIdling = idleLimit != nil && *idleLimit == "t"
	for i, name := range tracked {
		if values[i] != nil {
			s.client.Settings().Adopt(name, *values[i], s.tx.joined)
		}
	}
	if micros, err := strconv.ParseInt(*clock, 10, 64); err == nil && s.tx.joined {
		s.client.SetClock(time.UnixMicro(micros))
	}
	s.known.temporary = nil
	if temporary != nil {
		if err := json.Unmarshal([]byte(*temporary), &s.known.temporary); err != nil {
			return err
		}
	}
	var usable []string
	if err := json.Unmarshal([]byte(*schemas), &usable); err != nil {
		return err
	}
	s.noteSchemas(usable)
	s.tx.clocked, s.known.stale, s.known.checked = s.tx.joined, false, true
	return nil
}

// TemporarySchema is the name by which a session's own temporary tables are found.
const TemporarySchema = "pg_temp"

func (s *Session) noteSchemas(usable []string) {
	s.known.unusable = slices.DeleteFunc(slices.Clone(s.client.Settings().SearchPath), func(schema string) bool {
		return schema == TemporarySchema || slices.Contains(usable, schema)
	})
}

// Usable reports whether the upstream would look for a name in a schema of search_path.
func (s *Session) Usable(schema string) bool { return !slices.Contains(s.known.unusable, schema) }

// HasTemporary reports whether the session has any temporary table.
func (s *Session) HasTemporary() bool { return len(s.known.temporary) > 0 }

// IsTemporary reports whether the session has a temporary table of a name.
func (s *Session) IsTemporary(name string) bool { return slices.Contains(s.known.temporary, name) }

// AdoptReported takes on the settings that the upstream announces, which are right whenever it is ready for a query.
// changed says that the client's settings have changed since the last call.
func (s *Session) AdoptReported(changed, inTransaction bool) {
	if s.conn == nil || !s.conn.news && !changed {
		return
	}
	s.conn.news = false
	for name, value := range s.conn.reported {
		s.client.Settings().Adopt(name, value, inTransaction)
	}
}

// InStep reports whether the proxy's value of a setting is right for any lake query.
func InStep(name string) bool { return settings.Own(name) || slices.Contains(tracked, name) }

// Setting returns a setting's present value, or nil if there is no such setting. own is the proxy's value.
func (s *Session) Setting(ctx context.Context, name string, own *string) (*string, error) {
	ofTransaction := slices.Contains([]string{settings.TransactionIsolation, settings.TransactionReadOnly, settings.TransactionDeferrable}, name)
	if ofTransaction && !s.tx.joined || own != nil && s.state == Disconnected {
		return own, nil
	}
	rows, err := s.Lookup(ctx, "SELECT "+currentSetting(name))
	if err != nil {
		return nil, err
	}
	return rows[0][0], nil
}

// Changed notes a lake query's call of set_config, for SendChanges.
func (s *Session) Changed(name, value string, local bool) {
	if !settings.Own(name) {
		s.known.changes = append(s.known.changes, setConfig(name, value, local))
	}
	if settings.Identity(strings.ToLower(name)) {
		s.Pin()
	}
}

// SendChanges follows each statement, when the connection is free. After a failure it drops them, and returns that.
func (s *Session) SendChanges(ctx context.Context, failure error) error {
	changes := s.known.changes
	s.known.changes = nil
	for _, sql := range changes {
		switch {
		case failure != nil:
		case s.conn == nil:
			failure = s.Defer(ctx, sql)
		default:
			failure = s.Repeat(ctx, sql)
		}
	}
	return failure
}
