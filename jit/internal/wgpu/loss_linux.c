//go:build cgo

// wgpu aborts the process when a submit or a poll fails, as they do once the device is lost. So we
// stand between it and Vulkan. Inside our own calls such a failure marks the device lost, and wgpu
// hears of success. It finds Vulkan with dlsym, which is where we come in.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "abi.h"

typedef int32_t VkResult;
enum { VK_SUCCESS = 0, VK_NOT_READY = 1, VK_ERROR_DEVICE_LOST = -4 };
typedef void *(*Lookup)(Object owner, const char *name);

#define WATCHED(X)                 \
  X(DestroyDevice)                 \
  X(QueueSubmit)                   \
  X(GetFenceStatus)                \
  X(WaitForFences)                 \
  X(GetSemaphoreCounterValue)      \
  X(GetSemaphoreCounterValueKHR)   \
  X(WaitSemaphores)                \
  X(WaitSemaphoresKHR)

// The loader's own functions, which serve every device.
#define FIELD(name) void *_Atomic name;
static struct {
  WATCHED(FIELD) FIELD(QueueWaitIdle) FIELD(DeviceWaitIdle) FIELD(GetInstanceProcAddr) FIELD(GetDeviceProcAddr)
} vk;

#define VK(function, ...) ((VkResult(*)(__VA_ARGS__))(function))

// A device that has refused work is still alive, so the owner of an adopted one would go on without
// that work. Until such a device is destroyed, it looks lost to every caller.
typedef struct Spoiled {
  struct Spoiled *next;
  void *table;
} Spoiled;
static Spoiled *spoiled;
static pthread_mutex_t spoiled_lock = PTHREAD_MUTEX_INITIALIZER;

// A device and its queues start with the same pointer, to the loader's table for that device.
static void *table_of(Object owner) { return *(void **)owner; }

static Spoiled **find_spoiled(Object owner) {
  Spoiled **link = &spoiled;
  while (*link && (*link)->table != table_of(owner)) link = &(*link)->next;
  return link;
}

static bool is_spoiled(Object owner) {
  pthread_mutex_lock(&spoiled_lock);
  bool found = *find_spoiled(owner);
  pthread_mutex_unlock(&spoiled_lock);
  return found;
}

static bool spoil(Object owner) {
  pthread_mutex_lock(&spoiled_lock);
  Spoiled **link = find_spoiled(owner);
  if (!*link && (*link = malloc(sizeof **link))) **link = (Spoiled){NULL, table_of(owner)};
  bool recorded = *link;
  pthread_mutex_unlock(&spoiled_lock);
  return recorded;
}

static void DestroyDevice(Object device, const void *allocator) {
  pthread_mutex_lock(&spoiled_lock);
  Spoiled **link = find_spoiled(device), *found = *link;
  if (found) *link = found->next;
  pthread_mutex_unlock(&spoiled_lock);
  free(found);
  ((void (*)(Object, const void *))vk.DestroyDevice)(device, allocator);
}

#define UNLESS_SPOILED(owner, call) (is_spoiled(owner) ? VK_ERROR_DEVICE_LOST : (call))

static bool is_hiding(void) { return shim_caller && __atomic_load_n(&shim_caller->failed, __ATOMIC_ACQUIRE); }

// On a failure, waits for what still runs, marks the device lost, and returns true.
static bool absorb(VkResult result, void *wait_idle, Object owner) {
  Context *c = shim_caller;
  if (!c || result >= VK_SUCCESS || (c->scoped && !spoil(owner))) return false;
  VK(wait_idle, Object)(owner);
  __atomic_store_n(&c->failed, true, __ATOMIC_RELEASE);
  shim_on_lost_27(NULL, 0, string_of(NULL), c, NULL);
  return true;
}

// FAILS makes a call on a device, unless one has failed before.
#define FAILS(result, call) (is_hiding() || absorb(result = UNLESS_SPOILED(device, call), vk.DeviceWaitIdle, device))

// On our own device all work then counts as done, so that everything can be released. On an
// adopted one none does, or its owner's readbacks would succeed with garbage.
static bool counts_as_done(void) { return !shim_caller->scoped; }

static VkResult QueueSubmit(Object queue, uint32_t count, const void *submits, uint64_t fence) {
  if (is_hiding()) return VK_SUCCESS;
  VkResult (*submit)(Object, uint32_t, const void *, uint64_t) = vk.QueueSubmit;
  VkResult result = UNLESS_SPOILED(queue, submit(queue, count, submits, fence));
  return absorb(result, vk.QueueWaitIdle, queue) ? VK_SUCCESS : result;
}

static VkResult GetFenceStatus(Object device, uint64_t fence) {
  VkResult result;
  if (!FAILS(result, VK(vk.GetFenceStatus, Object, uint64_t)(device, fence))) return result;
  return counts_as_done() ? VK_SUCCESS : VK_NOT_READY;
}

static VkResult WaitForFences(Object device, uint32_t count, const void *fences, uint32_t all, uint64_t timeout) {
  VkResult result;
  VkResult (*wait)(Object, uint32_t, const void *, uint32_t, uint64_t) = vk.WaitForFences;
  return FAILS(result, wait(device, count, fences, all, timeout)) ? VK_SUCCESS : result;
}

static VkResult read_counter(void *function, Object device, uint64_t semaphore, uint64_t *value) {
  VkResult result = VK(function, Object, uint64_t, uint64_t *)(device, semaphore, value);
  // Some drivers tell of a loss only by this value.
  return shim_caller && result == VK_SUCCESS && *value == UINT64_MAX ? VK_ERROR_DEVICE_LOST : result;
}

#define SEMAPHORE_FUNCTIONS(suffix)                                                                        \
  static VkResult GetSemaphoreCounterValue##suffix(Object device, uint64_t semaphore, uint64_t *value) {   \
    VkResult result;                                                                                       \
    if (!FAILS(result, read_counter(vk.GetSemaphoreCounterValue##suffix, device, semaphore, value))) {     \
      return result;                                                                                       \
    }                                                                                                      \
    *value = counts_as_done() ? UINT64_MAX : 0;                                                            \
    return VK_SUCCESS;                                                                                     \
  }                                                                                                        \
  static VkResult WaitSemaphores##suffix(Object device, const void *info, uint64_t timeout) {              \
    VkResult result, (*wait)(Object, const void *, uint64_t) = vk.WaitSemaphores##suffix;                  \
    return FAILS(result, wait(device, info, timeout)) ? VK_SUCCESS : result;                               \
  }
SEMAPHORE_FUNCTIONS()
SEMAPHORE_FUNCTIONS(KHR)

static void *GetDeviceProcAddr(Object device, const char *name) {
  void *found = ((Lookup)vk.GetDeviceProcAddr)(device, name);
#define REPLACE(function) \
  if (found && vk.function && strcmp(name, "vk" #function) == 0) return function;
  WATCHED(REPLACE)
  return found;
}

static void *GetInstanceProcAddr(Object instance, const char *name) {
  Lookup lookup = vk.GetInstanceProcAddr;
  void *found = lookup(instance, name);
  if (!found || strcmp(name, "vkGetDeviceProcAddr") != 0) return found;
#define FIND(function) \
  if (!vk.function) vk.function = lookup(instance, "vk" #function);
  WATCHED(FIND) FIND(QueueWaitIdle) FIND(DeviceWaitIdle) FIND(GetDeviceProcAddr)
  return GetDeviceProcAddr;
}

// The linker sends the program's calls of dlsym here, the built-in runtime's among them.
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlsym(void *library, const char *name) {
  // Opening the loader again keeps it in memory, and so its functions valid.
  bool ours = strcmp(name, "vkGetInstanceProcAddr") == 0 && library &&
              library == dlopen("libvulkan.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *found = __real_dlsym(library, name);
  if (!ours || !found) return found;
  vk.GetInstanceProcAddr = found;
  return GetInstanceProcAddr;
}
