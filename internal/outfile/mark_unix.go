//go:build linux || darwin

package outfile

import "golang.org/x/sys/unix"

const markAttribute = "user.prewgsl.sha256"

func writeMark(path, mark string) error { return unix.Setxattr(path, markAttribute, []byte(mark), 0) }

// readMark returns "" if the file has none.
func readMark(path string) string {
	var mark [64]byte
	n, err := unix.Getxattr(path, markAttribute, mark[:])
	if err != nil {
		return ""
	}
	return string(mark[:n])
}
