package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"os"

	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/proxy"
	"splitql-proxy/proxy/auth"
)

// checkExposure refuses to serve a network without logins, or with unencrypted ones by accident.
func checkExposure(address *net.TCPAddr, settings *config.Config) error {
	switch {
	case address.IP.IsLoopback():
		return nil
	case len(settings.Users) == 0:
		return fmt.Errorf("refusing to listen on %s: without [[users]] in the configuration there is no login, so only loopback addresses such as %s are allowed",
			address, config.DefaultListen)
	case settings.TLS.Cert == "" && !settings.TLS.AllowPlaintext:
		return fmt.Errorf("refusing to listen on %s without TLS: under [tls], set cert and key, or allow_plaintext = true", address)
	}
	return nil
}

// clientOptions returns the server's options that say who may connect and what they may hold.
func clientOptions(settings *config.Config) (proxy.Options, error) {
	clients := settings.Clients
	options := proxy.Options{
		Collation: settings.Collation, AllowPlaintext: settings.TLS.AllowPlaintext,
		Limits: proxy.Limits{
			Connections: clients.Connections, OpenCursors: clients.OpenCursors,
			Cursors: clients.Cursors, PreparedStatements: clients.PreparedStatements,
			LoginTimeout: clients.LoginTimeout.Value(), IdleTransactionTimeout: clients.IdleTransactionTimeout.Value(),
			DrainTimeout: clients.DrainTimeout.Value(), SlowQuery: settings.Log.SlowQuery.Value(),
		},
	}
	for _, entry := range settings.Users {
		user, err := auth.NewUser(entry.Name, entry.Secret, entry.Tables, entry.Admin)
		if err != nil {
			return options, fmt.Errorf("user %q on line %d: %w", entry.Name, entry.Line, err)
		}
		options.Users = append(options.Users, user)
	}
	var err error
	if settings.TLS.Cert != "" {
		options.Certificate, err = auth.LoadCertificate(settings.TLS.Cert, settings.TLS.Key)
	}
	return options, err
}

func newLogger(settings config.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cmp.Or(settings.Level, "info"))) // the configuration was checked
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if settings.Format == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler)) // Package guard logs there.
	return slog.Default()
}
