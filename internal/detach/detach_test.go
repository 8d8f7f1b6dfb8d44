package detach

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestWorkThatEndsIsNotCleanedUp(t *testing.T) {
	var g Group
	if err := g.Run(t.Context(), Work{Do: func() error { return io.EOF }, CleanUp: func() { t.Error("cleaned up") }}); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestTiedWorkIsWaitedFor(t *testing.T) {
	var g Group
	var tether Tether
	ctx, cancel := context.WithCancel(t.Context())
	err := g.Run(ctx, Work{Tether: &tether, Do: func() error {
		if err := tether.Tie(ctx); err != nil {
			return err
		}
		cancel()
		time.Sleep(grace * 3 / 2)
		return io.EOF
	}})
	if !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestAbandonedWorkCannotPileUp(t *testing.T) {
	var g Group
	var callers, cleaned sync.WaitGroup
	stuck := make(chan struct{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range runtime.GOMAXPROCS(0) {
		cleaned.Add(1)
		callers.Go(func() {
			err := g.Run(cancelled, Work{Size: 1000, Do: func() error { <-stuck; return nil }, CleanUp: cleaned.Done, Tether: new(Tether)})
			if !errors.Is(err, ErrAbandoned) {
				t.Errorf("got %v", err)
			}
		})
	}
	callers.Wait()
	brief, stop := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer stop()
	if small, large := g.Admit(brief, 10), g.Admit(brief, 900); small != nil || large == nil {
		t.Errorf("small work got %v, and large work %v", small, large)
	}
	close(stuck)
	cleaned.Wait()
	if err := g.Admit(t.Context(), 900); err != nil {
		t.Error(err)
	}
}
