// One stream of random numbers per trial, so that threads and trial order cannot change it.
#include <random>

class Random {
    uint64_t counter = 0;
    std::normal_distribution<double> normal;

    // SplitMix64: each output depends on the counter alone, so several can be made at once.
    static constexpr uint64_t STRIDE = 0x9e3779b97f4a7c15;
    static INLINE uint64_t mix(uint64_t x) {
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        return x ^ x >> 31;
    }

public:
    typedef uint64_t result_type;
    static constexpr uint64_t min() { return 0; }
    static constexpr uint64_t max() { return UINT64_MAX; }
    INLINE uint64_t operator()() { return mix(counter += STRIDE); }

    void seed(uint64_t value) {
        counter = mix(value + STRIDE);
        normal.reset();
    }

    // The first argument only says whether one value or a Vec is wanted.
    INLINE double rand(double) { return int64_t((*this)() >> 11) * 0x1p-53; }
    INLINE double randn(double) { return normal(*this); }
    double poisson(double, double mean) {
        if (!(mean > 0 && mean < 1e15)) return mean > 0 ? mean : 0;
        return std::poisson_distribution<int64_t>(mean)(*this);
    }
    // Like Brian2's PoissonInput, this is a normal variable where both outcomes are common.
    double binomial(double, double n, double chance) {
        const double mean = n * chance;
        if (mean > 5 && n - mean > 5) return mean + std::sqrt(mean * (1 - chance)) * randn(0.0);
        if (!(chance > 0 && chance < 1)) return chance > 0 ? n : 0;
        return std::binomial_distribution<int64_t>(int64_t(n), chance)(*this);
    }

    INLINE Vec rand(Vec) {
        double x[8];
        for (int lane = 0; lane < 8; lane++)
            x[lane] = int64_t(mix(counter + (lane + 1) * STRIDE) >> 11) * 0x1p-53;
        counter += 8 * STRIDE;
        return Vec::load(x);
    }
    INLINE Vec randn(Vec) { return by_lanes([&](double, double) { return randn(0.0); }, 0.0); }
    INLINE Vec poisson(Vec, Vec mean) {
        return by_lanes([&](double m, double) { return poisson(0.0, m); }, mean);
    }
    INLINE Vec binomial(Vec, double n, double chance) {
        return by_lanes([&](double, double) { return binomial(0.0, n, chance); }, 0.0);
    }
};
