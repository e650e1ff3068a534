// Opens pages in headless Chromium with WebGPU. CHROMIUM names the browser, or it is found on PATH.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** @returns {string} */
function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? paths.find((path) => existsSync(path));
  if (!found) throw new Error("Chromium was not found: install it, or set CHROMIUM to its path");
  return found;
}

/**
 * Serves the files to a new page, with no server, and calls use with it.
 * @template T
 * @param {Record<string, {path?: string, body?: string, contentType?: string}>} files responses by URL path
 * @param {(page: import("playwright-core").Page) => Promise<T>} use
 * @returns {Promise<T>}
 */
export async function withPage(files, use) {
  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ["--enable-unsafe-webgpu", "--enable-webgpu-developer-features", "--disable-gpu-watchdog", "--disable-quic"],
  });
  try {
    const page = await browser.newPage();
    await page.route("**/*", (route) => route.fulfill(files[new URL(route.request().url()).pathname] ?? { status: 404 }));
    // WebGPU needs a secure context, which localhost is.
    await page.goto("http://localhost/");
    return await use(page);
  } finally {
    await browser.close();
  }
}
