//go:build unix

package library

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// The error belongs to the thread, so it is fetched in the same call.
static void *open_library(const char *path, char **error) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) *error = strdup(dlerror());
	return library;
}
*/
import "C"

import (
	"errors"
	"strings"
	"unsafe"
)

func open(path string) (Symbols, error) {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	var message *C.char
	library := C.open_library(cPath, &message)
	if library == nil {
		defer C.free(unsafe.Pointer(message))
		return nil, errors.New(strings.TrimPrefix(C.GoString(message), path+": "))
	}
	return func(symbol string) uintptr {
		name := C.CString(symbol)
		defer C.free(unsafe.Pointer(name))
		return uintptr(C.dlsym(library, name))
	}, nil
}
