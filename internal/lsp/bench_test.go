package lsp

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

var benchTemplate = flag.String("template", "", "a template for BenchmarkEdit, with its includes and declarations beside it")

// BenchmarkEdit times an edit that breaks every variant, until the first diagnostics and until those of all variants.
func BenchmarkEdit(b *testing.B) {
	name, disk := "a.wgsl", files{"a.wgsl": manyFlags(10) + "fn f(x: u32) {\n" + strings.Repeat("    _ = min(x * 2u, 7u);\n", 400) + "}\n"}
	if *benchTemplate != "" {
		name = filepath.Base(*benchTemplate)
		paths, _ := filepath.Glob(filepath.Join(filepath.Dir(*benchTemplate), "*"))
		for _, path := range paths {
			if text, err := os.ReadFile(path); err == nil {
				disk[filepath.Base(path)] = string(text)
			}
		}
	}
	e := newEditor(b, disk, dims).open(name)
	var first time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		e.splice(name, len(disk[name]), len(e.texts[name]), fmt.Sprintf("const typed = missing%d;", i))
		e.await(name, func([]protocol.Diagnostic) bool { return true })
		first += time.Since(start)
		if _, ok := e.await(name, func(all []protocol.Diagnostic) bool {
			return slices.ContainsFunc(all, func(d protocol.Diagnostic) bool { return strings.Contains(d.Message, "variant: all") })
		}); !ok {
			b.Fatal("the error was not found in all variants")
		}
	}
	b.ReportMetric(first.Seconds()*1e3/float64(b.N), "ms/chosen")
}
