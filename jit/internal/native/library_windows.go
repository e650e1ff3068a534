//go:build cgo

package native

import "golang.org/x/sys/windows"

// openLibrary returns a function that gives a symbol's address, or zero.
func openLibrary(path string) (func(symbol string) uintptr, error) {
	const search = windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS
	library, err := windows.LoadLibraryEx(path, 0, search)
	if err != nil {
		return nil, err
	}
	return func(symbol string) uintptr {
		address, _ := windows.GetProcAddress(library, symbol)
		return address
	}, nil
}
