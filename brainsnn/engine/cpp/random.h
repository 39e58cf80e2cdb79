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
    return mix(seed + mix((call << 44) + uint64_t(step)));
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

// Like Brian2's PoissonInput, this is a normal variable where both outcomes are common.
struct Binomial {
    // Else `offset + factor * k` for the least k at which `at_most` exceeds a uniform number.
    double is_normal, offset, factor, n_usual, at_most[60];
    void fill(double n, double chance) {
        const double mean = n * chance;
        is_normal = mean > 5 && n - mean > 5, offset = mean, factor = sqrt_(mean * (1 - chance));
        if (is_normal) return;
        const bool flipped = chance > 0.5;
        offset = flipped ? n : 0, factor = flipped ? -1 : 1;
        chance = clip_(flipped ? 1 - chance : chance, 0.0, 1.0), n_usual = 0;
        double term = exp_(n * log1p_(-chance)), sum = 0;
        for (int k = 0; k < 60; term *= (n - k) / (k + 1) * chance / (1 - chance), k++) {
            at_most[k] = k < n && k < 59 && term > 1e-17 ? sum += term : 2;
            n_usual += at_most[k] < 0.995;
        }
    }
};
template <class Source> INLINE auto binomial_(const Support& support, const Binomial& table, Source bits) {
    if (table.is_normal) return table.offset + table.factor * randn_(support, bits);
    const auto u = rand_(bits);
    decltype(rand_(bits)) count = 0.0;
    int k = 0;
    for (const int n_usual = table.n_usual; k < n_usual; k++) count = add_where_(u >= table.at_most[k], count, 1.0);
    for (; any(u >= table.at_most[k]); k++) count = add_where_(u >= table.at_most[k], count, 1.0);
    return table.offset + table.factor * count;
}

// A function of the user's, which is compiled apart. Its address comes before those of its arrays.
template <class... Numbers> INLINE double call_(const int64_t* function, uint64_t bits, Numbers... numbers) {
    const double values[] = {double(numbers)...};
    return ((double (*)(const int64_t*, uint64_t, const double*))function[0])(function + 1, bits, values);
}
