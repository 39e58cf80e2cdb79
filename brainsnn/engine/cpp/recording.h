// Spikes on their way out, one by one or counted in bins.

// Where the spikes of the neurons from `start` to `stop` go; Python lays this out as int64s.
struct Target {
    int64_t number, start, stop, n_samples, most_spikes;
    int32_t* per_step;     // (n_trials, n_samples), unless there are bins
    int64_t keep_neurons;
    int64_t n_bins;
    const int64_t* edges;
    int32_t* counts;       // (n_trials, n_bins, stop - start)
};

class Recorder {
    const Target to;
    std::vector<Index> kept;
    int64_t trial = 0, sample = 0, bin = 0, n_kept = 0;

public:
    explicit Recorder(const int64_t* target) : to(*(const Target*)target) {}
    void begin(int64_t number) { trial = number, sample = 0, bin = -1, n_kept = 0; }

    void add(const Index* first, int64_t count) {
        const Index* last = first + count;
        if (count && (first[0] < to.start || last[-1] >= to.stop)) {
            first = std::lower_bound(first, last, to.start);
            last = std::lower_bound(first, last, to.stop);
            count = last - first;
        }
        if (to.n_bins) {
            if (bin < to.n_bins && sample == to.edges[bin + 1]) bin++;
            if (bin >= 0 && bin < to.n_bins) {
                int32_t* counts = to.counts + (trial * to.n_bins + bin) * (to.stop - to.start);
                for (const int64_t start = to.start; first < last; first++) counts[*first - start]++;
            }
        } else {
            to.per_step[trial * to.n_samples + sample] = count;
            if (to.keep_neurons && count) keep(first, count);
        }
        sample++;
    }

    void keep(const Index* first, int64_t count) {
        if (n_kept + count > (int64_t)kept.size()) {
            if (n_kept > to.most_spikes) throw std::bad_alloc();
            kept.resize(2 * (n_kept + count));
        }
        Index* out = kept.data() + n_kept;
        std::memcpy(out, first, count * sizeof(Index));
        if (const Index start = to.start) for (int64_t k = 0; k < count; k++) out[k] -= start;
        n_kept += count;
    }

    void end(Claim claim) {
        if (!n_kept) return;
        void* room = claim(to.number, trial, n_kept);
        if (!room) throw std::bad_alloc();
        std::memcpy(room, kept.data(), n_kept * sizeof(Index));
    }
};

// Swaps the rows and columns of a 64 x 64 matrix of bits.
inline void transpose(uint64_t* rows) {
    uint64_t mask = 0xffffffff;
    UNROLL for (int width = 32; width; width /= 2, mask ^= mask << width)
        for (int base = 0; base < 64; base += 2 * width)
            for (int k = base; k < base + width; k++) {
                const uint64_t swapped = (rows[k] >> width ^ rows[k + width]) & mask;
                rows[k] ^= swapped << width;
                rows[k + width] ^= swapped;
            }
}

// Records up to 64 trials at once, from one word of flags per neuron.
class BatchRecorder {
    const Target to;
    const int64_t n, words;
    // With bins: bit p of every count, for each p. Without: each trial's flags in every step.
    Buffer<uint64_t> store, carries;
    Spikes spikes;
    int64_t trial = 0, n_trials = 0, sample = 0, bin = 0;

    static int n_planes(int64_t largest) { return 64 - __builtin_clzll(largest); }

    void count(const uint64_t* flags) {
        std::memcpy(carries.data, flags, 8 * n);
        for (int p = 0; p < n_planes(sample + 1 - to.edges[bin]); p++) {
            uint64_t *__restrict plane = store.data + p * n, *__restrict carry = carries.data;
            for (int64_t i = 0, size = n; i < size; i++) {
                const uint64_t before = plane[i];
                plane[i] = before ^ carry[i];
                carry[i] &= before;
            }
        }
    }
    void close_bin() {
        const int planes = n_planes(to.edges[bin + 1] - to.edges[bin]);
        for (int64_t base = 0; base < n; base += 256)
            for (int64_t k = 0; k < n_trials; k++) {
                int32_t* __restrict counts = to.counts + ((trial + k) * to.n_bins + bin) * n + base;
                const int64_t size = std::min<int64_t>(256, n - base);
                for (int p = 0; p < planes; p++) {
                    const uint64_t* plane = store.data + p * n + base;
                    for (int64_t i = 0; i < size; i++) counts[i] |= int32_t(plane[i] >> k & 1) << p;
                }
            }
        std::memset(store.data, 0, 8 * planes * n);
    }
    void remember(const uint64_t* flags) {
        for (int64_t word = 0; word < words; word++) {
            uint64_t rows[64] = {};
            std::memcpy(rows, flags + 64 * word, 8 * std::min<int64_t>(64, n - 64 * word));
            transpose(rows);
            for (int64_t k = 0; k < n_trials; k++)
                store.data[(k * to.n_samples + sample) * words + word] = rows[k];
        }
    }
    static Target from_zero(Target target) {
        target.stop -= target.start;
        target.start = 0;
        return target;
    }
    const Target shifted = from_zero(to);

public:
    BatchRecorder(const int64_t* target, int64_t n_lanes)
        : to(*(const Target*)target), n(to.stop - to.start), words(n_words(n)),
          store(to.n_bins ? 32 * n : n_lanes * to.n_samples * words),
          carries(n), spikes(n) {}
    void begin(int64_t first, int64_t count) { trial = first, n_trials = count, sample = 0, bin = 0; }

    void add(const uint8_t* all_flags) {
        const uint64_t* flags = (const uint64_t*)all_flags + to.start;
        if (!to.n_bins) {
            remember(flags);
        } else if (bin < to.n_bins && sample >= to.edges[0]) {
            count(flags);
            if (sample + 1 == to.edges[bin + 1]) close_bin(), bin++;
        }
        sample++;
    }

    void end(Claim claim) {
        if (to.n_bins) return;
        Recorder one_trial((const int64_t*)&shifted);
        const uint64_t* flags = store.data;
        for (int64_t k = 0; k < n_trials; k++) {
            one_trial.begin(trial + k);
            for (int64_t step = 0; step < to.n_samples; step++, flags += words)
                one_trial.add(spikes.list.data, list_bits((const uint8_t*)flags, n, spikes.list.data));
            one_trial.end(claim);
        }
    }
};
