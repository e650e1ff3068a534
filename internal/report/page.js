"use strict";
// Text from the template only ever goes into textContent, never into markup.

/**
 * @typedef {{name: string, values: string[]}} Axis
 * @typedef {{file: number, line: number, last: number, text: string, condition: string}} Branch
 * @typedef {{text: string, file: number, line: number}} Line
 * @typedef {{name: string, key: string, values: number[], defines: string[], size: number, shader: number,
 *   runs: number[], files: number[], taken: number[], problems: string[], failed: boolean}} Variant
 * @typedef {{severity: string, text: string, example: string}} Finding
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @type {{axes: Axis[], files: {name: string, text: string}[], branches: Branch[], lines: Line[],
 *   variants: Variant[], findings: Finding[]}}
 */
const data = JSON.parse(byId("data").textContent ?? "", (_, value) => value ?? []);
const byValues = new Map(data.variants.map((v) => [v.values.join(), v]));
const filePicker = /** @type {HTMLSelectElement} */ (byId("file"));
const state = { values: data.variants[0].values, file: 0 };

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

/** Shares the axes between columns and rows. Any that do not fit follow their pickers. */
function matrixAxes() {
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
  return { columns, rows: take(64) };
}

/** @param {number[][]} list @param {number} index @param {number} depth @returns {number} the span of a heading, or 0 within one */
function headingSpan(list, index, depth) {
  const prefix = (/** @type {number} */ i) => list[i]?.slice(0, depth + 1).join();
  if (prefix(index - 1) === prefix(index)) return 0;
  let span = 1;
  while (prefix(index + span) === prefix(index)) span++;
  return span;
}

/** @type {Map<Variant, HTMLButtonElement>} */
const cells = new Map();

function drawMatrix() {
  const table = byId("matrix");
  const { columns, rows } = matrixAxes();
  const [across, down] = [combinations(columns), combinations(rows)];
  table.replaceChildren();
  cells.clear();
  columns.forEach((axis, depth) => {
    const tr = add(table, "tr");
    add(tr, "th", { className: "axis", textContent: data.axes[axis].name, colSpan: Math.max(rows.length, 1) }).style.textAlign = "right";
    across.forEach((column, i) => {
      const colSpan = headingSpan(across, i, depth);
      if (colSpan > 0) add(tr, "th", { scope: "col", colSpan, textContent: data.axes[axis].values[column[depth]] });
    });
  });
  const names = add(table, "tr");
  for (const axis of rows) add(names, "th", { className: "axis", textContent: data.axes[axis].name });
  down.forEach((row, i) => {
    const tr = add(table, "tr");
    if (rows.length === 0) add(tr, "th");
    rows.forEach((axis, depth) => {
      const rowSpan = headingSpan(down, i, depth);
      if (rowSpan > 0) add(tr, "th", { scope: "row", rowSpan, textContent: data.axes[axis].values[row[depth]] });
    });
    for (const column of across) {
      const values = [...state.values.slice(0, data.axes.length - rows.length - columns.length), ...row, ...column];
      const variant = byValues.get(values.join());
      const td = add(tr, "td", { textContent: variant ? "" : "–" });
      if (!variant) continue;
      const textContent = variant.failed ? "error" : String(variant.size);
      cells.set(variant, add(td, "button", { textContent, title: variant.name, onclick: () => choose(values) }));
    }
  });
}

function paintMatrix() {
  const current = chosen();
  if (!current || !cells.has(current)) drawMatrix();
  for (const [variant, button] of cells) {
    button.className = variant.failed ? "failed" : variant.shader === current?.shader ? "same" : "";
    button.ariaPressed = String(variant === current);
  }
}

/** @param {HTMLElement} pane @param {string[]} lines */
function drawLines(pane, lines) {
  const rows = document.createDocumentFragment();
  lines.forEach((textContent, i) => (add(rows, "div", { textContent }).dataset.line = String(i + 1)));
  pane.replaceChildren(rows);
}

/** @param {number} file */
function showFile(file) {
  state.file = filePicker.selectedIndex = file;
  drawLines(byId("template"), data.files[file].text.replace(/\n$/, "").split("\n"));
  lightTemplate();
}

function lightTemplate() {
  const variant = chosen();
  const rows = byId("template").children;
  const taken = new Set(variant?.taken);
  const live = new Uint8Array(rows.length + 1).fill(variant?.files.includes(state.file) ? 1 : 0);
  data.branches.forEach((branch, i) => {
    if (branch.file === state.file && !taken.has(i)) live.fill(0, branch.line, branch.last + 1);
  });
  [...rows].forEach((row, i) => {
    const directive = /^\s*(\/\/)?#/.test(row.textContent ?? "");
    row.className = (live[i + 1] ? "lit" : "dead") + (directive ? " directive" : "");
  });
  data.files.forEach((file, i) => (filePicker.options[i].textContent = file.name + (variant?.files.includes(i) ? "" : " (not included)")));
}

/** @returns {Line[]} */
function expansion() {
  const runs = chosen()?.runs ?? [];
  return runs.flatMap((first, i) => (i % 2 ? [] : data.lines.slice(first, first + runs[i + 1])));
}

/** Marks a line of the template and those that came from it. @param {number} file @param {number} line */
function mark(file, line) {
  if (file !== state.file) showFile(file);
  for (const row of document.querySelectorAll(".marked")) row.classList.remove("marked");
  const made = expansion().flatMap((l, i) => (l.file === file && l.line === line ? [byId("expansion").children[i]] : []));
  for (const rows of [[byId("template").children[line - 1]], made]) {
    for (const row of rows) row.classList.add("marked");
    const first = /** @type {HTMLElement | undefined} */ (rows[0]);
    const pane = first?.parentElement;
    if (first && pane && (first.offsetTop < pane.scrollTop || first.offsetTop > pane.scrollTop + pane.clientHeight - 30)) {
      pane.scrollTop = first.offsetTop - pane.clientHeight / 3;
    }
  }
}

/** @param {number[]} values */
function choose(values) {
  state.values = values;
  const variant = chosen();
  byId("pickers").querySelectorAll("select").forEach((picker, axis) => (picker.value = String(values[axis])));
  byId("details").textContent = variant
    ? `macros  ${variant.defines.join(" ") || "none"}\nkey     ${variant.key}`
    : "This combination is excluded.";
  const problems = variant?.problems ?? [];
  Object.assign(byId("problems"), { textContent: problems.join("\n"), hidden: problems.length === 0 }).classList.toggle("error", variant?.failed);
  drawLines(byId("expansion"), expansion().map((l) => l.text));
  lightTemplate();
  paintMatrix();
  if (variant) history.replaceState(null, "", "#" + encodeURIComponent(variant.name));
}

/** @param {string} name */
const named = (name) => data.variants.find((v) => v.name === name) ?? data.variants[0];

function drawPickers() {
  data.axes.forEach((axis, i) => {
    const picker = add(add(byId("pickers"), "label", { textContent: axis.name + " " }), "select");
    for (const value of inUse[i]) add(picker, "option", { value: String(value), textContent: axis.values[value] });
    picker.onchange = () => choose(state.values.map((value, j) => (j === i ? Number(picker.value) : value)));
  });
  for (const file of data.files) add(filePicker, "option", { textContent: file.name });
  filePicker.onchange = () => showFile(filePicker.selectedIndex);
  byId("hide").onchange = (event) => byId("template").classList.toggle("live-only", /** @type {HTMLInputElement} */ (event.target).checked);
}

/** @returns {number} how many branches some variant takes */
function drawCoverage() {
  const takers = data.branches.map(() => /** @type {Variant[]} */ ([]));
  for (const variant of data.variants) for (const branch of variant.taken) takers[branch].push(variant);
  const body = /** @type {HTMLTableElement} */ (byId("coverage")).tBodies[0];
  data.branches.forEach((branch, i) => {
    const n = takers[i].length;
    const tr = add(body, "tr", { className: n === 0 ? "never" : "" });
    const onclick = () => {
      if (n > 0 && !chosen()?.taken.includes(i)) choose(takers[i][0].values);
      mark(branch.file, branch.line);
      byId("pickers").scrollIntoView();
    };
    add(add(tr, "td"), "button", { className: "link", textContent: `${data.files[branch.file].name}:${branch.line}`, onclick });
    add(tr, "td", { textContent: branch.text });
    add(add(tr, "td"), "progress", { max: data.variants.length, value: n });
    add(tr, "td", { textContent: String(n) });
    add(tr, "td", { textContent: n === 0 ? "no variant" : branch.condition || "every variant" });
  });
  return takers.filter((list) => list.length > 0).length;
}

function drawFindings() {
  for (const finding of data.findings) {
    const box = add(byId("findings"), "pre", { className: "finding " + finding.severity, textContent: finding.text + "\n" });
    const onclick = () => {
      choose(named(finding.example).values);
      byId("pickers").scrollIntoView();
    };
    if (finding.example) add(box, "button", { className: "link", textContent: "show " + finding.example, onclick });
  }
}

/** @param {MouseEvent} event */
const clickedLine = (event) => Number(/** @type {HTMLElement} */ (event.target).dataset.line);

byId("template").onclick = (event) => clickedLine(event) && mark(state.file, clickedLine(event));
byId("expansion").onclick = (event) => {
  const line = expansion()[clickedLine(event) - 1];
  if (line) mark(line.file, line.line);
};
byId("overview").hidden = data.axes.length === 0;
byId("findings").hidden = data.findings.length === 0;
byId("branches").hidden = data.branches.length === 0;
byId("summary").textContent = [
  count(data.variants.length, "variant"),
  count(new Set(data.variants.filter((v) => v.shader >= 0).map((v) => v.shader)).size, "distinct shader"),
  `${data.variants.filter((v) => v.failed).length} with errors`,
  `${drawCoverage()} of ${count(data.branches.length, "branch", "branches")} taken`,
].join(" · ");
drawFindings();
drawPickers();
showFile(0);
const chooseFromAddress = () => choose(named(decodeURIComponent(location.hash.slice(1))).values);
window.onhashchange = chooseFromAddress;
chooseFromAddress();
