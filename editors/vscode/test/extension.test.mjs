// These tests run the packed code against a real server. VS Code itself is a stand-in that records what it is asked to do.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);

test("the grammar tells directives, declarations and code apart", async () => {
  const [textmate, oniguruma] = [require("vscode-textmate"), require("vscode-oniguruma")];
  await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => require("../wgsl.tmLanguage.json") });
  const grammar = await registry.loadGrammar("source.wgsl");
  let state = textmate.INITIAL;
  for (const [line, word, scope] of [
    ["//#variant op ADD SUB -> OP_{op}", "{op}", "constant.other.placeholder"],
    ["//#param SIZE 64", "SIZE", "entity.name.function.preprocessor"],
    ["// #variant is only a comment here", "variant", "comment.line"],
    ['#include "a.wgsl" // why', "a.wgsl", "string.quoted"],
    ["#define TWICE(x) \\", "TWICE", "entity.name.function.preprocessor"],
    ["    x##x", "##", "keyword.control.directive"],
    ["#for I in 0..4", "4", "constant.numeric"],
    ["/* /* nested */ fn", "fn", "comment.block"],
    ["*/ fn main() {", "main", "entity.name.function"],
    ["var<storage, read_write> a: vec4f = 1.5e-3f;", "read_write", "storage.modifier"],
    ["let b = 1.5e-3f;", "-3f", "constant.numeric"],
    ["@if(FAST) import package::util;", "@if", "keyword.control.directive"],
  ]) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    const { scopes } = tokens.find((token) => token.endIndex > line.indexOf(word));
    assert.ok(scopes.at(-1).startsWith(scope), `${word} in ${line} is ${scopes}`);
    state = ruleStack;
  }
  assert.equal(state.depth, 1);
});

// anything stands for the many parts of VS Code's API that the language client touches and these tests do not.
function anything(known = {}) {
  return new Proxy(Object.assign(function () {}, known), {
    get: (target, key) => (key in known ? known[key] : key === "prototype" ? target.prototype : key === "then" || typeof key === "symbol" ? undefined : anything()),
    apply: () => anything(),
  });
}

test("the picker changes the status bar and the expansion", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "prewgsl-"));
  t.after(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "a.wgsl"), "//#variant N 1 2\n//#variant T f32 u32\n//#exclude N == 1 && T == u32\nconst a: T = N + M;\n");
  const uri = pathToFileURL(join(dir, "a.wgsl")).href;
  const [commands, providers, errors, answers] = [{}, {}, [], ["T", "u32", "$(edit) Other macros and params", undefined]];
  const settings = { path: fileURLToPath(new URL("../../../bin/prewgsl", import.meta.url)), includeDirs: [], defines: [] };
  const statusBar = new EventEmitter();
  const status = { show: () => statusBar.emit("shown"), hide() {} };
  const vscode = anything({
    version: "1.91.0",
    languages: anything(),
    StatusBarAlignment: anything(),
    env: anything({ appName: "test", language: "en" }),
    commands: { registerCommand: (name, run) => ((commands[name] = run), anything()) },
    EventEmitter: class { fire() {} dispose() {} event = anything(); },
    workspace: anything({
      textDocuments: [], notebookDocuments: [], workspaceFolders: undefined, rootPath: undefined,
      getConfiguration: (section) => ({ get: (key, fallback) => (section ? (settings[key] ?? fallback) : settings) }),
      registerTextDocumentContentProvider: (scheme, provider) => (providers[scheme] = provider),
    }),
    window: anything({
      tabGroups: anything({ all: [] }),
      activeTextEditor: { document: { languageId: "wgsl", uri: { scheme: "file", toString: () => uri } } },
      createStatusBarItem: () => status,
      showErrorMessage: async (message) => void errors.push(message),
      showInputBox: async () => "M=5",
      showQuickPick: async (items) => {
        const answer = answers.shift();
        return items.find((item) => (item.label ?? item) === answer);
      },
    }),
  });
  const load = Module._load;
  t.mock.method(Module, "_load", (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest)));
  const extension = require("../dist/extension.js");
  await extension.activate({ subscriptions: [] });
  t.after(extension.deactivate);
  assert.deepEqual(errors, []);
  assert.match(status.text, /N=1 T=f32$/);

  await commands["prewgsl.pickVariant"]();
  // The status bar follows after a pause, and may show a step on the way first.
  while (!status.text.endsWith("N=2 T=u32 M=5")) await once(statusBar, "shown", { signal: AbortSignal.timeout(60_000) });
  assert.equal(await providers["prewgsl-expansion"].provideTextDocumentContent({ query: uri }), "const a: u32 = 2 + 5;\n");
  for (const { command } of require("../package.json").contributes.commands) assert.ok(commands[command], command);
});
