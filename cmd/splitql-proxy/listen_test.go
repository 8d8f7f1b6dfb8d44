package main

import (
	"net"
	"testing"

	"splitql-proxy/cmd/splitql-proxy/config"
)

func TestExposure(t *testing.T) {
	users := []config.User{{Name: "ann"}}
	for _, c := range []struct {
		ip       net.IP
		settings config.Config
		allowed  bool
	}{
		{net.IPv6loopback, config.Config{}, true},
		{nil, config.Config{}, false},
		{net.IPv4zero, config.Config{TLS: config.TLS{Cert: "cert", AllowPlaintext: true}}, false},
		{net.IPv4zero, config.Config{Users: users}, false},
		{net.IPv4zero, config.Config{Users: users, TLS: config.TLS{Cert: "cert"}}, true},
		{net.IPv4zero, config.Config{Users: users, TLS: config.TLS{AllowPlaintext: true}}, true},
	} {
		if err := checkExposure(&net.TCPAddr{IP: c.ip}, &c.settings); (err == nil) != c.allowed {
			t.Errorf("%v with %+v: %v", c.ip, c.settings, err)
		}
	}
}
