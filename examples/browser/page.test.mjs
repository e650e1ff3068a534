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

  await expectRun(/^5 5 5 5$/);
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

  await page.fill("#template", template);
  await page.fill("#a", "1 two");
  await expectRun(/"two" is not a number/);
  assert.deepEqual(errors, []);
});
console.log("ok  \texamples/browser");
