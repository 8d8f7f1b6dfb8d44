package auth

import (
	"crypto/tls"
	"fmt"
	"os"
	"sync"
)

// Certificate is a TLS certificate that follows its files.
type Certificate struct {
	certFile, keyFile string

	mu      sync.Mutex
	version string
	loaded  *tls.Certificate
}

// LoadCertificate reads a certificate and its key from PEM files.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	_, err := c.Current()
	return c, err
}

// Current returns the newest good certificate. If the files have just changed and cannot be
// used, as when only one of them has been replaced so far, it also returns the reason, once.
func (c *Certificate) Current() (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	version := fileVersion(c.certFile) + " " + fileVersion(c.keyFile)
	if version == c.version {
		return c.loaded, nil
	}
	c.version = version
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return c.loaded, fmt.Errorf("loading the TLS certificate %s: %w", c.certFile, err)
	}
	c.loaded = &pair
	return c.loaded, nil
}

func fileVersion(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}
