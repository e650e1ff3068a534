requires pointer_composite_access, packed_4x8_integer_dot_product, unrestricted_pointer_parameters;
requires subgroup_id, subgroup_uniformity, uniform_buffer_standard_layout, linear_indexing, swizzle_assignment;

@must_use
fn one() -> u32 { return 1u; }
