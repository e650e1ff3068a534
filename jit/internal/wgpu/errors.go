package wgpu

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// rejection is the runtime's report of a call that it found invalid.
type rejection struct{ report string }

func (r *rejection) Error() string { return summarize(r.report) }

// errorOf returns a step's error, and frees its message.
func (d *Device) errorOf(result C.Result) error {
	if result.failure == C.FAILURE_NONE {
		return nil
	}
	report := strings.TrimSpace(C.GoString(result.message))
	C.free(unsafe.Pointer(result.message))
	// Version 27 passes both off as validation errors, with the cause last.
	switch {
	case result.failure == C.FAILURE_LOST || strings.HasSuffix(report, "Parent device is lost"):
		d.markLost()
		return driver.ErrLost
	case result.failure == C.FAILURE_MEMORY || strings.HasSuffix(strings.TrimSuffix(report, "."), "Not enough memory left"):
		return driver.ErrOutOfMemory
	}
	return &rejection{report}
}

func (d *Device) markLost()    { atomic.StoreInt32((*int32)(&d.c.lost), 1) }
func (d *Device) isLost() bool { return atomic.LoadInt32((*int32)(&d.c.lost)) != 0 }

// compileError turns a rejection into a verdict on source, and leaves other errors alone.
func compileError(err error, source string) error {
	if r, ok := errors.AsType[*rejection](err); ok {
		return &driver.CompileError{Message: r.Error(), Offset: locate(r.report, source)}
	}
	return err
}
