package duck

/*
#include <stdint.h>
#include <stdlib.h>
extern void splitqlCall(void *, void *, void *);
extern void splitqlBind(void *);
extern void splitqlInit(void *);
extern void splitqlScan(void *, void *);
extern void splitqlRelease(void *);
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"
)

var (
	callCallback    = unsafe.Pointer(C.splitqlCall)
	bindCallback    = unsafe.Pointer(C.splitqlBind)
	initCallback    = unsafe.Pointer(C.splitqlInit)
	scanCallback    = unsafe.Pointer(C.splitqlScan)
	releaseCallback = unsafe.Pointer(C.splitqlRelease)
)

// hold keeps a Go value alive for DuckDB, which ends that with releaseCallback.
func hold(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(value)
	return cell
}

func held[T any](cell unsafe.Pointer) T { return (*(*cgo.Handle)(cell)).Value().(T) }

//export splitqlRelease
func splitqlRelease(cell unsafe.Pointer) {
	(*(*cgo.Handle)(cell)).Delete()
	C.free(cell)
}

//export splitqlCall
func splitqlCall(info, input, output unsafe.Pointer) {
	callFunction(api.FunctionInfo{Ptr: info}, api.DataChunk{Ptr: input}, api.Vector{Ptr: output})
}

//export splitqlBind
func splitqlBind(info unsafe.Pointer) { bindLoan(api.BindInfo{Ptr: info}) }

//export splitqlInit
func splitqlInit(info unsafe.Pointer) { startLoanScan(api.InitInfo{Ptr: info}) }

//export splitqlScan
func splitqlScan(info, output unsafe.Pointer) {
	scanLoan(api.FunctionInfo{Ptr: info}, api.DataChunk{Ptr: output})
}
