// Runs the WebAssembly on a thread of its own, which keeps the server responsive and Go's globals out of Vite's.
import fs from "node:fs";
import path from "node:path";
import { parentPort } from "node:worker_threads";

/**
 * What Go's loader and tool/main.go define.
 * @typedef {object} Globals
 * @property {new () => {importObject: WebAssembly.Imports, run(instance: WebAssembly.Instance): Promise<void>}} Go
 * @property {(request: string, reply: (response: string) => void) => void} prewgsl
 * @property {string} prewgslRuntime
 */
const globals = /** @type {Globals} */ (/** @type {unknown} */ (globalThis));

/** @type {Set<string>} */
const looked = new Set();

/**
 * Notes each path that the tool tries. One that is missing matters too, since creating it changes the result.
 * @param {Function} call
 * @returns {(file: string, ...rest: unknown[]) => void}
 */
const noting = (call) => (file, ...rest) => {
  looked.add(path.resolve(file));
  call(file, ...rest);
};

Object.assign(globalThis, { path, fs: { ...fs, open: noting(fs.open), stat: noting(fs.stat) } });
await import(new URL("../dist/wasm_exec.js", import.meta.url).href);
const go = new globals.Go();
const { instance } = await WebAssembly.instantiate(fs.readFileSync(new URL("../dist/prewgsl.wasm", import.meta.url)), go.importObject);
go.run(instance).then(() => process.exit(1));

parentPort?.on("message", (/** @type {import("./tool.js").Request} */ request) => {
  looked.clear();
  globals.prewgsl(JSON.stringify(request), (response) => {
    parentPort?.postMessage({ ...JSON.parse(response), runtime: globals.prewgslRuntime, looked: [...looked] });
  });
});
