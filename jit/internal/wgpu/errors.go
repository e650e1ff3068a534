package wgpu

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// rejection is the runtime's report of a call that it found invalid.
type rejection struct{ report string }

func (r *rejection) Error() string { return summarize(r.report) }

// errorOf returns a step's error, and frees its message.
func errorOf(result C.Result) error {
	if result.fault == C.FAULT_NONE {
		return nil
	}
	report := C.GoString(result.message)
	C.free(unsafe.Pointer(result.message))
	switch result.fault {
	case C.FAULT_MEMORY:
		return driver.ErrOutOfMemory
	case C.FAULT_LOST:
		return fmt.Errorf("%w: %s", driver.ErrLost, summarize(report))
	}
	return &rejection{report}
}

// compileError turns a rejection into a verdict on source, and leaves other errors alone.
func compileError(err error, source string) error {
	if r, ok := errors.AsType[*rejection](err); ok {
		return &driver.CompileError{Message: r.Error(), Offset: locate(r.report, source)}
	}
	return err
}
