package outfile

import "os"

// markStream names an alternate data stream of NTFS.
const markStream = ":prewgsl.sha256"

func writeMark(path, mark string) error { return os.WriteFile(path+markStream, []byte(mark), 0o666) }

// readMark returns "" if the file has none.
func readMark(path string) string {
	mark, _ := os.ReadFile(path + markStream)
	return string(mark)
}
