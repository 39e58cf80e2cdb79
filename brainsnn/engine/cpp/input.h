// The input, turned from a byte for each step of a row into a bit for each row of a step.
class Input {
    typedef int8_t Bytes __attribute__((vector_size(VECTOR_BYTES)));
    const int64_t n_words, stride, n_steps;
    Buffer<uint64_t> words;
    int64_t step = 0;

    // Fills word `at` of every step from up to 64 rows that lie `gap` bytes apart.
    void pack(int64_t at, const uint8_t* rows, int64_t n_rows, int64_t gap, int64_t ahead) {
        for (int64_t done = 0; done < n_steps; done += VECTOR_BYTES) {
            const int64_t size = std::min<int64_t>(VECTOR_BYTES, n_steps);
            const int64_t first = std::min(done, n_steps - size);
            uint8_t packed[8][VECTOR_BYTES];
            for (int group = 0; group < 8; group++) {
                Bytes bits = {};
                for (int64_t row = std::min<int64_t>(8 * group + 8, n_rows); row-- > 8 * group;) {
                    const uint8_t* from = rows + row * gap + first;
                    Bytes flags = {};
                    if (size == VECTOR_BYTES) std::memcpy(&flags, from, VECTOR_BYTES);
                    else std::memcpy(&flags, from, size);
                    __builtin_prefetch(from + ahead, 0, 2);
                    bits = bits + bits - (flags != 0);
                }
                std::memcpy(packed[group], &bits, VECTOR_BYTES);
            }
            uint64_t joined[VECTOR_BYTES] = {};
            UNROLL for (int group = 0; group < 8; group++)
                for (int k = 0; k < VECTOR_BYTES; k++) joined[k] |= uint64_t(packed[group][k]) << 8 * group;
            uint64_t* to = words.data + first * stride + at;
            for (int64_t k = 0, apart = stride; k < size; k++) to[k * apart] = joined[k];
        }
    }

public:
    // An odd number of cache lines between steps keeps them from evicting each other.
    Input(int64_t n_words, int64_t n_steps)
        : n_words(n_words), stride(n_words < 8 ? n_words : 8 * ((n_words + 7) / 8 | 1)),
          n_steps(n_steps), words(stride * n_steps) {}

    // For one trial: a bit for each input.
    void begin(const uint8_t* trial, int64_t n) {
        for (int64_t i = 0; i < n; i += 64) pack(i / 64, trial + i * n_steps, n - i, n_steps, 64 * n_steps);
        step = 0;
    }
    // For a batch: a word for each input, with a bit for each trial.
    void begin(const uint8_t* trials, int64_t n, int64_t n_trials) {
        for (int64_t i = 0; i < n; i++) pack(i, trials + i * n_steps, n_trials, n * n_steps, n_steps);
        step = 0;
    }
    void next(uint8_t* flags) { std::memcpy(flags, words.data + step++ * stride, 8 * n_words); }
};
