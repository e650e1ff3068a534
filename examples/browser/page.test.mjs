// Drives the example page in headless Chromium: node page.test.mjs BUILT_FOLDER [SCREENSHOT.png]
import assert from "node:assert/strict";
import { join } from "node:path";
import { withPage } from "../../scripts/wasm/page.js";

const [folder, screenshot] = process.argv.slice(2);
const files = {
  "/": { path: join(folder, "index.html") },
  "/wasm_exec.js": { path: join(folder, "wasm_exec.js") },
  "/main.wasm": { path: join(folder, "main.wasm"), contentType: "application/wasm" },
};

await withPage(files, async (page) => {
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const expectRun = async (result) => {
    await page.click("#run");
    await page.locator("#result", { hasText: result }).waitFor();
  };

  await page.setViewportSize({ width: 1280, height: 720 });
  await expectRun(/^5 5 5 5$/);
  const result = await page.locator("#result").boundingBox();
  assert.ok(result.y + result.height <= 720, "the result is off screen");
  assert.match(await page.textContent("#template-numbers"), /^1\n2\n[^]*\n24\n$/);
  await page.selectOption("#variant", "op=SUB activation=RELU");
  await expectRun(/^0 0 1 3$/);
  assert.match(await page.inputValue("#expansion"), /a\[id\.x\] - b[^#]*max\(/);
  if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });

  const template = await page.inputValue("#template");
  await page.fill("#template", template.replace("- b[id.x]", "- 0.5"));
  await expectRun(/^0.5 1.5 2.5 3.5$/);

  await page.fill("#template", template.replace("- b[id.x]", "- missing /* <img src=x> */"));
  await expectRun(/template.wgsl:15:\d+: error: .*missing[^]*<img src=x>/);
  assert.equal(await page.locator("img").count(), 0);

  // The picked variant outlives a broken declaration, a new value and a new axis.
  await page.fill("#template", template.replace("op ADD SUB MUL DIV -> OP_{op}", ""));
  await page.locator("#result.failed").waitFor();
  await page.fill("#template", "//#variant T i32 f32\n#warning old\n" + template.replace("ADD SUB", "ADD MIN SUB").replaceAll("<f32>", "<T>"));
  await page.locator("#warnings", { hasText: /template.wgsl:2:1: warning: .*old/ }).waitFor();
  assert.equal(await page.inputValue("#variant"), "T=i32 op=SUB activation=RELU");
  await page.fill("#a", "1 2 3 -4");
  await page.fill("#b", "4 3 2 -9");
  await expectRun(/^0 0 1 5$/);

  // It also outlives more variants than the picker lists.
  await page.fill("#template", template + "\n//#variant x 0 1 2 3 4 5 6 7 8 9 10 11 12 13\n//#variant y 0 1 2 3 4 5 6 7 8 9 10 11 12 13");
  await page.locator("#variant option:disabled", { hasText: "first 500" }).waitFor({ state: "attached" });
  assert.equal(await page.inputValue("#variant"), "op=SUB activation=RELU x=0 y=0");

  // An info is no error.
  await page.fill("#template", "diagnostic(info, derivative_uniformity);\n" + template + "\n@fragment fn f(@location(0) x: f32) { if x > 0 { _ = dpdx(x); } }");
  await page.locator("#warnings", { hasText: /info: dpdx/ }).waitFor();
  assert.equal(await page.textContent("#result"), "");

  await page.fill("#template", "enable f16;\n" + template.replaceAll("f32", "f16"));
  await page.fill("#a", "1.5 2 3");
  await page.fill("#b", "0.25 3 2");
  await expectRun(/^1.25 0 1$/);

  await page.fill("#template", template);
  await page.fill("#a", "1 two 3");
  await expectRun(/a: "two" is not an f32/);
  assert.deepEqual(errors, []);

  for (const missing of ["/main.wasm", "/wasm_exec.js"]) {
    delete files[missing];
    await page.reload();
    await page.locator("#device", { hasText: "could not be loaded" }).waitFor();
  }
});
console.log("ok  \texamples/browser");
