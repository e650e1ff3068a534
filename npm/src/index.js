import { statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { normalizePath, version } from "vite";
import { compile } from "./tool.js";

/**
 * @typedef {object} Options
 * @property {string[]} [include] Folders of includes, or NAME=DIR for a WESL package. The default is Vite's root.
 * @property {string[]} [defines] Macros, as NAME or NAME=VALUE. A param that is among them is fixed.
 * @property {boolean} [types] Whether to write FILE.d.ts beside each template. The default is true.
 * @property {boolean} [prune] Drop what no entry point reaches. Params are then fixed.
 * @property {boolean} [minify] Prune, and strip comments and spaces.
 * @property {boolean} [lower] Rewrite the shader in plain WGSL. Params are then fixed.
 * @property {boolean} [allowInvalid] Make a variant that is not valid WGSL a warning, not an error.
 */

const runtimeName = "virtual:prewgsl/runtime";

// A request with a query, such as ?raw, is left to Vite.
const templates = /^[^\0?]*\.(wgsl|wesl)$/;

// The tool writes the types through a temporary file whose name ends in digits. Neither should reload the page.
const ownOutput = /\.d\.ts\d*$/;

/** @param {string} path */
const forTool = (path) => normalizePath(relative(process.cwd(), path)) || ".";

/** @param {string} path */
function isFile(path) {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {import("./tool.js").Problem} problem
 * @returns {{message: string, frame?: string, loc?: {file: string, line: number, column: number}}}
 */
function logOf({ message, text, file, line, column = 1 }) {
  const [, source, caret, ...notes] = text.split("\n");
  if (!line || caret?.trim() !== "^") return { message: text || message };
  // The overlay shows a frame only if it has this form.
  const frame = `${line} |${source}\n${" ".repeat(`${line}`.length)} |${caret}\n`;
  return { message: [message, ...notes].join("\n"), frame, loc: { file: normalizePath(resolve(file)), line, column } };
}

/**
 * The development server bundles dependencies ahead of time, without this plugin. These options make it
 * leave their imports of templates in place, for the server to answer.
 * @returns {import("vite").DepOptimizationOptions}
 */
function optimizerOptions() {
  const name = "prewgsl:external";
  const filter = /\.(wgsl|wesl)$/;
  /** @type {(id: string, importer: string) => string} */
  const pathOf = (id, importer) => (id.startsWith(".") ? normalizePath(resolve(dirname(importer), id)) : id);
  if (parseInt(version) >= 8) {
    /** @type {(id: string, importer?: string) => {id: string, external: "absolute"} | null} */
    const resolveId = (id, importer) => (importer && filter.test(id) ? { id: pathOf(id, importer), external: "absolute" } : null);
    return { rolldownOptions: { plugins: [{ name, resolveId }] } };
  }
  /** @type {(args: {path: string, importer: string}) => object} */
  const resolved = ({ path, importer }) => ({ path: pathOf(path, importer), external: true });
  /** @type {(build: {onResolve: Function}) => void} */
  const setup = (build) => build.onResolve({ filter }, resolved);
  return { esbuildOptions: { plugins: [{ name, setup }] } };
}

/**
 * Makes each imported .wgsl or .wesl file a module whose default export builds its variants.
 * @param {Options} [options]
 * @returns {import("vite").Plugin}
 */
export default function prewgsl({ include = ["."], defines = [], types = true, ...form } = {}) {
  /** @type {Map<string, Set<string>>} the paths that each template's result depends on */
  const dependencies = new Map();
  /** @type {import("vite").ViteDevServer | undefined} */
  let server;
  let root = "";
  let runtime = "";

  /** @param {string} entry */
  const folderOf = (entry) => entry.replace(/^(\w+=)?(.*)$/s, (_, name = "", folder) => name + forTool(resolve(root, folder)));

  return {
    name: "prewgsl",
    enforce: "pre",
    config: () => ({ optimizeDeps: optimizerOptions() }),
    configResolved(config) {
      root = config.root;
    },
    configureServer(started) {
      server = started;
      // The server watches only its root by itself, and would miss an include that is created elsewhere.
      server.watcher.add(include.map((entry) => resolve(root, entry.replace(/^\w+=/, ""))).filter((folder) => relative(root, folder).startsWith("..")));
    },
    resolveId: (id) => (id === runtimeName ? "\0" + runtimeName : null),
    load(id) {
      if (id === "\0" + runtimeName) return runtime;
      // The bundler would refuse a file that is not UTF-8. The server reads it itself, after it has applied server.fs.allow.
      return !server && templates.test(id) ? "" : null;
    },

    async transform(_, id) {
      if (!templates.test(id)) return null;
      const response = await compile({
        ...form, defines, file: forTool(id), runtime: runtimeName, include: include.map(folderOf), types: types && !id.includes("/node_modules/"),
      });
      runtime = response.runtime;
      const paths = response.looked.filter((path) => !ownOutput.test(path)).map(normalizePath);
      dependencies.set(id, new Set(paths));
      for (const path of paths.filter(isFile)) {
        if (server) server.watcher.add(path);
        else this.addWatchFile(path);
      }
      for (const warning of response.warnings) this.warn(warning.text || warning.message);
      // The bundler would put the line of an include after the template's name, so it gets only text.
      if (response.error) this.error(server ? logOf(response.error) : response.error.text || response.error.message);
      return { code: response.code, map: { mappings: "" }, moduleType: "js" };
    },

    async hotUpdate({ type, file, modules, read }) {
      const { moduleGraph, hot } = this.environment;
      const affected = [...dependencies].flatMap(([id, paths]) => (paths.has(file) && moduleGraph.getModuleById(id)) || []);
      if (affected.length === 0) return;
      // An editor may have emptied the file and not yet filled it, and the watcher passes over a second change so soon.
      if (type !== "delete") await read();
      // A module that has never compiled has no importer waiting for an update.
      if (affected.some((module) => module.isSelfAccepting === undefined)) hot.send({ type: "full-reload" });
      return [...new Set([...modules, ...affected])];
    },
  };
}
