//go:build !linux && !darwin && !windows

package outfile

import "errors"

func writeMark(_, _ string) error { return errors.ErrUnsupported }

func readMark(string) string { return "" }
