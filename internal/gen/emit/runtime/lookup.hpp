// Lookups that return C strings, and the lists of variants. They build each string when it is first
// asked for, and keep it for as long as the program runs.

// A variant's key is computed, since a table of keys would grow with the number of variants.
// This is XXH3-128 with no seed, for more than 16 bytes. Both the data and the result are in hexadecimal.
inline std::string xxh3(const std::string& data) {
    using U = std::uint64_t;
    const char *hex = data.c_str(), *secret = "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221b8084674f743248ee03590e6813a264c"
        "3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364"
        "eac5ac8334d3ebc3c581a0fffa1363eb170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e";
    const U size = data.size() / 2, mask = 0xffffffff, p1 = 0x9e3779b185ebca87, p2 = 0xc2b2ae3d27d4eb4f, p4 = 0x85ebca77c2b2ae63;
    const auto read = [](const char* bytes, U at) {
        U n = 0;
        for (U i = 0; i < 16; i++) n |= static_cast<U>(bytes[2 * at + i] % 87 % 48) << 4 * (i ^ 1);
        return n;
    };
    const auto fold = [&](U a, U b, U at) {
        a ^= read(secret, at), b ^= read(secret, at + 8);
        const U left = (a >> 32) * (b & mask), middle = ((a & mask) * (b & mask) >> 32) + (left & mask) + (a & mask) * (b >> 32);
        return a * b ^ ((left >> 32) + (middle >> 32) + (a >> 32) * (b >> 32));
    };
    const auto avalanche = [](U n) { return n = (n ^ n >> 37) * 0x165667919e3779f9, n ^ n >> 32; };
    U low = size * p1, high = 0;
    if (size > 240) {
        U sums[] = {0xc2b2ae3d, p1, p2, 0x165667b19e3779f9, p4, 0x85ebca77, 0x27d4eb2f165667c5, 0x9e3779b1};
        for (U n = 0; 64 * n < size; n++) {
            const bool last = 64 * n + 64 >= size;
            for (U i = 0; i < 8; i++) {
                const U word = read(hex, (last ? size - 64 : 64 * n) + 8 * i), keyed = word ^ read(secret, (last ? 121 : n % 16 * 8) + 8 * i);
                sums[i ^ 1] += word, sums[i] += (keyed & mask) * (keyed >> 32);
            }
            for (U i = 0; i < 8 && !last && n % 16 == 15; i++) sums[i] = (sums[i] ^ sums[i] >> 47 ^ read(secret, 128 + 8 * i)) * 0x9e3779b1;
        }
        high = ~(size * p2);
        for (U i = 0; i < 8; i += 2) low += fold(sums[i], sums[i + 1], 11 + 8 * i), high += fold(sums[i], sums[i + 1], 117 + 8 * i);
        low = avalanche(low), high = avalanche(high);
    } else {
        const auto mix = [&](U i, U j, U at) {
            const U a = read(hex, i), b = read(hex, i + 8), c = read(hex, j), d = read(hex, j + 8);
            low = (low + fold(a, b, at)) ^ (c + d), high = (high + fold(c, d, at + 16)) ^ (a + b);
        };
        for (U i = 0; size > 128 && i + 32 <= size; i += 32) {
            mix(i, i + 16, i < 128 ? i : i - 125);
            if (i == 96) low = avalanche(low), high = avalanche(high);
        }
        if (size > 128) mix(size - 16, size - 32, 103);
        for (U i = (size + 31) / 32; size <= 128 && i > 0; i--) mix(16 * i - 16, size - 16 * i, 32 * i - 32);
        const U sum = low + high;
        high = 0 - avalanche(low * p1 + high * p4 + size * p2), low = avalanche(sum);
    }
    std::string key;
    for (int i = 124; i >= 0; i -= 4) key += "0123456789abcdef"[(i < 64 ? low : high) >> i % 64 & 15];
    return key;
}

inline Expansion build(const Shader& s, int entry, const Integer* values) {
    Integer* registers = new Integer[static_cast<std::size_t>(s.registers)]();
    for (std::size_t i = 0; i < s.axes; i++) registers[i] = values[i];
    Expansion result = run(s, entry, registers, nullptr);
    delete[] registers;
    return result;
}

// GCC and Clang can do without <atomic>, which would take a tenth of the time to compile a large header.
#ifdef __GNUC__
template <class T>
struct Atomic {
    T value;
    T load() const { return __atomic_load_n(&value, __ATOMIC_SEQ_CST); }
    bool compare_exchange_weak(T& old, T v) { return __atomic_compare_exchange_n(&value, &old, v, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
};
#else
template <class T>
using Atomic = std::atomic<T>;
#endif

// Two threads may both add a variant, which wastes a little memory and needs no lock.
inline const char* find(const Shader& s, const Integer* values) {
    struct Known {
        const Shader* shader;
        std::string values;
        Expansion result;
        Known* next;
    };
    static Atomic<Known*> table[1021];
    const std::string_view bytes(reinterpret_cast<const char*>(values), s.axes * sizeof *values);
    std::size_t hash = static_cast<std::size_t>(s.source);
    for (std::size_t i = 0; i < s.axes; i++) hash = (hash * 31 + static_cast<std::size_t>(values[i])) % 1021;
    Known* known = table[hash].load();
    while (known && (known->shader != &s || known->values != bytes)) known = known->next;
    if (!known) {
        known = new Known{&s, std::string(bytes), build(s, s.source, values), nullptr};
        known->result.code.shrink_to_fit();
        while (!table[hash].compare_exchange_weak(known->next, known)) {}
    }
    return known->result ? known->result.code.c_str() : nullptr;
}

// The values start as the defaults, with -1 where an axis has none. Until the name is read, one that it gives is held as -2 - value.
inline const char* find(const Shader& s, Integer* values, std::string_view name) {
    const auto bare = [](std::string_view text) { return text.substr(text[0] == ' '); };
    for (std::size_t end = 0; !name.empty(); name.remove_prefix(end)) {
        end = name.find(' ', 1) < name.size() ? name.find(' ', 1) : name.size();
        bool known = false;
        const char* const* settings = s.settings;
        for (std::size_t i = 0; i < s.axes && !known; settings += s.sizes[i++]) {
            for (int value = 0; value < s.sizes[i] && values[i] >= -1; value++) {
                if (bare(settings[value]) == bare(name.substr(0, end))) values[i] = -2 - value, known = true;
            }
        }
        if (!known) return nullptr;
    }
    for (std::size_t i = 0; i < s.axes; i++) {
        if (values[i] == -1) return nullptr;
        if (values[i] < 0) values[i] = -2 - values[i];
    }
    return find(s, values);
}

// This moves on to the next variant, and returns its name with its key 33 bytes before it.
inline const char* next(const Shader& s, Integer* values, bool first) {
    std::string text;
    for (; text.empty(); first = false) {
        for (std::size_t i = s.axes; !first && i-- > 0 && ++values[i] == s.sizes[i];) values[i] = 0;
        text = build(s, s.key, values).code;
    }
    text = xxh3(text) + '\0';
    const char* const* settings = s.settings;
    for (std::size_t i = 0; i < s.axes; settings += s.sizes[i++]) text += settings[values[i]];
    char* kept = new char[text.size() + 1]();
    text.copy(kept, text.size());
    return kept + 33;
}

// A List acts as an array, even for sizeof, but is filled only if the program looks inside it.
template <class Entry, std::size_t N, std::size_t Axes, const Shader& S, decltype(Entry::variant) (*make)(const Integer*)>
class List {
    alignas(Entry) mutable char storage[N * sizeof(Entry)];

  public:
    const Entry* data() const {
        static const Entry* const entries = [this] {
            Integer values[Axes]{};
            Entry* last = nullptr;
            for (std::size_t i = 0; i < N; i++) {
                const char* name = next(S, values, i == 0);
                last = new (storage + i * sizeof(Entry)) Entry{make(values), name, name - 33, find(S, values)};
            }
            return last - (N - 1);
        }();
        return entries;
    }
    operator const Entry*() const { return data(); }
    const Entry* begin() const { return data(); }
    const Entry* end() const { return data() + N; }
    static constexpr std::size_t size() { return N; }
};
