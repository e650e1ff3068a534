package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, uploadCases) }

// uploadCases upload the matrices of a language model one after another, each into a new buffer.
func uploadCases(s *Session) []Case {
	lengths := append(slices.Repeat([]int{4 << 20, 1 << 20, 1 << 20, 4 << 20, 16 << 20, 16 << 20, 16 << 20}, 16), 128256*2048)
	if s.software {
		lengths = lengths[:4]
	}
	var cases []Case
	for _, typ := range []kernels.Type{q4, kernels.Q4_K, kernels.Q6_K} {
		cases = append(cases, Case{Op: "UPLOAD", Name: fmt.Sprintf("type=%s,matrices=%d", typ, len(lengths)), setUp: func(s *Session) (w work) {
			for _, length := range lengths {
				w.bytes += typ.Bytes(length)
			}
			var data []byte
			w.call = func() {
				if data == nil {
					noise := make([]byte, 1<<20)
					_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
					data = slices.Repeat(noise, w.bytes/len(noise)+1)
				}
				rest := data
				for _, length := range lengths {
					t, err := kernels.Upload(s.dev, typ, rest[:typ.Bytes(length)], length)
					if s.fail(err); err != nil {
						return
					}
					s.owned, rest = append(s.owned, t), rest[typ.Bytes(length):]
				}
			}
			return w
		}})
	}
	return cases
}
