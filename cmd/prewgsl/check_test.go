package main

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// The reader of --used links no GPU code, so it has its own idea of a warm list's version.
func TestUsedReadsTheWarmListThatJITWrites(t *testing.T) {
	empty := string((*jit.Device)(nil).WarmList())
	list := strings.Replace(empty, `"variants": null`, `"variants": [{"template": "a.wgsl", "defines": ["N=1"]}]`, 1)
	got := runIn(t, folderWith(t, map[string]string{"a.wgsl": "const a = N;", "warm.json": list}), "check", "a.wgsl", "--used", "warm.json")
	if got.status != 0 || !strings.Contains(got.stdout, "checked 1 variant: 0 errors") {
		t.Errorf("got %+v", got)
	}
}
