// What Go calls. Each function is one whole step, so that the errors it causes come back with it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "functions.h"

typedef uintptr_t Object;

#define ENUMERATE(name) fn##name,
typedef enum { ALL_FUNCTIONS(ENUMERATE) FUNCTION_COUNT } Function;

// These are the versions of webgpu.h, in order. Dawn's is a later edition of version 27's.
typedef enum { ABI_2024, ABI_27, ABI_DAWN } ABI;

typedef struct {
  ABI abi;
  uintptr_t functions[FUNCTION_COUNT];
} Runtime;

enum { MAX_GROUPS = 4, STAGES = 3 };

typedef enum { MAP_NONE, MAP_PENDING, MAP_READY, MAP_FAILED } MapState;

// A Context lives in C memory, since the runtime's callbacks write to it long after a call returns.
typedef struct {
  Runtime runtime;
  Object instance, device, queue;
  bool scoped;  // someone else set the device's error callback, so errors need scopes
  int32_t lost;
  bool failed;               // a Vulkan call has failed, which loss_linux.c hides from the runtime
  uint64_t finished;         // how many submissions are done
  int32_t maps[2 * STAGES + 1];  // the MapState of each staging buffer
} Context;

typedef enum { FAILURE_NONE, FAILURE_INVALID, FAILURE_MEMORY, FAILURE_LOST } Failure;

typedef struct {
  Object object;
  Failure failure;
  char *message;  // the caller frees it
} Result;

// WGPUSubgroupMatrixConfig.
typedef struct {
  uint32_t component, result, m, n, k;
} MatrixConfig;

enum { MAX_MATRIX_CONFIGS = 64, DAWN_SUBGROUP_MATRIX = 0x50034 };

typedef struct {
  char name[256], driver[256];
  uint32_t backend;
  enum { DISCRETE, INTEGRATED, SOFTWARE, OTHER } kind;
  // Only Dawn tells the rest.
  uint32_t minSubgroupSize, maxSubgroupSize, matrixCount;
  MatrixConfig matrices[MAX_MATRIX_CONFIGS];
} Adapter;

typedef struct {
  uint32_t storageBytes, threads, size[3], perAxis;
} ComputeLimits;

// WGPULimits, with the fields that we don't read left unnamed.
typedef struct {
  const void *next;
  uint32_t textureSize[3], textureLayers, bindGroups, other0[4];
  uint32_t sampledTextures, samplers, storageBuffers, storageTextures, uniformBuffers;
  uint64_t uniformBindingSize, storageBindingSize;
  uint32_t uniformAlignment, storageAlignment, other2;
  uint64_t bufferSize;
  uint32_t other3[5];
  union {
    ComputeLimits v27;  // Dawn has one more word after it.
    struct {
      uint32_t other4;
      ComputeLimits v2024;
    };
  };
} Limits;

// These have the runtime's own numbers. They are the ends of WGPUBindGroupLayoutEntry, of
// WGPUTextureDescriptor and of WGPUSamplerDescriptor, which both versions lay out alike.
typedef struct {
  struct {
    const void *next;
    uint32_t kind, dynamic;
    uint64_t minSize;
  } buffer;
  struct {
    const void *next;
    uint32_t kind;
  } sampler;
  struct {
    const void *next;
    uint32_t sampleType, dimension, multisampled;
  } texture;
  struct {
    const void *next;
    uint32_t access, format, dimension;
  } storageTexture;
} SlotLayout;

typedef struct {
  uint32_t dimension, size[3], format, levels, samples;
} TextureShape;

typedef struct {
  uint32_t address[3], magFilter, minFilter, mipFilter;
  float minLevel, maxLevel;
  uint32_t compare;
  uint16_t maxAnisotropy;
} SamplerFields;

typedef struct {
  uint32_t binding;
  SlotLayout layout;
} Slot;

// These four have the layouts of their namesakes in package driver.
typedef struct {
  uint32_t dimension, firstLevel, levels, firstLayer, layers;
  bool depthOnly;
} View;

typedef struct {
  uint32_t binding;
  uint64_t buffer, offset, size, sampler, texture;
  View view;
} Entry;

typedef struct {
  uint64_t texture, buffer;
  uint32_t level, origin[3], size[3], rowBytes;
  bool toTexture;
} TextureCopy;

typedef struct {
  uint64_t pipeline, groups[MAX_GROUPS];
  uint32_t grid[3];
  int32_t dynamicGroup;
  uint32_t dynamicOffset;
  uint64_t from, to, fromOffset, toOffset, size;
} Command;

// open.c
const char *shim_function_name(Function function);
Object shim_new_instance(Context *c);
size_t shim_adapters(Context *c, Object *adapters);
Adapter shim_describe(Context *c, Object adapter);
bool shim_has_feature(Context *c, Function query, Object owner, uint32_t feature);
Result shim_open(Context *c, Object adapter, const uint32_t *features, size_t count, uint64_t maxBufferSize);
void shim_attach(Context *c, Object device);
Limits shim_limits(Context *c, ComputeLimits *compute);

// objects.c
Result shim_new_buffer(Context *c, uint32_t usage, uint64_t size);
Result shim_new_texture(Context *c, uint32_t usage, TextureShape shape);
Result shim_new_sampler(Context *c, SamplerFields fields);
Result shim_new_layout(Context *c, const Slot *slots, size_t count);
Result shim_validate(Context *c, const char *source);
Result shim_new_pipeline(Context *c, const char *source, const char *entry, const Object *layouts, size_t count);
Result shim_new_bind_group(Context *c, Object layout, const Entry *entries, size_t count);
Result shim_new_timestamps(Context *c, uint32_t count);
void shim_release(Context *c, Function release, Object object);

// queue.c
Result shim_submit(Context *c, const Command *commands, size_t count, Object timestamps, Object resolved);
Result shim_encode(Context *c, const Command *commands, size_t count);
Result shim_submit_encoded(Context *c, Object first, const Command *commands, size_t count);
Result shim_copy_texture(Context *c, const TextureCopy *copy);
Result shim_write(Context *c, Object buffer, uint64_t offset, const void *data, size_t size);
Result shim_map(Context *c, Object buffer, uint32_t mode, size_t size, int32_t *state);
void *shim_mapped(Context *c, Object buffer, size_t size);
Result shim_unmap(Context *c, Object buffer);
void shim_poll(Context *c);
float shim_timestamp_period(Context *c);
void shim_pause(uint32_t microseconds);
