// The input of trials, turned from a byte for each step of a row into a bit for each row of a step.

// Fills one `Word` of every step, `stride` words apart, from rows that lie `gap` bytes apart.
template <class Word>
static void pack(const uint8_t* rows, int64_t n_rows, int64_t gap, int64_t n_steps, Word* words, int64_t stride) {
    constexpr int BYTES = 32, GROUPS = sizeof(Word);
    typedef int8_t Bytes __attribute__((vector_size(BYTES)));
    const int64_t size = std::min<int64_t>(BYTES, n_steps);
    for (int64_t done = 0; done < n_steps; done += BYTES) {
        const int64_t first = std::min(done, n_steps - size);
        uint8_t packed[GROUPS][BYTES];
        for (int group = 0; group < GROUPS; group++) {
            Bytes bits = {};
            for (int64_t row = std::min<int64_t>(8 * group + 8, n_rows); row-- > 8 * group;) {
                const uint8_t* from = rows + row * gap + first;
                Bytes flags = {};
                if (size == BYTES) std::memcpy(&flags, from, BYTES);
                else std::memcpy(&flags, from, size);
                __builtin_prefetch(from + 256, 0, 2);
                bits = bits + bits - (flags != 0);
            }
            std::memcpy(packed[group], &bits, BYTES);
        }
        Word joined[BYTES] = {};
        UNROLL for (int group = 0; group < GROUPS; group++)
            for (int k = 0; k < BYTES; k++) joined[k] |= Word(packed[group][k]) << 8 * group;
        for (int64_t k = 0; k < size; k++) words[(first + k) * stride] = joined[k];
    }
}

// For one trial: a bit for each input.
EXPORT void pack_trial(const uint8_t* trial, int64_t n, int64_t n_steps, uint64_t* words, int64_t stride) {
    for (int64_t i = 0; i < n; i += 64) pack(trial + i * n_steps, n - i, n_steps, n_steps, words + i / 64, stride);
}

// For a batch: half a word for each input, with a bit for each trial.
EXPORT void pack_batch(const uint8_t* trials, int64_t n_trials, int64_t n, int64_t n_steps, uint32_t* words,
                       int64_t stride) {
    static_assert(LANES == 32);
    for (int64_t i = 0; i < n; i++) pack(trials + i * n_steps, n_trials, n * n_steps, n_steps, words + i, 2 * stride);
}
