#!/usr/bin/env node
// Asks Tint, the WGSL compiler in Chrome, about shaders. It needs no GPU.
//
//   scripts/wasm/tint.js ANSWERS.json
//
// Each line of stdin is a shader as a JSON string. The file gets an array with Tint's first error about
// each, which is empty for a valid shader. It is a file because Dawn prints its warnings to stdout.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { create } from "webgpu";

const gpu = create(["backend=null", "enable-dawn-features=allow_unsafe_apis"]);
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("Dawn has no null adapter");
const device = await adapter.requestDevice({ requiredFeatures: /** @type {GPUFeatureName[]} */ ([...adapter.features]) });

/** @type {string[]} */
const answers = [];
for await (const line of createInterface({ input: process.stdin })) {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code: JSON.parse(line) }).getCompilationInfo();
  await device.popErrorScope();
  const error = messages.find((message) => message.type === "error");
  answers.push(error ? `${error.lineNum}:${error.linePos}: ${error.message}` : "");
}
writeFileSync(process.argv[2], JSON.stringify(answers));
// Dawn crashes if the object that made the device is collected, so it is kept until here.
void gpu;
device.destroy();
