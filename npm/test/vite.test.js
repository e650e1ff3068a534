// Installs the packed plugin in a new project, and drives that in Chromium. "make vite" runs it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { withPage } from "../../scripts/wasm/page.js";

const plugin = resolve(import.meta.dirname, "..");
const folder = mkdtempSync(join(tmpdir(), "prewgsl-vite-"));
const project = join(folder, "app");
const { version, devDependencies } = JSON.parse(readFileSync(join(plugin, "package.json"), "utf8"));

// Node is the only program that the project can find, so nothing can lean on Go.
const options = { cwd: project, env: { ...process.env, PATH: join(folder, "bin") }, encoding: "utf8", stdio: "pipe" };
const vite = "node_modules/vite/bin/vite.js";
const node = (...args) => execFileSync(process.execPath, args, options);
const write = (path, text) => writeFileSync(join(project, path), text);

/** Saves a file in one step, so that the server cannot see it half written. */
async function edit(path, text) {
  // Vite's watcher ignores a change that comes within 50 ms of the last one to the file. The page has shown that
  // one by now, so a slow machine only makes the gap longer.
  await setTimeout(250);
  writeFileSync(join(folder, "bin/saved"), text);
  renameSync(join(folder, "bin/saved"), join(project, path));
}

before(() => {
  cpSync(join(import.meta.dirname, "project"), folder, { recursive: true });
  mkdirSync(join(folder, "bin"));
  symlinkSync(process.execPath, join(folder, "bin/node"));
  const packed = resolve(plugin, `../bin/vite-plugin-prewgsl-${version}.tgz`);
  const packages = [packed, `vite@${process.env.VITE_VERSION ?? devDependencies.vite}`, `typescript@${devDependencies.typescript}`];
  execFileSync("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", ...packages], { cwd: project });
});
after(() => rmSync(folder, { recursive: true }));

/** Starts one of Vite's servers, opens its page, and returns what the server printed. */
async function visit(args, use) {
  const server = spawn(process.execPath, [vite, ...args, "--host", "127.0.0.1", "--port", "0"], options);
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  try {
    const url = await new Promise((found, failed) => {
      exited.then(() => failed(new Error(log)));
      server.stdout.on("data", (text) => {
        const match = stripVTControlCharacters((log += text)).match(/http:\/\/127\.0\.0\.1:\d+\//);
        if (match) found(match[0]);
      });
    });
    await withPage({ "/": { body: "" } }, async (page) => {
      await page.unrouteAll();
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => (log += `${error}\n`));
      await page.goto(url);
      await use(page, (text) => page.locator("output", { hasText: text }).waitFor());
    });
  } catch (error) {
    console.error(log);
    throw error;
  } finally {
    server.kill();
    await exited;
  }
  return log;
}

test("a built page runs its shaders, and its types refuse a misspelling", async () => {
  node(vite, "build");
  await visit(["preview"], (_, shows) => shows("30 30 30 0; wesl 7"));

  const check = () => node("node_modules/typescript/bin/tsc", "-p", ".");
  check();
  write("src/wrong.ts", 'import scale from "./scale.wgsl";\nscale.source({ op: "MULL" });\n');
  assert.throws(check, (error) => /wrong.ts\(2,[^]*MULL/.test(error.stdout));
  rmSync(join(project, "src/wrong.ts"));
});

test("a build fails at the line of an include, and leaves a file of the user's alone", () => {
  const good = readFileSync(join(project, "src/bias.wgsl"));
  write("src/bias.wgsl", "\nconst BIAS: f32 = nothing;\n");
  assert.throws(() => node(vite, "build"), (error) => /bias.wgsl:2:19[^]*nothing/.test(stripVTControlCharacters(error.stderr)));
  write("src/bias.wgsl", good);

  const template = readFileSync(join(project, "src/scale.wgsl"), "utf8");
  write("src/scale.wgsl", Buffer.from("\ufeff" + template.replaceAll("\n", "\r\n"), "utf16le"));
  write("src/scale.wgsl.d.ts", "// Mine.\n");
  node(vite, "build");
  assert.equal(readFileSync(join(project, "src/scale.wgsl.d.ts"), "utf8"), "// Mine.\n");
  write("src/scale.wgsl", template);
  rmSync(join(project, "src/scale.wgsl.d.ts"));
});

test("the development server reloads through includes, and shows errors in the overlay", async () => {
  const bias = readFileSync(join(project, "src/bias.wgsl"), "utf8");
  write("src/bias.wgsl", '#include "later.wgsl"\n');
  const log = await visit([], async (page, shows) => {
    const overlay = page.locator("vite-error-overlay");
    await overlay.getByText('cannot find include "later.wgsl"').first().waitFor();
    // The page loads again, and misses any update that is sent before it has connected.
    const connected = page.waitForEvent("console", (message) => message.text() === "[vite] connected.");
    await edit("src/later.wgsl", bias);
    await connected;
    await shows("30 30 30 0; wesl 7");
    assert.ok(existsSync(join(project, "src/scale.wgsl.d.ts")));

    await page.evaluate(() => (globalThis.sameLoad = true));
    await edit("src/later.wgsl", "const BIAS = 1.0;\n");
    await shows("31 31 31 0; wesl 7");
    await edit("../common/one.wgsl", "const ONE = 2.0;\n");
    await shows("61 61 61 0; wesl 7");
    assert.ok(await page.evaluate(() => globalThis.sameLoad));

    await edit("src/later.wgsl", "\nconst BIAS = <b>;\n");
    await overlay.locator(".file", { hasText: "src/later.wgsl:2:14" }).waitFor();
    assert.match(await overlay.locator(".frame").textContent(), /const BIAS = <b>;\n +\| +\^/);
    await edit("src/later.wgsl", "const BIAS = 2.0;\n");
    await shows("62 62 62 0");
    assert.equal(await overlay.count(), 0);

    await edit("src/later.wgsl", '#include "two.wgsl"\n');
    await overlay.getByText('cannot find include "two.wgsl"').first().waitFor();
    await edit("../common/two.wgsl", "const BIAS = 3.0;\n");
    await shows("63 63 63 0");

    await edit("src/numbers.wesl", "const SEVEN = 8.0;\n");
    await shows("wesl 8");
  });
  assert.doesNotMatch(log, /reload.*\.d\.ts/);
});

test("the development server compiles a template that a dependency imports", async () => {
  mkdirSync(join(project, "node_modules/effects"));
  write("node_modules/effects/package.json", '{"name": "effects", "version": "1.0.0", "type": "module", "main": "index.js"}');
  write("node_modules/effects/index.js", 'import glow from "./glow.wgsl";\nexport default glow.source({ N: 5 });\n');
  write("node_modules/effects/glow.wgsl", "//#param N 1\nconst glow = N;\n");
  write("index.html", '<output></output><script type="module">import code from "effects"; document.querySelector("output").textContent = code;</script>');
  await visit(["--force"], (_, shows) => shows("const glow = 5;"));
});
