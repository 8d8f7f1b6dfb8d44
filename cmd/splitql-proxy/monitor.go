package main

import (
	"context"
	"fmt"
	"net"

	"splitql-proxy/proxy/monitor"
)

// startMonitor serves metrics and health, if they are configured, until stop is called. They outlast ctx, to show the drain.
func (s *service) startMonitor(ctx context.Context) (stop func(), err error) {
	if s.settings.Monitor.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", s.settings.Monitor.Listen)
	if err != nil {
		return nil, fmt.Errorf("monitor.listen: %w", err)
	}
	server := monitor.New(ctx, s.engine, s.settings.Monitor.Profiler, s.server.Collectors()...)
	s.logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	go func() { _ = server.Serve(listener) }() // It ends only by being closed.
	return func() { _ = server.Close() }, nil
}
