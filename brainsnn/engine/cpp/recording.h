// What monitors record, until Python takes it.

// The spikes of the neurons from `start` to `stop`, one by one or counted between `edges`.
struct Wanted {
    int64_t start, stop, keep_neurons, n_lanes, n_bins;
    const int64_t* edges;
};

// The steps that have spikes, how many each has, and their neurons.
struct Raster {
    std::vector<int64_t> steps;
    std::vector<int32_t> counts, neurons;
};

struct Recorder {
    const Wanted wanted;
    std::vector<Raster> rasters;
    std::vector<double> values;
    // For batches: bit p of every neuron's count in this bin, for each p, and each trial's flags.
    std::vector<uint32_t> planes, carries;
    std::vector<uint64_t> by_trial;
    std::vector<int32_t> listed;
    // (n_trials, n_bins, stop - start)
    int32_t* counts = nullptr;
    int64_t n_trials = 0, step = 0, bin = 0;
    bool out_of_memory = false;

    int64_t size() const { return wanted.stop - wanted.start; }
    bool in_bin() const { return bin < wanted.n_bins && step >= wanted.edges[0]; }
    bool ends_bin() const { return step + 1 == wanted.edges[bin + 1]; }
    int n_planes() const { return 64 - __builtin_clzll(step + 1 - wanted.edges[bin]); }

    // Keeps the first `count` of `listed`.
    void keep(Raster& raster, int64_t count) {
        if (!count) return;
        raster.steps.push_back(step);
        raster.counts.push_back(count);
        if (wanted.keep_neurons) raster.neurons.insert(raster.neurons.end(), listed.data(), listed.data() + count);
    }
    void count_lanes(const uint32_t* flags);
    void keep_lanes(const uint32_t* flags);
};

void Support::record(Recorder* to, const Spikes& spikes) const try {
    int32_t* const listed = to->listed.data();
    const uint32_t start = to->wanted.start, size = to->size();
    int64_t count = std::min<int64_t>(spikes.count, size);
    uint32_t highest = 0;
    for (int64_t k = 0; k < count; k++) highest = std::max<uint32_t>(highest, listed[k] = spikes.neurons[k] - start);
    if (highest >= size || count < spikes.count) {
        count = 0;
        for (int64_t k = 0, n = spikes.count; k < n && count < size; k++)
            count += uint32_t(listed[count] = spikes.neurons[k] - start) < size;
    }
    if (!to->wanted.n_bins) {
        to->keep(to->rasters[0], count);
    } else if (to->in_bin()) {
        int32_t* const counts = to->counts + to->bin * size;
        for (int64_t k = 0; k < count; k++) counts[listed[k]]++;
        to->bin += to->ends_bin();
    }
    to->step++;
} catch (const std::bad_alloc&) {
    to->out_of_memory = true;
}

void Recorder::count_lanes(const uint32_t* flags) {
    const int64_t n = size();
    std::copy_n(flags, n, carries.data());
    for (int p = 0; p < n_planes(); p++) {
        uint32_t *__restrict plane = planes.data() + p * n, *__restrict carry = carries.data();
        for (int64_t i = 0; i < n; i++) {
            const uint32_t before = plane[i];
            plane[i] = before ^ carry[i];
            carry[i] &= before;
        }
    }
    if (!ends_bin()) return;
    for (int64_t base = 0; base < n; base += 256)
        for (int k = 0; k < n_trials; k++) {
            int32_t* __restrict out = counts + (k * wanted.n_bins + bin) * n + base;
            const int64_t size = std::min<int64_t>(256, n - base);
            for (int p = 0; p < n_planes(); p++) {
                const uint32_t* plane = planes.data() + p * n + base;
                for (int64_t i = 0; i < size; i++) out[i] |= (plane[i] >> k & 1) << p;
            }
        }
    std::fill_n(planes.data(), n_planes() * n, 0);
    bin++;
}

// Swaps the rows and columns of two 32 x 32 matrices of bits, which lie side by side.
static INLINE void transpose(uint64_t* rows) {
    uint64_t mask = 0x0000ffff0000ffff;
    UNROLL for (int width = 16; width; width /= 2, mask ^= mask << width)
        for (int base = 0; base < 32; base += 2 * width)
            for (int k = base; k < base + width; k++) {
                const uint64_t swapped = (rows[k] >> width ^ rows[k + width]) & mask;
                rows[k] ^= swapped << width;
                rows[k + width] ^= swapped;
            }
}

// Looking at so few neurons for each trial is quicker than transposing their flags.
constexpr int64_t FEW_NEURONS = 8;

void Recorder::keep_lanes(const uint32_t* flags) {
    const int64_t n = size(), n_words = (n + 63) / 64;
    uint32_t any = 0;
    for (int64_t i = 0; i < n; i++) any |= flags[i];
    if (n <= FEW_NEURONS) {
        for (; any && __builtin_ctz(any) < n_trials; any &= any - 1) {
            int64_t count = 0;
            for (int64_t i = 0; i < n; i++) listed[count] = i, count += flags[i] >> __builtin_ctz(any) & 1;
            keep(rasters[__builtin_ctz(any)], count);
        }
        return;
    }
    for (int64_t word = 0; word < n_words; word++) {
        uint32_t block[64] = {};
        std::copy_n(flags + 64 * word, std::min<int64_t>(64, n - 64 * word), block);
        uint64_t rows[32];
        for (int k = 0; k < 32; k++) rows[k] = block[k] | uint64_t(block[k + 32]) << 32;
        transpose(rows);
        for (int k = 0; k < 32; k++) by_trial[k * n_words + word] = rows[k];
    }
    for (; any && __builtin_ctz(any) < n_trials; any &= any - 1) {
        const int k = __builtin_ctz(any);
        keep(rasters[k], list_bits((const uint8_t*)(by_trial.data() + k * n_words), 0, n, listed.data()));
    }
}

void Support::record_lanes(Recorder* to, const uint8_t* all_flags) const try {
    const uint32_t* flags = (const uint32_t*)all_flags + to->wanted.start;
    if (to->wanted.n_bins) {
        if (to->in_bin()) to->count_lanes(flags);
    } else if (std::any_of(flags, flags + to->size(), [](uint32_t x) { return x; })) {
        to->keep_lanes(flags);
    }
    to->step++;
} catch (const std::bad_alloc&) {
    to->out_of_memory = true;
}

double* Support::allocate(Recorder* to, int64_t n_values) const try {
    // A recorder of no spikes is a state monitor's, which comes here once a step.
    to->step += !to->size();
    to->values.resize(to->values.size() + n_values);
    return to->values.data() + to->values.size() - n_values;
} catch (const std::bad_alloc&) {
    to->out_of_memory = true;
    return nullptr;
}

EXPORT Recorder* new_recorder(const Wanted* wanted) try {
    std::unique_ptr<Recorder> made(new Recorder{*wanted, std::vector<Raster>(wanted->n_lanes)});
    const int64_t n = made->size(), n_batched = wanted->n_lanes > 1 ? n : 0;
    made->listed.resize(n + 4);
    made->planes.resize(32 * n_batched);
    made->carries.resize(n_batched);
    made->by_trial.resize(LANES * ((n_batched + 63) / 64));
    return made.release();
} catch (const std::bad_alloc&) {
    return nullptr;
}

EXPORT void delete_recorder(Recorder* recorder) { delete recorder; }

EXPORT void start_recording(Recorder* recorder, int64_t n_trials, int32_t* counts) {
    recorder->n_trials = n_trials, recorder->counts = counts;
    recorder->step = recorder->bin = 0;
}

// Writes the number of steps taken and of values, then each lane's number of steps with spikes and of
// neurons. False if memory ran out.
EXPORT int64_t measure_recording(const Recorder* recorder, int64_t* sizes) {
    *sizes++ = recorder->step, *sizes++ = recorder->values.size();
    for (const Raster& raster : recorder->rasters) *sizes++ = raster.steps.size(), *sizes++ = raster.neurons.size();
    return !recorder->out_of_memory;
}

template <class From, class To> static To* move_out(std::vector<From>& from, To* to) {
    To* const end = std::copy(from.begin(), from.end(), to);
    from.clear();
    return end;
}

EXPORT void take_recording(Recorder* recorder, double* values, int64_t* steps, int32_t* counts, void* neurons,
                           int64_t index_bytes) {
    move_out(recorder->values, values);
    for (Raster& raster : recorder->rasters) {
        steps = move_out(raster.steps, steps);
        counts = move_out(raster.counts, counts);
        if (index_bytes == 2) neurons = move_out(raster.neurons, (uint16_t*)neurons);
        else neurons = move_out(raster.neurons, (int32_t*)neurons);
    }
}
