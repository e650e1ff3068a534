// The machine that package program defines, and the helpers of a generated header. Its machine.go
// names and explains the instructions. The emitter puts this in a namespace, after the includes.

// The code of a variant, or why there is none.
struct Expansion {
    std::string code;
    const char* error = nullptr;
    explicit operator bool() const { return error == nullptr; }
};

// This stands in for std::optional, whose header takes longer to compile than the shaders do.
template <class T>
struct Optional {
    T value{};
    bool given = false;
    constexpr Optional() = default;
    constexpr Optional(T v) : value(v), given(true) {}
};

using Integer = std::int64_t;

struct Text {
    const char* data;
    std::size_t size;
    std::string_view view() const { return {data, size}; }
};

// The settings spell each value of each axis in turn, as a part of a variant's name.
struct Shader {
    const char32_t* const* code; // in pages of 8,192 instructions
    const Text* texts;
    int source, key, registers;
    std::size_t axes;
    const int* sizes;
    const char* const* settings;
};

inline bool apply(int op, Integer a, Integer& b) {
    constexpr Integer least = INT64_MIN;
    const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
    const Integer c = b;
    switch (op) {
        case 17: b = a == c; return true; // same
        case 18: b = a < c; return true; // less
        case 19: b = a & c; return true;
        case 20: b = a | c; return true;
        case 21: b = a ^ c; return true;
        case 22: b = static_cast<Integer>(x + y); return (b > a) == (c > 0);
        case 23: b = static_cast<Integer>(x - y); return (b < a) == (c > 0);
        case 24: b = static_cast<Integer>(x * y); return a == -1 ? c != least : a == 0 || b / a == c;
        case 25: return c != 0 && (a != least || c != -1) && (b = a / c, true);
        case 26: return c != 0 && (b = c == -1 ? 0 : a % c, true);
        case 27: return y < 64 && (b = static_cast<Integer>(x << y), b >> c == a);
        default: return y < 64 && (b = a >> c, true);
    }
}

inline bool is_plain(std::string_view word, std::string_view reserved) {
    std::string name(1, ' ');
    for (std::size_t i = 0; i <= word.size(); i++) {
        const char c = i < word.size() ? word[i] : ' ';
        if (c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
            name += c;
        } else if (std::string_view("<>(),.+- ").find(c) == word.npos || reserved.find(name += ' ') != word.npos) {
            return false;
        } else {
            name.resize(1);
        }
    }
    return true;
}

// The last of the registers are the stack of calls.
inline Expansion run(const Shader& p, int pc, Integer* registers, const std::string_view* words) {
    for (std::size_t i = 0; i < p.axes; i++) {
        if (registers[i] < 0 || registers[i] >= p.sizes[i]) return {{}, "an axis has a value that its enum does not list"};
    }
    std::string head, out;
    out.reserve(4000);
    Integer a = 0;
    for (int top = p.registers, turns = 0;;) {
        const int instruction = static_cast<int>(p.code[pc >> 13][pc & 8191]), op = instruction & 31, n = instruction >> 5;
        pc++;
        switch (op) {
            case 0: // return
                if (top == p.registers) return {std::move(head.empty() ? out : head += out), nullptr};
                pc = static_cast<int>(registers[top++]);
                break;
            case 1: out.append(p.texts[n].data, p.texts[n].size); break; // text
            case 2: out += std::to_string(registers[n]); break; // number
            case 3: out.append(words[n].data(), words[n].size()); break; // word
            case 4: registers[--top] = pc; pc = n; break; // call
            case 5: pc += n; break; // jump
            case 6: pc += a ? 0 : n; break; // jump if zero
            case 7: pc -= ++turns < 4 << 20 && head.size() + out.size() < 64 << 20 ? n : 0; break; // repeat
            case 8: a = n; break; // constant
            case 9: a = registers[n]; break; // load
            case 10: registers[n] = a; break; // store
            case 11: a = a == n; break; // equals
            case 12: a = words[a] == p.texts[n].view(); break; // word is
            case 13: a = is_plain(words[a], p.texts[n].view()); break; // word is plain
            case 14: return {{}, p.texts[n].data}; // fail
            case 15: head += out; out.clear(); break; // end head
            case 16: head.swap(out); break; // swap
            case 29: a = registers[n >> 6] == (n & 63); break; // holds
            default: pc += apply(op, registers[n], a) && op > 21;
        }
    }
}
