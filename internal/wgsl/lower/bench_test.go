package lower

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

// The sample needs every round, which no real shader does.
func BenchmarkLower(b *testing.B) {
	m := mustParse(b, wgsltest.Read(b, "compute.wgsl"))
	for name, lacks := range map[string]Features{"constants": Constants, "f16": Constants | Float16, "all": Lowerable} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustLower(b, m, Target{Lacks: lacks})
			}
		})
	}
}
