// Brian2's functions, on plain numbers and on a Vec.

// exp to within one unit in the last place, and the same in every lane, width and processor.
template <class T> INLINE T quick_exp_(T x) {
    const double rounder = 0x1.8p52;
    x = clip(x, -746.0, 710.0);
    const T k = (x * 0x1.71547652b82fep0 + rounder) - rounder;
    // ln 2 in two parts, of which k times the first is exact.
    const T high = x - k * 0x1.62e42fee00000p-1, low = k * 0x1.a39ef35793c76p-33;
    const T r = high - low, r2 = r * r, r4 = r2 * r2;
    // The Taylor series from its third term, in groups that can be computed side by side.
    const T first = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const T second = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const T third = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
    const T near_one = 1.0 + (high + (r2 * (first + r4 * (second + r4 * third)) - low));
    // 2 ** k in two halves, since it may not be a normal number.
    const T half = (k * 0.5 + rounder) - rounder;
    return near_one * as_exponent(half + (rounder + 1023)) * as_exponent(k - half + (rounder + 1023));
}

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
