package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/link"
	"splitql-proxy/proxy/pgcatalog"
)

// Activity is what a session is doing.
type Activity = pgcatalog.Activity

// presence is the part of a session that other goroutines may touch.
type presence struct {
	terminate context.CancelCauseFunc

	mu       sync.Mutex
	activity Activity
	// ownPID is the proxy's number for the session, which stands in while it has no process upstream.
	ownPID int32
	// key is what the client was told at login.
	key link.Key
	// cancelUpstream, if set, stops the statement that the upstream is running for the session.
	cancelUpstream func(cause error)
	// transactionID is 0, and exported empty, until the present transaction is asked for them.
	transactionID int64
	exported      exportedSnapshot
	// interrupt stops the running statement. It is nil between statements.
	interrupt context.CancelCauseFunc
}

func (p *presence) update(change func(*presence)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p)
}

func (p *presence) cancel() {
	cause := pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")
	p.update(func(p *presence) {
		if p.interrupt != nil {
			p.interrupt(cause)
		}
		if p.cancelUpstream != nil {
			p.cancelUpstream(cause)
		}
	})
}

// pid returns the session's process id: the upstream's while it has a connection there.
func (p *presence) pid() (pid int32) {
	p.update(func(p *presence) { pid = p.activity.PID })
	return pid
}

func (p *presence) setUpstreamPID(pid int32) {
	p.update(func(p *presence) { p.activity.PID, p.activity.HasBackend = cmp.Or(pid, p.ownPID), pid != 0 })
}

// publish ends a login, and returns the key for the client.
func (p *presence) publish(user, database string) (key link.Key) {
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // it never fails
	p.update(func(p *presence) {
		p.activity.User, p.activity.Database, p.activity.LoginPID = user, database, p.activity.PID
		p.key = link.Key{PID: p.activity.PID, Secret: int32(binary.BigEndian.Uint32(secret[:]))}
		key = p.key
	})
	return key
}

// registry holds the sessions that have proved who they are, by ownPID.
type registry struct {
	mu       sync.Mutex
	sessions map[int32]*presence
	lastPID  int32
}

// firstOwnPID is above any process id of Linux, macOS or BSD, so that a signal sent to one of ours reaches no stranger upstream.
const firstOwnPID = 1 << 30

// add numbers a session, if there is room for it.
func (r *registry) add(p *presence, limit int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions) >= limit {
		return pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already")
	}
	if r.sessions == nil {
		r.sessions = map[int32]*presence{}
	}
	for taken := true; taken; taken = r.sessions[r.lastPID] != nil {
		r.lastPID = max(r.lastPID%math.MaxInt32+1, firstOwnPID)
	}
	p.ownPID, p.activity.PID = r.lastPID, r.lastPID
	r.sessions[p.ownPID] = p
	return nil
}

func (r *registry) remove(p *presence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, p.ownPID)
}

// each visits the sessions that are logged in, holding each one's lock.
func (r *registry) each(visit func(*presence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.sessions {
		p.update(func(p *presence) {
			if p.key.PID != 0 {
				visit(p)
			}
		})
	}
}

func (r *registry) find(matches func(*presence) bool) (found *presence) {
	r.each(func(p *presence) {
		if matches(p) {
			found = p
		}
	})
	return found
}

func (r *registry) findPID(pid int32) *presence {
	return r.find(func(p *presence) bool { return p.activity.PID == pid })
}

// Sessions lists what every session is doing, by PID.
func (s *Server) Sessions() []Activity {
	var all []Activity
	s.registry.each(func(p *presence) { all = append(all, p.activity) })
	slices.SortFunc(all, func(a, b Activity) int { return cmp.Compare(a.PID, b.PID) })
	return all
}

// Started returns when the server was made.
func (s *Server) Started() time.Time { return s.started }

// Transactions counts those that have ended.
func (s *Server) Transactions() (committed, rolledBack int64) {
	rolledBack = s.rolledBack.Load()
	return max(s.ended.Load()-rolledBack, 0), rolledBack
}

// Cancel stops a session's running statement, and reports whether there is such a session.
func (s *Server) Cancel(pid int32) bool {
	p := s.registry.findPID(pid)
	if p != nil {
		p.cancel()
	}
	return p != nil
}

// Terminate ends a session, and reports whether there was one.
func (s *Server) Terminate(pid int32) bool {
	p := s.registry.findPID(pid)
	if p != nil {
		p.terminate(errShutdown())
	}
	return p != nil
}
