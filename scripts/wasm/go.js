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
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted.test(name)));
}
