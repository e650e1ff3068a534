// The types that a generated module exports. The emitter declares TexelFormat, from the formats in use.

type VertexFormat = `${"float32" | "uint32" | "sint32"}${"" | "x2" | "x3" | "x4"}` | `float16${"" | "x2" | "x4"}`;
type ViewDimension = "1d" | "2d" | "2d-array" | "3d" | "cube" | "cube-array";

interface LayoutEntry {
  name: string;
  binding: number;
  visibility: number;
  buffer?: { type: "uniform" | "storage" | "read-only-storage"; minBindingSize?: number };
  sampler?: { type: "filtering" | "comparison" };
  texture?: { sampleType: "float" | "unfilterable-float" | "depth" | "sint" | "uint"; viewDimension: ViewDimension; multisampled: boolean };
  storageTexture?: { access: "write-only" | "read-only" | "read-write"; format: TexelFormat; viewDimension: ViewDimension };
  externalTexture?: {};
}

interface VertexLayout {
  arrayStride: number;
  attributes: { name: string; shaderLocation: number; format: VertexFormat; offset: number }[];
}

interface Layout {
  bindGroups: { entries: LayoutEntry[] }[];
  vertex: Record<string, VertexLayout>;
}

interface Axis {
  name: string;
  values: string[];
  default?: string;
}

interface Variant {
  readonly name: string;
  readonly key: string;
  readonly values: string[];
  readonly defines: string[];
  readonly source: string;
}

// Named is never for a literal such as "op=ADDD", and accepts any string that is not known until run time.
type Setting<V> = { [K in keyof V & string]-?: `${K}=${V[K] & (string | number | boolean)}` }[keyof V & string];
type Named<S, V> = string extends S ? S : S extends `${infer A} ${infer B}` ? `${Named<A, V> & string} ${Named<B, V> & string}` : S extends Setting<V> | "" ? S : never;

interface Shader<V> {
  readonly axes: Axis[];
  readonly variants: Variant[];
  source<S extends string>(name: S & Named<S, V>): string;
  source(...variant: {} extends V ? [variant?: V] : [variant: V]): string;
  layout(...variant: {} extends V ? [variant?: V, entryPoints?: string[]] : [variant: V, entryPoints?: string[]]): Layout;
}

interface Struct<T> {
  readonly size: number;
  readonly offsets: { readonly [K in keyof T]: number };
  sizeOf(value: T): number;
  write(value: T): ArrayBuffer;
  write<B extends ArrayBufferLike | ArrayBufferView>(value: T, target: B, byteOffset?: number): B;
}

type Numbers = Float32Array | Int32Array | Uint32Array;
