//go:build cgo

// wgpu reports an error before the call that caused it returns, on the same thread. So a
// thread-local result gives each step its own error with no lock. Error scopes would not: a device
// has one stack of them for all threads.
#include <stdlib.h>

#include "abi.h"

static _Thread_local Result current;
_Thread_local Context *shim_caller;

void shim_fail(Failure failure, String message) {
  if (current.failure != FAILURE_NONE) return;  // later errors follow from the first
  current.failure = failure;
  current.message = calloc(message.length + 1, 1);
  if (current.message && message.data) memcpy(current.message, message.data, message.length);
}

void shim_on_error_2024(uint32_t type, const char *message, void *context) {
  enum { NO_ERROR = 0, OUT_OF_MEMORY = 2 };
  if (type != NO_ERROR) shim_fail(type == OUT_OF_MEMORY ? FAILURE_MEMORY : FAILURE_INVALID, string_of(message));
}

void shim_on_error_27(const void *device, uint32_t type, String message, void *context, void *unused) {
  enum { OUT_OF_MEMORY = 3 };
  shim_fail(type == OUT_OF_MEMORY ? FAILURE_MEMORY : FAILURE_INVALID, message);
}

void shim_on_lost_27(const void *device, uint32_t reason, String message, void *context, void *unused) {
  __atomic_store_n(&((Context *)context)->lost, 1, __ATOMIC_RELEASE);
  shim_fail(FAILURE_LOST, message);
}

void shim_on_lost_2024(uint32_t reason, const char *message, void *context) {
  shim_on_lost_27(NULL, reason, string_of(message), context, NULL);
}

// Only devices of the 2024 runtime are ever scoped.
static void push_scopes(Context *c) {
  enum { VALIDATION = 0, OUT_OF_MEMORY = 1 };
  if (!c->scoped) return;
  CALL(c, void, DevicePushErrorScope, Object, uint32_t)(c->device, VALIDATION);
  CALL(c, void, DevicePushErrorScope, Object, uint32_t)(c->device, OUT_OF_MEMORY);
}

static void pop_scopes(Context *c) {
  if (!c->scoped) return;
  CALL(c, void, DevicePopErrorScope, Object, void *, void *)(c->device, shim_on_error_2024, c);
  CALL(c, void, DevicePopErrorScope, Object, void *, void *)(c->device, shim_on_error_2024, c);
}

void shim_begin(Context *c) {
  free(current.message);  // of an error outside any step
  current = (Result){0};
  shim_caller = c;
  push_scopes(c);
}

bool shim_failed(Context *c) {
  pop_scopes(c);
  push_scopes(c);
  return current.failure != FAILURE_NONE;
}

Result shim_end(Context *c, Object made) {
  pop_scopes(c);
  Result result = current;
  current = (Result){0};
  shim_caller = NULL;
  result.object = made;
  return result;
}

#ifdef __linux__
// A C archive that is linked without --wrap=dlsym then fails to link, rather than abort on a loss.
void *__wrap_dlsym(void *library, const char *name);
void *const shim_needs_wrapped_dlsym = __wrap_dlsym;
#endif
