package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"splitql-proxy/catalog/diskcache"
	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/executor/cache"
	"splitql-proxy/internal/pgtime"
)

const summariesPrefix = "summaries-"

// openSummaries claims a folder of the disk cache for the summaries of the lake with the given roots. If there is none
// to be had, it returns nil, and they are kept in memory alone.
func openSummaries(settings *config.Config, roots []string, logger *slog.Logger) (disk *cache.Disk, release func()) {
	version, err := summariesVersion()
	lake := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(roots)), "\x00")))
	limit := diskcache.SummaryShare(cmp.Or(settings.Storage.CacheSize.Bytes, diskcache.DefaultLimit))
	for _, parent := range diskcache.Parents(settings.Storage.CacheDir) {
		if version == "" {
			break
		}
		dir, lock, failure := diskcache.ClaimFolder(parent, fmt.Sprintf("%s%x-", summariesPrefix, lake[:8]))
		if err = failure; err == nil {
			diskcache.TrimFolders(parent, summariesPrefix, limit)
			return &cache.Disk{Dir: dir, Version: version, Limit: limit}, func() { _ = lock.Close() }
		}
	}
	logger.Warn("cannot keep summaries on disk, so they will not outlast a restart", "error", err)
	return nil, func() {}
}

// summariesVersion stands for this very program, with its semantics and its DuckDB, and for the machine's time zones.
func summariesVersion() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	build, _ := debug.ReadBuildInfo() // Some package managers give every file the same time.
	return fmt.Sprint(program.Size(), " ", program.ModTime().UnixNano(), " ", build, " ", pgtime.DatabaseVersion()), nil
}
