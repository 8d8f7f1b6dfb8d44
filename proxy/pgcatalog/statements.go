package pgcatalog

import (
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/querystats"
)

const statementsView = "pg_stat_statements"

// statementsExtension has an OID below those that users' objects get, so that dumps leave it out.
var statementsExtension = row{
	"oid": 16000, "extname": statementsView, "extowner": ownerOID, "extnamespace": catalogOID, "extrelocatable": true, "extversion": "1.11",
}

// statementFillers are for the extension pg_stat_statements.
func statementFillers() map[string]filler {
	return map[string]filler{
		statementsView: {perStatement, func(s *Session, _ *visible, add func(row)) {
			for _, e := range s.WatchedStatements() {
				r := DescribeStatement(e)
				r["userid"], r["dbid"] = roleOID(e.User), databaseOID(e.Database)
				add(r)
			}
		}},
		statementsView + "_info": {perStatement, func(s *Session, _ *visible, add func(row)) {
			info := s.Statistics.Info()
			add(row{"dealloc": info.Dropped, "stats_reset": info.Reset})
		}},
	}
}

// WatchedStatements lists the statistics that the user may see.
func (s *Session) WatchedStatements() []querystats.Entry {
	return slices.DeleteFunc(s.Statistics.Entries(), func(e querystats.Entry) bool { return !s.MayWatch(e.User) })
}

// DescribeStatement gives an entry's columns but userid and dbid. Those about buffers, the log and JIT are 0.
func DescribeStatement(e querystats.Entry) map[string]any {
	return zeroCounters(statementsView).with(row{
		"toplevel": true, "queryid": e.ID, "query": e.SQL, "calls": e.Calls, "rows": e.Rows, "total_exec_time": e.Total,
		"min_exec_time": e.Min, "max_exec_time": e.Max, "mean_exec_time": e.Mean, "stddev_exec_time": e.Deviation(),
		"stats_since": e.Since, "minmax_stats_since": e.ExtremesSince,
	})
}

// resetStatements takes a role, a database and a query's id, with 0 for any, and whether to reset only the extremes.
func resetStatements(c *call) (any, error) {
	if !c.Rights.Admin {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for function pg_stat_statements_reset")
	}
	role, database, id, extremesOnly := c.number(0), c.number(1), c.number(2), c.flag(3)
	if role == 0 && database == 0 && id == 0 && !extremesOnly {
		return instant(c.Statistics.Clear()), nil
	}
	matches := func(key querystats.Key) bool {
		return (role == 0 || role == roleOID(key.User)) && (database == 0 || database == databaseOID(key.Database)) && (id == 0 || id == key.ID)
	}
	return instant(c.Statistics.Reset(matches, extremesOnly)), nil
}
