package document

import (
	"net/url"
	"path/filepath"
	"strings"
)

// PathOf returns the path of a file: URI, and false for any other URI.
func PathOf(uri string) (string, bool) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return "", false
	}
	path := u.Path
	if u.Host != "" && u.Host != "localhost" {
		path = "//" + u.Host + path
	} else if drive := filepath.VolumeName(strings.TrimPrefix(path, "/")); drive != "" {
		// Editors disagree on the case of a drive's letter.
		path = strings.ToUpper(drive) + path[1+len(drive):]
	}
	return filepath.Clean(filepath.FromSlash(path)), true
}

// URIOf returns the URI of an absolute path.
func URIOf(path string) string {
	u := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if share, ok := strings.CutPrefix(u.Path, "//"); ok {
		u.Host, u.Path, _ = strings.Cut(share, "/")
	}
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}
