// Reading and writing one element, eight neighbours, or the eight that a chunk of synapses reaches.

INLINE bool get(const uint8_t* bits, int64_t i) { return bits[i >> 3] >> (i & 7) & 1; }
INLINE void put(uint8_t* bits, int64_t i, bool x) {
    bits[i >> 3] = (bits[i >> 3] & ~(1 << (i & 7))) | x << (i & 7);
}
INLINE double get(const double* values, int64_t i) { return values[i]; }
INLINE void put(double* values, int64_t i, double x) { values[i] = x; }

// Copies a batch's flags of n neurons. Bytes that were just stored come back soonest one by one.
INLINE void copy_flags(uint8_t* to, const uint8_t* from, int64_t n) {
    if (n > 8) return void(__builtin_memcpy(to, from, 4 * n));
    for (int64_t k = 0; k < n; k++) {
        const volatile uint8_t* bytes = from + 4 * k;
        ((uint32_t*)to)[k] = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | uint32_t(bytes[3]) << 24;
    }
}

struct Neighbours {
    int64_t first;
    INLINE int64_t operator[](int k) const { return first + k; }
};
INLINE Vec get(const double* values, Neighbours at) { return Vec::load(values + at.first); }
INLINE void put(double* values, Neighbours at, Vec x) { x.store(values + at.first); }
INLINE void add(double* values, Neighbours at, Vec x) { put(values, at, get(values, at) + x); }

// A chunk's indices from a few wide loads, since loads are what limits delivery.
template <class T> struct Indices {
    static constexpr int BITS = 8 * sizeof(T), PER_WORD = 64 / BITS;
    uint64_t words[CHUNK / PER_WORD];
    INLINE explicit Indices(const T* from) {
        UNROLL for (int k = 0; k < CHUNK / PER_WORD; k++) __builtin_memcpy(words + k, from + PER_WORD * k, 8);
    }
    INLINE int64_t operator[](int k) const {
        return words[k / PER_WORD] >> k % PER_WORD * BITS & ((uint64_t(1) << BITS) - 1);
    }
    INLINE bool are_neighbours() const {
        constexpr uint64_t ONES = BITS == 16 ? 0x0001000100010001 : 0x100000001;
        constexpr uint64_t RISING = BITS == 16 ? 0x0003000200010000 : 0x100000000;
        uint64_t differences = 0;
        UNROLL for (int k = 0; k < CHUNK / PER_WORD; k++)
            differences |= words[k] ^ (((*this)[0] + k * PER_WORD) * ONES + RISING);
        return !differences;
    }
};
template <class T> INLINE Vec get(const double* values, const Indices<T>& at) {
    return each_lane([&](int lane) __attribute__((always_inline)) { return values[at[lane]]; });
}
template <class T> INLINE void put(double* values, const Indices<T>& at, Vec x) {
    UNROLL for (int lane = 0; lane < 8; lane++) values[at[lane]] = x[lane];
}
// This is right also where a chunk reaches one element twice.
template <class T> INLINE void add(double* values, const Indices<T>& at, Vec x) {
    UNROLL for (int lane = 0; lane < 8; lane++) values[at[lane]] += x[lane];
}
