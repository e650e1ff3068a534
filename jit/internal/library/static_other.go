//go:build cgo && !linux

package library

// CheckLoadable never fails here, where every program can load libraries.
func CheckLoadable() error { return nil }
