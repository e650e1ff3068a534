package native

// #include <stdint.h>
// int redirect_dlsym(uintptr_t inside);
import "C"

import (
	"fmt"
	"sync"
)

var redirecting sync.Mutex

// guardAgainstLoss gives the library that holds an address the program's own dlsym, which package wgpu
// has wrapped so that a lost device is an error.
func guardAgainstLoss(inside uintptr) error {
	redirecting.Lock()
	defer redirecting.Unlock()
	if failed, err := C.redirect_dlsym(C.uintptr_t(inside)); failed != 0 {
		return fmt.Errorf("guard it against a lost device: %w", err)
	}
	return nil
}
