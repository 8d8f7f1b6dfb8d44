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
	secret    int32
	terminate context.CancelCauseFunc

	mu       sync.Mutex
	activity Activity
	// interrupt stops the running statement. It is nil between statements.
	interrupt context.CancelCauseFunc
}

func (p *presence) update(change func(*presence)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p)
}

func (p *presence) cancel() {
	p.update(func(p *presence) {
		if p.interrupt != nil {
			p.interrupt(pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request"))
		}
	})
}

// registry holds the sessions that are logged in.
type registry struct {
	mu       sync.Mutex
	sessions map[int32]*presence
	lastPID  int32
}

// add gives a session its key, if there is room for it.
func (r *registry) add(p *presence, limit int) (link.Key, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions) >= limit {
		return link.Key{}, pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already")
	}
	if r.sessions == nil {
		r.sessions = map[int32]*presence{}
	}
	for taken := true; taken; taken = r.sessions[r.lastPID] != nil {
		r.lastPID = r.lastPID%math.MaxInt32 + 1
	}
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // it never fails
	p.activity.PID, p.secret = r.lastPID, int32(binary.BigEndian.Uint32(secret[:]))
	r.sessions[r.lastPID] = p
	return link.Key{PID: r.lastPID, Secret: p.secret}, nil
}

func (r *registry) remove(pid int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, pid)
}

func (r *registry) find(pid int32) *presence {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessions[pid]
}

// Sessions lists what every session is doing, by PID.
func (s *Server) Sessions() []Activity {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	all := make([]Activity, 0, len(s.registry.sessions))
	for _, p := range s.registry.sessions {
		p.update(func(p *presence) { all = append(all, p.activity) })
	}
	slices.SortFunc(all, func(a, b Activity) int { return cmp.Compare(a.PID, b.PID) })
	return all
}

// Started returns when the server was made.
func (s *Server) Started() time.Time { return s.started }

// Cancel stops a session's running statement, and reports whether there is such a session.
func (s *Server) Cancel(pid int32) bool {
	p := s.registry.find(pid)
	if p != nil {
		p.cancel()
	}
	return p != nil
}

// Terminate ends a session, and reports whether there was one.
func (s *Server) Terminate(pid int32) bool {
	p := s.registry.find(pid)
	if p != nil {
		p.terminate(errShutdown())
	}
	return p != nil
}
