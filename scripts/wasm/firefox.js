#!/usr/bin/env node
// Runs a Go program built with GOOS=js GOARCH=wasm in headless Firefox, where it has no files.
// FIREFOX names the browser, which is firefox-esr unless it is set.
//
//   scripts/wasm/firefox.js PROGRAM.wasm [ARGUMENT...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { programEnvironment, runInPage, wasmExecPath } from "./go.js";

// Playwright drives only its own build of Firefox, so the page reports to this server by itself.
const command = { argv: process.argv.slice(2), env: programEnvironment() };
const script = `
  let sent = Promise.resolve();
  const post = (path, body) => (sent = sent.then(() => fetch(path, { method: "POST", body })));
  globalThis.print = (descriptor, bytes) => post("/" + descriptor, bytes);
  post("/exit", await (${runInPage})(${JSON.stringify(command)}).catch((error) => (post("/2", error + "\\n"), 1)));`;
/** @type {Record<string, [string, string | Buffer]>} */
const files = {
  "/": ["text/html", '<script src="wasm_exec.js"></script><script type="module" src="run.js"></script>'],
  "/run.js": ["text/javascript", script],
  "/wasm_exec.js": ["text/javascript", readFileSync(wasmExecPath())],
  "/program.wasm": ["application/wasm", readFileSync(command.argv[0])],
};

process.exitCode = 1;
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.url === "/1") process.stdout.write(body);
  if (request.url === "/2") process.stderr.write(body);
  if (request.url === "/exit") {
    process.exitCode = Number(body);
    browser.kill();
  }
  const [type, content] = files[request.url ?? ""] ?? ["text/plain", ""];
  response.writeHead(200, { "content-type": type }).end(content);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());

// With this server as its proxy, none of Firefox's own requests leave the machine.
const preferences = {
  "dom.webgpu.enabled": true, "gfx.webgpu.ignore-blocklist": true, "dom.max_script_run_time": 0, "network.dns.disabled": true,
  "network.proxy.type": 1, "network.proxy.failover_direct": false, "network.proxy.allow_bypass": false,
  "network.proxy.http": "127.0.0.1", "network.proxy.http_port": port, "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": port,
  "network.connectivity-service.enabled": false, "network.captive-portal-service.enabled": false,
};
const profile = mkdtempSync(join(tmpdir(), "firefox"));
writeFileSync(join(profile, "user.js"), Object.entries(preferences).map((pair) => `user_pref(${pair.map((part) => JSON.stringify(part))});\n`).join(""));
const browser = spawn(process.env.FIREFOX ?? "firefox-esr", ["--headless", "--no-remote", "--profile", profile, `http://127.0.0.1:${port}/`], {
  stdio: "ignore",
  timeout: 20 * 60_000,
});
try {
  await once(browser, "exit");
} finally {
  server.close().closeAllConnections();
  rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
}
