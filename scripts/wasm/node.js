#!/usr/bin/env -S node --stack-size=4096
// Runs a Go program built with GOOS=js GOARCH=wasm under Node, with Dawn as navigator.gpu.
//
//   scripts/wasm/node.js PROGRAM.wasm [ARGUMENT...]
//
// DAWN_FEATURES adds to the Dawn toggles that are turned on, separated by commas.
import fs from "node:fs";
import path from "node:path";
import { runInThisContext } from "node:vm";
import { create } from "webgpu";
import { programEnvironment, wasmExecPath } from "./go.js";

// Without a desktop session, Mesa's device-selection layer only prints an error.
if (!process.env.XDG_RUNTIME_DIR) process.env.NODEVICE_SELECT ??= "1";

// Dawn offers f16 and subgroup matrices on NVIDIA only with these.
const toggles = ["allow_unsafe_apis", "vulkan_enable_f16_on_nvidia", "use_vulkan_memory_model"];
if (process.env.DAWN_FEATURES) toggles.push(process.env.DAWN_FEATURES);
const gpu = create([`enable-dawn-features=${toggles}`, "disable-dawn-features=timestamp_quantization"]);

Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: `Node.js/${process.versions.node}` } });
Object.assign(globalThis, { fs, path });
runInThisContext(fs.readFileSync(wasmExecPath(), "utf8"));

const go = new Go();
go.argv = process.argv.slice(2);
go.env = programEnvironment();
go.exit = process.exit;
// Node leaves quietly when nothing is pending, which for an unfinished program is a deadlock.
process.exitCode = 1;
const { instance } = await WebAssembly.instantiate(fs.readFileSync(go.argv[0]), go.importObject);
await go.run(instance);
