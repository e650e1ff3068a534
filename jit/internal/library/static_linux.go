package library

/*
#define _GNU_SOURCE
#include <link.h>

// The first object is the program, and a result other than zero ends the walk there.
static int look_for_loader(struct dl_phdr_info *info, size_t size, void *unused) {
	for (int i = 0; i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type == PT_INTERP) return 1;
	}
	return -1;
}

static int has_loader(void) { return dl_iterate_phdr(look_for_loader, 0) > 0; }
*/
import "C"

import "errors"

// CheckLoadable fails in a statically linked program, which crashes when it loads a GPU's driver.
func CheckLoadable() error {
	if C.has_loader() == 0 {
		return errors.New("this program is linked statically, so it can't load a GPU's driver: link it without -static")
	}
	return nil
}
