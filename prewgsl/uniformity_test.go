package prewgsl_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/prewgsl"
)

func TestUniformityErrorsLeadThroughTheTemplate(t *testing.T) {
	template := must(prewgsl.ParseFS(fstest.MapFS{
		"sync.wgsl": {Data: []byte("fn sync() { workgroupBarrier(); }\n")},
		"main.wgsl": {Data: []byte(`//#variant guard 0 1
#include "sync.wgsl"
#define LIMIT 9u
@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {
#if guard
if LIMIT < lane { return; }
#endif
sync();
}
`)},
	}, "main.wgsl"))
	result := must(template.Check(t.Context(), prewgsl.CheckOptions{}))
	requireEqual(t, summary(result), []string{"1 error [guard=1] 1"})
	places := []string{result.Findings[0].String()}
	for _, related := range result.Findings[0].Related {
		places = append(places, related.String())
	}
	requireEqual(t, places, []string{"sync.wgsl:1:13", "main.wgsl:8:1", "main.wgsl:6:4", "main.wgsl:6:12"})
}

func TestFiltersSetWhatCheckReports(t *testing.T) {
	for filter, want := range map[string][]string{
		"error, derivative_uniformity":   {"2 error [] 1"},
		"warning, derivative_uniformity": {"2 warning diagnostic-filter [] 1"},
		"info, derivative_uniformity":    {"2 info diagnostic-filter [] 1"},
		"off, derivative_uniformity":     nil,
	} {
		source := fmt.Sprintf("diagnostic(%s);\n@fragment fn main(@location(0) x: f32) { if x > 0 { _ = dpdx(x); } }", filter)
		requireEqual(t, summary(must(must(prewgsl.Parse("t", source)).Check(t.Context(), prewgsl.CheckOptions{}))), want)
	}
	misspelt := must(prewgsl.Parse("t", "diagnostic(off, derivative_uniformty);"))
	requireEqual(t, summary(must(misspelt.Check(t.Context(), prewgsl.CheckOptions{}))), []string{"1 warning diagnostic-filter [] 1"})
}
