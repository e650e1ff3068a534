//go:build cgo

package library

import "golang.org/x/sys/windows"

func open(path string) (Symbols, error) {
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
