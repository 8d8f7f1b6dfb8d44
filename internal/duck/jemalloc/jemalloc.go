// Package jemalloc when imported has DuckDB's C++ objects come from the jemalloc that is linked
// with it, as its OVERRIDE_NEW_DELETE build option would. The prebuilt library uses jemalloc only for
// its buffers, and planning and scanning then spend a tenth of their time in the C library's allocator.
//
// It does nothing on systems where DuckDB has no jemalloc.
package jemalloc
