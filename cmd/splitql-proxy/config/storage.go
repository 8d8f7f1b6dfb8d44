package config

import (
	"strings"

	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// Storage says how object storage is reached, and how much of it is kept on disk.
type Storage struct {
	Buckets      []string `toml:"buckets"`
	CacheDir     string   `toml:"cache_dir"`
	CacheSize    Size     `toml:"cache_size"`
	MaxStaleness Duration `toml:"max_staleness"`
}

func (c *checker) checkStorage(storage *Storage) {
	for _, bucket := range storage.Buckets {
		url, _, _ := strings.Cut(bucket, "?")
		if strings.Count(strings.TrimSuffix(url, "/"), "/") != 2 || !store.IsURL(url) {
			c.complain("storage.buckets", "%q is not a bucket's URL, such as s3://name?region=eu-west-1", url)
		} else {
			c.resolveData("storage.buckets", &url)
		}
	}
	if storage.CacheDir != "" {
		c.resolve("storage.cache_dir", &storage.CacheDir)
	}
	c.checkSize("storage.cache_size", storage.CacheSize)
	c.checkDuration("storage.max_staleness", storage.MaxStaleness)
}

// resolveData is resolve for a path that may be in object storage.
func (c *checker) resolveData(key string, path *string) {
	if !store.IsURL(*path) {
		c.resolve(key, path)
	} else if err := store.CheckURL(*path); err != nil {
		c.complain(key, "%s", pgerr.From(err).Message)
	}
}

// resolveFiles is resolveData for a path that may also be a file on the web.
func (c *checker) resolveFiles(key string, path *string) {
	if !store.IsWeb(*path) {
		c.resolveData(key, path)
	} else if _, err := store.WebPath(*path); err != nil {
		c.complain(key, "%s", pgerr.From(err).Message)
	}
}
