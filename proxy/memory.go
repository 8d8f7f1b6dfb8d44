package proxy

import (
	"sync"

	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/pgvalue"
)

const (
	// messageCopies is how often a message's bytes are in memory while it is decoded.
	messageCopies = 3
	// smallParameters is what a portal's parameters may take without being accounted for.
	smallParameters = 4 << 10
)

// budgets bound what all sessions together hold outside the executor.
type budgets struct {
	// messages is for large ones, which wait for room. kept is for the parameters of portals and the rows of SCROLL cursors, which cannot.
	messages, kept *memory.Budget
}

func newBudgets(limit int64) budgets {
	return budgets{messages: memory.NewBudget(limit/4, limit), kept: memory.NewBudget(limit/4, 0)}
}

// admitMessage waits for room for a large message, and has that until endMessage.
func (s *session) admitMessage(size int) error {
	s.endMessage()
	release, err := s.server.budgets.messages.Await(s.ctx, messageCopies*int64(size), "a message of this size")
	if err == nil {
		s.endMessage = sync.OnceFunc(release)
	}
	return err
}

// keepParameters returns the share of memory for a portal's.
func (b budgets) keepParameters(params []pgvalue.Value) (memory.Share, error) {
	share, bytes := b.kept.Share(), 0
	for i := range params {
		bytes += params[i].Vector.Size()
	}
	if bytes > smallParameters && !share.Resize(int64(bytes)) {
		return share, memory.Exhausted("the parameters of open portals")
	}
	return share, nil
}
