//go:build cgo

// Buffers, pipelines and bind groups. A step that fails may still return an object to release.
#include "abi.h"

void shim_release(Context *c, Function release, Object object) {
  Context *outer = shim_caller;
  shim_caller = c;
  if (object) ((void (*)(Object))c->runtime.functions[release])(object);
  shim_caller = outer;
}

Result shim_new_buffer(Context *c, uint32_t usage, uint64_t size) {
  // The usage is 32 bits and padding in 2024, which reads the same on little-endian machines.
  struct {
    uint64_t usage, size;
    uint32_t mapped;
  } fields = {usage, size};
  shim_begin(c);
  return shim_end(c, CREATE(c, Buffer, NULL, fields));
}

typedef struct {
  size_t count;
  const void *items;
} List;

#define LAYOUT_ENTRY(Flags)                             \
  struct {                                              \
    const void *next;                                   \
    uint32_t binding;                                   \
    Flags visibility;                                   \
    const void *bufferNext;                             \
    uint32_t type, dynamic;                             \
    uint64_t minSize, samplerAndTextures[2 + 3 + 3];    \
  }

Result shim_new_layout(Context *c, const Slot *slots, size_t count) {
  enum { COMPUTE = 4 };
  // By Slot.kind. Version 27 counts from one higher.
  static const uint32_t types[] = {1, 3, 2};
  LAYOUT_ENTRY(uint32_t) entries2024[count + 1];
  LAYOUT_ENTRY(uint64_t) entries27[count + 1];
  for (size_t i = 0; i < count; i++) {
    Slot s = slots[i];
    entries2024[i] = (__typeof__(*entries2024)){NULL, s.binding, COMPUTE, NULL, types[s.kind], s.dynamic};
    entries27[i] = (__typeof__(*entries27)){NULL, s.binding, COMPUTE, NULL, types[s.kind] + 1, s.dynamic};
  }
  List entries = {count, c->runtime.v27 ? (void *)entries27 : (void *)entries2024};
  shim_begin(c);
  return shim_end(c, CREATE(c, BindGroupLayout, NULL, entries));
}

static Object new_module(Context *c, const char *source) {
  enum { WGSL_2024 = 6, WGSL_27 = 2 };
  // The 2024 runtime stops reading before the length.
  struct {
    Chain chain;
    String code;
  } wgsl = {{.type = c->runtime.v27 ? WGSL_27 : WGSL_2024}, string_of(source)};
  List hints = {0};
  return CREATE(c, ShaderModule, &wgsl, hints);
}

Result shim_validate(Context *c, const char *source) {
  shim_begin(c);
  shim_release(c, fnShaderModuleRelease, new_module(c, source));
  return shim_end(c, 0);
}

Result shim_new_pipeline(Context *c, const char *source, const char *entry, const Object *layouts, size_t count) {
  shim_begin(c);
  List groups = {count, layouts};
  Object layout = CREATE(c, PipelineLayout, NULL, groups);
  Object module = new_module(c, source);
  Object pipeline = 0;
  if (!shim_failed(c)) {
    struct {
      Object layout;
      const void *stageNext;
      Object module;
      String entry;
      List constants;
    } fields = {layout, NULL, module, string_of(entry)};
    // In 2024 the count of constants sits where the length does now.
    if (!c->runtime.v27) fields.entry.length = 0;
    pipeline = CREATE(c, ComputePipeline, NULL, fields);
  }
  shim_release(c, fnShaderModuleRelease, module);
  shim_release(c, fnPipelineLayoutRelease, layout);
  return shim_end(c, pipeline);
}

Result shim_new_bind_group(Context *c, Object layout, const Entry *entries, size_t count) {
  struct {
    const void *next;
    Entry entry;
    Object sampler, texture;
  } items[count + 1];
  for (size_t i = 0; i < count; i++) items[i] = (__typeof__(*items)){.entry = entries[i]};
  struct {
    Object layout;
    List entries;
  } fields = {layout, {count, items}};
  shim_begin(c);
  return shim_end(c, CREATE(c, BindGroup, NULL, fields));
}

Result shim_new_timestamps(Context *c, uint32_t count) {
  enum { TIMESTAMP_2024 = 1, TIMESTAMP_27 = 2 };
  struct {
    uint32_t type, count;
  } fields = {c->runtime.v27 ? TIMESTAMP_27 : TIMESTAMP_2024, count};
  shim_begin(c);
  return shim_end(c, CREATE(c, QuerySet, NULL, fields));
}
