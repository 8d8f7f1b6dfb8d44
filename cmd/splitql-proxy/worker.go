package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/executor"
	"splitql-proxy/executor/cluster/httpworker"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/proxy/auth"
)

const (
	defaultWorkerListen = "127.0.0.1:5434"
	// fragmentsPerThread is how many may run or wait for each thread before coordinators are told to back off.
	fragmentsPerThread = 16
	headerTimeout      = 30 * time.Second
	workerDrain        = 25 * time.Second
)

func workerCommand() *cobra.Command {
	var address, configFile, name string
	cmd := &cobra.Command{
		Use:   "worker [PATH...]",
		Short: "Run fragments of queries for a proxy on another machine",
		Long: `Run fragments of queries for a proxy that was started with --workers. A worker reads only the
given folders and the configuration's tables, which must have the same paths as for the proxy.
Both sides read a shared secret from ` + tokenVariable + `. On AWS Lambda it is the function's handler.`,
		Example: `  export ` + tokenVariable + `=$(openssl rand -hex 16)
  splitql-proxy worker /mnt/lake &
  splitql-proxy serve --workers http://` + defaultWorkerListen + ` /mnt/lake`,
		RunE: func(cmd *cobra.Command, dirs []string) error {
			settings, err := loadConfig(configFile, dirs)
			if err != nil {
				return err
			}
			return work(cmd.Context(), settings, address, name)
		},
	}
	cmd.Flags().StringVar(&address, "listen", defaultWorkerListen, "`address` to listen on")
	cmd.Flags().StringVar(&configFile, "config", "", "TOML `file`; the proxy's own will do")
	cmd.Flags().StringVar(&name, "name", "", "`name` that EXPLAIN ANALYZE shows (default HOST:PID)")
	return cmd
}

func work(ctx context.Context, settings *config.Config, address, name string) error {
	token, err := workerToken()
	if err != nil {
		return err
	}
	logger := newLogger(settings.Log)
	tables, err := openCatalog(settings, logger)
	if err != nil {
		return err
	}
	defer tables.Close()
	engine, err := executor.New(executorOptions(settings, tables, logger))
	if err != nil {
		return err
	}
	defer engine.Close()
	host, _ := os.Hostname()
	worker, err := engine.Worker(cmp.Or(name, fmt.Sprintf("%s:%d", host, os.Getpid())), tables)
	if err != nil {
		return err
	}
	if onLambda() {
		return workOnLambda(ctx, worker, token, settings)
	}
	return workOverHTTP(ctx, worker, token, address, settings, logger)
}

func workOverHTTP(ctx context.Context, worker fragment.Runner, token, address string, settings *config.Config, logger *slog.Logger) error {
	listener, err := listenAsWorker(address, settings.TLS, logger)
	if err != nil {
		return err
	}
	running, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	server := &http.Server{
		Handler:           httpworker.Handler(worker, token, fragmentsPerThread*cmp.Or(settings.Limits.Threads, runtime.GOMAXPROCS(0))),
		ReadHeaderTimeout: headerTimeout, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return running },
	}
	// This line is written at every level, as a host such as Ray finds the port in it.
	announcement := slog.NewRecord(time.Now(), slog.LevelInfo, "listening", 0)
	announcement.Add("address", listener.Addr().String(), "version", buildVersion())
	_ = logger.Handler().Handle(ctx, announcement)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain := cmp.Or(settings.Clients.DrainTimeout.Value(), workerDrain)
	defer time.AfterFunc(drain, abort).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain+headerTimeout)
	defer cancel()
	return server.Shutdown(last)
}

func listenAsWorker(address string, settings config.TLS, logger *slog.Logger) (net.Listener, error) {
	resolved, err := resolve(address)
	if err == nil {
		err = checkEncryption(resolved, settings)
	}
	if err != nil {
		return nil, err
	}
	listener, err := listenOn(resolved)
	if err != nil || settings.Cert == "" {
		return listener, err
	}
	certificate, err := auth.LoadCertificate(settings.Cert, settings.Key)
	if err != nil {
		return nil, err
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		current, err := certificate.Current()
		if err != nil {
			logger.Warn("keeping the old certificate", "error", err)
		}
		return current, nil
	}}), nil
}
