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
#define COMPARISON(op, name, code)                                                             \
    INLINE Mask operator op(Vec a, Vec b) { return Mask::of(_mm512_cmp_pd_mask(a.all, b.all, code)); } \
    INLINE Mask both_##name(Mask m, Vec a, Vec b) {                                            \
        return Mask::of(_mm512_mask_cmp_pd_mask(m.bits, a.all, b.all, code));                  \
    }                                                                                          \
    INLINE bool both_##name(bool m, double a, double b) { return m & (a op b); }
INLINE Vec neg(Vec a) { return -a.all; }
INLINE Mask both(Mask a, Mask b) { return Mask::of(_kand_mask8(a.bits, b.bits)); }
INLINE Mask either(Mask a, Mask b) { return Mask::of(_kor_mask8(a.bits, b.bits)); }
INLINE Mask negate(Mask a) { return Mask::of(_knot_mask8(a.bits)); }
INLINE Vec pick(Mask m, Vec yes, Vec no) { return _mm512_mask_mov_pd(no.all, m.bits, yes.all); }
INLINE Vec clip(Vec x, Vec low, Vec high) {
    return _mm512_min_pd(high.all, _mm512_max_pd(low.all, x.all));
}
INLINE Vec abs_(Vec x) { return _mm512_abs_pd(x.all); }
INLINE Mask without(Mask a, Mask b) { return Mask::of(_kandn_mask8(b.bits, a.bits)); }
INLINE void store_where(Mask m, Vec x, double* to) { _mm512_mask_storeu_pd(to, m.bits, x.all); }
INLINE Vec as_exponent(Vec x) { return (__m512d)_mm512_slli_epi64((__m512i)x.all, 52); }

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
#define COMPARISON(op, name, code)                                                                   \
    INLINE Mask operator op(Vec a, Vec b) BY_PARTS(Mask, a.part[p] op b.part[p])                     \
    INLINE Mask both_##name(Mask m, Vec a, Vec b) BY_PARTS(Mask, m.part[p] & (a.part[p] op b.part[p])) \
    INLINE bool both_##name(bool m, double a, double b) { return m & (a op b); }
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
INLINE Mask without(Mask a, Mask b) BY_PARTS(Mask, a.part[p] & ~b.part[p])
INLINE void store_where(Mask m, Vec x, double* to) { pick(m, x, Vec::load(to)).store(to); }
typedef uint64_t PartBits __attribute__((vector_size(8 * WIDTH)));
INLINE Vec as_exponent(Vec x) BY_PARTS(Vec, (Part)((PartBits)x.part[p] << 52))

#endif

ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/)
COMPARISON(<, lt, _CMP_LT_OQ) COMPARISON(<=, le, _CMP_LE_OQ) COMPARISON(==, eq, _CMP_EQ_OQ)
COMPARISON(>, gt, _CMP_GT_OQ) COMPARISON(>=, ge, _CMP_GE_OQ) COMPARISON(!=, ne, _CMP_NEQ_UQ)

INLINE double neg(double a) { return -a; }
INLINE bool both(bool a, bool b) { return a & b; }
INLINE bool either(bool a, bool b) { return a | b; }
INLINE bool negate(bool a) { return !a; }
INLINE bool without(bool a, bool b) { return a & !b; }
INLINE double pick(bool m, double yes, double no) { return m ? yes : no; }
INLINE double abs_(double x) { return std::fabs(x); }
INLINE double clip(double x, double low, double high) {
    x = low > x ? low : x;
    return high < x ? high : x;
}
template <class Truth> INLINE auto number(Truth m) { return pick(m, 1.0, 0.0); }
template <class T> INLINE T sign_(T x) { return number(x > 0.0) - number(x < 0.0); }

INLINE double as_exponent(double x) {
    uint64_t bits;
    std::memcpy(&bits, &x, 8);
    bits <<= 52;
    std::memcpy(&x, &bits, 8);
    return x;
}

// Two synapses at a time, which halves the loads and the arithmetic on their own variables.
namespace paired {
typedef double Pair __attribute__((vector_size(16)));
template <class T> INLINE Pair pair(T x) { return x - Pair{}; }
INLINE Pair neg(Pair a) { return -a; }
template <class M, class A, class B> INLINE Pair pick(M m, A yes, B no) { return m ? pair(yes) : pair(no); }
template <class M> INLINE Pair number(M m) { return paired::pick(m, 1.0, 0.0); }
template <class X, class A, class B> INLINE Pair clip(X x, A low, B high) {
    const Pair above = pair(low) > pair(x) ? pair(low) : pair(x);
    return pair(high) < above ? pair(high) : above;
}
INLINE Pair get(const double* values, int64_t i, int64_t j) { return Pair{values[i], values[j]}; }
INLINE Pair get(const double* values, int64_t i) { return *(const Pair*)(values + i); }
template <class T> INLINE void put(double* values, int64_t i, int64_t j, T x) {
    values[i] = pair(x)[0];
    values[j] = pair(x)[1];
}
template <class T> INLINE void put(double* values, int64_t i, T x) { *(Pair*)(values + i) = pair(x); }
}  // namespace paired
