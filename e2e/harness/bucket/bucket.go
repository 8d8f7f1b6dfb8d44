// Package bucket is object storage for tests, with counters and injected faults.
package bucket

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is a server on loopback with one bucket, lake, that counts what it serves.
type Bucket struct {
	// Lists and Reads count requests, and Bytes the content of reads.
	Lists, Reads, Bytes atomic.Int64

	URL, Endpoint string
	// options are what the URL needs in a configuration.
	options   string
	put       func(key string, content []byte) error
	remove    func(key string) error
	intercept atomic.Pointer[Intercept]
}

// Intercept takes a request in the server's place, and may pass it on.
type Intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler)

// Keys are the static credentials of the servers that tests start.
const Keys = "splitql-test"

// UseStaticKeys keeps this process and its children from looking for credentials anywhere.
func UseStaticKeys() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": Keys, "AWS_SECRET_ACCESS_KEY": Keys,
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value) // The names are valid.
	}
}

// Start serves an empty s3://lake from memory until the test ends.
func Start(t testing.TB) *Bucket {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	b := startFront(t, "s3://lake", gofakes3.New(backend).Server())
	b.options = "endpoint=" + b.Endpoint
	b.put = func(key string, content []byte) error {
		_, err := backend.PutObject("lake", key, map[string]string{}, bytes.NewReader(content), int64(len(content)), nil)
		return err
	}
	b.remove = func(key string) error {
		_, err := backend.DeleteObject("lake", key)
		return err
	}
	return b
}

// IsListing tells a request for a listing from one for an object, in any store's protocol.
func IsListing(r *http.Request) bool {
	query := r.URL.Query()
	return query.Has("list-type") || query.Get("comp") == "list" || r.URL.Path == "/storage/v1/b/lake/o"
}

// startFront counts and intercepts the requests to a server.
func startFront(t testing.TB, url string, serve http.Handler) *Bucket {
	UseStaticKeys()
	b := &Bucket{URL: url}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsListing(r) {
			b.Lists.Add(1)
		} else {
			b.Reads.Add(1)
			w = countingWriter{w, &b.Bytes}
		}
		if intercept := b.intercept.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, serve)
		} else {
			serve.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // Clients hang up.
	server.Start()
	t.Cleanup(server.Close)
	b.Endpoint = server.URL
	return b
}

func (b *Bucket) addr() string { return strings.TrimPrefix(b.Endpoint, "http://") }

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// Intercept sets what sees each request, or with nil ends that.
func (b *Bucket) Intercept(intercept Intercept) { b.intercept.Store(&intercept) }

// ResetCounts starts counting anew.
func (b *Bucket) ResetCounts() {
	b.Lists.Store(0)
	b.Reads.Store(0)
	b.Bytes.Store(0)
}

// Storage returns a configuration's [storage] section, to which keys can be added.
func (b *Bucket) Storage(cacheDir string) string {
	return fmt.Sprintf("[storage]\nbuckets = ['%s?%s']\ncache_dir = '%s'\n", b.URL, b.options, cacheDir)
}

// Put stores an object.
func (b *Bucket) Put(t testing.TB, key string, content []byte) {
	t.Helper()
	if err := b.put(key, content); err != nil {
		t.Error(err)
	}
}

// Delete removes an object.
func (b *Bucket) Delete(t testing.TB, key string) {
	t.Helper()
	if err := b.remove(key); err != nil {
		t.Error(err)
	}
}

// Upload stores a folder's files under a prefix.
func (b *Bucket) Upload(t testing.TB, dir, prefix string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		b.Put(t, prefix+name, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
