import fill from "./fill.wesl";
import scale, { ScaleParams } from "./scale.wgsl";

const MAP_READ = 1, COPY_SRC = 4, COPY_DST = 8, UNIFORM = 64, STORAGE = 128;
const device = await (await navigator.gpu.requestAdapter())!.requestDevice();

async function dispatch(code: string, group: GPUBindGroupLayoutDescriptor & { entries: { binding: number }[] }): Promise<number[]> {
  const values = device.createBuffer({ size: 16, usage: STORAGE | COPY_SRC });
  const params = device.createBuffer({ size: ScaleParams.size, usage: UNIFORM | COPY_DST });
  const result = device.createBuffer({ size: 16, usage: MAP_READ | COPY_DST });
  device.queue.writeBuffer(params, 0, ScaleParams.write({ count: 3, pair: [5, 6, 0] }));

  const layout = device.createBindGroupLayout(group);
  const entries = group.entries.map(({ binding }) => ({ binding, resource: { buffer: [values, params][binding] } }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(device.createComputePipeline({
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ code }) },
  }));
  pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
  pass.dispatchWorkgroups(1);
  pass.end();
  encoder.copyBufferToBuffer(values, 0, result, 0, 16);
  device.queue.submit([encoder.finish()]);
  await result.mapAsync(MAP_READ);
  return [...new Float32Array(result.getMappedRange())];
}

async function show(shader: typeof scale): Promise<void> {
  const variant = { op: "MUL", WG_SIZE: 4 } as const;
  const scaled = await dispatch(shader.source(variant), shader.layout(variant).bindGroups[0]);
  const [filled] = await dispatch(fill.source({ fill: true }), fill.layout({ fill: true }).bindGroups[0]);
  document.querySelector("output")!.textContent = `${scaled.join(" ")}; wesl ${filled}`;
}

import.meta.hot?.accept("./scale.wgsl", (module) => module && show(module.default));
await show(scale);
