package check

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

func BenchmarkParse(b *testing.B) {
	for _, name := range wgsltest.Samples {
		source := wgsltest.Read(b, name)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(source, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
