package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"splitql-proxy/catalog/diskcache"
	"splitql-proxy/internal/pgerr"
)

// IsWeb reports whether a path is that of a file on a web server.
func IsWeb(path string) bool {
	return strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://")
}

// webFile is one that the configuration names. No other is ever requested, whatever a table format's metadata says.
type webFile struct {
	url string
	// onlyWhole is set if its server sends no ranges, or gives no way to tell versions apart.
	onlyWhole atomic.Bool
}

// AddWebFile makes a URL readable, and returns its path. That lacks the login and the query, which often hold secrets.
func (s *Store) AddWebFile(address string) (path string, err error) {
	if path, err = WebPath(address); err == nil {
		s.webFiles.Store(path, &webFile{url: address})
	}
	return path, err
}

// WebPath returns what AddWebFile would.
func WebPath(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Path == "" || strings.HasSuffix(u.Path, "/") {
		return "", pgerr.New(pgerr.InvalidParameterValue, "a web address must name one file, as in https://host/path/name.parquet")
	}
	return u.Scheme + "://" + u.Host + u.Path, nil
}

func (s *Store) webFile(path string) *webFile {
	known, _ := s.webFiles.Load(path)
	file, _ := known.(*webFile)
	return file
}

// statusError is a server's answer other than the file.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answers %d %s", int(e), http.StatusText(int(e)))
}

// web stands in for a bucket, to have requests retried.
var web = &bucket{driver: &driver{status: func(err error) int {
	status, _ := errors.AsType[statusError](err)
	return int(status)
}}}

const maxRedirects = 10

var webClient = &http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
	if len(before) >= maxRedirects || before[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return statusError(next.Response.StatusCode)
	}
	next.Header.Del("Referer") // It would pass the query on.
	return nil
}}

// reply is a server's answer with some or all of a file.
type reply struct {
	*http.Response
	// size is the whole file's, and negative if unknown. version is empty if the server gives none.
	size    int64
	version string
}

// get asks for a range, or for everything if that is nil.
func (s *Store) get(ctx context.Context, file *webFile, r *diskcache.Range, use func(reply) error) error {
	return s.request(ctx, web, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.url, nil)
		if err != nil {
			return err
		}
		if request.Header.Set("Accept-Encoding", "identity"); r != nil {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", r.Offset, r.End-1))
		}
		response, err := webClient.Do(request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return failed.Err // without the URL
		}
		defer func() { _ = response.Body.Close() }()
		got := reply{Response: response, size: response.ContentLength, version: response.Header.Get("ETag") + response.Header.Get("Last-Modified")}
		switch response.StatusCode {
		case http.StatusOK:
		case http.StatusPartialContent:
			_, total, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
			if got.size, err = strconv.ParseInt(total, 10, 64); err != nil {
				got.size = -1
			}
		default:
			return statusError(response.StatusCode)
		}
		return use(got)
	})
}

// hashed starts the version of a file that is known only by its content.
const hashed = "sha256:"

// copyHashing returns the size and version of what it copies.
func copyHashing(out io.Writer, content io.Reader) (size int64, version string, err error) {
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(out, hash), content)
	return size, fmt.Sprintf("%s%x", hashed, hash.Sum(nil)), err
}

// listWeb asks for the first byte, since a signed URL allows no HEAD. A web server has no folders.
func (s *Store) listWeb(ctx context.Context, path string) ([]Object, error) {
	file := s.webFile(path)
	if file == nil {
		return nil, nil
	}
	o := Object{Path: path, Listed: true}
	err := s.get(ctx, file, &diskcache.Range{End: 1}, func(got reply) error {
		o.Size, o.Version = got.size, got.version
		file.onlyWhole.Store(got.StatusCode == http.StatusOK || got.size < 0 || got.version == "")
		return nil
	})
	// An empty file has no first byte.
	if errors.Is(err, ErrReplaced) || err == nil && (o.Size < 0 || o.Version == "") {
		file.onlyWhole.Store(true)
		err = s.get(ctx, file, nil, func(got reply) (err error) {
			o.Size, o.Version, err = copyHashing(io.Discard, got.Body)
			return err
		})
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = statusError(http.StatusNotFound)
	}
	if err != nil {
		return nil, Failure(path, err)
	}
	return []Object{o}, nil
}

func (s *Store) readWebRange(ctx context.Context, file *webFile, o Object, r diskcache.Range, use func(io.Reader) error) error {
	if file.onlyWhole.Load() {
		name, release, err := s.Hold(ctx, o)
		if err != nil {
			return err
		}
		defer release()
		return readLocal(name, r, use)
	}
	return s.get(ctx, file, &r, func(got reply) error {
		if got.version != o.Version || got.size != o.Size {
			return ErrReplaced
		}
		if got.StatusCode == http.StatusOK {
			if _, err := io.CopyN(io.Discard, got.Body, r.Offset); err != nil {
				return err
			}
		}
		return use(io.LimitReader(got.Body, r.Len()))
	})
}

func (s *Store) download(ctx context.Context, out io.WriterAt, file *webFile, o Object) error {
	return s.get(ctx, file, nil, func(got reply) error {
		size, hash, err := copyHashing(io.NewOffsetWriter(out, 0), got.Body)
		if err == nil && (size != o.Size || o.Version != got.version && o.Version != hash) {
			return ErrReplaced
		}
		return err
	})
}
