package wgsl

import "fmt"

func ExampleParse() {
	m, err := Parse(`
		const DST = 1;
		@group(0) @binding(DST + 1) var<storage, read_write> dst: array<vec3f>;
		@compute @workgroup_size(8 * 8) fn main() { dst[0] = vec3(1); }`)
	if err != nil {
		fmt.Println(err)
		return
	}
	entry := m.EntryPoints[0]
	dst := entry.Bindings[0]
	fmt.Println(entry.WorkgroupSize, dst.Name, dst.Index, dst.Type, dst.Type.Stride())
	// Output: [64 1 1] dst 2 array<vec3<f32>> 16
}
