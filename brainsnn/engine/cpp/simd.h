// Eight float64 lanes (Vec) and eight truth values (Mask), and the same calls on plain numbers.
// Generated statements are written once, and compile for either. This uses the vector types of GCC
// and Clang, which serve every processor, and whose use needs no header that is slow to compile.
#if defined(__AVX512BW__) && defined(__AVX512DQ__)
{% include "avx512.h" %}

#define WIDTH 8
#elif defined(__AVX2__)
#define WIDTH 4
#else
#define WIDTH 2
#endif
#if defined(__aarch64__)
#include <arm_neon.h>
#endif

// Compilers split a vector wider than the machine's badly, so a Vec is several native ones.
typedef double Part __attribute__((vector_size(8 * WIDTH), aligned(8)));
typedef uint64_t PartBits __attribute__((vector_size(8 * WIDTH), aligned(8)));
#define PARTS UNROLL for (int p = 0; p < 8 / WIDTH; p++)
#define BY_PARTS(Result, value) { Result r; PARTS r.part[p] = value; return r; }

struct Vec {
    Part part[8 / WIDTH];
    Vec() = default;
    INLINE Vec(double x) { PARTS part[p] = x - Part{}; }
    static INLINE Vec load(const double* from) BY_PARTS(Vec, ((const Part*)from)[p])
    INLINE void store(double* to) const { PARTS ((Part*)to)[p] = part[p]; }
    INLINE double operator[](int lane) const { return part[lane / WIDTH][lane % WIDTH]; }
};

// A Vec of `value(lane)`.
template <class Function> INLINE Vec each_lane(Function value) {
#if WIDTH == 8
    BY_PARTS(Vec, (Part{value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)}))
#elif WIDTH == 4
    BY_PARTS(Vec, (Part{value(4 * p), value(4 * p + 1), value(4 * p + 2), value(4 * p + 3)}))
#else
    BY_PARTS(Vec, (Part{value(2 * p), value(2 * p + 1)}))
#endif
}

#if WIDTH == 8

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
    INLINE void store(uint8_t* to) const { _store_mask8(to, bits); }
};
#define COMPARISON(op, code) \
    INLINE Mask operator op(Vec a, Vec b) { return Mask::of(_mm512_cmp_pd_mask(a.part[0], b.part[0], code)); }
INLINE bool any(Mask m) { return m.bits; }
INLINE Mask and_(Mask a, Mask b) { return Mask::of(_kand_mask8(a.bits, b.bits)); }
INLINE Mask or_(Mask a, Mask b) { return Mask::of(_kor_mask8(a.bits, b.bits)); }
INLINE Mask not_(Mask a) { return Mask::of(_knot_mask8(a.bits)); }
INLINE Vec select_(Mask m, Vec yes, Vec no) BY_PARTS(Vec, _mm512_mask_mov_pd(no.part[p], m.bits, yes.part[p]))
INLINE Vec add_where_(Mask m, Vec x, Vec term)
    BY_PARTS(Vec, _mm512_mask_add_pd(x.part[p], m.bits, x.part[p], term.part[p]))
INLINE Part greater(Part a, Part b) { return _mm512_max_pd(a, b); }
INLINE Part lesser(Part a, Part b) { return _mm512_min_pd(a, b); }
INLINE Part fused(Part a, Part b, Part c) { return _mm512_fmadd_pd(a, b, c); }

#else

typedef decltype(Part{} < Part{}) PartMask;
// Looking up the lanes of a byte takes fewer instructions than spreading its bits.
struct ByteMasks {
    alignas(64) int64_t lanes[256][8];
};
#define BYTE_1(b) {-((b) & 1), -((b) >> 1 & 1), -((b) >> 2 & 1), -((b) >> 3 & 1), \
                   -((b) >> 4 & 1), -((b) >> 5 & 1), -((b) >> 6 & 1), -((b) >> 7)}
#define BYTE_4(b) BYTE_1(b), BYTE_1(b + 1), BYTE_1(b + 2), BYTE_1(b + 3)
#define BYTE_16(b) BYTE_4(b), BYTE_4(b + 4), BYTE_4(b + 8), BYTE_4(b + 12)
#define BYTE_64(b) BYTE_16(b), BYTE_16(b + 16), BYTE_16(b + 32), BYTE_16(b + 48)
static const ByteMasks BYTE_MASKS = { {BYTE_64(0), BYTE_64(64), BYTE_64(128), BYTE_64(192)} };

INLINE unsigned to_bits(PartMask m) {
#if WIDTH == 4
    return __builtin_ia32_movmskpd256((Part)m);
#elif defined(__SSE2__)
    return __builtin_ia32_movmskpd((Part)m);
#else
    return (m[0] & 1) | (m[1] & 2);
#endif
}
struct Mask {
    PartMask part[8 / WIDTH];
    Mask() = default;
    INLINE Mask(bool all) { PARTS part[p] = PartMask{} - all; }
    static INLINE Mask load(const uint8_t* from) BY_PARTS(Mask, ((const PartMask*)BYTE_MASKS.lanes[*from])[p])
    INLINE void store(uint8_t* to) const {
        unsigned bits = 0;
        PARTS bits |= to_bits(part[p]) << p * WIDTH;
        *to = bits;
    }
};
#define COMPARISON(op, code) INLINE Mask operator op(Vec a, Vec b) BY_PARTS(Mask, a.part[p] op b.part[p])
INLINE bool any(Mask m) {
    PartMask joined = {};
    PARTS joined |= m.part[p];
    return to_bits(joined);
}
INLINE Mask and_(Mask a, Mask b) BY_PARTS(Mask, a.part[p] & b.part[p])
INLINE Mask or_(Mask a, Mask b) BY_PARTS(Mask, a.part[p] | b.part[p])
INLINE Mask not_(Mask a) BY_PARTS(Mask, ~a.part[p])
INLINE Vec add_where_(Mask m, Vec x, Vec term) BY_PARTS(Vec, x.part[p] + (Part)((PartMask)term.part[p] & m.part[p]))
// `greater` and `lesser` give b if either is NaN.
#if WIDTH == 4
INLINE Vec select_(Mask m, Vec yes, Vec no)
    BY_PARTS(Vec, __builtin_ia32_blendvpd256(no.part[p], yes.part[p], (Part)m.part[p]))
INLINE Part greater(Part a, Part b) { return __builtin_ia32_maxpd256(a, b); }
INLINE Part lesser(Part a, Part b) { return __builtin_ia32_minpd256(a, b); }
#else
INLINE Vec select_(Mask m, Vec yes, Vec no)
    BY_PARTS(Vec, (Part)((m.part[p] & (PartMask)yes.part[p]) | (~m.part[p] & (PartMask)no.part[p])))
INLINE Part greater(Part a, Part b) { return a > b ? a : b; }
INLINE Part lesser(Part a, Part b) { return a < b ? a : b; }
#endif
INLINE Part fused(Part a, Part b, Part c) {
#if defined(__aarch64__)
    return (Part)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
#elif WIDTH == 4 && defined(__FMA__) && __has_builtin(__builtin_ia32_vfmaddpd256)
    return __builtin_ia32_vfmaddpd256(a, b, c);
#elif WIDTH == 4 && defined(__FMA__)
    return __builtin_elementwise_fma(a, b, c);
#else
    return a * b + c;
#endif
}

#endif

// Whether `fused`, a * b + c, rounds only once.
#if WIDTH == 8 || (WIDTH == 4 && defined(__FMA__)) || defined(__aarch64__)
constexpr bool HAS_FMA = true;
#else
constexpr bool HAS_FMA = false;
#endif

#define ARITHMETIC(op) INLINE Vec operator op(Vec a, Vec b) BY_PARTS(Vec, a.part[p] op b.part[p])
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/)
COMPARISON(<, _CMP_LT_OQ) COMPARISON(<=, _CMP_LE_OQ) COMPARISON(==, _CMP_EQ_OQ)
COMPARISON(>, _CMP_GT_OQ) COMPARISON(>=, _CMP_GE_OQ) COMPARISON(!=, _CMP_NEQ_UQ)

INLINE Vec neg_(Vec a) BY_PARTS(Vec, -a.part[p])
INLINE Vec abs_(Vec x) BY_PARTS(Vec, (Part)((PartBits)x.part[p] & uint64_t(INT64_MAX)))
INLINE Vec greater(Vec a, Vec b) BY_PARTS(Vec, greater(a.part[p], b.part[p]))
INLINE Vec lesser(Vec a, Vec b) BY_PARTS(Vec, lesser(a.part[p], b.part[p]))
INLINE Vec fused(Vec a, Vec b, Vec c) BY_PARTS(Vec, fused(a.part[p], b.part[p], c.part[p]))
INLINE Vec clip_(Vec x, Vec low, Vec high) { return lesser(high, greater(low, x)); }
// Moves the lowest bits into the exponent.
INLINE Vec as_exponent(Vec x) BY_PARTS(Vec, (Part)((PartBits)x.part[p] << 52))

INLINE double neg_(double a) { return -a; }
INLINE double abs_(double x) { return __builtin_fabs(x); }
INLINE bool any(bool m) { return m; }
INLINE bool and_(bool a, bool b) { return a & b; }
INLINE bool or_(bool a, bool b) { return a | b; }
INLINE bool not_(bool a) { return !a; }
INLINE double select_(bool m, double yes, double no) { return m ? yes : no; }
INLINE double add_where_(bool m, double x, double term) { return m ? x + term : x; }
INLINE double fused(double a, double b, double c) { return HAS_FMA ? __builtin_fma(a, b, c) : a * b + c; }
INLINE double clip_(double x, double low, double high) {
    x = low > x ? low : x;
    return high < x ? high : x;
}
INLINE double as_exponent(double x) { return __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, x) << 52); }
INLINE double number_(bool m) { return m; }
INLINE Vec number_(Mask m) { return select_(m, 1.0, 0.0); }
