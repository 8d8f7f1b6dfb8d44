package proxy

import (
	"context"
	"runtime/debug"
	"sync"
	"unicode"

	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/pgvalue"
)

const (
	// messageCopies is how often a message's bytes are in memory while it is decoded.
	messageCopies = 3
	// hugeMessage is a size whose copies are collected before the next message gets their room.
	hugeMessage = 16 << 20
	// tokenBytes is about what each token of a statement takes once it is parsed and planned.
	tokenBytes = 800
	// fewPreparedBytes is the text of prepared statements that a connection may have even when memory is short.
	fewPreparedBytes = 256 << 10
	// smallParameters is what a portal's parameters may take without being accounted for.
	smallParameters = 4 << 10
)

// budgets bound what all sessions together hold outside the executor.
type budgets struct {
	// messages is for large ones, and trees for parsing long texts. Both wait for room.
	messages, trees *memory.Budget
	// kept is for the parameters of portals and the rows of SCROLL cursors, which cannot wait.
	kept *memory.Budget
}

func newBudgets(limit int64) budgets {
	return budgets{messages: memory.NewBudget(limit/4, limit), trees: memory.NewBudget(limit/2, limit), kept: memory.NewBudget(limit/4, 0)}
}

// admitMessage waits for room for a large message, and has that until endMessage.
func (s *session) admitMessage(size int) error {
	s.endMessage()
	release, err := s.server.budgets.messages.Await(s.ctx, messageCopies*int64(size), "a message of this size")
	if err == nil {
		s.endMessage = sync.OnceFunc(func() {
			if size >= hugeMessage {
				debug.FreeOSMemory()
			}
			release()
		})
	}
	return err
}

// admitText waits for room to parse a long text.
func (b budgets) admitText(ctx context.Context, sql string) (release func(), err error) {
	return b.trees.Await(ctx, tokenBytes*countTokens(sql), "parsing a statement of this size")
}

// countTokens counts words, strings and punctuation, roughly.
func countTokens(sql string) (count int64) {
	inString, inWord := false, false
	for _, c := range sql {
		isWord := c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c)
		if !inString && !unicode.IsSpace(c) && (!isWord || !inWord) {
			count++
		}
		inString, inWord = inString != (c == '\''), isWord
	}
	return count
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
