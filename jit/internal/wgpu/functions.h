// The webgpu.h functions that we call, by name without the "wgpu" prefix. A runtime supplies their
// addresses in this order. Those in the second list exist only in wgpu-native 27.
#pragma once

#define WGPU_FUNCTIONS(X)                   \
  X(SetLogLevel)                            \
  X(CreateInstance)                         \
  X(InstanceEnumerateAdapters)              \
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
  X(DevicePoll)                             \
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
  X(CommandEncoderWriteTimestamp)           \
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

#define WGPU_27_FUNCTIONS(X) X(QueueGetTimestampPeriod)
