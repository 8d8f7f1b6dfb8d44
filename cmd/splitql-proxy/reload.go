package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"reflect"
	"slices"

	"splitql-proxy/catalog/lake"
	"splitql-proxy/executor"
	"splitql-proxy/internal/config"
	"splitql-proxy/internal/guard"
	"splitql-proxy/proxy"
)

// service is a running server and the parts that a new configuration can replace.
type service struct {
	address  *net.TCPAddr
	logger   *slog.Logger
	engine   *executor.Executor
	server   *proxy.Server
	settings *config.Config
	tables   *lake.Catalog
}

// reloadOn applies the configuration anew at each signal, until ctx ends.
func (s *service) reloadOn(ctx context.Context, signals <-chan os.Signal, load func() (*config.Config, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		settings, err := load()
		if err == nil {
			err = s.apply(ctx, settings)
		}
		if err != nil {
			s.logger.Error("keeping the old configuration", "error", err)
		} else {
			s.logger.Info("configuration reloaded")
		}
	}
}

// apply changes nothing unless all of the new settings are good.
func (s *service) apply(ctx context.Context, settings *config.Config) error {
	if err := checkExposure(s.address, settings); err != nil {
		return err
	}
	options, err := clientOptions(settings)
	if err != nil {
		return err
	}
	old := s.settings
	// The same catalog keeps its statistics, and the results remembered for its files.
	if !slices.Equal(settings.Dirs, old.Dirs) || !reflect.DeepEqual(settings.Tables, old.Tables) {
		tables, err := lake.Open(catalogOptions(settings, s.tables.Store(), s.logger))
		if err != nil {
			return err
		}
		defer s.tables.Close()
		s.tables = tables
		go func() { _ = guard.Do(func() { tables.Warm(ctx) }) }()
	}
	if settings.Listen != old.Listen || settings.Limits != old.Limits || settings.Monitor != old.Monitor || !reflect.DeepEqual(settings.Workers, old.Workers) ||
		!reflect.DeepEqual(settings.Storage, old.Storage) || settings.Log.Level != old.Log.Level || settings.Log.Format != old.Log.Format {
		s.logger.Warn("changes to listen, [limits], [storage], [monitor], [workers] and the log's level and format need a restart")
	}
	options.Executor, options.Tables, options.Logger = s.engine, withDeclarations(s.tables, settings), s.logger
	s.server.Reload(options)
	s.settings = settings
	return nil
}
