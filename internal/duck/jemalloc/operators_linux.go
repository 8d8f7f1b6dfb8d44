//go:build amd64 && !duckdb_use_lib && !duckdb_use_static_lib

package jemalloc

/*
#include <stddef.h>

void *duckdb_je_malloc(size_t size);
void duckdb_je_free(void *pointer);

// The labels are C++'s names for these functions, which spare the build a C++ compiler.
// The forms for arrays call these, and those with an alignment keep to the C library.
void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
void *operator_new(size_t size) __asm__("_Znwm");
void *operator_new_nothrow(size_t size, const void *tag) __asm__("_ZnwmRKSt9nothrow_t");
void operator_delete(void *pointer) __asm__("_ZdlPv");
void operator_delete_sized(void *pointer, size_t size) __asm__("_ZdlPvm");

void *operator_new(size_t size) {
	void *pointer = duckdb_je_malloc(size);
	if (!pointer) {
		throw_bad_alloc();
	}
	return pointer;
}
void *operator_new_nothrow(size_t size, const void *tag) { return duckdb_je_malloc(size); }
void operator_delete(void *pointer) { duckdb_je_free(pointer); }
void operator_delete_sized(void *pointer, size_t size) { duckdb_je_free(pointer); }
*/
import "C"

// The library that holds jemalloc.
import _ "github.com/duckdb/duckdb-go-bindings"
