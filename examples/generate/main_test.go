package main

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/gen"
)

func Example() {
	main()
	// Output: [0 0 5 15]
}

func TestGeneratedFileIsCurrent(t *testing.T) {
	plan, err := gen.Prepare(gen.Options{Files: []string{"scale.wgsl"}, Lang: "go", Output: "shaders.go"})
	if err != nil || plan.Outdated() != nil {
		t.Errorf("run go generate (%v)", err)
	}
}
