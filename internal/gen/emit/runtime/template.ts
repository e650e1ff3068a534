// The object that a module exports for each template.

// What the layout entry of a program prints, as JSON. A binding's last item lists the entry points that use it.
interface Reflection {
  sized: boolean;
  entryPoints: [name: string, stage: number, attributes: [name: string, location: number, format: VertexFormat, size: number][]][];
  bindings: [group: number, entry: LayoutEntry, users: string[]][];
}

// Each item of a list ends in a comma, so that it is the same text wherever it stands.
const parse = (text: string) => JSON.parse(text.replace(/,\n(?=])/g, ""));

function layoutOf({ sized, entryPoints, bindings }: Reflection, names?: string[]): Layout {
  const chosen = entryPoints.filter(([name]) => names?.includes(name) ?? true), layout: Layout = { bindGroups: [], vertex: {} };
  if (names?.some((name) => !chosen.some((point) => point[0] === name))) throw new RangeError(`the entry points are not ${names}, but ${entryPoints.map(([name]) => name)}`);
  for (const [name, , attributes] of chosen.filter((point) => point[1] === 1)) {
    const buffer: VertexLayout = (layout.vertex[name] = { arrayStride: 0, attributes: [] });
    for (const [name, shaderLocation, format, size] of attributes) {
      buffer.attributes.push({ name, shaderLocation, format, offset: buffer.arrayStride });
      buffer.arrayStride += size;
    }
  }
  for (const [group, entry, users] of bindings) {
    entry.visibility = chosen.reduce((stages, [name, stage]) => (users.includes(name) ? stages | stage : stages), 0);
    if (names && !entry.visibility) continue;
    if (!sized) delete entry.buffer?.minBindingSize;
    while (layout.bindGroups.length <= group) layout.bindGroups.push({ entries: [] });
    const { entries } = layout.bindGroups[group]!, other = entries.find(({ binding }) => binding === entry.binding);
    if (other) throw new RangeError(`${other.name} and ${entry.name} share a binding, so name the entry points of one pipeline`);
    entries.push(entry);
  }
  return layout;
}

// A Map's keys, like inherited ones, would be missed. Object.prototype is known by its having no prototype, since each frame has its own.
const isPlain = (value: unknown) => value && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);

// The entries are the addresses of the code for a variant's source, key, defines and layout. For each
// axis, switches has the index of the value that true stands for, or -1. Each input has a name and a kind.
function template<V>(program: Program, file: string, size: number, entries: number[], axes: Axis[], switches: number[], inputs: [string, string][]): Shader<V> {
  const indexes = new Map([...axes.map(({ name }) => name), ...inputs.map(([name]) => name)].map((name, i) => [name, i]));
  const blank = Array.from({ length: size }, (_, i) => axes[i]?.values.indexOf(axes[i]!.default!) ?? 0);
  const refuse = (variant: unknown, reason: string) => new RangeError(`${file} has no variant ${JSON.stringify(variant)}: ${reason}`);
  function build(entry: number, variant: any = {}): string {
    if (entry >= entries.length) throw new RangeError(`${file} has too many variants to describe each`);
    const registers = blank.slice(), words: string[] = [];
    let settings = variant;
    if (typeof variant === "string") {
      settings = Object.create(null);
      for (const [name = "", value = ""] of (variant.match(/\S+/g) ?? []).map((s) => s.split("="))) {
        if (name in settings) throw refuse(variant, `${name} is given twice`);
        settings[name] = value;
      }
    } else if (!isPlain(variant)) throw new RangeError(`${file} takes a name or a plain object`);
    for (const name of Object.keys(settings)) {
      const value = settings[name], i = indexes.get(name);
      if (i === undefined && !name.startsWith("DEVICE_")) throw refuse(variant, `${name} is not an axis or a param`);
      if (i === undefined || value === undefined || value === null) continue;
      if (i < axes.length) {
        registers[i] = typeof value === "boolean" && switches[i]! >= 0 ? switches[i]! ^ +!value : axes[i]!.values.indexOf(`${value}`);
        continue;
      }
      const input = i - axes.length, kind = inputs[input]![1], isText = kind === "string" || kind === "float";
      const n = isText ? (typeof value !== "number" || isFinite(value) ? 0 : NaN) : kind === "boolean" ? [0, 1, 1][["false", "true", "1"].indexOf(`${value}`)]
        : typeof value === "number" ? value : /^-?(\d+|0x[\da-f]+)[ui]?$/i.test(value) ? parseInt(value) : NaN;
      if (!Number.isSafeInteger(n)) throw refuse(variant, `${name} takes any ${kind}, not ${value}`);
      // JavaScript prints 2.0 as 2, with which WGSL would divide as integers do.
      if (isText) words[input] = kind === "float" && typeof value === "number" && !/[.e]/.test(`${value}`) ? `${value}.0` : `${value}`;
      registers[i + input] = n!;
      registers[i + input + 1] = 1;
    }
    for (let i = 0; i < axes.length; i++) {
      if (registers[i]! < 0) throw refuse(variant, `${axes[i]!.name} takes one of ${axes[i]!.values.join(" ")}`);
    }
    return run(program, entries[entry]!, registers, words);
  }
  let variants: Variant[] | undefined;
  function list(values: string[]): Variant[] {
    if (values.length < axes.length && entries.length > 1) return axes[values.length]!.values.flatMap((value) => list([...values, value]));
    const name = values.map((value, i) => `${axes[i]!.name}=${value}`).join(" ");
    return build(1, name) === "" ? [] : [{
      name,
      get key() { return xxh3(build(1, name)); },
      values,
      get defines() { return parse(build(2, name)); },
      get source() { return build(0, name); },
    }];
  }
  return {
    axes,
    get variants() { return (variants ??= list([])); },
    source: (variant?: unknown) => build(0, variant),
    layout: (variant?: unknown, names?: string[]) => layoutOf(parse(build(3, variant)), names),
  };
}
