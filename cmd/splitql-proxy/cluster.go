package main

import (
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/executor/cluster"
	"splitql-proxy/executor/cluster/httpworker"
	"splitql-proxy/executor/fragment"
)

const (
	tokenVariable = "SPLITQL_WORKER_TOKEN"
	minToken      = 16
)

func workerToken() (string, error) {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if len(token) < minToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("set %s, alike for the proxy and its workers, to at least %d ASCII characters without spaces, such as the output of `openssl rand -hex 16`",
			tokenVariable, minToken)
	}
	return token, nil
}

// openCluster returns nil if no workers are configured.
func openCluster(ctx context.Context, settings *config.Config, logger *slog.Logger) (*cluster.Cluster, error) {
	workers := settings.Workers
	if len(workers.URLs) == 0 {
		return nil, nil
	}
	token, err := workerToken()
	if err != nil {
		return nil, err
	}
	runners := make([]fragment.Runner, len(workers.URLs))
	for i, address := range workers.URLs {
		if runners[i], err = openRunner(ctx, address, token, settings, logger); err != nil {
			return nil, err
		}
	}
	return cluster.New(cluster.Options{
		FanOut: workers.FanOut, MinRows: int64(workers.MinRows), Timeout: workers.Timeout.Value(), TempDir: settings.Limits.TempDir, Logger: logger,
	}, runners...), nil
}

func openRunner(ctx context.Context, address, token string, settings *config.Config, logger *slog.Logger) (fragment.Runner, error) {
	workers := settings.Workers
	parsed, err := url.Parse(address)
	switch {
	case strings.HasPrefix(address, lambdaScheme):
		return openLambda(ctx, address, token, settings, logger)
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, fmt.Errorf("workers: %q is not a URL such as https://HOST:PORT or lambda://FUNCTION", address)
	case parsed.Scheme == "http" && !workers.AllowPlaintext && parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback():
		return nil, fmt.Errorf("refusing to send the token and rows to %s without TLS: use https://, or set allow_plaintext = true under [workers]", parsed.Host)
	}
	var authorities *x509.CertPool
	if workers.CA != "" {
		pem, _ := os.ReadFile(workers.CA)
		if authorities = x509.NewCertPool(); !authorities.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("workers: %s is unreadable, or holds no PEM certificate", workers.CA)
		}
	}
	return httpworker.NewClient(parsed, token, authorities), nil
}
