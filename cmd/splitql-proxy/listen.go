package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"syscall"

	"splitql-proxy/cmd/splitql-proxy/config"
)

func resolve(address string) (*net.TCPAddr, error) {
	if err := config.CheckAddress(address); err != nil {
		return nil, err
	}
	return net.ResolveTCPAddr("tcp", address)
}

// clientAddress returns where clients are to connect, if it is safe to serve them there.
func clientAddress(settings *config.Config) (*net.TCPAddr, error) {
	address, err := resolve(cmp.Or(settings.Listen, config.DefaultListen))
	if err != nil {
		return nil, err
	}
	return address, checkExposure(address, settings)
}

func listen(settings *config.Config) (net.Listener, error) {
	address, err := clientAddress(settings)
	if err != nil {
		return nil, err
	}
	return listenOn(address)
}

func listenOn(address *net.TCPAddr) (net.Listener, error) {
	listener, err := net.Listen("tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use: choose another port with --listen", address)
	}
	return listener, err
}

// checkEncryption refuses to serve a network without TLS by accident.
func checkEncryption(address *net.TCPAddr, settings config.TLS) error {
	if !address.IP.IsLoopback() && settings.Cert == "" && !settings.AllowPlaintext {
		return fmt.Errorf("refusing to listen on %s without TLS: under [tls], set cert and key, or allow_plaintext = true", address)
	}
	return nil
}

// checkExposure also refuses to serve a network without logins.
func checkExposure(address *net.TCPAddr, settings *config.Config) error {
	if !address.IP.IsLoopback() && len(settings.Users) == 0 {
		return fmt.Errorf("refusing to listen on %s: without [[users]] in the configuration there is no login, so only loopback addresses such as %s are allowed",
			address, config.DefaultListen)
	}
	return checkEncryption(address, settings.TLS)
}
