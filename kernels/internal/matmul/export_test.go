//go:build stress

package matmul

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/launch/launchtest"
)

// EmulateMatrices has any device run matmul_matrix.wgsl until the test ends. The result gets the form of the weights of each variant.
func EmulateMatrices(t *testing.T) (weightForms *[]string) {
	const file = "matmul_matrix.wgsl"
	edited := launchtest.Emulated(t, shaders, []launchtest.Edit{
		{From: `.*subgroup_id.*`, To: "#define subgroup (index / 32u)"},
		{From: `&tiles\[([^]]*)\]`, To: "$1"},
		{From: `subgroupMatrixLoad<.*?>`, To: "Operand"},
		{From: `subgroupMatrixMultiplyAccumulate\(`, To: "multiply(index, "},
		{From: `subgroupMatrixStore<row_major>\(`, To: "store_sums(index, "},
	}, file)

	family, subgroup := matrixFamily, matrixSubgroup
	t.Cleanup(func() { matrixFamily, matrixSubgroup = family, subgroup })
	weightForms = new([]string)
	matrixFamily = launch.NewFamily(edited, file, func(c matrixClass) (string, []string) {
		*weightForms = append(*weightForms, c.forms[0])
		return c.describe()
	})
	matrixSubgroup = func(*jit.Batch) int { return launchtest.SubgroupSize }
	return weightForms
}
