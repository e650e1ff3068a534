"use strict";
const parse = (text) => JSON.parse(text.replace(/,\n(?=])/g, ""));
function layoutOf({ sized, entryPoints, bindings }, names) {
    const chosen = entryPoints.filter(([name]) => names?.includes(name) ?? true), layout = { bindGroups: [], vertex: {} };
    if (names?.some((name) => !chosen.some((point) => point[0] === name)))
        throw new RangeError(`the entry points are not ${names}, but ${entryPoints.map(([name]) => name)}`);
    for (const [name, , attributes] of chosen.filter((point) => point[1] === 1)) {
        const buffer = (layout.vertex[name] = { arrayStride: 0, attributes: [] });
        for (const [name, shaderLocation, format, size] of attributes) {
            buffer.attributes.push({ name, shaderLocation, format, offset: buffer.arrayStride });
            buffer.arrayStride += size;
        }
    }
    for (const [group, entry, users] of bindings) {
        entry.visibility = chosen.reduce((stages, [name, stage]) => (users.includes(name) ? stages | stage : stages), 0);
        if (names && !entry.visibility)
            continue;
        if (!sized)
            delete entry.buffer?.minBindingSize;
        while (layout.bindGroups.length <= group)
            layout.bindGroups.push({ entries: [] });
        const { entries } = layout.bindGroups[group], other = entries.find(({ binding }) => binding === entry.binding);
        if (other)
            throw new RangeError(`${other.name} and ${entry.name} share a binding, so name the entry points of one pipeline`);
        entries.push(entry);
    }
    return layout;
}
const isPlain = (value) => value && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
function template(program, file, size, entries, axes, switches, inputs) {
    const indexes = new Map([...axes.map(({ name }) => name), ...inputs.map(([name]) => name)].map((name, i) => [name, i]));
    const blank = Array.from({ length: size }, (_, i) => axes[i]?.values.indexOf(axes[i].default) ?? 0);
    const refuse = (variant, reason) => new RangeError(`${file} has no variant ${JSON.stringify(variant)}: ${reason}`);
    function build(entry, variant = {}) {
        if (entry >= entries.length)
            throw new RangeError(`${file} has too many variants to describe each`);
        const registers = blank.slice(), words = [];
        let settings = variant;
        if (typeof variant === "string") {
            settings = Object.create(null);
            for (const [name = "", value = ""] of (variant.match(/\S+/g) ?? []).map((s) => s.split("="))) {
                if (name in settings)
                    throw refuse(variant, `${name} is given twice`);
                settings[name] = value;
            }
        }
        else if (!isPlain(variant))
            throw new RangeError(`${file} takes a name or a plain object`);
        for (const name of Object.keys(settings)) {
            const value = settings[name], i = indexes.get(name);
            if (i === undefined && !name.startsWith("DEVICE_"))
                throw refuse(variant, `${name} is not an axis or a param`);
            if (i === undefined || value === undefined || value === null)
                continue;
            if (i < axes.length) {
                registers[i] = typeof value === "boolean" && switches[i] >= 0 ? switches[i] ^ +!value : axes[i].values.indexOf(`${value}`);
                continue;
            }
            const input = i - axes.length, kind = inputs[input][1], isText = kind === "string" || kind === "float";
            const n = isText ? (typeof value !== "number" || isFinite(value) ? 0 : NaN) : kind === "boolean" ? [0, 1, 1][["false", "true", "1"].indexOf(`${value}`)]
                : typeof value === "number" ? value : /^-?(\d+|0x[\da-f]+)[ui]?$/i.test(value) ? parseInt(value) : NaN;
            if (!Number.isSafeInteger(n))
                throw refuse(variant, `${name} takes any ${kind}, not ${value}`);
            if (isText)
                words[input] = kind === "float" && typeof value === "number" && !/[.e]/.test(`${value}`) ? `${value}.0` : `${value}`;
            registers[i + input] = n;
            registers[i + input + 1] = 1;
        }
        for (let i = 0; i < axes.length; i++) {
            if (registers[i] < 0)
                throw refuse(variant, `${axes[i].name} takes one of ${axes[i].values.join(" ")}`);
        }
        return run(program, entries[entry], registers, words);
    }
    let variants;
    function list(values) {
        if (values.length < axes.length && entries.length > 1)
            return axes[values.length].values.flatMap((value) => list([...values, value]));
        const name = values.map((value, i) => `${axes[i].name}=${value}`).join(" ");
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
        source: (variant) => build(0, variant),
        layout: (variant, names) => layoutOf(parse(build(3, variant)), names),
    };
}
