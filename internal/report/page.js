"use strict";
// Text from the template only ever goes into textContent, never into markup.

/**
 * @typedef {{name: string, values: string[], default: number}} Axis
 * @typedef {{file: number, line: number, last: number, text: string, condition: string, cutOff: number}} Branch
 * @typedef {{text: string, file: number, line: number}} Line
 * @typedef {{severity: string, text: string, file: number, line: number}} Problem
 * @typedef {{name: string, key: string, values: number[], defines: string[], size: number, shader: number,
 *   runs: number[], files: number[], taken: number[], problems: Problem[], failed: boolean}} Variant
 * @typedef {Problem & {example: string, hasExample: boolean}} Finding
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @type {{filter: string, axes: Axis[], files: {name: string, text: string}[], branches: Branch[], lines: Line[],
 *   variants: Variant[], findings: Finding[]}}
 */
const data = JSON.parse(byId("data").textContent ?? "", (_, value) => value ?? []);
const byValues = new Map(data.variants.map((v) => [v.values.join(), v]));
const filePicker = /** @type {HTMLSelectElement} */ (byId("file"));
const state = { values: data.variants[0].values, file: 0 };
const failures = data.variants.filter((v) => v.failed);

const chosen = () => byValues.get(state.values.join());

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 */
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** @param {number} n @param {string} one @param {string} [many] */
const count = (n, one, many = one + "s") => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** The values of each axis that some variant has. */
const inUse = data.axes.map((_, axis) => [...new Set(data.variants.map((v) => v.values[axis]))].sort((a, b) => a - b));

/** @param {number[]} axes @returns {number[][]} every combination of their values */
const combinations = (axes) => axes.reduce((rows, axis) => rows.flatMap((row) => inUse[axis].map((v) => [...row, v])), /** @type {number[][]} */ ([[]]));

/** Shares the axes between columns and rows. Those that do not fit are folded into each cell. */
function shareAxes() {
  const left = data.axes.map((_, axis) => axis);
  /** @param {number} room */
  const take = (room) => {
    const taken = [];
    for (let size = 1; left.length > 0; ) {
      size *= inUse[left[left.length - 1]].length;
      if (taken.length > 0 && size > room) break;
      taken.unshift(/** @type {number} */ (left.pop()));
    }
    return taken;
  };
  const columns = take(Math.min(24, 2 * Math.sqrt(data.variants.length)));
  return { columns, rows: take(64), folded: left };
}
const { columns, rows, folded } = shareAxes();

/** @type {{button: HTMLButtonElement, row: number, column: number, variants: Variant[], failed: Variant[]}[]} */
const cells = [];

/** @param {Variant[]} variants @param {number[]} [values] @returns {Variant} the one that differs least from the values */
function nearest(variants, values = state.values) {
  const distance = (/** @type {Variant} */ v) => v.values.filter((value, axis) => value !== values[axis]).length;
  return variants.reduce((best, v) => (distance(v) < distance(best) ? v : best));
}

/** Every heading is whole, with no spans, so that any part of the table can be read while it scrolls. */
function drawMatrix() {
  const [head, body] = [add(byId("matrix"), "thead"), add(byId("matrix"), "tbody")];
  const [across, down] = [combinations(columns), combinations(rows)];
  const widths = rows.map((axis) => Math.max(data.axes[axis].name.length, ...data.axes[axis].values.map((value) => value.length)));
  const aligned = (/** @type {string[]} */ words) => words.map((word, i) => word.padEnd(widths[i])).join("  ");
  columns.forEach((axis, depth) => {
    const tr = add(head, "tr");
    add(tr, "th", { className: "axis across", textContent: data.axes[axis].name });
    for (const column of across) add(tr, "th", { scope: "col", textContent: data.axes[axis].values[column[depth]] });
  });
  const names = add(head, "tr");
  add(names, "th", { className: "axis", textContent: aligned(rows.map((axis) => data.axes[axis].name)) });
  add(names, "th", { colSpan: across.length });
  const byCell = Map.groupBy(data.variants, (v) => v.values.slice(folded.length).join());
  down.forEach((rowValues, row) => {
    const tr = add(body, "tr");
    const heading = aligned(rows.map((axis, depth) => data.axes[axis].values[rowValues[depth]]));
    add(tr, "th", { scope: "row", textContent: heading, title: heading });
    across.forEach((columnValues, column) => {
      const variants = byCell.get([...rowValues, ...columnValues].join());
      const td = add(tr, "td", { textContent: variants ? "" : "–" });
      if (!variants) return;
      const failed = variants.filter((v) => v.failed);
      const button = add(td, "button", { onclick: () => go(nearest(failed.length > 0 ? failed : variants).values) });
      cells.push({ button, row, column, variants, failed });
    });
  });
}

/** Lists the folded axes, with the errors that each of their values has. */
function drawFolded() {
  if (folded.length === 0) return;
  add(byId("folded"), "div", { className: "legend", textContent: "These axes don't fit. A cell counts the errors across all their values, or else shows the size for the chosen ones." });
  for (const axis of folded) {
    const line = add(byId("folded"), "p", { textContent: data.axes[axis].name });
    for (const value of inUse[axis]) {
      const className = failures.some((v) => v.values[axis] === value) ? "failed" : "";
      const button = add(line, "button", { className, textContent: valueLabel(axis, value), tabIndex: -1, onclick: () => pick(axis, value) });
      Object.assign(button.dataset, { axis, value });
    }
  }
}

/** @param {number} axis @param {number} value */
function valueLabel(axis, value) {
  const failed = failures.filter((v) => v.values[axis] === value).length;
  return data.axes[axis].values[value] + (failed > 0 ? ` (${count(failed, "error")})` : "");
}

function paintMatrix() {
  const current = chosen();
  const tabStop = cells.find((cell) => current && cell.variants.includes(current)) ?? cells[0];
  for (const { button, variants, failed } of cells) {
    const shown = nearest(variants);
    const errors = folded.length > 0 ? count(failed.length, "error") : "error";
    button.textContent = failed.length > 0 ? errors : String(shown.size);
    button.title = (failed.length > 0 ? nearest(failed) : shown).name;
    button.className = failed.length > 0 ? "failed" : shown.shader === current?.shader ? "same" : "";
    button.ariaPressed = String(shown === current);
    button.tabIndex = button === tabStop.button ? 0 : -1;
  }
  for (const button of byId("folded").querySelectorAll("button")) {
    button.ariaPressed = String(state.values[Number(button.dataset.axis)] === Number(button.dataset.value));
  }
}

/** The matrix is one stop for the Tab key, and the arrow keys move inside it. @param {KeyboardEvent} event */
function moveInMatrix(event) {
  const from = cells.find((cell) => cell.button === event.target);
  if (!from || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
  const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const line = cells.filter((cell) => (sideways ? cell.row === from.row : cell.column === from.column));
  const to = line[line.indexOf(from) + (event.key === "ArrowLeft" || event.key === "ArrowUp" ? -1 : 1)];
  event.preventDefault();
  if (!to) return;
  for (const { button } of cells) button.tabIndex = button === to.button ? 0 : -1;
  to.button.focus();
}

/** @param {HTMLElement} pane @param {string[]} lines */
function drawLines(pane, lines) {
  const drawn = document.createDocumentFragment();
  lines.forEach((textContent, i) => (add(drawn, "div", { textContent }).dataset.line = String(i + 1)));
  pane.replaceChildren(drawn);
}

/** @param {number} file */
function showFile(file) {
  state.file = filePicker.selectedIndex = file;
  drawLines(byId("template"), data.files[file].text.replace(/\n$/, "").split("\n"));
  lightTemplate();
}

function lightTemplate() {
  const variant = chosen();
  const lines = byId("template").children;
  const wrong = new Set(variant?.problems.filter((p) => p.severity === "error" && p.file === state.file).map((p) => p.line));
  const taken = new Set(variant?.taken);
  const live = new Uint8Array(lines.length + 1).fill(variant?.files.includes(state.file) ? 1 : 0);
  data.branches.forEach((branch, i) => {
    if (branch.file === state.file && !taken.has(i)) live.fill(0, branch.line, branch.last + 1);
  });
  [...lines].forEach((row, i) => {
    const directive = /^\s*(\/\/)?#/.test(row.textContent ?? "");
    row.className = (live[i + 1] ? "lit" : "dead") + (directive ? " directive" : "") + (wrong.has(i + 1) ? " wrong" : "");
  });
  data.files.forEach((file, i) => (filePicker.options[i].textContent = file.name + (variant?.files.includes(i) ? "" : " (not included)")));
}

/** @returns {Line[]} */
function expansion() {
  const runs = chosen()?.runs ?? [];
  return runs.flatMap((first, i) => (i % 2 ? [] : data.lines.slice(first, first + runs[i + 1])));
}

/** Scrolls a pane, and not the page, until a line shows. @param {Element | undefined} line */
function reveal(line) {
  const pane = line?.parentElement;
  if (!(line instanceof HTMLElement) || !pane) return;
  if (line.offsetTop < pane.scrollTop || line.offsetTop > pane.scrollTop + pane.clientHeight - 30) {
    pane.scrollTop = line.offsetTop - pane.clientHeight / 3;
  }
}

/** Marks a line of the template and those that came from it. @param {number} file @param {number} line */
function mark(file, line) {
  if (file !== state.file) showFile(file);
  for (const row of document.querySelectorAll(".marked")) row.classList.remove("marked");
  const made = expansion().flatMap((l, i) => (l.file === file && l.line === line ? [byId("expansion").children[i]] : []));
  const source = byId("template").children[line - 1];
  for (const row of [source, ...made]) row?.classList.add("marked");
  reveal(source);
  reveal(made[0]);
}

/** Lets a click or the arrow keys choose a line of a pane. @param {HTMLElement} pane @param {(line: number) => void} trace */
function traceLines(pane, trace) {
  /** @type {HTMLElement | undefined} */
  let cursor;
  const moveTo = (/** @type {HTMLElement | undefined} */ line) => {
    if (!line?.dataset.line) return;
    cursor = line;
    trace(Number(line.dataset.line));
    reveal(line);
  };
  pane.onclick = (event) => moveTo(/** @type {HTMLElement} */ (event.target));
  pane.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const shown = [...pane.querySelectorAll("div")].filter((line) => line.offsetParent);
    const marked = shown.filter((line) => line.classList.contains("marked"));
    const from = shown.indexOf(marked.find((line) => line === cursor) ?? marked[0]);
    moveTo(shown[Math.max(0, Math.min(shown.length - 1, from + step))]);
  };
}

/** @param {Problem} problem */
function showProblem(problem) {
  if (problem.file >= 0) mark(problem.file, problem.line);
  showCode();
}

function showCode() {
  byId("code").scrollIntoView();
  byId("template").focus({ preventScroll: true });
}

/** @param {number[]} values @param {string} notice */
function show(values, notice) {
  state.values = values;
  const variant = chosen();
  Object.assign(byId("notice"), { textContent: notice, hidden: notice === "" });
  byId("pickers").querySelectorAll("select").forEach((picker, axis) => (picker.value = String(values[axis])));
  byId("details").textContent = variant
    ? `variant ${variant.name || (data.axes.length > 0 ? "the default one" : "the only one")}\nmacros  ${variant.defines.join(" ") || "none"}\nkey     ${variant.key}`
    : "This combination is excluded.";
  const problems = variant?.problems ?? [];
  Object.assign(byId("problems"), { textContent: "", hidden: problems.length === 0 }).classList.toggle("error", variant?.failed === true);
  for (const problem of problems) add(byId("problems"), "button", { className: "link", textContent: problem.text, onclick: () => showProblem(problem) });
  drawLines(byId("expansion"), expansion().map((l) => l.text));
  lightTemplate();
  paintMatrix();
}

/** Shows a variant as a step that Back undoes. @param {number[]} values */
function go(values) {
  const spec = values.map((value, axis) => `${data.axes[axis].name}=${data.axes[axis].values[value]}`).join(" ");
  if (values.join() !== state.values.join()) history.pushState(null, "", "#" + encodeURIComponent(spec));
  show(values, "");
}

/** @param {number} axis @param {number} value */
const pick = (axis, value) => go(state.values.with(axis, value));

/**
 * Finds the variant that a spec names, with its axes in any order. An axis that it leaves out takes its
 * default. The notice says what had to be guessed or ignored.
 * @param {string} spec
 */
function resolve(spec) {
  const exact = data.variants.find((v) => v.name === spec);
  if (exact || spec === "") return { values: (exact ?? data.variants[0]).values, notice: "" };
  /** @type {Map<number, number>} */
  const wanted = new Map();
  const notes = [];
  for (const word of spec.split(/\s+|[,&](?=\w+=)/).filter(Boolean)) {
    const [name, text] = word.split(/=(.*)/);
    const axis = data.axes.findIndex((a) => a.name === name);
    const value = data.axes[axis]?.values.indexOf(text);
    if (inUse[axis]?.includes(value)) wanted.set(axis, value);
    else notes.push(`This report has no variant with ${word}.`);
  }
  const usual = data.axes.map((a, axis) => wanted.get(axis) ?? (inUse[axis].includes(a.default) ? a.default : inUse[axis][0]));
  const matches = data.variants.filter((v) => [...wanted].every(([axis, value]) => v.values[axis] === value));
  const values = matches.length > 0 ? nearest(matches, usual).values : usual;
  const guessed = data.axes.flatMap((a, axis) => (wanted.has(axis) || values[axis] === a.default ? [] : `${a.name}=${a.values[values[axis]]}`));
  if (guessed.length > 0) notes.push(`The link leaves open what is shown as ${guessed.join(" ")}.`);
  return { values, notice: notes.join(" ") };
}

function showAddress() {
  // Unlike decodeURIComponent, this takes a stray % as it is.
  const spec = new URLSearchParams("spec=" + location.hash.slice(1).replaceAll("&", "%26")).get("spec") ?? "";
  const { values, notice } = resolve(spec);
  show(values, notice);
}

function drawPickers() {
  data.axes.forEach((axis, i) => {
    const label = add(byId("pickers"), "label", { textContent: axis.name + " " });
    const picker = label.appendChild(document.createElement("select"));
    for (const value of inUse[i]) picker.add(new Option(valueLabel(i, value), String(value)));
    picker.onchange = () => pick(i, Number(picker.value));
  });
  for (const file of data.files) filePicker.add(new Option(file.name));
  filePicker.onchange = () => showFile(filePicker.selectedIndex);
  byId("hide").onchange = (event) => byId("template").classList.toggle("live-only", /** @type {HTMLInputElement} */ (event.target).checked);
}

/** @param {Branch} branch @returns {string} why no variant here takes it, or "" if the template has none that does */
function excuse(branch) {
  if (branch.cutOff > 0) return `unknown: an error stops ${count(branch.cutOff, "variant")} before it`;
  return data.filter && `none of those chosen by ${data.filter}`;
}

/** @returns {number} how many branches some variant takes */
function drawCoverage() {
  const takers = data.branches.map(() => /** @type {Variant[]} */ ([]));
  for (const variant of data.variants) for (const branch of variant.taken) takers[branch].push(variant);
  const body = /** @type {HTMLTableElement} */ (byId("coverage")).tBodies[0];
  data.branches.forEach((branch, i) => {
    const n = takers[i].length;
    const tr = add(body, "tr", { className: n === 0 && !excuse(branch) ? "never" : "" });
    const onclick = () => {
      if (n > 0 && !chosen()?.taken.includes(i)) go(nearest(takers[i]).values);
      mark(branch.file, branch.line);
      showCode();
    };
    add(add(tr, "td"), "button", { className: "link", textContent: `${data.files[branch.file].name}:${branch.line}`, onclick });
    add(tr, "td", { textContent: branch.text });
    add(add(tr, "td"), "progress", { max: data.variants.length, value: n });
    add(tr, "td", { className: "count", textContent: n.toLocaleString("en") });
    add(tr, "td", { textContent: n === 0 ? excuse(branch) || "no variant" : branch.condition || "every variant" });
  });
  return takers.filter((list) => list.length > 0).length;
}

function drawFindings() {
  for (const finding of data.findings) {
    const box = add(byId("findings"), "pre", { className: "finding " + finding.severity, textContent: finding.text + "\n" });
    const onclick = () => {
      if (finding.hasExample) go(resolve(finding.example).values);
      showProblem(finding);
    };
    add(box, "button", { className: "link", textContent: `show line ${finding.line}` + (finding.example && ` in ${finding.example}`), onclick, hidden: finding.line === 0 });
  }
}

traceLines(byId("template"), (line) => mark(state.file, line));
traceLines(byId("expansion"), (line) => {
  const origin = expansion()[line - 1];
  mark(origin.file, origin.line);
});
byId("matrix").onkeydown = moveInMatrix;
byId("overview").hidden = data.axes.length === 0;
byId("findings").hidden = data.findings.length === 0;
byId("branches").hidden = data.branches.length === 0;
byId("summary").textContent = [
  count(data.variants.length, "variant") + (data.filter && ` chosen by ${data.filter}`),
  count(new Set(data.variants.filter((v) => v.shader >= 0).map((v) => v.shader)).size, "distinct shader"),
  `${failures.length.toLocaleString("en")} with errors`,
  `${drawCoverage()} of ${count(data.branches.length, "branch", "branches")} taken`,
].join(" · ");
drawFindings();
drawPickers();
drawMatrix();
drawFolded();
showFile(0);
window.onpopstate = showAddress;
showAddress();
