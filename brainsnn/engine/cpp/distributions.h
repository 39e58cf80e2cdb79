// The slow and rare parts of drawing random numbers.

constexpr double NORMAL_TAIL = 3.6541528853610088, LAYER_AREA = 0.00492867323399;

static Ziggurat make_ziggurat() {
    Ziggurat z;
    z.width[1] = NORMAL_TAIL, z.height[1] = std::exp(-NORMAL_TAIL * NORMAL_TAIL / 2);
    z.width[0] = LAYER_AREA / z.height[1], z.height[0] = 0;
    for (int k = 2; k < 256; k++) {
        z.height[k] = z.height[k - 1] + LAYER_AREA / z.width[k - 1];
        z.width[k] = std::sqrt(-2 * std::log(z.height[k]));
    }
    z.width[256] = 0, z.height[256] = 1;
    return z;
}

// For a draw that may fall outside the part of its layer that lies wholly under the curve.
double Support::normal_from_edge(uint64_t bits) const {
    for (SplitMix random{bits};; bits = random()) {
        const int layer = bits & 255;
        const double x = (int64_t(bits) >> 11) * 0x1p-52 * ziggurat.width[layer];
        if (std::fabs(x) < ziggurat.width[layer + 1]) return x;
        while (layer == 0) {
            const double beyond = -std::log1p(-random.uniform()) / NORMAL_TAIL;
            if (-2 * std::log1p(-random.uniform()) > beyond * beyond) return std::copysign(NORMAL_TAIL + beyond, x);
        }
        const double* height = ziggurat.height + layer;
        if (height[0] + random.uniform() * (height[1] - height[0]) < std::exp(-x * x / 2)) return x;
    }
}

double Support::poisson(uint64_t bits, double mean) const {
    if (!(mean > 0 && mean < 1e15)) return mean > 0 ? mean : 0;
    SplitMix random{bits};
    return std::poisson_distribution<int64_t>(mean)(random);
}
