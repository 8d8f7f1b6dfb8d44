package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

const (
	restTimeout  = 30 * time.Second
	restAttempts = 4
	restPause    = 100 * time.Millisecond
)

// restCatalog makes the few requests of the REST protocol that a reader needs.
type restCatalog struct {
	client         *http.Client
	uri, warehouse string
	// base is what paths start with, once the server has said.
	base atomic.Pointer[string]
}

func newREST(options CatalogOptions) *restCatalog {
	c := &restCatalog{client: &http.Client{Timeout: restTimeout}, uri: strings.TrimRight(options.Location, "/") + "/v1/", warehouse: options.Name}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, c.client)
	if id, secret, _ := strings.Cut(options.Credential, ":"); options.Credential != "" {
		config := clientcredentials.Config{ClientID: id, ClientSecret: secret, TokenURL: c.uri + "oauth/tokens", Scopes: []string{cmp.Or(options.Scope, "catalog")}}
		c.client = config.Client(ctx)
	} else if options.Token != "" {
		c.client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: options.Token}))
	}
	// The token would follow a redirect to any host.
	c.client.Timeout, c.client.CheckRedirect = restTimeout, func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

func (c *restCatalog) close() { c.client.CloseIdleConnections() }

// get retries what may pass. It returns tableformat.ErrNoTable for what does not exist.
func (c *restCatalog) get(ctx context.Context, address string) (gjson.Result, error) {
	for attempt := 1; ; attempt++ {
		status, body, err := c.getOnce(ctx, address)
		switch {
		case err == nil && status == http.StatusOK && gjson.Valid(body):
			return gjson.Parse(body), nil
		case err == nil && status == http.StatusNotFound:
			return gjson.Result{}, tableformat.ErrNoTable
		case err == nil:
			err = fmt.Errorf("the catalog answered %d %s", status, cmp.Or(gjson.Get(body, "error.message").Str, http.StatusText(status)))
		}
		if attempt == restAttempts || ctx.Err() != nil || status > 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return gjson.Result{}, store.Failure(address, err)
		}
		time.Sleep(restPause << (attempt - 1))
	}
}

func (c *restCatalog) getOnce(ctx context.Context, address string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, "", err
	}
	return response.StatusCode, string(content), nil
}

func (c *restCatalog) namespaces(ctx context.Context) (string, error) {
	if base := c.base.Load(); base != nil {
		return *base, nil
	}
	address := c.uri + "config"
	if c.warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(c.warehouse)
	}
	config, err := c.get(ctx, address)
	if errors.Is(err, tableformat.ErrNoTable) {
		err = pgerr.New(pgerr.IOError, "there is no Iceberg catalog or no such warehouse at %q", address)
	}
	if err != nil {
		return "", err
	}
	prefix := strings.Trim(cmp.Or(config.Get("overrides.prefix").Str, config.Get("defaults.prefix").Str), "/")
	base := c.uri + strings.TrimPrefix(prefix+"/namespaces", "/")
	c.base.Store(&base)
	return base, nil
}

// pages gathers a list from all the pages of a response.
func (c *restCatalog) pages(ctx context.Context, address, list string) (items []gjson.Result, err error) {
	for query := ""; ; {
		page, err := c.get(ctx, address+query)
		items = append(items, page.Get(list).Array()...)
		token := page.Get("next-page-token").Str
		if token == "" {
			return items, err
		}
		query = "?pageToken=" + url.QueryEscape(token)
	}
}

// tablesPath takes a schema a.b for a nested namespace.
func tablesPath(base, schema string) string {
	return base + "/" + url.PathEscape(strings.ReplaceAll(schema, ".", "\x1f")) + "/tables"
}

// names lists the tables of top-level namespaces.
func (c *restCatalog) names(ctx context.Context) ([]catalog.Name, error) {
	base, err := c.namespaces(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := c.pages(ctx, base, "namespaces.#.0")
	if err != nil {
		return nil, err
	}
	var names []catalog.Name
	for _, namespace := range namespaces {
		tables, err := c.pages(ctx, tablesPath(base, namespace.Str), "identifiers.#.name")
		if err != nil && !errors.Is(err, tableformat.ErrNoTable) {
			return nil, err
		}
		for _, table := range tables {
			names = append(names, catalog.Name{Schema: namespace.Str, Name: table.Str})
		}
	}
	return names, nil
}

func (c *restCatalog) locate(ctx context.Context, name catalog.Name) (pointer, error) {
	if name.Name == "." || name.Name == ".." {
		return pointer{}, tableformat.ErrNoTable
	}
	base, err := c.namespaces(ctx)
	if err != nil {
		return pointer{}, err
	}
	table, err := c.get(ctx, tablesPath(base, name.Schema)+"/"+url.PathEscape(name.Name))
	switch {
	case err != nil:
		return pointer{}, err
	case table.Get("config.scan-planning-mode").Str == "server":
		return pointer{}, pgerr.Unsupported("an Iceberg catalog's server-side scan planning")
	case len(table.Get("read-restrictions").Map()) > 0:
		return pointer{}, pgerr.Unsupported("an Iceberg table with read restrictions")
	}
	return pointer{path: tableformat.Plain(table.Get("metadata-location").Str), content: []byte(table.Get("metadata").Raw)}, nil
}
