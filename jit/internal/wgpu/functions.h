// The webgpu.h functions that we call, by name without the "wgpu" prefix. A runtime supplies their
// addresses in this order. The first list is standard, and the others exist only in some runtimes.
#pragma once

#define STANDARD_FUNCTIONS(X)               \
  X(CreateInstance)                         \
  X(InstanceRelease)                        \
  X(AdapterGetInfo)                         \
  X(AdapterInfoFreeMembers)                 \
  X(AdapterGetLimits)                       \
  X(AdapterHasFeature)                      \
  X(AdapterRequestDevice)                   \
  X(AdapterRelease)                         \
  X(DeviceGetQueue)                         \
  X(DeviceGetLimits)                        \
  X(DeviceHasFeature)                       \
  X(DevicePushErrorScope)                   \
  X(DevicePopErrorScope)                    \
  X(DeviceCreateBuffer)                     \
  X(DeviceCreateTexture)                    \
  X(DeviceCreateSampler)                    \
  X(DeviceCreateShaderModule)               \
  X(DeviceCreateBindGroupLayout)            \
  X(DeviceCreatePipelineLayout)             \
  X(DeviceCreateComputePipeline)            \
  X(DeviceCreateBindGroup)                  \
  X(DeviceCreateQuerySet)                   \
  X(DeviceCreateCommandEncoder)             \
  X(DeviceDestroy)                          \
  X(DeviceRelease)                          \
  X(QueueWriteBuffer)                       \
  X(QueueSubmit)                            \
  X(QueueOnSubmittedWorkDone)               \
  X(QueueRelease)                           \
  X(BufferMapAsync)                         \
  X(BufferGetMappedRange)                   \
  X(BufferUnmap)                            \
  X(BufferDestroy)                          \
  X(BufferRelease)                          \
  X(TextureCreateView)                      \
  X(TextureRelease)                         \
  X(TextureViewRelease)                     \
  X(SamplerRelease)                         \
  X(ShaderModuleRelease)                    \
  X(BindGroupLayoutRelease)                 \
  X(PipelineLayoutRelease)                  \
  X(ComputePipelineRelease)                 \
  X(BindGroupRelease)                       \
  X(QuerySetRelease)                        \
  X(CommandEncoderBeginComputePass)         \
  X(CommandEncoderCopyBufferToBuffer)       \
  X(CommandEncoderCopyBufferToTexture)      \
  X(CommandEncoderCopyTextureToBuffer)      \
  X(CommandEncoderResolveQuerySet)          \
  X(CommandEncoderFinish)                   \
  X(CommandEncoderRelease)                  \
  X(CommandBufferRelease)                   \
  X(ComputePassEncoderSetPipeline)          \
  X(ComputePassEncoderSetBindGroup)         \
  X(ComputePassEncoderDispatchWorkgroups)   \
  X(ComputePassEncoderDispatchWorkgroupsIndirect) \
  X(ComputePassEncoderEnd)                  \
  X(ComputePassEncoderRelease)

#define WGPU_FUNCTIONS(X) X(SetLogLevel) X(InstanceEnumerateAdapters) X(DevicePoll)

#define WGPU_27_FUNCTIONS(X) X(QueueGetTimestampPeriod)

#define DAWN_FUNCTIONS(X)      \
  X(InstanceRequestAdapter)    \
  X(InstanceProcessEvents)     \
  X(BufferGetConstMappedRange) \
  X(AdapterPropertiesSubgroupMatrixConfigsFreeMembers)

#define ALL_FUNCTIONS(X) STANDARD_FUNCTIONS(X) WGPU_FUNCTIONS(X) WGPU_27_FUNCTIONS(X) DAWN_FUNCTIONS(X)
