// Eight float64 lanes (Vec) and eight truth values (Mask), and the same calls on plain numbers.
// Generated statements are written once, and compile for either.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")

#if defined(__AVX512BW__) && defined(__AVX512DQ__)

constexpr int VECTOR_BYTES = 64;
struct Mask {
    __mmask8 bits;
    Mask() = default;
    INLINE Mask(bool all) : bits(all ? 0xff : 0) {}
    static INLINE Mask of(uint8_t bits) { Mask m; m.bits = bits; return m; }
    // Left to itself, GCC takes these through a general register, at half the speed.
    static INLINE Mask load(const uint8_t* from) {
        Mask m;
        asm("kmovb %1, %0" : "=Yk"(m.bits) : "m"(*from));
        return m;
    }
    // Byte u of a word. Loads into masks are scarce, so one serves two bytes.
    static INLINE Mask load(const uint8_t* word, int u) {
        __mmask16 pair;
        asm("kmovw %1, %0" : "=Yk"(pair) : "m"(((const uint16_t*)word)[u / 2]));
        return of(u % 2 ? _kshiftri_mask16(pair, 8) : pair);
    }
    INLINE void store(uint8_t* to) const { _store_mask8(to, bits); }
};
struct Vec {
    __m512d all;
    Vec() = default;
    INLINE Vec(double x) : all(_mm512_set1_pd(x)) {}
    INLINE Vec(__m512d x) : all(x) {}
    static INLINE Vec load(const double* from) { return _mm512_loadu_pd(from); }
    INLINE void store(double* to) const { _mm512_storeu_pd(to, all); }
};
#define ARITHMETIC(op) INLINE Vec operator op(Vec a, Vec b) { return a.all op b.all; }
#define COMPARISON(op, code) \
    INLINE Mask operator op(Vec a, Vec b) { return Mask::of(_mm512_cmp_pd_mask(a.all, b.all, code)); }
INLINE Vec neg(Vec a) { return -a.all; }
INLINE Mask both(Mask a, Mask b) { return Mask::of(_kand_mask8(a.bits, b.bits)); }
INLINE Mask either(Mask a, Mask b) { return Mask::of(_kor_mask8(a.bits, b.bits)); }
INLINE Mask negate(Mask a) { return Mask::of(_knot_mask8(a.bits)); }
INLINE Vec pick(Mask m, Vec yes, Vec no) { return _mm512_mask_mov_pd(no.all, m.bits, yes.all); }
INLINE Vec clip(Vec x, Vec low, Vec high) {
    return _mm512_min_pd(high.all, _mm512_max_pd(low.all, x.all));
}
INLINE Vec abs_(Vec x) { return _mm512_abs_pd(x.all); }

#else

// Compilers split a vector wider than the machine's badly, so a Vec is several native ones.
#if defined(__AVX2__)
constexpr int WIDTH = 4;
#else
constexpr int WIDTH = 2;
#endif
constexpr int VECTOR_BYTES = 8 * WIDTH;
typedef double Part __attribute__((vector_size(8 * WIDTH)));
typedef decltype(Part{} < Part{}) PartMask;
#define PARTS UNROLL for (int p = 0; p < 8 / WIDTH; p++)

INLINE PartMask lane_bits() {
    PartMask bits = {};
    UNROLL for (int lane = 0; lane < WIDTH; lane++) bits[lane] = 1 << lane;
    return bits;
}
INLINE unsigned to_bits(PartMask m) {
#if defined(__AVX2__)
    return _mm256_movemask_pd((__m256d)m);
#elif defined(__SSE2__)
    return _mm_movemask_pd((__m128d)m);
#else
    m &= lane_bits();
    return m[0] | m[1];
#endif
}
struct Mask {
    PartMask part[8 / WIDTH];
    Mask() = default;
    INLINE Mask(bool all) { PARTS part[p] = PartMask{} - all; }
    static INLINE Mask load(const uint8_t* from) {
        Mask m;
        const PartMask all = PartMask{} + *from;
        PARTS m.part[p] = (all & (lane_bits() << p * WIDTH)) == (lane_bits() << p * WIDTH);
        return m;
    }
    static INLINE Mask load(const uint8_t* word, int u) { return load(word + u); }
    INLINE void store(uint8_t* to) const {
        unsigned bits = 0;
        PARTS bits |= to_bits(part[p]) << p * WIDTH;
        *to = bits;
    }
};
struct Vec {
    Part part[8 / WIDTH];
    Vec() = default;
    INLINE Vec(double x) { PARTS part[p] = x - Part{}; }
    static INLINE Vec load(const double* from) {
        Vec v;
        PARTS std::memcpy(&v.part[p], from + p * WIDTH, sizeof(Part));
        return v;
    }
    INLINE void store(double* to) const { PARTS std::memcpy(to + p * WIDTH, &part[p], sizeof(Part)); }
};
#define BY_PARTS(Result, value) { Result r; PARTS r.part[p] = value; return r; }
#define ARITHMETIC(op) INLINE Vec operator op(Vec a, Vec b) BY_PARTS(Vec, a.part[p] op b.part[p])
#define COMPARISON(op, code) \
    INLINE Mask operator op(Vec a, Vec b) BY_PARTS(Mask, a.part[p] op b.part[p])
INLINE Vec neg(Vec a) BY_PARTS(Vec, -a.part[p])
INLINE Mask both(Mask a, Mask b) BY_PARTS(Mask, a.part[p] & b.part[p])
INLINE Mask either(Mask a, Mask b) BY_PARTS(Mask, a.part[p] | b.part[p])
INLINE Mask negate(Mask a) BY_PARTS(Mask, ~a.part[p])
INLINE Vec pick(Mask m, Vec yes, Vec no) BY_PARTS(Vec, m.part[p] ? yes.part[p] : no.part[p])
INLINE Part at_least(Part x, Part low) { return low > x ? low : x; }
INLINE Part at_most(Part x, Part high) { return high < x ? high : x; }
INLINE Vec clip(Vec x, Vec low, Vec high)
    BY_PARTS(Vec, at_most(at_least(x.part[p], low.part[p]), high.part[p]))
INLINE Vec abs_(Vec x) BY_PARTS(Vec, (Part)((PartMask)x.part[p] & INT64_MAX))

#endif

ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/)
COMPARISON(<, _CMP_LT_OQ) COMPARISON(<=, _CMP_LE_OQ) COMPARISON(==, _CMP_EQ_OQ)
COMPARISON(>, _CMP_GT_OQ) COMPARISON(>=, _CMP_GE_OQ) COMPARISON(!=, _CMP_NEQ_UQ)

INLINE double neg(double a) { return -a; }
INLINE bool both(bool a, bool b) { return a & b; }
INLINE bool either(bool a, bool b) { return a | b; }
INLINE bool negate(bool a) { return !a; }
INLINE double pick(bool m, double yes, double no) { return m ? yes : no; }
INLINE double abs_(double x) { return std::fabs(x); }
INLINE double clip(double x, double low, double high) {
    x = low > x ? low : x;
    return high < x ? high : x;
}
template <class Truth> INLINE auto number(Truth m) { return pick(m, 1.0, 0.0); }
template <class T> INLINE T sign_(T x) { return number(x > 0.0) - number(x < 0.0); }

// Python's remainder, which takes the sign of the divisor.
inline double mod_(double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
inline double exprel_(double x) {
    return std::fabs(x) < 1e-16 ? 1 : x > 717 ? INFINITY : std::expm1(x) / x;
}
inline double pow_(double a, double b) { return std::pow(a, b); }

template <class Function> INLINE Vec by_lanes(Function f, Vec a, Vec b = 0.0) {
    double x[8], y[8];
    a.store(x);
    b.store(y);
    for (int lane = 0; lane < 8; lane++) x[lane] = f(x[lane], y[lane]);
    return Vec::load(x);
}
#define LANES_1(name) \
    INLINE Vec name(Vec a) { return by_lanes([](double x, double) { return name(x); }, a); }
#define LANES_2(name) \
    INLINE Vec name(Vec a, Vec b) { return by_lanes([](double x, double y) { return name(x, y); }, a, b); }
#define MATH(name) INLINE double name##_(double x) { return std::name(x); } LANES_1(name##_)
MATH(cos) MATH(sin) MATH(tan) MATH(cosh) MATH(sinh) MATH(tanh) MATH(acos) MATH(asin) MATH(atan)
MATH(exp) MATH(expm1) MATH(log) MATH(log10) MATH(log1p) MATH(sqrt) MATH(ceil) MATH(floor) MATH(trunc)
LANES_1(exprel_) LANES_2(pow_) LANES_2(mod_)

// Brian2's rounding of a time to whole steps.
template <class T, class U> INLINE auto timestep_(T t, U dt) { return trunc_((t + 1e-3 * dt) / dt); }

// The least x for which timestep(x, dt) >= n.
inline double cutoff_(double n, double dt) {
    if (!(std::fabs(n) < 1e15)) return n * dt;
    double low = (n - 3) * dt, high = (n + 3) * dt;
    for (;;) {
        const double middle = low + (high - low) / 2;
        if (middle <= low || middle >= high) return high;
        (timestep_(middle, dt) >= n ? high : low) = middle;
    }
}
LANES_2(cutoff_)

// The next step, at or after time t, of a clock with this dt.
inline double tick_(double t, double dt) {
    const double nearest = std::nearbyint(t / dt);
    return std::fabs(nearest * dt - t) / dt <= 1e-4 ? nearest : std::ceil(t / dt);
}

INLINE double lookup_(const double* table, double row, double column, double width) {
    return row >= 0 && column >= 0 && column < width ? table[int64_t(row * width + column)] : NAN;
}
INLINE Vec lookup_(const double* table, Vec row, Vec column, double width) {
    return by_lanes([=](double r, double c) { return lookup_(table, r, c, width); }, row, column);
}

// exp(exponent * elapsed / dt), from two small tables when `elapsed` is a whole number of steps.
struct Decay {
    double exponent, per_second, fine[256], coarse[256];
    Decay(double exponent, double dt) : exponent(exponent), per_second(1 / dt) {
        for (int k = 0; k < 256; k++) {
            fine[k] = std::exp(exponent * k);
            coarse[k] = std::exp(exponent * 256 * k);
        }
    }
    INLINE double operator()(double elapsed) const {
        const double steps = elapsed * per_second;
        const uint64_t k = int64_t(std::fabs(steps) < 1e9 ? steps + 0.5 : 1e9);
        if (__builtin_expect(k < 65536 && std::fabs(steps - int64_t(k)) < 1e-9, 1))
            return fine[k & 255] * coarse[k >> 8];
        return std::exp(exponent * steps);
    }
};
