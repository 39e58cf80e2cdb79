// Spikes on their way to synapses. `Index` is the type of a neuron's number.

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
