//go:build stress

package matmul

import (
	"io/fs"
	"os"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
)

// EmulateMatrices has any device run matmul_matrix.wgsl until the test ends, with plain WGSL in place of
// its matrix instructions. No software adapter has matrices of 16×16.
// The result gets the form of the weights of each variant.
func EmulateMatrices(t *testing.T) (weightForms *[]string) {
	const file = "shaders/matmul_matrix.wgsl"
	text, err := fs.ReadFile(ownShaders, file)
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][2]string{
		{`(?m)^(enable|diagnostic|alias Left|alias Right|.*subgroup_id).*$`, ""},
		{`alias Sums.*`, "#include \"emulated.wgsl\"\n#define subgroup (index / 32u)"},
		{`#ifndef (DEVICE_MAX_SUBGROUP_SIZE)`, "#undef $1\n#if true"},
		{`&tiles\[([^]]*)\]`, "$1"},
		{`subgroupMatrixLoad<.*?>`, "Operand"},
		{`subgroupMatrixMultiplyAccumulate\(`, "multiply(index, "},
		{`subgroupMatrixStore<row_major>\(`, "store_sums(index, "},
	} {
		text = regexp.MustCompile(edit[0]).ReplaceAll(text, []byte(edit[1]))
	}
	emulation, err := os.ReadFile("testdata/emulated.wgsl")
	if err != nil {
		t.Fatal(err)
	}
	edited := fstest.MapFS{file: {Data: text}, "shaders/emulated.wgsl": {Data: emulation}}

	family, subgroup := matrixFamily, matrixSubgroup
	t.Cleanup(func() { matrixFamily, matrixSubgroup = family, subgroup })
	weightForms = new([]string)
	matrixFamily = launch.NewFamily(launch.Overlay{edited, shaders}, "matmul_matrix.wgsl", func(c matrixClass) (string, []string) {
		*weightForms = append(*weightForms, c.forms[0])
		return c.describe()
	})
	matrixSubgroup = func(*jit.Batch) int { return 32 }
	return weightForms
}
