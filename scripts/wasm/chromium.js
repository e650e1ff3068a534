#!/usr/bin/env node
// Runs a Go program built with GOOS=js GOARCH=wasm in headless Chromium, where it has no files.
//
//   scripts/wasm/chromium.js PROGRAM.wasm [ARGUMENT...]
import { programEnvironment, runInPage, wasmExecPath } from "./go.js";
import { withPage } from "./page.js";

// The log that `go test` asks for, to cache its result, is a file.
const argv = process.argv.slice(2).filter((argument) => !argument.startsWith("-test.testlogfile"));
const files = {
  "/": { body: '<script src="wasm_exec.js"></script>', contentType: "text/html" },
  "/wasm_exec.js": { path: wasmExecPath() },
  "/program.wasm": { path: argv[0], contentType: "application/wasm" },
};
process.exitCode = await withPage(files, async (page) => {
  await page.exposeFunction("print", (descriptor, bytes) => {
    (descriptor === 1 ? process.stdout : process.stderr).write(bytes);
  });
  return page.evaluate(runInPage, { argv, env: programEnvironment() });
});
