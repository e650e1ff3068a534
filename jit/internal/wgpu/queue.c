//go:build cgo

// Encoding, submitting and mapping.
#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#include <time.h>
#endif

#include "abi.h"

// A Pass remembers what is set, so that no dispatch sets it again.
typedef struct {
  Object encoder, pipeline, groups[MAX_GROUPS];
  uint32_t offsets[MAX_GROUPS];
} Pass;

static void end_pass(Context *c, Pass *pass) {
  if (!pass->encoder) return;
  CALL(c, void, ComputePassEncoderEnd, Object)(pass->encoder);
  shim_release(c, fnComputePassEncoderRelease, pass->encoder);
  *pass = (Pass){0};
}

static void dispatch(Context *c, Object encoder, Pass *pass, const Command *command) {
  if (!pass->encoder) {
    pass->encoder = CALL(c, Object, CommandEncoderBeginComputePass, Object, const void *)(encoder, NULL);
  }
  if (pass->pipeline != command->pipeline) {
    pass->pipeline = command->pipeline;
    CALL(c, void, ComputePassEncoderSetPipeline, Object, Object)(pass->encoder, pass->pipeline);
  }
  for (int g = 0; g < MAX_GROUPS && command->groups[g]; g++) {
    bool dynamic = g == command->dynamicGroup;
    uint32_t offset = dynamic ? command->dynamicOffset : 0;
    if (pass->groups[g] == command->groups[g] && pass->offsets[g] == offset) continue;
    pass->groups[g] = command->groups[g];
    pass->offsets[g] = offset;
    CALL(c, void, ComputePassEncoderSetBindGroup, Object, uint32_t, Object, size_t, const uint32_t *)
    (pass->encoder, g, pass->groups[g], dynamic, &offset);
  }
  if (command->from) {
    CALL(c, void, ComputePassEncoderDispatchWorkgroupsIndirect, Object, Object, uint64_t)
    (pass->encoder, command->from, command->fromOffset);
    return;
  }
  CALL(c, void, ComputePassEncoderDispatchWorkgroups, Object, uint32_t, uint32_t, uint32_t)
  (pass->encoder, command->grid[0], command->grid[1], command->grid[2]);
}

// Starts a pass that records a timestamp when it ends. Only some runtimes can record one outside a pass.
static void begin_timed_pass(Context *c, Object encoder, Pass *pass, Object timestamps, uint32_t index) {
  const uint32_t NONE = UINT32_MAX;
  struct {
    const void *next;  // Only Dawn has this.
    Object set;
    uint32_t begin, end;
  } writes = {NULL, timestamps, NONE, index};
  const void *fields = c->runtime.abi == ABI_DAWN ? (void *)&writes : &writes.set;
  pass->encoder = CALL(c, Object, CommandEncoderBeginComputePass, Object, const void *)(encoder, DESCRIPTOR(c, NULL, fields));
}

static void stamp(Context *c, Object encoder, Pass *pass, Object timestamps, uint32_t index) {
  if (!timestamps) return;
  if (!pass->encoder) begin_timed_pass(c, encoder, pass, timestamps, index);
  end_pass(c, pass);
}

static void encode(Context *c, Object encoder, const Command *commands, size_t count, Object timestamps, Object resolved) {
  Pass pass = {0};
  stamp(c, encoder, &pass, timestamps, 0);
  for (size_t i = 0; i < count; i++) {
    const Command *command = &commands[i];
    if (command->pipeline) {
      if (timestamps) begin_timed_pass(c, encoder, &pass, timestamps, i + 1);
      dispatch(c, encoder, &pass, command);
    } else {
      end_pass(c, &pass);
      CALL(c, void, CommandEncoderCopyBufferToBuffer, Object, Object, uint64_t, Object, uint64_t, uint64_t)
      (encoder, command->from, command->fromOffset, command->to, command->toOffset, command->size);
    }
    stamp(c, encoder, &pass, timestamps, i + 1);
  }
  end_pass(c, &pass);
  if (timestamps) {
    CALL(c, void, CommandEncoderResolveQuerySet, Object, Object, uint32_t, uint32_t, Object, uint64_t)
    (encoder, timestamps, 0, count + 1, resolved, 0);
  }
}

// Both versions of wgpu pass the status and then our pointer.
static void on_finished(uint32_t status, Context *c) { __atomic_add_fetch(&c->finished, 1, __ATOMIC_RELEASE); }

static void on_finished_dawn(uint32_t status, String message, Context *c, void *unused) { on_finished(status, c); }

// A submission is a step that starts with begin_submission, and returns end_submission.
static Object begin_submission(Context *c) {
  shim_begin(c);
  return CALL(c, Object, DeviceCreateCommandEncoder, Object, const void *)(c->device, NULL);
}

static Object finish(Context *c, Object encoder) {
  Object encoded = CALL(c, Object, CommandEncoderFinish, Object, const void *)(encoder, NULL);
  shim_release(c, fnCommandEncoderRelease, encoder);
  return encoded;
}

static void submit(Context *c, const Object *encoded, size_t count) {
  // Submitting an invalid command buffer would abort.
  if (!shim_failed(c)) {
    CALL(c, void, QueueSubmit, Object, size_t, const Object *)(c->queue, count, encoded);
    if (c->runtime.abi >= ABI_27) {
      void *function = c->runtime.abi == ABI_DAWN ? (void *)on_finished_dawn : (void *)on_finished;
      CALL(c, uint64_t, QueueOnSubmittedWorkDone, Object, Callback)(c->queue, callback_of(function, c));
    } else {
      CALL(c, void, QueueOnSubmittedWorkDone, Object, void *, void *)(c->queue, on_finished, c);
    }
  }
  for (size_t i = 0; i < count; i++) shim_release(c, fnCommandBufferRelease, encoded[i]);
}

static Result end_submission(Context *c, Object encoder) {
  Object encoded = finish(c, encoder);
  submit(c, &encoded, 1);
  return shim_end(c, 0);
}

static Object encode_all(Context *c, const Command *commands, size_t count) {
  Object encoder = CALL(c, Object, DeviceCreateCommandEncoder, Object, const void *)(c->device, NULL);
  encode(c, encoder, commands, count, 0, 0);
  return finish(c, encoder);
}

Result shim_encode(Context *c, const Command *commands, size_t count) {
  shim_begin(c);
  return shim_end(c, encode_all(c, commands, count));
}

// It submits and releases what shim_encode made, followed by any further commands.
Result shim_submit_encoded(Context *c, Object first, const Command *commands, size_t count) {
  shim_begin(c);
  Object encoded[] = {first, count ? encode_all(c, commands, count) : 0};
  submit(c, encoded, count ? 2 : 1);
  return shim_end(c, 0);
}

// With timestamps, it records one before the commands and one after each, into the buffer resolved.
Result shim_submit(Context *c, const Command *commands, size_t count, Object timestamps, Object resolved) {
  Object encoder = begin_submission(c);
  encode(c, encoder, commands, count, timestamps, resolved);
  return end_submission(c, encoder);
}

Result shim_copy_texture(Context *c, const TextureCopy *copy) {
  // In 2024 each struct starts with a chain, which version 27 leaves out.
  struct {
    const void *next;
    uint64_t offset;
    uint32_t rowBytes, rows;
    Object buffer;
  } buffer = {NULL, 0, copy->rowBytes, copy->size[1], copy->buffer};
  struct {
    const void *next;
    Object texture;
    uint32_t level, x, y, z, aspect;
  } texture = {NULL, copy->texture, copy->level, copy->origin[0], copy->origin[1], copy->origin[2], shim_aspect(c, false)};
  struct {
    const void *next;
    __typeof__(buffer) rest;
  } buffer2024 = {NULL, buffer};
  const void *inBuffer = c->runtime.abi >= ABI_27 ? (void *)&buffer.offset : &buffer2024;
  const void *inTexture = c->runtime.abi >= ABI_27 ? (void *)&texture.texture : &texture;

  Object encoder = begin_submission(c);
  if (copy->toTexture) {
    CALL(c, void, CommandEncoderCopyBufferToTexture, Object, const void *, const void *, const uint32_t *)
    (encoder, inBuffer, inTexture, copy->size);
  } else {
    CALL(c, void, CommandEncoderCopyTextureToBuffer, Object, const void *, const void *, const uint32_t *)
    (encoder, inTexture, inBuffer, copy->size);
  }
  return end_submission(c, encoder);
}

Result shim_write(Context *c, Object buffer, uint64_t offset, const void *data, size_t size) {
  shim_begin(c);
  CALL(c, void, QueueWriteBuffer, Object, Object, uint64_t, const void *, size_t)(c->queue, buffer, offset, data, size);
  return shim_end(c, 0);
}

static void on_mapped_2024(uint32_t status, int32_t *state) {
  __atomic_store_n(state, status == 0 ? MAP_READY : MAP_FAILED, __ATOMIC_RELEASE);
}

static void on_mapped_27(uint32_t status, String message, int32_t *state, void *unused) {
  on_mapped_2024(status - 1, state);
}

Result shim_map(Context *c, Object buffer, uint32_t mode, size_t size, int32_t *state) {
  shim_begin(c);
  __atomic_store_n(state, MAP_PENDING, __ATOMIC_RELEASE);
  if (c->runtime.abi >= ABI_27) {
    CALL(c, uint64_t, BufferMapAsync, Object, uint64_t, size_t, size_t, Callback)
    (buffer, mode, 0, size, callback_of(on_mapped_27, state));
  } else {
    CALL(c, void, BufferMapAsync, Object, uint32_t, size_t, size_t, void *, void *)
    (buffer, mode, 0, size, on_mapped_2024, state);
  }
  return shim_end(c, 0);
}

void *shim_mapped(Context *c, Object buffer, size_t size) {
  // Dawn's other function refuses a map for reading. This one gives the same memory for both kinds.
  if (c->runtime.abi == ABI_DAWN) return CALL(c, void *, BufferGetConstMappedRange, Object, size_t, size_t)(buffer, 0, size);
  return CALL(c, void *, BufferGetMappedRange, Object, size_t, size_t)(buffer, 0, size);
}

Result shim_unmap(Context *c, Object buffer) {
  shim_begin(c);
  CALL(c, void, BufferUnmap, Object)(buffer);
  return shim_end(c, 0);
}

// It never blocks. A blocking poll shuts out other threads' submits, and in 2024 gives up after
// five seconds and treats unfinished work as done.
void shim_poll(Context *c) {
  shim_caller = c;
  if (c->runtime.abi == ABI_DAWN) {
    CALL(c, void, InstanceProcessEvents, Object)(c->instance);
  } else {
    CALL(c, uint32_t, DevicePoll, Object, uint32_t, const void *)(c->device, false, NULL);
  }
  shim_caller = NULL;
}

// Dawn converts its timestamps to nanoseconds.
float shim_timestamp_period(Context *c) {
  return c->runtime.abi == ABI_DAWN ? 1 : CALL(c, float, QueueGetTimestampPeriod, Object)(c->queue);
}

// Go's own sleep lasts a millisecond or more on an idle process. Zero only yields the core.
void shim_pause(uint32_t microseconds) {
#ifdef _WIN32
  // Sleep counts in ticks of up to 16 ms. This kind of timer counts in tenths of a microsecond.
  enum { HIGH_RESOLUTION = 2 };
  HANDLE timer = microseconds ? CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS) : NULL;
  if (!timer) {
    SwitchToThread();
    return;
  }
  if (SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -10LL * microseconds}, 0, NULL, NULL, FALSE)) {
    WaitForSingleObject(timer, INFINITE);
  }
  CloseHandle(timer);
#else
  if (microseconds == 0) {
    sched_yield();
  } else {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000L}, NULL);
  }
#endif
}
