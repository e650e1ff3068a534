// Drives a large report in headless Chromium: node page.test.mjs PREWGSL [SCREENSHOT.png]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { withPage } from "../../scripts/wasm/page.js";

const [tool, screenshot] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "report"));
writeFileSync(join(folder, "big.wgsl"), `//#variant mode (FAST) WRONG STOP -> {mode}
//#variant a 1 2 3 4 5 6
//#variant b 1 2 3 4 5 6
//#variant c 1 2 3 4
//#variant d 1 2 3 4 5 (6)
#ifdef STOP
#error stop
#endif
#ifdef WRONG
const x = missing;
#endif
#ifdef STOP
const late = 1;
#endif
#if a == 6
const six = 6;
#endif
const sum = a + b + c;
`);
writeFileSync(join(folder, "fog.wesl"), "@if(FOG) const x = 1;\nconst y = x;\n");
const report = (...args) => ({ contentType: "text/html", body: execFileSync(resolve(tool), ["report", ...args], { cwd: folder, maxBuffer: 1 << 26 }) });
const files = { "/": report("big.wgsl"), "/some": report("big.wgsl", "--variant", "mode=FAST a=1"), "/wesl": report("fog.wesl") };
rmSync(folder, { recursive: true });

await withPage(files, async (page) => {
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.setViewportSize({ width: 640, height: 720 });
  const shown = async () => (await page.textContent("#details")).match(/^variant (.*)/)[1];
  // The page hears of a change of address in a task of its own, which can come after the navigation has ended.
  const shows = (variant) => page.locator("#details", { hasText: `variant ${variant}` }).waitFor();
  const marked = (pane) => page.locator(`#${pane} .marked`).getAttribute("data-line");
  const focused = () => page.evaluate(() => document.activeElement.closest("[id]").id);
  const takenBy = () => page.locator("#coverage tbody td:last-child").allTextContents();

  // The axis that doesn't fit is listed, and its errors show in the cells.
  assert.match(await page.textContent("#folded"), /mode.*WRONG \(864 errors\)/);
  assert.equal(await page.locator("#matrix button.failed", { hasText: "2 errors" }).count(), 864);

  const stops = [];
  while (stops.at(-1) !== "expansion" && stops.length < 15) {
    await page.keyboard.press("Tab");
    stops.push(await focused());
  }
  assert.deepEqual(stops.slice(0, 7), ["pickers", "pickers", "pickers", "pickers", "pickers", "matrix", "file"]);
  await page.keyboard.press("ArrowDown");
  assert.equal(await marked("template"), "18");
  await page.focus("#template");
  await page.keyboard.press("ArrowUp");
  assert.equal(await marked("template"), "17");

  const first = await shown();
  await page.focus("#matrix [aria-pressed=true]");
  for (const key of ["ArrowRight", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await shown(), "mode=WRONG a=1 b=2 c=1 d=2");
  await page.click("#problems button");
  assert.equal(await marked("template"), "10");
  if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });
  await page.goBack();
  await shows(first);
  await page.click("#findings pre:has-text('stop') button");
  assert.match(await shown(), /mode=STOP/);
  assert.equal(await marked("template"), "7");

  await page.goto("http://localhost/#c=2,b=3 a=4");
  await shows("mode=FAST a=4 b=3 c=2 d=6");
  assert.ok(await page.isHidden("#notice"));
  await page.goto("http://localhost/#b=5%20c=9%");
  await page.locator("#notice").waitFor();
  assert.equal(await page.textContent("#notice"), "This report has no variant with c=9%. The link leaves open what is shown as a=1 c=1.");

  // Headings stay in view, and counts stay on one line.
  await page.locator("#matrix button").last().scrollIntoViewIfNeeded();
  const view = await page.locator("#overview .scroll").boundingBox();
  assert.ok(Math.abs((await page.locator("#matrix thead").boundingBox()).y - view.y) < 2);
  assert.ok(Math.abs((await page.locator("#matrix tbody th").last().boundingBox()).x - view.x) < 2);
  const lines = await page.locator("#coverage .count").evaluateAll((cells) => cells.map((cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    return range.getClientRects().length;
  }));
  assert.deepEqual(lines, [1, 1, 1, 1]);

  assert.equal((await takenBy())[2], "unknown: an error stops 864 variants before it");
  await page.goto("http://localhost/some");
  assert.equal((await takenBy())[3], "none of those chosen by mode=FAST a=1");

  // WESL's default variant has no name.
  await page.goto("http://localhost/wesl#FOG=true");
  await shows("FOG=true");
  await page.click("#findings button");
  assert.equal(await shown(), "the default one");
  assert.deepEqual(errors, []);
});
console.log("ok  \tinternal/report");
