"use strict";
function apply(op, left, right) {
    const a = BigInt(left), b = BigInt(right);
    if (op > 26 ? right < 0 || right > 63 : op > 24 && right === 0)
        return undefined;
    const n = op < 23 ? (op === 19 ? a & b : op === 20 ? a | b : op === 21 ? a ^ b : a + b)
        : op === 23 ? a - b : op === 24 ? a * b : op === 25 ? a / b : op === 26 ? a % b : op === 27 ? a << b : a >> b;
    return Number.isSafeInteger(Number(n)) ? Number(n) : BigInt.asIntN(64, n) === n ? n : undefined;
}
function run({ code, texts }, pc, registers, words) {
    let head = "", out = "", a = 0, top = registers.length, turns = 0;
    for (;;) {
        const op = code[pc] & 31, n = code[pc++] >> 5;
        switch (op) {
            case 0:
                if (top === registers.length)
                    return head + out;
                pc = registers[top++];
                break;
            case 1:
                out += texts[n];
                break;
            case 2:
                out += registers[n];
                break;
            case 3:
                out += words[n];
                break;
            case 4:
                registers[--top] = pc;
                pc = n;
                break;
            case 5:
                pc += n;
                break;
            case 6:
                pc += a ? 0 : n;
                break;
            case 7:
                pc -= ++turns < 4 << 20 && head.length + out.length < 64 << 20 ? n : 0;
                break;
            case 8:
                a = n;
                break;
            case 9:
                a = registers[n];
                break;
            case 10:
                registers[n] = a;
                break;
            case 11:
                a = a === n ? 1 : 0;
                break;
            case 12:
                a = words[a] === texts[n] ? 1 : 0;
                break;
            case 13: {
                const word = words[a];
                a = /^[\w<>(),.+ -]+$/.test(word) && !word.split(/\W/).some((name) => texts[n].includes(` ${name} `)) ? 1 : 0;
                break;
            }
            case 14: throw new RangeError(texts[n]);
            case 15:
                head += out;
                out = "";
                break;
            case 16:
                [head, out] = [out, head];
                break;
            case 17:
                a = registers[n] === a ? 1 : 0;
                break;
            case 18:
                a = registers[n] < a ? 1 : 0;
                break;
            case 29:
                a = registers[n >> 6] === (n & 63) ? 1 : 0;
                break;
            default: {
                const result = apply(op, registers[n], a);
                a = result ?? 0;
                pc += op > 21 && result !== undefined ? 1 : 0;
            }
        }
    }
}
