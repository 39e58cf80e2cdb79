// Spikes on their way in, through and out. `Index` is the type of a neuron's number.
#include <algorithm>
#include <new>
#include <vector>
#include <sys/mman.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "flags are read as bytes and as words");

// Shared by the threads of a run and by Python.
struct Control {
    int64_t stop, steps_done, events;
};
INLINE bool stopped(Control* control) { return __atomic_load_n(&control->stop, __ATOMIC_RELAXED); }
// Asks Python for room for one trial's spikes. Null means that there is none.
typedef void* (*Claim)(int64_t tap, int64_t trial, int64_t n_spikes);

INLINE int64_t n_words(int64_t n_bits) { return (n_bits + 63) / 64; }
INLINE bool get(const uint8_t* bits, int64_t i) { return bits[i >> 3] >> (i & 7) & 1; }
INLINE double get(const double* values, int64_t i) { return values[i]; }
INLINE void put(double* values, int64_t i, double x) { values[i] = x; }
INLINE void put(uint8_t* bits, int64_t i, bool x) {
    bits[i >> 3] = (bits[i >> 3] & ~(1 << (i & 7))) | x << (i & 7);
}

// Zeroed memory on a cache line, with slack for writing a whole vector past the end.
template <class T> struct Buffer {
    void* block;
    T* data;
    explicit Buffer(int64_t size) : block(std::calloc(size * sizeof(T) + 576, 1)) {
        if (!block) throw std::bad_alloc();
        data = (T*)(((uintptr_t)block + 63) & ~uintptr_t(63));
#if defined(MADV_HUGEPAGE)
        // Page faults would otherwise take much of a short run.
        if (size * sizeof(T) >= 1 << 21)
            madvise((void*)(((uintptr_t)block + 4095) & ~uintptr_t(4095)), size * sizeof(T) - 4096, MADV_HUGEPAGE);
#endif
    }
    Buffer(const Buffer&) = delete;
    ~Buffer() { std::free(block); }
};

// Writes the positions of the set bits to `out`, and returns their number.
inline int64_t list_bits(const uint8_t* flags, int64_t n, Index* out) {
    Index* const first = out;
    for (int64_t base = 0; base < n; base += 64) {
        uint64_t word;
        std::memcpy(&word, flags + base / 8, 8);
        if (n - base < 64) word &= (uint64_t(1) << (n - base)) - 1;
#if defined(__AVX512VBMI2__)
        const __m512i positions = _mm512_set_epi64(
            0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
            0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
        __m512i packed = _mm512_mask_compress_epi8(positions, word, positions);
        const int count = __builtin_popcountll(word);
        int done = 0;
        do {
            if constexpr (sizeof(Index) == 2) {
                const __m512i wide = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(packed));
                _mm512_storeu_si512(out + done, _mm512_add_epi16(wide, _mm512_set1_epi16(base)));
            } else {
                const __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
                _mm512_storeu_si512(out + done, _mm512_add_epi32(wide, _mm512_set1_epi32(base)));
            }
            packed = _mm512_alignr_epi64(packed, packed, 8 / sizeof(Index));
            done += 64 / sizeof(Index);
        } while (__builtin_expect(done < count, 0));
        out += count;
#else
        // Four at a time whether they exist or not, which spares most mispredicted branches.
        Index* const end = out + __builtin_popcountll(word);
        do {
            UNROLL for (int k = 0; k < 4; k++, word &= word - 1)
                *out++ = base + __builtin_ctzll(word | uint64_t(1) << 63);
        } while (word);
        out = end;
#endif
    }
    return out - first;
}

// The neurons that had an event, in order.
struct Spikes {
    Buffer<Index> list;
    int64_t count = 0;
    explicit Spikes(int64_t n) : list(n) {}
};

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

// How many chunks of synapses are fetched before they are needed.
constexpr int64_t AHEAD = 16;

// Writes first, first + step, ... for `count` chunks, and perhaps some more.
INLINE void list_chunks(int32_t* out, int32_t first, int32_t step, int64_t count) {
    typedef int32_t Eight __attribute__((vector_size(32), aligned(4)));
    Eight values = first + step * Eight{0, 1, 2, 3, 4, 5, 6, 7};
    int64_t done = 0;
    do {
        *(Eight*)(out + done) = values;
        values += 8 * step;
    } while ((done += 8) < count);
}

// A chunk's indices from a few wide loads, since loads are what limits delivery.
template <class T> struct Indices {
    static constexpr int BITS = 8 * sizeof(T), PER_WORD = 64 / BITS;
    uint64_t words[CHUNK / PER_WORD];
    INLINE explicit Indices(const T* from) {
        UNROLL for (int k = 0; k < CHUNK / PER_WORD; k++) std::memcpy(words + k, from + PER_WORD * k, 8);
    }
    INLINE int64_t operator[](int k) const {
        return words[k / PER_WORD] >> k % PER_WORD * BITS & ((uint64_t(1) << BITS) - 1);
    }
};

// Rows of synapses that spikes will reach in this step and later ones.
struct Row {
    int32_t begin, end, sender;
};
struct Queue {
    std::vector<std::vector<Row>> slots;
    int64_t now = 0;
    explicit Queue(int64_t size) : slots(size) {}
    INLINE void push(int64_t delay, Row row) {
        const int64_t slot = now + delay, size = slots.size();
        slots[slot < size ? slot : slot - size].push_back(row);
    }
    void advance() {
        slots[now].clear();
        if (++now == (int64_t)slots.size()) now = 0;
    }
    // `transit` has a delay, a position and a sender for each spike that is under way.
    void restart(const int32_t* transit, int64_t n) {
        for (auto& slot : slots) slot.clear();
        for (int64_t k = 0; k < n; k++, transit += 3)
            push(transit[0], {transit[1], transit[1] + 1, transit[2]});
    }
};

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

template <class T> void restore(T* to, const T* from, int64_t size) {
    std::memcpy(to, from, size * sizeof(T));
}
template <int K> void restore_lanes(double* to, const double* from, int64_t size) {
    for (int64_t i = 0; i < size; i++) std::fill_n(to + 8 * K * i, 8 * K, from[i]);
}
template <int K> void restore_lanes(uint8_t* to, const uint8_t* from, int64_t size) {
    for (int64_t i = 0; i < 8 * size; i++) std::memset(to + 8 * i, get(from, i) ? 0xff : 0, 8);
}

#define EXPORT extern "C" __attribute__((visibility("default")))
