//go:build stress

package attention

import (
	"context"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/launch/launchtest"
)

// EmulateMatrices has any device run attend_matrix.wgsl until the test ends. The result counts its variants.
func EmulateMatrices(t *testing.T) (variants *int) {
	const file = "attend_matrix.wgsl"
	edited := launchtest.Emulated(t, shaders, []launchtest.Edit{
		{From: `@builtin\(subgroup_id\).*`, To: "@builtin(local_invocation_index) index: u32,\n#define subgroup (index / 32u)"},
		{From: `@builtin\(subgroup_size\).*`, To: "\n#define subgroup_size 32u"},
		{From: `@builtin\(subgroup_invocation_id\).*`, To: "\n#define lane (index % 32u)"},
		{From: `subgroupShuffleXor\(`, To: "shuffle(index, "},
		{From: `ACROSS_ROW\(exponent, max\)`, To: "var real = f32(exponent); ACROSS_ROW(real, max) exponent = u32(real);"},
		{From: `subgroupMatrixLoad<Left, row_major>\(&tiles`, To: "load_left(index"},
		{From: `subgroupMatrixLoad<Sums, row_major>\(&tiles`, To: "load_sums(index"},
		{From: `subgroupMatrixLoad<Right, row_major>\(&tiles,`, To: "by_rows("},
		{From: `subgroupMatrixLoad<Right, col_major>\(&tiles,`, To: "by_columns("},
		{From: `subgroupMatrixMultiplyAccumulate\(`, To: "multiply(index, "},
		{From: `subgroupMatrixStore<row_major>\(&tiles`, To: "store_sums(index"},
	}, file, "include/spill.wgsl")

	family, features := matrixFamily, featuresOf
	t.Cleanup(func() { matrixFamily, featuresOf = family, features })
	variants = new(int)
	matrixFamily = launch.NewFamily(edited, file, func(c class) (string, []string) {
		*variants++
		return c.describe()
	})
	featuresOf = func(*jit.Device, context.Context) (jit.Features, error) {
		return jit.Features{SubgroupMatrix: true, MinSubgroupSize: launchtest.SubgroupSize, MaxSubgroupSize: launchtest.SubgroupSize}, nil
	}
	return variants
}
