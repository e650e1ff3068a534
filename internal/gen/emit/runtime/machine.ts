// The machine that package program defines. Its machine.go names and explains the instructions.

interface Program {
  code: number[];
  texts: string[];
}

// An integer is a bigint only where a number would not be exact, so that === compares any two.
type Integer = number | bigint;

// The result is undefined after an overflow or a division by zero.
function apply(op: number, left: Integer, right: Integer): Integer | undefined {
  const a = BigInt(left), b = BigInt(right);
  if (op > 26 ? right < 0 || right > 63 : op > 24 && right === 0) return undefined;
  const n = op < 23 ? (op === 19 ? a & b : op === 20 ? a | b : op === 21 ? a ^ b : a + b)
    : op === 23 ? a - b : op === 24 ? a * b : op === 25 ? a / b : op === 26 ? a % b : op === 27 ? a << b : a >> b;
  return Number.isSafeInteger(Number(n)) ? Number(n) : BigInt.asIntN(64, n) === n ? n : undefined;
}

function run({ code, texts }: Program, pc: number, registers: Integer[], words: string[]): string {
  let head = "", out = "", a: Integer = 0, top = registers.length, turns = 0;
  for (;;) {
    const op = code[pc]! & 31, n = code[pc++]! >> 5;
    switch (op) {
      case 0: // return
        if (top === registers.length) return head + out;
        pc = registers[top++] as number;
        break;
      case 1: out += texts[n]; break; // text
      case 2: out += registers[n]; break; // number
      case 3: out += words[n]; break; // word
      case 4: registers[--top] = pc; pc = n; break; // call
      case 5: pc += n; break; // jump
      case 6: pc += a ? 0 : n; break; // jump if zero
      case 7: pc -= ++turns < 4 << 20 && head.length + out.length < 64 << 20 ? n : 0; break; // repeat
      case 8: a = n; break; // constant
      case 9: a = registers[n]!; break; // load
      case 10: registers[n] = a; break; // store
      case 11: a = a === n ? 1 : 0; break; // equals
      case 12: a = words[a as number] === texts[n] ? 1 : 0; break; // word is
      case 13: { // word is plain
        const word: string = words[a as number]!;
        a = /^[\w<>(),.+ -]+$/.test(word) && !word.split(/\W/).some((name) => texts[n]!.includes(` ${name} `)) ? 1 : 0;
        break;
      }
      case 14: throw new RangeError(texts[n]); // fail
      case 15: head += out; out = ""; break; // end head
      case 16: [head, out] = [out, head]; break; // swap
      case 17: a = registers[n] === a ? 1 : 0; break; // same
      case 18: a = registers[n]! < a ? 1 : 0; break; // less
      case 29: a = registers[n >> 6] === (n & 63) ? 1 : 0; break; // holds
      default: {
        const result = apply(op, registers[n]!, a);
        a = result ?? 0;
        pc += op > 21 && result !== undefined ? 1 : 0;
      }
    }
  }
}
