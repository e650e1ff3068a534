#!/usr/bin/env node
// Asks Tint, the WGSL compiler in Chrome, about shaders. It needs no GPU.
//
// Each line of stdin is a shader as a JSON string. Each line of stdout is Tint's first error about
// that shader as a JSON string, which is empty if the shader is valid.
import { createInterface } from "node:readline";
import { create } from "webgpu";

const gpu = create(["backend=null", "enable-dawn-features=allow_unsafe_apis"]);
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("Dawn has no null adapter");
const device = await adapter.requestDevice({ requiredFeatures: /** @type {GPUFeatureName[]} */ ([...adapter.features]) });

for await (const line of createInterface({ input: process.stdin })) {
  // Dawn also prints the warnings and the errors that no scope catches.
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code: JSON.parse(line) }).getCompilationInfo();
  await device.popErrorScope();
  const error = messages.find((message) => message.type === "error");
  console.log(JSON.stringify(error ? `${error.lineNum}:${error.linePos}: ${error.message}` : ""));
}
// Dawn crashes if the object that made the device is collected, so it is kept until here.
void gpu;
device.destroy();
