// This is compiled against both the TypeScript and the declarations of the JavaScript, and then run.
/// <reference types="node" />
import assert from "node:assert/strict";
import { runInNewContext } from "node:vm";
import all, { SceneLampsLights2, SceneList, SceneParams, sceneShader } from "./shaders.js";

const device = { DEVICE_WORKGROUP_THREADS: 32, DEVICE_SUBGROUPS: false };
assert.match(sceneShader.source({ op: "ADD", shadow: true, lanes: 2, WG_SIZE: 8, ...device }), /depth, compare[^]*min\(8u, 32\)/);
assert.doesNotMatch(sceneShader.source({ op: "ADD", shadow: false, ...device }), /compare|atomicAdd/);
assert.equal(all["scene.wgsl"].source("op=SUB lanes=4 LIGHTS=3"), sceneShader.source({ op: "SUB", lanes: "4", LIGHTS: 3 }));
assert.equal(sceneShader.source(sceneShader.variants[11]!.name), sceneShader.variants[11]!.source);

// @ts-expect-error A value is misspelt.
assert.throws(() => sceneShader.source({ op: "ADDD" }), /op takes one of ADD SUB/);
// @ts-expect-error An axis is misspelt.
assert.throws(() => sceneShader.source({ op: "ADD", shadows: true }), /shadows is not an axis/);
// @ts-expect-error An axis has no default.
assert.throws(() => sceneShader.source(), RangeError);
// @ts-expect-error This axis is not on or off.
assert.throws(() => sceneShader.source({ op: true }), RangeError);
// @ts-expect-error A name is misspelt.
assert.throws(() => sceneShader.source("op=ADD lanes=3"), RangeError);
// @ts-expect-error The param is a number.
assert.throws(() => sceneShader.source({ op: "ADD", WG_SIZE: "x" }), /WG_SIZE takes any integer/);
assert.throws(() => sceneShader.source({ op: "ADD", WG_SIZE: 1.5 }), RangeError);
assert.throws(() => sceneShader.source("op=ADD op=SUB"), /op is given twice/);
for (const variant of [new Map([["op", "ADD"]]), new URLSearchParams("op=ADD"), Object.create({ op: "ADD" }), ["op=ADD"], () => {}, 1, true, null]) {
  assert.throws(() => sceneShader.source(variant), /RangeError: scene.wgsl takes a name or a plain object/);
}
for (const variant of [Object.assign(Object.create(null), { op: "ADD" }), runInNewContext("({ op: 'ADD' })")]) {
  assert.equal(sceneShader.source(variant), sceneShader.source("op=ADD"));
}

const { bindGroups, vertex } = sceneShader.layout({ op: "ADD", shadow: true, WG_SIZE: 8 });
bindGroups satisfies GPUBindGroupLayoutDescriptor[];
vertex satisfies Record<string, GPUVertexBufferLayout>;
assert.deepEqual(bindGroups, [
  { entries: [
    { binding: 0, name: "params", visibility: 3, buffer: { type: "read-only-storage" } },
    { binding: 1, name: "list", visibility: 4, buffer: { type: "storage" } },
    { binding: 2, name: "lamps", visibility: 0, buffer: { type: "uniform" } },
  ] },
  { entries: [] },
  { entries: [
    { binding: 0, name: "image", visibility: 4, storageTexture: { access: "write-only", format: "rgba8unorm", viewDimension: "2d" } },
    { binding: 1, name: "depth", visibility: 2, texture: { sampleType: "depth", viewDimension: "2d", multisampled: false } },
    { binding: 2, name: "compare", visibility: 2, sampler: { type: "comparison" } },
  ] },
]);
assert.deepEqual(vertex, { vs: { arrayStride: 16, attributes: [
  { name: "at", shaderLocation: 0, format: "float32x3", offset: 0 },
  { name: "id", shaderLocation: 3, format: "uint32", offset: 12 },
] } });
const drawn = sceneShader.layout({ op: "SUB" }, ["vs", "fs"]).bindGroups;
assert.deepEqual(drawn.map(({ entries }) => entries.map(({ name, visibility }) => name + visibility)), [["params1", "lamps2"]]);
assert.throws(() => sceneShader.layout({ op: "SUB" }, ["main"]), /entry points/);

assert.deepEqual([SceneList.size, SceneList.offsets, SceneLampsLights2.size], [32, { length: 0, items: 16 }, 32]);
assert.deepEqual([...new Float32Array(SceneList.write({ length: 0, items: [[1, 2, 3], [4, 5, 6]] }))], [0, 0, 0, 0, 1, 2, 3, 0, 4, 5, 6, 0]);

const light = { color: [4, 5, 6], kind: 7, half: [1, -2, 65504] } as const;
const params: SceneParams = { count: 1, scale: [1, 2, 3], shift: -4, turn: [1, 2, 3, 4, 5, 6, 7, 8, 9], gap: 0.1, lights: [light, light] };
const bytes = Buffer.from(SceneParams.write(params));
for (const turn of [new Float32Array([1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0]), [[1, 2, 3], [4, 5, 6], [7, 8, 9]] as const]) {
  assert.deepEqual(SceneParams.write({ ...params, turn }, Buffer.alloc(SceneParams.size + 12).subarray(4), 8).subarray(8), bytes);
}
for (const [gap, bits] of [[2 ** -24, 1], [2 ** -25, 0], [2049, 0x6800], [2051, 0x6802], [2047.9, 0x6800], [65520, 0x7c00], [-0, 0x8000], [NaN, 0x7e00]] as const) {
  assert.equal(Buffer.from(SceneParams.write({ ...params, gap })).readUInt16LE(SceneParams.offsets.gap), bits);
}
// @ts-expect-error A vector is too short.
assert.throws(() => SceneParams.write({ ...params, scale: [1, 2] }), /Params.scale needs 3/);
assert.throws(() => SceneParams.write({ ...params, count: -1 }), /Params.count holds u32/);
assert.throws(() => SceneParams.write(params, new ArrayBuffer(16)), /needs 176 bytes/);
process.stdout.write(bytes);
