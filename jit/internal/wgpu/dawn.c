//go:build cgo

// What Dawn has beyond the standard webgpu.h: its toggles, and subgroup matrices.
#include "abi.h"

enum { DAWN_TOGGLES = 0x5000A, DAWN_MATRIX_CONFIGS = 0x5003B };

typedef struct {
  Chain chain;
  size_t onCount;
  const char *const *on;
  size_t offCount;
  const char *const *off;
} Toggles;

// Nothing here weakens Dawn's validation or its bounds checks.
static const char *const wanted[] = {
    // Subgroup matrices and timestamps between passes are behind this one.
    "allow_unsafe_apis",
    // NVIDIA needs these for f16.
    "vulkan_enable_f16_on_nvidia",
    "use_vulkan_memory_model",
    // This leaves out only the checks of indices that are proved to be in bounds.
    "enable_integer_range_analysis_in_robustness",
};
static const char *const unwanted[] = {"timestamp_quantization"};

// The instance, the adapter and the device each take those of their own stage.
static const Toggles toggles = {{.type = DAWN_TOGGLES}, sizeof wanted / sizeof *wanted, wanted, 1, unwanted};
const void *const shim_dawn_device_toggles = &toggles;

Object shim_dawn_new_instance(Context *c) {
  struct {
    const void *next;
    uint64_t defaults[3];
  } descriptor = {&toggles};
  return CALL(c, Object, CreateInstance, const void *)(&descriptor);
}

static void on_adapter(uint32_t status, Object adapter, String message, Object *out, void *unused) { *out = adapter; }

// The standard has no list of adapters, so this asks for the best of each kind. Some may be the same.
size_t shim_dawn_adapters(Context *c, Object *adapters) {
  enum { CORE = 2, LOW_POWER = 1, HIGH_PERFORMANCE = 2, REQUESTS = 3 };
  if (!adapters) return REQUESTS;
  struct {
    const void *next;
    uint32_t level, power, fallback, backend;
    Object surface;
  } requests[REQUESTS] = {{&toggles, CORE, HIGH_PERFORMANCE}, {&toggles, CORE, LOW_POWER}, {&toggles, CORE, 0, true}};
  size_t count = 0;
  for (int i = 0; i < REQUESTS; i++) {
    adapters[count] = 0;
    CALL(c, uint64_t, InstanceRequestAdapter, Object, const void *, Callback)
    (c->instance, &requests[i], callback_of(on_adapter, &adapters[count]));
    count += adapters[count] != 0;
  }
  return count;
}

void shim_dawn_matrices(Context *c, Object adapter, Adapter *described) {
  if (!shim_has_feature(c, fnAdapterHasFeature, adapter, DAWN_SUBGROUP_MATRIX)) return;
  struct {
    Chain chain;
    size_t count;
    const MatrixConfig *items;
  } configs = {{.type = DAWN_MATRIX_CONFIGS}};
  ADAPTER_INFO(String) info = {&configs};
  CALL(c, void, AdapterGetInfo, Object, void *)(adapter, &info);
  for (size_t i = 0; i < configs.count && i < MAX_MATRIX_CONFIGS; i++) {
    described->matrices[described->matrixCount++] = configs.items[i];
  }
  CALL(c, void, AdapterPropertiesSubgroupMatrixConfigsFreeMembers, __typeof__(configs))(configs);
  CALL(c, void, AdapterInfoFreeMembers, __typeof__(info))(info);
}
