// The same extension lets a pointer to a part of a variable be passed. naga aborts on that, so it
// must not be tried.
fn from_storage(p: ptr<storage, u32, read_write>) -> u32 { return *p; }
fn from_workgroup(p: ptr<workgroup, u32>) -> u32 { return *p; }
fn paint(t: texture_storage_1d<r32float, write>, color: vec4<f32>) { textureStore(t, 0i, color); }
