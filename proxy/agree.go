package proxy

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// agreement is what a local query must know of its session's state upstream.
type agreement struct {
	// stale is set once either side may have changed since that was last read.
	stale bool
	// mentioned holds the settings that statements have named in set_config or current_setting.
	mentioned []string
	// names holds the temporary tables and, once declares is set, the cursors and prepared statements.
	names    map[heldName]bool
	declares bool
	// owed holds the calls of set_config that a local query has made.
	owed []string
}

type heldName struct{ kind, name string }

const (
	temporaryTable = "temporary table"

	temporarySQL = `SELECT 'temporary table', relname::text FROM pg_catalog.pg_class
		WHERE pg_catalog.pg_my_temp_schema() <> 0 AND relnamespace = pg_catalog.pg_my_temp_schema()`
	declaredSQL = ` UNION ALL SELECT 'cursor', name FROM pg_catalog.pg_cursors UNION ALL SELECT 'statement', name FROM pg_catalog.pg_prepared_statements`
	clockSQL    = `(extract(epoch FROM pg_catalog.now()) * 1000000)::pg_catalog.int8`

	maxMentioned = 1000
)

// remember notes what a statement on its way upstream may leave behind there.
func (s *session) remember(refs *upstream.References, node *pg_query.Node) {
	s.up.stateful = s.up.stateful || refs.Stateful
	s.up.listens = s.up.listens || node.GetListenStmt() != nil
	s.up.declares = s.up.declares || node.GetDeclareCursorStmt() != nil || node.GetPrepareStmt() != nil
	s.mention(refs.Settings)
}

func (s *session) mention(names []string) {
	for _, name := range names {
		if len(s.up.mentioned) < maxMentioned && !slices.Contains(s.up.mentioned, name) && !settings.Own(name) {
			s.up.mentioned, s.up.stale = append(s.up.mentioned, name), true
		}
	}
}

// prepareToRead makes sure that a local query runs under the settings and the clock that the upstream has.
func (s *session) prepareToRead(ctx context.Context, refs *upstream.References) error {
	if err := s.settle(); err != nil {
		return err
	}
	s.mention(refs.Settings)
	if s.needsUpstream(refs) {
		_, _ = s.join(ctx) // the query fails later if it cannot do without
	}
	if err := s.agree(ctx); err != nil {
		return err
	}
	_, err := s.collation()
	return cmp.Or(s.settings.Honoured(), err)
}

// needsUpstream picks out a local query that names a table or a setting which only the upstream can have.
func (s *session) needsUpstream(refs *upstream.References) bool {
	return slices.ContainsFunc(refs.Settings, func(name string) bool {
		_, known := s.settings.Get(name)
		return !known && s.up.conn == nil
	}) || slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool {
		return !upstream.InCatalog(t) && t.Schemaname != "splitql" && !s.knownScreen().Maps(t.Schemaname, t.Relname)
	})
}

// agree reads what the upstream's statements may have changed that a local query depends on.
func (s *session) agree(ctx context.Context) error {
	conn := s.up.conn
	if conn == nil || !s.up.stale && s.tx.clocked == s.tx.joined || s.tx.state == failedTransaction {
		return nil
	}
	// The upstream reports the first few only at the end of an exchange.
	names := slices.Concat([]string{"TimeZone", "DateStyle", "IntervalStyle", "session_authorization", "role"},
		upstream.Shared, s.up.mentioned, s.settings.Custom())
	var values, held [][]*string
	conn.Command("SELECT "+upstream.SettingsList(names)+", "+clockSQL, false, upstream.TextRows(&values))
	conn.Command(temporarySQL+either(s.up.declares, declaredSQL, ""), false, upstream.TextRows(&held))
	if !s.tx.joined {
		conn.Sync()
	}
	if err := s.await(ctx); upstream.Unreachable(err) && !s.tx.joined {
		return nil
	} else if err != nil {
		return err
	}
	for i, name := range names {
		if value := values[0][i]; value != nil {
			s.settings.Adopt(name, *value, s.tx.joined)
		}
	}
	if micros, err := strconv.ParseInt(*values[0][len(names)], 10, 64); err == nil && s.tx.joined {
		s.tx.started = time.UnixMicro(micros)
	}
	s.tx.clocked, s.up.stale, s.up.names = s.tx.joined, false, map[heldName]bool{}
	for _, row := range held {
		s.up.names[heldName{*row[0], *row[1]}] = true
	}
	return nil
}

// adoptReported takes on the settings that the upstream announces, which are right whenever it is ready for a query.
func (s *session) adoptReported() {
	conn := s.up.conn
	if !conn.TakeNews() && s.settings.Values == s.reported {
		return
	}
	for name, value := range conn.Reported {
		s.settings.Adopt(name, value, s.tx.state != noTransaction)
	}
}

// owe notes a change of setting that a local query has made, for the upstream to repeat.
func (s *session) owe(name, value string, local bool) {
	if s.up.server != nil && !settings.Own(name) {
		s.up.owed = append(s.up.owed, upstream.SetConfig(name, value, local))
	}
}

// repay is called between statements, when the connection is free.
func (s *session) repay(ctx context.Context, failure error) error {
	owed, send := s.up.owed, s.tell
	if s.up.owed = nil; s.up.conn == nil && !s.tx.joined {
		send = s.putOff
	}
	for _, sql := range owed {
		if failure == nil {
			failure = send(ctx, sql)
		}
	}
	return failure
}

// refuseTakenName keeps a cursor or statement that is to be made here from hiding one of the upstream's.
func (s *session) refuseTakenName(node *pg_query.Node) error {
	if err := s.checkRunnable(node); err != nil {
		return err
	}
	if cursor := node.GetDeclareCursorStmt(); cursor != nil && s.up.names[heldName{"cursor", cursor.Portalname}] {
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, cursor.Portalname)
	}
	if prepare := node.GetPrepareStmt(); prepare != nil && s.up.names[heldName{"statement", prepare.Name}] {
		return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, prepare.Name)
	}
	return nil
}

func (s *session) hasTemporary() bool {
	for held := range s.up.names {
		if held.kind == temporaryTable {
			return true
		}
	}
	return false
}

func (s *session) isTemporary(name string) bool { return s.up.names[heldName{temporaryTable, name}] }
