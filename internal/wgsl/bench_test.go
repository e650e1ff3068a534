package wgsl

import "testing"

func BenchmarkParse(b *testing.B) {
	for _, name := range samples {
		source := read(b, name)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The sample needs every round, which no real shader does.
func BenchmarkLower(b *testing.B) {
	m := mustParse(b, read(b, "compute.wgsl"))
	for name, lacks := range map[string]Features{"constants": Constants, "f16": Constants | Float16, "all": Lowerable} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustLower(b, m, Target{Lacks: lacks})
			}
		})
	}
}
