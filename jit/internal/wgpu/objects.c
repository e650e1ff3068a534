//go:build cgo

// Buffers, textures, samplers, pipelines and bind groups. A step that fails may still return an object to release.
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

#define TEXTURE_FIELDS(Flags) \
  struct {                    \
    Flags usage;              \
    TextureShape shape;       \
    List viewFormats;         \
  }

Result shim_new_texture(Context *c, uint32_t usage, TextureShape shape) {
  TEXTURE_FIELDS(uint32_t) fields2024 = {usage, shape};
  TEXTURE_FIELDS(uint64_t) fields27 = {usage, shape};
  shim_begin(c);
  return shim_end(c, c->runtime.abi >= ABI_27 ? CREATE(c, Texture, NULL, fields27) : CREATE(c, Texture, NULL, fields2024));
}

Result shim_new_sampler(Context *c, SamplerFields fields) {
  shim_begin(c);
  return shim_end(c, CREATE(c, Sampler, NULL, fields));
}

#define LAYOUT_ENTRY(Flags, more) \
  struct {                        \
    const void *next;             \
    uint32_t binding;             \
    Flags visibility;             \
    more SlotLayout layout;       \
  }

Result shim_new_layout(Context *c, const Slot *slots, size_t count) {
  enum { COMPUTE = 4 };
  LAYOUT_ENTRY(uint32_t, ) entries2024[count + 1];
  LAYOUT_ENTRY(uint64_t, ) entries27[count + 1];
  LAYOUT_ENTRY(uint64_t, uint32_t arraySize;) entriesDawn[count + 1];
  for (size_t i = 0; i < count; i++) {
    entries2024[i] = (__typeof__(*entries2024)){NULL, slots[i].binding, COMPUTE, slots[i].layout};
    entries27[i] = (__typeof__(*entries27)){NULL, slots[i].binding, COMPUTE, slots[i].layout};
    entriesDawn[i] = (__typeof__(*entriesDawn)){NULL, slots[i].binding, COMPUTE, 0, slots[i].layout};
  }
  void *const byVersion[] = {[ABI_2024] = entries2024, [ABI_27] = entries27, [ABI_DAWN] = entriesDawn};
  List entries = {count, byVersion[c->runtime.abi]};
  shim_begin(c);
  return shim_end(c, CREATE(c, BindGroupLayout, NULL, entries));
}

static Object new_module(Context *c, const char *source) {
  enum { WGSL_2024 = 6, WGSL_27 = 2 };
  // The 2024 runtime stops reading before the length.
  struct {
    Chain chain;
    String code;
  } wgsl = {{.type = c->runtime.abi >= ABI_27 ? WGSL_27 : WGSL_2024}, string_of(source)};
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
  struct {
    List layouts;
    uint32_t immediateSize;  // Only Dawn reads this far.
  } groups = {{count, layouts}};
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
    if (c->runtime.abi == ABI_2024) fields.entry.length = 0;
    pipeline = CREATE(c, ComputePipeline, NULL, fields);
  }
  shim_release(c, fnShaderModuleRelease, module);
  shim_release(c, fnPipelineLayoutRelease, layout);
  return shim_end(c, pipeline);
}

// Version 27 counts aspects from one higher.
uint32_t shim_aspect(Context *c, bool depthOnly) { return (depthOnly ? 2 : 0) + (c->runtime.abi >= ABI_27); }

static Object new_view(Context *c, Object texture, View v) {
  // Zeros take the texture's own format and usage.
  struct {
    uint32_t format, dimension, firstLevel, levels, firstLayer, layers, aspect;
    uint64_t usage;
  } fields = {0, v.dimension, v.firstLevel, v.levels, v.firstLayer, v.layers, shim_aspect(c, v.depthOnly)};
  return CALL(c, Object, TextureCreateView, Object, const void *)(texture, DESCRIPTOR(c, NULL, fields));
}

Result shim_new_bind_group(Context *c, Object layout, const Entry *entries, size_t count) {
  struct {
    const void *next;
    uint32_t binding;
    uint64_t buffer, offset, size, sampler, view;
  } items[count + 1];
  shim_begin(c);
  for (size_t i = 0; i < count; i++) {
    const Entry *e = &entries[i];
    Object view = e->texture ? new_view(c, e->texture, e->view) : 0;
    items[i] = (__typeof__(*items)){NULL, e->binding, e->buffer, e->offset, e->size, e->sampler, view};
  }
  struct {
    Object layout;
    List entries;
  } fields = {layout, {count, items}};
  Object group = CREATE(c, BindGroup, NULL, fields);
  // The group keeps its views alive.
  for (size_t i = 0; i < count; i++) shim_release(c, fnTextureViewRelease, items[i].view);
  return shim_end(c, group);
}

Result shim_new_timestamps(Context *c, uint32_t count) {
  enum { TIMESTAMP_2024 = 1, TIMESTAMP_27 = 2 };
  struct {
    uint32_t type, count;
  } fields = {c->runtime.abi >= ABI_27 ? TIMESTAMP_27 : TIMESTAMP_2024, count};
  shim_begin(c);
  return shim_end(c, CREATE(c, QuerySet, NULL, fields));
}
