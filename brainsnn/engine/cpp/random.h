// One stream of random numbers per trial, so that threads and trial order cannot change it.
#include <random>

class Random {
    uint64_t counter = 0;
    // The right ends of 256 layers of equal area under exp(-x * x / 2), and its height there.
    static constexpr double TAIL = 3.6541528853610088, AREA = 0.00492867323399;
    double width[257], height[257];

    // The rare draws that fall outside the part of their layer that lies wholly under the curve.
    __attribute__((noinline)) double normal_from_edge(int layer, double x) {
        if (layer) {
            const double y = height[layer] + rand(0.0) * (height[layer + 1] - height[layer]);
            return y < std::exp(-x * x / 2) ? x : randn(0.0);
        }
        for (;;) {
            const double beyond = -std::log1p(-rand(0.0)) / TAIL;
            if (-2 * std::log1p(-rand(0.0)) > beyond * beyond) return std::copysign(TAIL + beyond, x);
        }
    }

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

    Random() {
        width[1] = TAIL, height[1] = std::exp(-TAIL * TAIL / 2);
        width[0] = AREA / height[1], height[0] = 0;
        for (int k = 2; k < 256; k++) {
            height[k] = height[k - 1] + AREA / width[k - 1];
            width[k] = std::sqrt(-2 * std::log(height[k]));
        }
        width[256] = 0, height[256] = 1;
    }
    void seed(uint64_t value) { counter = mix(value + STRIDE); }

    // The first argument only says whether one value or a Vec is wanted.
    INLINE double rand(double) { return int64_t((*this)() >> 11) * 0x1p-53; }
    // Marsaglia and Tsang's ziggurat, several times as quick as std::normal_distribution.
    INLINE double randn(double) {
        const uint64_t bits = (*this)();
        const int layer = bits & 255;
        const double x = (int64_t(bits) >> 11) * 0x1p-52 * width[layer];
        return __builtin_expect(std::fabs(x) < width[layer + 1], 1) ? x : normal_from_edge(layer, x);
    }
    double poisson(double, double mean) {
        if (!(mean > 0 && mean < 1e15)) return mean > 0 ? mean : 0;
        return std::poisson_distribution<int64_t>(mean)(*this);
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

    // Like Brian2's PoissonInput, this is a normal variable where both outcomes are common.
    template <class T> INLINE T binomial(T like, double n, double chance) {
        const double mean = n * chance;
        if (mean > 5 && n - mean > 5) return mean + std::sqrt(mean * (1 - chance)) * randn(like);
        const bool flipped = chance > 0.5;
        const T u = rand(like);
        T count = 0.0;
        for (const double limit : cumulative(n, flipped ? 1 - chance : chance)) count = count + number(u >= limit);
        return flipped ? n - count : count;
    }

private:
    // P(X <= k) for each k, until it is 1 within rounding. A network has few such tables.
    const std::vector<double>& cumulative(double n, double chance) {
        if (!(chance > 0 && n > 0)) n = chance = 0;
        for (const Table& table : tables)
            if (table.n == n && table.chance == chance) return table.at_most;
        Table table{n, chance, {}};
        double term = std::exp(n * std::log1p(-chance)), sum = 0;
        for (int k = 0; k < n && term > 1e-17; k++) {
            table.at_most.push_back(sum += term);
            term *= (n - k) / (k + 1) * chance / (1 - chance);
        }
        tables.push_back(table);
        return tables.back().at_most;
    }
    struct Table {
        double n, chance;
        std::vector<double> at_most;
    };
    std::vector<Table> tables;
};
