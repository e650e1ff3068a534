package wgpu

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"context"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Validate implements [driver.Device].
func (d *Device) Validate(ctx context.Context, source string) error {
	return d.compile(ctx, source, func(text *C.char) error { return d.errorOf(C.shim_validate(d.c, text)) })
}

// NewPipeline implements [driver.Device].
func (d *Device) NewPipeline(ctx context.Context, desc driver.PipelineDesc) (driver.Handle, error) {
	if err := checkText(desc.Entry); err != nil {
		return 0, err
	}
	var pipeline C.Object
	made := object{release: C.fnComputePipelineRelease}
	err := d.compile(ctx, desc.Source, func(text *C.char) error {
		for _, slots := range desc.Groups {
			result := C.shim_new_layout(d.c, unsafe.SliceData(d.slotsOf(slots)), C.size_t(len(slots)))
			made.layouts = append(made.layouts, result.object)
			if err := d.errorOf(result); err != nil {
				return err
			}
		}
		entry := C.CString(desc.Entry)
		defer C.free(unsafe.Pointer(entry))
		result := C.shim_new_pipeline(d.c, text, entry, unsafe.SliceData(made.layouts), C.size_t(len(made.layouts)))
		pipeline = result.object
		return d.errorOf(result)
	})

	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.drop(pipeline, made)
		return 0, err
	}
	return d.register(pipeline, made), nil
}

// compile runs steps on source as a C string, and turns a rejection into a verdict on it.
func (d *Device) compile(ctx context.Context, source string, steps func(text *C.char) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := checkText(source); err != nil {
		return err
	}
	if d.c.scoped {
		d.mu.Lock()
		defer d.mu.Unlock()
	}
	if d.isLost() {
		return driver.ErrLost
	}
	text := C.CString(source)
	defer C.free(unsafe.Pointer(text))
	return compileError(steps(text), source)
}

// checkText refuses what would abort the runtime, or make it stop reading early.
func checkText(text string) error {
	if text != "" && utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	const message = "a shader and its entry point's name must be UTF-8 text, not empty and without NUL"
	return &driver.CompileError{Message: message, Offset: -1}
}
