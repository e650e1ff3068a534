// What the runners need from the Go installation and the environment.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

/**
 * Finds Go's wasm_exec.js: in this folder, for a machine without Go, or else in GOROOT.
 * @returns {string}
 */
export function wasmExecPath() {
  const local = join(import.meta.dirname, "wasm_exec.js");
  if (existsSync(local)) return local;
  const root = process.env.GOROOT ?? execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
  return join(root, "lib", "wasm", "wasm_exec.js");
}

/**
 * The variables that a program gets. Go's loader has room for only a few kilobytes of them.
 * @returns {Record<string, string>}
 */
export function programEnvironment() {
  const wanted = /^(PREWGSL_.*|XDG_CACHE_HOME|HOME|TMPDIR|NO_COLOR|GODEBUG|GOGC)$/;
  return Object.fromEntries(Object.entries(process.env).flatMap(([name, value = ""]) => (wanted.test(name) ? [[name, value]] : [])));
}

/**
 * What wasm_exec.js and a runner add to a page.
 * @typedef {object} Page
 * @property {{writeSync: (descriptor: number, bytes: Uint8Array) => number}} fs
 * @property {(descriptor: number, bytes: Uint8Array) => Promise<void>} print
 * @property {new () => {importObject: WebAssembly.Imports, run: (instance: WebAssembly.Instance) => Promise<void>}} Go
 */

/**
 * Runs /program.wasm. It is sent to a page as text, and prints through the `print` that it finds there.
 * @param {{argv: string[], env: Record<string, string>}} command
 * @returns {Promise<number>} the exit status
 */
export async function runInPage({ argv, env }) {
  const page = /** @type {Page} */ (/** @type {unknown} */ (globalThis));
  let printed = Promise.resolve();
  page.fs.writeSync = (descriptor, bytes) => {
    printed = page.print(descriptor, bytes.slice());
    return bytes.length;
  };
  let status = 1;
  const go = Object.assign(new page.Go(), { argv, env, exit: (/** @type {number} */ code) => (status = code) });
  const { instance } = await WebAssembly.instantiateStreaming(fetch("/program.wasm"), go.importObject);
  await go.run(instance);
  await printed;
  return status;
}
