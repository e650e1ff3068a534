//go:build !js

package gen

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/gen/program"
)

var sceneOptions = Options{Files: []string{"testdata/scene.wgsl"}, Lang: "ts"}

func BenchmarkPrepare(b *testing.B) {
	for b.Loop() {
		if _, err := Prepare(sceneOptions); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkMachine times what generated Go does for one variant.
func BenchmarkMachine(b *testing.B) {
	shaders, err := new(Plan).load(sceneOptions)
	if err != nil {
		b.Fatal(err)
	}
	unit := &shaders[0].Unit
	p := program.Assemble(unit)
	for b.Loop() {
		if _, err := p.Run(unit, emit.EntrySource, nil, nil); err != nil {
			b.Fatal(err)
		}
	}
}
