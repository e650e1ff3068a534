// A Vulkan layer that loses the device when a test asks, as a driver does after a GPU reset. It
// serves one device at a time, and is steered by the environment:
//
//   LOSE_IN         submit, poll, memory (a submit runs out of it) or counter (a poll reads 2^64-1)
//   LOSE_TIMELINES  if set, the adapter lacks timeline semaphores, so wgpu uses fences
//   LOSE_DESTROYED  a file to create when the device is destroyed
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_MEMORY = -2, DEVICE_LOST = -4 };
enum { INSTANCE_LINK = 47, DEVICE_LINK = 48, TIMELINE_FEATURES = 1000207000 };
typedef void *(*Lookup)(void *owner, const char *name);

typedef struct Link {
  struct Link *next;
  Lookup instance_lookup, device_lookup;
} Link;

typedef struct Chain {
  int32_t type;
  struct Chain *next;
  int32_t value;
  Link *link;
} Chain;

static Lookup instance_lookup, device_lookup;
static void *instance, *device;
static _Atomic bool lost;

#define NEXT(name, ...) ((int32_t(*)(__VA_ARGS__))device_lookup(device, "vk" #name))

static bool asked(const char *what) { return getenv("LOSE_IN") && strcmp(getenv("LOSE_IN"), what) == 0; }
static bool loses_in(const char *what) { return lost |= asked(what); }

static Link *take_link(Chain *info, int32_t type) {
  while (info->type != type || info->value != 0) info = info->next;
  Link *link = info->link;
  info->link = link->next;
  return link;
}

static int32_t CreateInstance(Chain *info, void *allocator, void **made) {
  instance_lookup = take_link(info, INSTANCE_LINK)->instance_lookup;
  int32_t result = ((int32_t(*)(void *, void *, void **))instance_lookup(NULL, "vkCreateInstance"))(info, allocator, made);
  instance = *made;
  return result;
}

static void *next_features;

static void GetPhysicalDeviceFeatures2(void *adapter, Chain *features) {
  ((void (*)(void *, void *))next_features)(adapter, features);
  for (; features && getenv("LOSE_TIMELINES"); features = features->next) {
    if (features->type == TIMELINE_FEATURES) features->value = 0;
  }
}

static int32_t CreateDevice(void *adapter, Chain *info, void *allocator, void **made) {
  device_lookup = take_link(info, DEVICE_LINK)->device_lookup;
  int32_t result = ((int32_t(*)(void *, void *, void *, void **))instance_lookup(instance, "vkCreateDevice"))(adapter, info, allocator, made);
  device = *made, lost = false;
  return result;
}

static void DestroyDevice(void *device, void *allocator) {
  NEXT(DestroyDevice, void *, void *)(device, allocator);
  fclose(fopen(getenv("LOSE_DESTROYED"), "w"));
}

static int32_t QueueSubmit(void *queue, uint32_t count, void *submits, uint64_t fence) {
  if (loses_in("submit")) return DEVICE_LOST;
  return asked("memory") ? OUT_OF_MEMORY : NEXT(QueueSubmit, void *, uint32_t, void *, uint64_t)(queue, count, submits, fence);
}

static int32_t GetFenceStatus(void *device, uint64_t fence) {
  return loses_in("poll") ? DEVICE_LOST : NEXT(GetFenceStatus, void *, uint64_t)(device, fence);
}

static int32_t GetSemaphoreCounterValue(void *device, uint64_t semaphore, uint64_t *value) {
  if (loses_in("poll")) return DEVICE_LOST;
  int32_t result = NEXT(GetSemaphoreCounterValue, void *, uint64_t, void *)(device, semaphore, value);
  if (asked("counter")) *value = UINT64_MAX;
  return result;
}

static int32_t WaitForFences(void *device, uint32_t count, void *fences, uint32_t all, uint64_t timeout) {
  if (loses_in("poll")) return DEVICE_LOST;
  return NEXT(WaitForFences, void *, uint32_t, void *, uint32_t, uint64_t)(device, count, fences, all, timeout);
}

static int32_t WaitSemaphores(void *device, void *info, uint64_t timeout) {
  return loses_in("poll") ? DEVICE_LOST : NEXT(WaitSemaphores, void *, void *, uint64_t)(device, info, timeout);
}

#define OFFER(function) \
  if (strcmp(name, "vk" #function) == 0 || strcmp(name, "vk" #function "KHR") == 0) return function;

void *losing_device_lookup(void *owner, const char *name) {
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) return losing_device_lookup;
  OFFER(DestroyDevice) OFFER(QueueSubmit) OFFER(GetFenceStatus) OFFER(WaitForFences)
  OFFER(GetSemaphoreCounterValue) OFFER(WaitSemaphores)
  return device_lookup(owner, name);
}

void *losing_instance_lookup(void *owner, const char *name) {
  if (strcmp(name, "vkGetInstanceProcAddr") == 0) return losing_instance_lookup;
  if (strcmp(name, "vkGetPhysicalDeviceFeatures2") == 0) next_features = instance_lookup(owner, name);
  OFFER(CreateInstance) OFFER(CreateDevice) OFFER(GetPhysicalDeviceFeatures2)
  return instance_lookup(owner, name);
}
