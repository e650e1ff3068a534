// How to call each version of webgpu.h. They differ mostly in their strings: NUL-terminated in
// 2024, a pointer and a length in version 27 and in the standard header, which Dawn follows.
#pragma once

#include <string.h>

#include "shim.h"

// CALL(c, result type, name, parameter types)(arguments) calls a function of the runtime.
#define CALL(c, result, name, ...) ((result (*)(__VA_ARGS__))(c)->runtime.functions[fn##name])

// CREATE calls DeviceCreate<what> with an unlabelled descriptor that has this chain and these fields.
#define CREATE(c, what, chain, fields)                   \
  CALL(c, Object, DeviceCreate##what, Object, const void *)( \
      (c)->device, DESCRIPTOR(c, chain, fields))

#define DESCRIPTOR(c, chain, fields)                                                        \
  ((c)->runtime.abi >= ABI_27 ? LABELLED(String, chain, fields) : LABELLED(const char *, chain, fields))

#define LABELLED(Label, chain, fields) \
  (const void *)&(struct {             \
    const void *next;                  \
    Label label;                       \
    __typeof__(fields) rest;           \
  }){.next = (chain), .rest = (fields)}

typedef struct {
  const char *data;
  size_t length;
} String;

typedef struct {
  const void *next;
  uint32_t type;
} Chain;

// Version 27 takes each callback in one of these.
typedef struct {
  const void *next;
  uint32_t mode;
  void *callback, *userdata1, *userdata2;
} Callback;

static inline String string_of(const char *text) { return (String){text, text ? strlen(text) : 0}; }

static inline Callback callback_of(void *function, void *userdata) {
  enum { ALLOW_SPONTANEOUS = 3 };
  return (Callback){.mode = ALLOW_SPONTANEOUS, .callback = function, .userdata1 = userdata};
}

// The context whose step, poll or release this thread is in, if any.
extern _Thread_local Context *shim_caller;

// dawn.c: what only Dawn has. The first is the chain of a device's descriptor.
extern const void *const shim_dawn_device_toggles;
Object shim_dawn_new_instance(Context *c);
size_t shim_dawn_adapters(Context *c, Object *adapters);
void shim_dawn_matrices(Context *c, Object adapter, Adapter *described);

#define ADAPTER_INFO(Text)                      \
  struct {                                      \
    const void *next;                           \
    Text vendor;                                \
    Text architecture;                          \
    Text name;                                  \
    Text description;                           \
    uint32_t backend, kind, vendorID, deviceID; \
    uint32_t minSubgroupSize, maxSubgroupSize;  \
  }

// objects.c: the number for all of a texture, or for its depths alone.
uint32_t shim_aspect(Context *c, bool depthOnly);

// errors.c: a step starts with shim_begin, and returns shim_end with what it made.
void shim_begin(Context *c);
bool shim_failed(Context *c);
Result shim_end(Context *c, Object made);
void shim_fail(Failure failure, String message);
void shim_on_error_2024(uint32_t type, const char *message, void *context);
void shim_on_error_27(const void *device, uint32_t type, String message, void *context, void *unused);
void shim_on_lost_2024(uint32_t reason, const char *message, void *context);
void shim_on_lost_27(const void *device, uint32_t reason, String message, void *context, void *unused);
