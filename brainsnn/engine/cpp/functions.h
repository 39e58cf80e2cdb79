// Brian2's functions, on plain numbers and on a Vec. Those named `name_` give the C library's
// result in every lane; `vector_name_` are quicker, and may differ from it in the last digits.

template <class Function> __attribute__((noinline)) Vec by_lanes(Function f, Vec a, Vec b = 0.0) {
    double x[8], y[8];
    a.store(x);
    b.store(y);
    for (int lane = 0; lane < 8; lane++) x[lane] = f(x[lane], y[lane]);
    return Vec::load(x);
}
// These are templates only so that an unused one costs no time to compile.
#define LANES_1(name) \
    template <class = void> INLINE Vec name(Vec a) { return by_lanes([](double x, double) { return name(x); }, a); }
#define LANES_2(name)                                                        \
    template <class = void> INLINE Vec name(Vec a, Vec b) {                  \
        return by_lanes([](double x, double y) { return name(x, y); }, a, b); \
    }
#define MATH(name) INLINE double name##_(double x) { return __builtin_##name(x); } LANES_1(name##_)
MATH(cos) MATH(sin) MATH(tan) MATH(cosh) MATH(sinh) MATH(tanh) MATH(acos) MATH(asin) MATH(atan)
MATH(exp) MATH(expm1) MATH(log) MATH(log10) MATH(log1p)
INLINE double pow_(double a, double b) { return __builtin_pow(a, b); }
inline double exprel_(double x) { return abs_(x) < 1e-16 ? 1 : x > 717 ? __builtin_inf() : expm1_(x) / x; }
LANES_2(pow_) LANES_1(exprel_)

#if WIDTH == 8
#define EXACT(name, in_part) INLINE Vec name##_(Vec x) BY_PARTS(Vec, _mm512_##in_part)
EXACT(floor, roundscale_pd(x.part[p], 9)) EXACT(ceil, roundscale_pd(x.part[p], 10))
EXACT(trunc, roundscale_pd(x.part[p], 11)) EXACT(sqrt, sqrt_pd(x.part[p]))
#else
#if WIDTH == 4
#define EXACT(name, mode) INLINE Vec name##_(Vec x) BY_PARTS(Vec, __builtin_ia32_roundpd256(x.part[p], mode))
#else
#define EXACT(name, mode) INLINE Vec name##_(Vec x) BY_PARTS(Vec, (Part{__builtin_##name(x.part[p][0]), __builtin_##name(x.part[p][1])}))
#endif
EXACT(floor, 9) EXACT(ceil, 10) EXACT(trunc, 11)
template <class = void> INLINE Vec sqrt_(Vec x) {
    return each_lane([&](int lane) __attribute__((always_inline)) { return __builtin_sqrt(x[lane]); });
}
#endif
INLINE double floor_(double x) { return __builtin_floor(x); }
INLINE double ceil_(double x) { return __builtin_ceil(x); }
INLINE double trunc_(double x) { return __builtin_trunc(x); }
INLINE double sqrt_(double x) { return __builtin_sqrt(x); }
template <class T> INLINE T sign_(T x) { return number_(x > 0.0) - number_(x < 0.0); }

// The vector functions of the GNU C library, where it has them.
#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#if WIDTH == 8
#define LIBMVEC(suffix) _ZGVeN8##suffix
#elif WIDTH == 4
#define LIBMVEC(suffix) _ZGVdN4##suffix
#else
#define LIBMVEC(suffix) _ZGVbN2##suffix
#endif
#define VECTOR(name)                          \
    extern "C" Part LIBMVEC(v_##name)(Part); \
    INLINE Vec vector_##name##_(Vec x) BY_PARTS(Vec, LIBMVEC(v_##name)(x.part[p]))
extern "C" Part LIBMVEC(vv_pow)(Part, Part);
INLINE Vec vector_pow_(Vec a, Vec b) BY_PARTS(Vec, LIBMVEC(vv_pow)(a.part[p], b.part[p]))
#else
#define VECTOR(name) template <class = void> INLINE Vec vector_##name##_(Vec x) { return name##_(x); }
template <class = void> INLINE Vec vector_pow_(Vec a, Vec b) { return pow_(a, b); }
#endif
#define VECTOR_MATH(name) \
    VECTOR(name) template <class = void> INLINE double vector_##name##_(double x) { return vector_##name##_(Vec(x))[0]; }
VECTOR_MATH(cos) VECTOR_MATH(sin) VECTOR_MATH(tan) VECTOR_MATH(cosh) VECTOR_MATH(sinh) VECTOR_MATH(tanh)
VECTOR_MATH(acos) VECTOR_MATH(asin) VECTOR_MATH(atan) VECTOR_MATH(log) VECTOR_MATH(log10) VECTOR_MATH(log1p)
template <class = void> INLINE double vector_pow_(double a, double b) { return vector_pow_(Vec(a), Vec(b))[0]; }

// Neuron models are full of exponentials, and a call into a library would cost every register.
// exp(x) = 2 * half_scale * (1 + rest). What would be near or below the least normal number is 0.
template <class T> struct Exponential {
    T half_scale, rest;
    INLINE explicit Exponential(T x) {
        const double rounder = 0x1.8p52 + 1022;
        x = clip_(x, -708.4, 710.0);
        const T shifted = fused(x, 0x1.71547652b82fep0, rounder), k = shifted - rounder;
        // ln 2 in two parts, of which k times the first is exact.
        const T r = fused(k, -0x1.a39ef35793c76p-33, fused(k, -0x1.62e42fee00000p-1, x)), r2 = r * r;
        // A Chebyshev fit to (expm1(r) - r) / r**2, in halves that can be computed side by side.
        T even = fused(r2, 0x1.28919ccaf9211p-22, 0x1.a019b8f9792eep-16);
        T odd = fused(r2, 0x1.af38c67fbb53ep-26, 0x1.71de0da24602dp-19);
        even = fused(r2, even, 0x1.6c16c17890eb4p-10), odd = fused(r2, odd, 0x1.a01a01a7c73c0p-13);
        even = fused(r2, even, 0x1.5555555553d56p-5), odd = fused(r2, odd, 0x1.11111111109afp-7);
        even = fused(r2, even, 0x1.0000000000001p-1), odd = fused(r2, odd, 0x1.5555555555556p-3);
        rest = fused(r2, fused(r, odd, even), r);
        half_scale = as_exponent(shifted);
    }
};
template <class T> INLINE T vector_exp_(T x) {
    const Exponential<T> e(x);
    const T half = fused(e.half_scale, e.rest, e.half_scale);
    return half + half;
}
template <class T> INLINE T vector_expm1_(T x) {
    const Exponential<T> e(x);
    const T half = fused(e.half_scale, e.rest, e.half_scale - 0.5);
    return half + half;
}
template <class T> INLINE T vector_exprel_(T x) {
    return select_(abs_(x) < 1e-16, 1.0, vector_expm1_(x) / clip_(x, -__builtin_inf(), 717.0));
}

// x / d to the last digit, from 1 / d (Brisebarre, Muller and Raina 2004). Where x or the inverse is
// not finite the error is NaN, and must not count; `finite_inverse` is then 0.
INLINE Vec divide_(Vec x, Vec d, Vec inverse, Vec finite_inverse) {
    if (!HAS_FMA) return x / d;
    const Vec quotient = x * inverse;
    return fused(greater(fused(quotient, neg_(d), x), -0x1p1023), finite_inverse, quotient);
}
INLINE double divide_(double x, double d, double, double) { return x / d; }

// Python's remainder and floor division.
inline double mod_(double a, double b) {
    const double rest = __builtin_fmod(a, b);
    return rest == 0 ? __builtin_copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}
inline double floordiv_(double a, double b) {
    if (b == 0) return a / b;
    const double rest = __builtin_fmod(a, b);
    const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
    if (quotient == 0) return __builtin_copysign(0.0, a / b);
    return floor_(quotient) + (quotient - floor_(quotient) > 0.5);
}
LANES_2(mod_) LANES_2(floordiv_)

// Arithmetic that overflows as that on 32-bit integers does.
template <class T> INLINE T wrap32_(T x) { return x - 0x1p32 * floor_((x + 0x1p31) * 0x1p-32); }
template <class T> INLINE T to_int32_(T x) { return select_(abs_(x) < 0x1p31, trunc_(x), -0x1p31); }
template <class T, class U> INLINE auto times32_(T a, U b) {
    const U high = floor_(b * 0x1p-16);
    return wrap32_(wrap32_(a * high) * 0x1p16 + a * (b - high * 0x1p16));
}
inline double pow32_(double base, double exponent) {
    if (exponent < 0) return pow_(base, exponent);
    double result = 1;
    for (int64_t left = exponent; left; left /= 2, base = times32_(base, base))
        if (left % 2) result = times32_(result, base);
    return result;
}
LANES_2(pow32_)

// Brian2's rounding of a time to whole steps.
template <class T, class U> INLINE auto timestep_(T t, U dt) { return trunc_((t + 1e-3 * dt) / dt); }

// The least x for which timestep(x, dt) >= n.
inline double cutoff_(double n, double dt) {
    if (!(abs_(n) < 1e15)) return n * dt;
    double low = (n - 3) * dt, high = (n + 3) * dt;
    for (;;) {
        const double middle = low + (high - low) / 2;
        if (middle <= low || middle >= high) return high;
        (timestep_(middle, dt) >= n ? high : low) = middle;
    }
}
LANES_2(cutoff_)

// An index that is safe to use. One that was not is noted for Python.
template <class T> INLINE T checked_(int64_t* out_of_range, T index, double size) {
    const auto inside = and_(index >= 0.0, index < size);
    if (__builtin_expect(any(not_(inside)), 0)) *out_of_range = 1;
    return select_(inside, index, 0.0);
}

INLINE double lookup_(const double* table, double at) { return at >= 0 ? table[int64_t(at)] : at; }
template <class = void> INLINE Vec lookup_(const double* table, Vec at) {
    return each_lane([&](int lane) __attribute__((always_inline)) { return lookup_(table, at[lane]); });
}
