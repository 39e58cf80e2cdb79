// Sort synapses by tile and row. A row has one sender and one delay; a tile is a range of targets.

struct Synapses {
    int64_t n, n_rows;
    const int32_t *rows, *targets;
    // The tile of each 64 targets.
    const int32_t* tiles;

    // Calls `visit(segment, begin, end)` for each run of synapses that belong to one segment.
    template <class Visit> INLINE void runs(Visit visit) const {
        for (int64_t begin = 0, end; begin < n; begin = end) {
            const int32_t row = rows[begin], tile = tiles[targets[begin] >> 6];
            for (end = begin + 1; end < n && rows[end] == row && tiles[targets[end] >> 6] == tile;) end++;
            visit(tile * (n_rows + 1) + row, begin, end);
        }
    }
};

// Numbers the pairs of sender and delay, going through the synapses in an `order` that keeps each
// sender's together, or as they are. `seen` has room for every delay, and starts at -1.
EXPORT int64_t number_rows(int64_t n, const int64_t* order, const int32_t* senders, const double* delays,
                           double dt, int32_t* seen, int32_t* rows, int32_t* row_delays, int32_t* rows_of_sender) {
    int32_t n_rows = 0, sender = -1, first_row = 0;
    for (int64_t k = 0; k < n; k++) {
        const int64_t synapse = order ? order[k] : k;
        if (senders[synapse] != sender) sender = senders[synapse], first_row = n_rows;
        const int32_t delay = delays[synapse] / dt + 0.5;
        if (seen[delay] < first_row) {
            row_delays[seen[delay] = n_rows++] = delay;
            rows_of_sender[sender]++;
        }
        rows[synapse] = seen[delay];
    }
    return n_rows;
}

EXPORT void count_segments(const Synapses* synapses, int32_t* lengths) {
    synapses->runs([&](int64_t segment, int64_t begin, int64_t end) { lengths[segment] += end - begin; });
}

// Puts each synapse's receiver at the next place of its segment, and notes that place if asked.
template <class Index>
static void place(const Synapses& synapses, const int32_t* receivers, int32_t* next, Index* placed, int32_t* places) {
    synapses.runs([&](int64_t segment, int64_t begin, int64_t end) {
        const int64_t shift = next[segment] - begin;
        next[segment] += end - begin;
        for (int64_t k = begin; k < end; k++) placed[k + shift] = receivers[k];
        if (places)
            for (int64_t k = begin; k < end; k++) places[k] = k + shift;
    });
}

EXPORT void place_synapses(const Synapses* synapses, const int32_t* receivers, int32_t* next, void* placed,
                           int64_t index_bytes, int32_t* places) {
    if (index_bytes == 2) place(*synapses, receivers, next, (uint16_t*)placed, places);
    else place(*synapses, receivers, next, (int32_t*)placed, places);
}

// Gives each synapse the `next` place of its neuron, whose places are a chunk apart.
EXPORT void place_in_slices(int64_t n, const int32_t* neurons, int32_t* next, int32_t* places) {
    for (int64_t k = 0; k < n; k++) places[k] = next[neurons[k]], next[neurons[k]] += CHUNK;
}

template <class Index> static bool repeats(const Index* receivers, int64_t n) {
    for (const Index* chunk = receivers; chunk < receivers + n; chunk += CHUNK) {
        bool found = false;
        UNROLL for (int k = 1; k < CHUNK; k++)
            UNROLL for (int j = 0; j < k; j++) found |= chunk[j] == chunk[k];
        if (found) return true;
    }
    return false;
}

// Whether any chunk reaches a receiver twice.
EXPORT int64_t has_repeats(const void* receivers, int64_t index_bytes, int64_t n) {
    return index_bytes == 2 ? repeats((const uint16_t*)receivers, n) : repeats((const int32_t*)receivers, n);
}
