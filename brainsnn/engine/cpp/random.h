// A random number is a function of the seed, the call in the model, the step and the element.

struct Bits {
    PartBits part[8 / WIDTH];
    Bits() = default;
    INLINE Bits(uint64_t x) { PARTS part[p] = x + PartBits{}; }
    static INLINE Bits load(const uint64_t* from) BY_PARTS(Bits, ((const PartBits*)from)[p])
    INLINE uint64_t operator[](int lane) const { return part[lane / WIDTH][lane % WIDTH]; }
};
INLINE Bits operator+(Bits a, Bits b) BY_PARTS(Bits, a.part[p] + b.part[p])
INLINE Bits mix(Bits x) BY_PARTS(Bits, mix(x.part[p]))

INLINE uint64_t counter(int64_t element) { return element * GOLDEN; }
INLINE uint64_t counter(double element) { return counter(int64_t(element)); }
INLINE Bits counter(Vec elements) BY_PARTS(Bits, ((PartBits)(elements.part[p] + 0x1p52) & 0xffffffff) * GOLDEN)
INLINE Bits counter(Neighbours elements) {
    static constexpr uint64_t STEPS[8] = {0, GOLDEN, 2 * GOLDEN, 3 * GOLDEN, 4 * GOLDEN, 5 * GOLDEN, 6 * GOLDEN, 7 * GOLDEN};
    return Bits::load(STEPS) + counter(elements.first);
}

template <class Seed> INLINE Seed stream(Seed seed, int64_t call, int64_t step) {
    return mix(seed + (mix(GOLDEN * (call + 1)) + 0xd1342543de82ef95 * step));
}
template <class Stream, class Element> INLINE auto bits(Stream stream, Element element) {
    return mix(stream + counter(element));
}

constexpr uint64_t BITS_OF_ONE = uint64_t(1023) << 52;
INLINE double rand_(uint64_t bits) { return __builtin_bit_cast(double, bits >> 12 | BITS_OF_ONE) - 1; }
INLINE Vec rand_(Bits bits) BY_PARTS(Vec, (Part)(bits.part[p] >> 12 | BITS_OF_ONE) - 1)

// The ziggurat of Marsaglia and Tsang (2000).
INLINE double randn_(const Support& support, uint64_t bits) {
    const double* width = support.ziggurat.width + (bits & 255);
    const double x = (int64_t(bits) >> 11) * 0x1p-52 * width[0];
    return __builtin_expect(abs_(x) < width[1], 1) ? x : support.normal_from_edge(bits);
}
template <class = void> INLINE Vec randn_(const Support& support, Bits bits) {
    return each_lane([&](int lane) __attribute__((always_inline)) { return randn_(support, bits[lane]); });
}

INLINE double poisson_(const Support& support, uint64_t bits, double mean) { return support.poisson(bits, mean); }
template <class = void> INLINE Vec poisson_(const Support& support, Bits bits, Vec mean) {
    return each_lane([&](int lane) { return support.poisson(bits[lane], mean[lane]); });
}

// 31 random bits, of which a vector holds twice as many as of 64. This is Wellons's hash "triple32".
typedef uint32_t Words __attribute__((vector_size(32)));
template <class T, class Key> INLINE T hashed(T element, Key low, Key high) {
    T x = element * uint32_t(GOLDEN >> 32) + low;
    x = (x ^ x >> 17) * 0xed5ad4bb + high;
    x = (x ^ x >> 11) * 0xac4c1b51;
    x = (x ^ x >> 15) * 0x31848bab;
    return (x ^ x >> 14) >> 1;
}
INLINE uint32_t short_bits(uint64_t stream, int64_t element) {
    return hashed<uint32_t, uint32_t>(element, stream, stream >> 32);
}
template <class = void> INLINE Words short_bits(uint64_t stream, Neighbours at) {
    return hashed<Words, uint32_t>(uint32_t(at.first) + Words{0, 1, 2, 3, 4, 5, 6, 7}, stream, stream >> 32);
}
template <class = void> INLINE Words short_bits(Bits streams, int64_t element) {
    Words low, high;
    UNROLL for (int lane = 0; lane < 8; lane++) low[lane] = streams[lane], high[lane] = streams[lane] >> 32;
    return hashed(uint32_t(element) + Words{}, low, high);
}
INLINE bool any_negative(uint32_t x) { return x >> 31; }
template <class = void> INLINE bool any_negative(Words x) {
#if WIDTH >= 4
    typedef float Floats __attribute__((vector_size(32)));
    return __builtin_ia32_movmskps256((Floats)x);
#else
    return (x[0] | x[1] | x[2] | x[3] | x[4] | x[5] | x[6] | x[7]) >> 31;
#endif
}
INLINE double as_number(uint32_t x) { return x; }
template <class = void> INLINE Vec as_number(Words x) {
    typedef int32_t Narrow __attribute__((vector_size(4 * WIDTH)));
    Narrow parts[8 / WIDTH];
    __builtin_memcpy(parts, &x, 32);
#if WIDTH == 4 && !defined(__clang__)
    BY_PARTS(Vec, __builtin_ia32_cvtdq2pd256(parts[p]))
#else
    BY_PARTS(Vec, __builtin_convertvector(parts[p], Part))
#endif
}

// Like Brian2's PoissonInput, this is a normal variable where both outcomes are common.
struct Binomial {
    // Else `offset + factor * k` for the least k at which `highest` reaches 31 random bits.
    static constexpr int MOST = 60;
    double offset, factor;
    int32_t is_normal, n_usual;
    uint32_t highest[MOST];
    void fill(double n, double chance) {
        const double mean = n * chance;
        is_normal = mean > 5 && n - mean > 5, offset = mean, factor = sqrt_(mean * (1 - chance));
        if (is_normal) return;
        const bool flipped = chance > 0.5;
        offset = flipped ? n : 0, factor = flipped ? -1 : 1;
        chance = clip_(flipped ? 1 - chance : chance, 0.0, 1.0), n_usual = 0;
        double term = exp_(n * log1p_(-chance)), sum = 0;
        for (int k = 0; k < MOST; term *= (n - k) / (k + 1) * chance / (1 - chance), k++) {
            if (sum < 0.9995 && k % 4 == 0) n_usual = k + 4;
            sum = k < n ? clip_(sum + term, 0.0, 1.0) : 1;
            highest[k] = uint32_t(sum * 0x1p31 + 0.5) - 1;
        }
    }
};
template <class Stream, class Element>
INLINE auto binomial_(const Support& support, const Binomial& table, Stream stream, Element element) {
    if (table.is_normal) return table.offset + table.factor * randn_(support, bits(stream, element));
    const auto u = short_bits(stream, element);
    auto count = u - u;
    int k = 0;
    for (; k < table.n_usual; k += 4)
        UNROLL for (int j = 0; j < 4; j++) count += (table.highest[k + j] - u) >> 31;
    if (__builtin_expect(any_negative(table.highest[k - 1] - u), 0))
        for (; k < table.MOST; k++) count += (table.highest[k] - u) >> 31;
    return table.offset + table.factor * as_number(count);
}

// A function of the user's, which is compiled apart. Its address comes before those of its arrays.
template <class... Numbers> INLINE double call_(const int64_t* function, uint64_t bits, Numbers... numbers) {
    const double values[] = {double(numbers)...};
    return ((double (*)(const int64_t*, uint64_t, const double*))function[0])(function + 1, bits, values);
}
