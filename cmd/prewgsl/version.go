package main

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// git archive fills these in (see .gitattributes), since an archive has no history for Go to read.
const (
	archiveTag    = "$Format:%(describe:tags)$"
	archiveCommit = "$Format:%h$"
)

func buildVersion() string {
	if !strings.HasPrefix(archiveCommit, "$") {
		return cmp.Or(archiveTag, archiveCommit)
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
