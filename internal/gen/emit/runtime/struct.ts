// Writers that put JavaScript values in WGSL's layout.

// A field is a scalar's name, a struct, or the count, stride and element of a vector, a matrix or an
// array. The count of a runtime-sized array is 0.
type Field = string | { write(value: never, target: DataView, at: number): unknown } | [count: number, stride: number, element: Field];

// This rounds to the nearest even, as a conversion in WGSL may.
function halfBits(value: number): number {
  const size = Math.abs(value), exponent = Math.max(Math.floor(Math.log2(size)), -14), steps = size / 2 ** (exponent - 10);
  const bits = size < 65520 ? (exponent + 14) * 1024 + (steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps)) : size > 0 ? 0x7c00 : 0x7e00;
  return value < 0 || Object.is(value, -0) ? bits | 0x8000 : bits;
}

function put(view: DataView, at: number, field: Field, value: unknown, path: string): void {
  if (Array.isArray(field)) {
    const [count, stride, element] = field, list = (value ?? {}) as ArrayLike<unknown>;
    // A list of vectors, such as a matrix, may also be flat, with or without its padding.
    const isFlat = count > 0 && Array.isArray(element) && typeof element[2] === "string" && typeof list[0] === "number";
    const width = !isFlat ? 1 : element[0] === 3 && stride === 4 * element[1] && list.length === 4 * count ? 4 : element[0];
    if (count > 0 ? list.length !== count * width : !(list.length >= 0)) throw new RangeError(`${path} needs ${count * width || "a list of"} elements`);
    for (let i = 0; i * width < list.length; i++) {
      put(view, at + i * stride, element, isFlat ? Array.prototype.slice.call(list, i * width, i * width + element[0]) : list[i], path);
    }
  } else if (typeof field !== "string") {
    field.write(value as never, view, at);
  } else if (typeof value !== "number" || (field === "u32" && value >>> 0 !== value) || (field === "i32" && (value | 0) !== value)) {
    throw new RangeError(`${path} holds ${field}, not ${value}`);
  } else if (field === "f16") {
    view.setUint16(at, halfBits(value), true);
  } else {
    view[field === "f32" ? "setFloat32" : "setUint32"](at, value, true);
  }
}

function struct<T>(name: string, size: number, align: number, members: [name: string, offset: number, field: Field][]): Struct<T> {
  const [last, start, tail] = members[members.length - 1]!, paths = members.map(([member]) => `${name}.${member}`);
  const member = (value: T, key: string) => (value as Record<string, unknown> | undefined)?.[key];
  function sizeOf(value: T): number {
    if (!Array.isArray(tail) || tail[0] > 0) return size;
    return Math.max(size, Math.ceil((start + ((member(value, last) as ArrayLike<unknown> | undefined)?.length ?? 0) * tail[1]) / align) * align);
  }
  function write(value: T, target: ArrayBufferLike | ArrayBufferView = new ArrayBuffer(sizeOf(value)), at = 0) {
    if (!(at >= 0 && at + sizeOf(value) <= target.byteLength)) throw new RangeError(`${name} needs ${sizeOf(value)} bytes from offset ${at}`);
    const view = target instanceof DataView ? target : ArrayBuffer.isView(target) ? new DataView(target.buffer, target.byteOffset, target.byteLength) : new DataView(target);
    members.forEach(([key, offset, field], i) => put(view, at + offset, field, member(value, key), paths[i]!));
    return target;
  }
  return { size, offsets: Object.fromEntries(members.map(([key, offset]) => [key, offset])), sizeOf, write } as Struct<T>;
}
