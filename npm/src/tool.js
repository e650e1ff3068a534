// Asks the worker to compile templates, one at a time.
import { once } from "node:events";
import { Worker } from "node:worker_threads";

/**
 * Paths are relative to the current folder, with slashes, which is a form that Go reads alike on every system.
 * @typedef {object} Request
 * @property {string} file
 * @property {string} runtime the module that the result imports its runtime from
 * @property {string[]} include
 * @property {string[]} defines
 * @property {boolean} types whether to write FILE.d.ts
 * @property {boolean} [prune]
 * @property {boolean} [minify]
 * @property {boolean} [lower]
 * @property {boolean} [allowInvalid]
 *
 * @typedef {object} Problem
 * @property {string} message
 * @property {string} text the message as the command line prints it, or ""
 * @property {string} file
 * @property {number} [line]
 * @property {number} [column] counted from 1
 *
 * @typedef {object} Response
 * @property {string} code
 * @property {string} runtime the code of the runtime's module
 * @property {Problem} [error]
 * @property {Problem[]} warnings
 * @property {string[]} looked the absolute paths that the tool tried, whether or not they exist
 */

/** @type {Worker | undefined} */
let worker;

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function ask(request) {
  // A flag such as --input-type would stop the worker from starting.
  const thread = (worker ??= new Worker(new URL("./worker.js", import.meta.url), { execArgv: [] }));
  const waiting = new AbortController();
  const died = async () => {
    await once(thread, "exit", waiting);
    throw new Error(`prewgsl stopped while it compiled ${request.file}`);
  };
  thread.ref();
  thread.postMessage(request);
  try {
    const [response] = await Promise.race([once(thread, "message", waiting), died()]);
    return response;
  } catch (error) {
    worker = undefined;
    throw error;
  } finally {
    waiting.abort();
    thread.unref();
  }
}

/**
 * @param {Request} request
 * @returns {Promise<Response>}
 */
export function compile(request) {
  const response = queue.then(() => ask(request));
  queue = response.catch(() => {});
  return response;
}
