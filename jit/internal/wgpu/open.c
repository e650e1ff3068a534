//go:build cgo

// Instances, adapters and devices.
#include <stdio.h>

#include "abi.h"

const char *shim_function_name(Function function) {
#define NAME(name) "wgpu" #name,
  static const char *const names[] = {ALL_FUNCTIONS(NAME)};
  return names[function];
}

static Object new_wgpu_instance(Context *c) {
  // With the default backends, a missing Vulkan driver means silent OpenGL or an abort.
  // D3D12 is left out because FXC refuses shaders that wgpu writes, and a refusal can abort the process.
  // Any flag at all turns off the default ones, which validate indirect calls at some cost.
  enum { LOG_OFF = 0, INSTANCE_EXTRAS = 0x30006, VULKAN_METAL = 1 | 4, DISCARD_LABELS = 4 };
  struct {
    Chain chain;
    uint32_t backends, flags;
    uint64_t defaults[3];
  } extras2024 = {{.type = INSTANCE_EXTRAS}, VULKAN_METAL, DISCARD_LABELS};
  struct {
    Chain chain;
    uint64_t backends, flags, defaults[7];
  } extras27 = {{.type = INSTANCE_EXTRAS}, VULKAN_METAL, DISCARD_LABELS};
  struct {
    const void *next;
    uint64_t defaults[3];
  } descriptor = {c->runtime.abi >= ABI_27 ? (void *)&extras27 : (void *)&extras2024};

  CALL(c, void, SetLogLevel, uint32_t)(LOG_OFF);
  return CALL(c, Object, CreateInstance, const void *)(&descriptor);
}

Object shim_new_instance(Context *c) {
  return c->instance = c->runtime.abi == ABI_DAWN ? shim_dawn_new_instance(c) : new_wgpu_instance(c);
}

// With no array, it returns the room that the array needs.
size_t shim_adapters(Context *c, Object *adapters) {
  if (c->runtime.abi == ABI_DAWN) return shim_dawn_adapters(c, adapters);
  return CALL(c, size_t, InstanceEnumerateAdapters, Object, const void *, Object *)(c->instance, NULL, adapters);
}

static Adapter adapter_of(String name, String vendor, String description, uint32_t backend, uint32_t kind) {
  Adapter a = {.backend = backend, .kind = kind};
  snprintf(a.name, sizeof a.name, "%.*s", (int)name.length, name.data);
  snprintf(a.driver, sizeof a.driver, "%.*s %.*s", (int)vendor.length, vendor.data, (int)description.length,
           description.data);
  return a;
}

Adapter shim_describe(Context *c, Object adapter) {
  Adapter a;
  if (c->runtime.abi >= ABI_27) {
    ADAPTER_INFO(String) info = {0};
    CALL(c, void, AdapterGetInfo, Object, void *)(adapter, &info);
    a = adapter_of(info.name, info.vendor, info.description, info.backend, info.kind - 1);
    a.minSubgroupSize = info.minSubgroupSize;
    a.maxSubgroupSize = info.maxSubgroupSize;
    if (c->runtime.abi == ABI_DAWN) shim_dawn_matrices(c, adapter, &a);
    CALL(c, void, AdapterInfoFreeMembers, __typeof__(info))(info);
  } else {
    ADAPTER_INFO(const char *) info = {0};
    CALL(c, void, AdapterGetInfo, Object, void *)(adapter, &info);
    // The older builds of this version put a PCI id in the name, and the name in the description.
    bool swapped = info.name && strncmp(info.name, "0x", 2) == 0;
    String name = string_of(swapped ? info.description : info.name), other = string_of(swapped ? info.name : info.description);
    a = adapter_of(name, string_of(info.vendor), other, info.backend, info.kind);
    CALL(c, void, AdapterInfoFreeMembers, __typeof__(info))(info);
  }
  return a;
}

bool shim_has_feature(Context *c, Function query, Object owner, uint32_t feature) {
  return ((uint32_t (*)(Object, uint32_t))c->runtime.functions[query])(owner, feature);
}

static void on_device_27(uint32_t status, Object device, String message, void *out, void *unused) {
  *(Object *)out = device;
  if (!device) shim_fail(FAILURE_INVALID, message);
}

static void on_device_2024(uint32_t status, Object device, const char *message, void *out) {
  on_device_27(status, device, string_of(message), out, NULL);
}

Result shim_open(Context *c, Object adapter, const uint32_t *features, size_t count, uint64_t maxBufferSize) {
  Limits limits = {0};
  CALL(c, void, AdapterGetLimits, Object, Limits *)(adapter, &limits);
  // NVIDIA reports 2^64-1, which in a request means "the default", 256 MiB.
  if (limits.bufferSize > maxBufferSize) limits.bufferSize = maxBufferSize;

  typedef struct {
    size_t featureCount;
    const uint32_t *features;
    const Limits *limits;
    const void *queueNext;
  } Wanted;
  typedef struct {
    const void *next;
    void *callback, *userdata1, *userdata2;
  } OnError;
  Wanted wanted = {count, features, &limits};

  Object device = 0;
  shim_begin(c);
  if (c->runtime.abi >= ABI_27) {
    struct {
      Wanted wanted;
      String queueLabel;
      Callback onLost;
      OnError onError;
    } fields = {wanted, .onLost = callback_of(shim_on_lost_27, c), .onError = {NULL, shim_on_error_27, c}};
    CALL(c, uint64_t, AdapterRequestDevice, Object, const void *, Callback)
    (adapter, DESCRIPTOR(c, c->runtime.abi == ABI_DAWN ? shim_dawn_device_toggles : NULL, fields), callback_of(on_device_27, &device));
  } else {
    struct {
      Wanted wanted;
      const char *queueLabel;
      void *onLost, *lostUserdata;
      OnError onError;
    } fields = {wanted, NULL, shim_on_lost_2024, c, {NULL, shim_on_error_2024, c}};
    CALL(c, void, AdapterRequestDevice, Object, const void *, void *, void *)
    (adapter, DESCRIPTOR(c, NULL, fields), on_device_2024, &device);
  }
  return shim_end(c, device);
}

void shim_attach(Context *c, Object device) {
  c->device = device;
  c->queue = CALL(c, Object, DeviceGetQueue, Object)(device);
}

Limits shim_limits(Context *c, ComputeLimits *compute) {
  Limits limits = {0};
  CALL(c, void, DeviceGetLimits, Object, Limits *)(c->device, &limits);
  *compute = c->runtime.abi >= ABI_27 ? limits.v27 : limits.v2024;
  return limits;
}
