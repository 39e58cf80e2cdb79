// Spikes on their way to synapses.

struct Rows {
    int64_t n_tiles, n_rows;
    // Where each tile's rows start, and then where its last one ends.
    const int32_t* starts;
    // Each sender's first row and each row's delay in steps; without them, one row and `delay`.
    const int32_t *first_rows, *delays;
    int64_t delay;
    // Whether rows are padded to whole chunks.
    int64_t chunked;
};

struct Queue {
    // A tile belongs to one thread at a time.
    struct alignas(128) Tile {
        std::vector<std::vector<Segment>> slots;
        std::vector<Segment> due;
        std::vector<int32_t> chunks, senders;
        int64_t now = 0, n_events = 0, room = -1;
        int32_t clock = 0;
        bool out_of_memory = false;

        INLINE std::vector<Segment>& after(int64_t delay) {
            const int64_t slot = now + delay, size = slots.size();
            return slots[slot < size ? slot : slot - size];
        }
        // Makes room for `n_chunks`, and for what is written and fetched beyond them.
        __attribute__((noinline)) int64_t grow(int64_t n_chunks) {
            chunks.resize(2 * (n_chunks + AHEAD + 8));
            senders.resize(chunks.size());
            return room = chunks.size() - AHEAD - 8;
        }
    };
    const Rows rows;
    std::vector<Tile> tiles;
};

Arrivals Support::arrivals(Queue* queue, int64_t number, const Spikes& spikes, bool with_senders) const {
    const Rows& rows = queue->rows;
    Queue::Tile& tile = queue->tiles[number];
    const int32_t *starts = rows.starts + number * (rows.n_rows + 1), *const last = spikes.neurons + spikes.count;
    int64_t n_chunks = 0, n_segments = 0, room = tile.room;
    int32_t *chunks = tile.chunks.data(), *senders = tile.senders.data();
    // One list of chunks has no ends of rows to mispredict, and tells what to fetch ahead.
    const auto list_chunks = [&](int32_t begin, int32_t end, int32_t sender) __attribute__((always_inline)) {
        typedef int32_t Eight __attribute__((vector_size(32), aligned(4)));
        const int64_t total = n_chunks + uint32_t(end - begin) / CHUNK;
        if (__builtin_expect(total > room, 0))
            room = tile.grow(total), chunks = tile.chunks.data(), senders = tile.senders.data();
        Eight values = begin + int32_t(CHUNK) * Eight{0, 1, 2, 3, 4, 5, 6, 7};
        do {
            *(Eight*)(chunks + n_chunks) = values;
            if (with_senders) *(Eight*)(senders + n_chunks) = sender + Eight{};
            values += int32_t(8 * CHUNK);
        } while ((n_chunks += 8) < total);
        n_chunks = total;
    };
    try {
        if (rows.chunked && tile.slots.size() == 1 && tile.slots[0].empty()) {
            // Four at a time, for the reason given at `Ahead`.
            const int32_t* sender = spikes.neurons;
            for (; sender + 4 <= last; sender += 4) {
                int32_t four[4], begins[4], ends[4];
                UNROLL for (int k = 0; k < 4; k++)
                    four[k] = sender[k], begins[k] = starts[four[k]], ends[k] = starts[four[k] + 1];
                UNROLL for (int k = 0; k < 4; k++) list_chunks(begins[k], ends[k], four[k]);
            }
            for (; sender < last; sender++) list_chunks(starts[*sender], starts[*sender + 1], *sender);
        } else {
            for (const int32_t* sender = spikes.neurons; sender < last; sender++) {
                const int32_t first = rows.delays ? rows.first_rows[*sender] : *sender;
                const int32_t end = rows.delays ? rows.first_rows[*sender + 1] : *sender + 1;
                for (int32_t row = first; row < end; row++)
                    if (starts[row] < starts[row + 1])
                        tile.after(rows.delays ? rows.delays[row] : rows.delay)
                            .push_back({starts[row], starts[row + 1], *sender, tile.clock});
            }
            tile.due.clear();
            tile.due.swap(tile.slots[tile.now]);
            if (++tile.now == int64_t(tile.slots.size())) tile.now = 0;
            tile.clock++;
            // Single synapses that Brian2 left in transit come first.
            for (const Segment& segment : tile.due)
                if (rows.chunked && segment.end - segment.begin >= CHUNK)
                    list_chunks(segment.begin, segment.end, segment.sender);
                else
                    n_segments++, tile.n_events += segment.end - segment.begin;
        }
    } catch (const std::bad_alloc&) {
        tile.out_of_memory = true;
    }
    if (n_chunks) chunks[n_chunks] = chunks[n_chunks + 1] = chunks[0];
    tile.n_events += CHUNK * n_chunks;
    return {n_segments, n_chunks, tile.due.data(), tile.chunks.data(), tile.senders.data()};
}

EXPORT Queue* new_queue(const Rows* rows) try {
    return new Queue{*rows, std::vector<Queue::Tile>(rows->n_tiles)};
} catch (const std::bad_alloc&) {
    return nullptr;
}

EXPORT void delete_queue(Queue* queue) { delete queue; }

struct InTransit {
    int32_t delay, tile;
    Segment segment;
};

// Empties the queue, makes room for delays below `n_delays`, and puts in `transit`.
EXPORT void fill_queue(Queue* queue, int64_t n_delays, const InTransit* transit, int64_t n) try {
    for (Queue::Tile& tile : queue->tiles) {
        tile.slots.resize(n_delays);
        for (std::vector<Segment>& slot : tile.slots) slot.clear();
        tile.now = tile.clock = tile.n_events = 0;
    }
    for (const InTransit* each = transit; each < transit + n; each++)
        queue->tiles[each->tile].slots[each->delay].push_back(each->segment);
} catch (const std::bad_alloc&) {
    queue->tiles[0].out_of_memory = true;
}

// Counts the segments in transit, and writes them out if there is a place.
EXPORT int64_t read_queue(Queue* queue, InTransit* out) {
    int64_t count = 0;
    for (int32_t number = 0; number < int32_t(queue->tiles.size()); number++) {
        Queue::Tile& tile = queue->tiles[number];
        for (int32_t delay = 0; delay < int32_t(tile.slots.size()); delay++)
            for (const Segment& segment : tile.after(delay)) {
                if (out) out[count] = {delay, number, segment};
                count++;
            }
    }
    return count;
}

// The synaptic events since the queue was filled, or -1 if memory has run out.
EXPORT int64_t count_events(const Queue* queue) {
    int64_t count = 0;
    for (const Queue::Tile& tile : queue->tiles) {
        if (tile.out_of_memory) return -1;
        count += tile.n_events;
    }
    return count;
}
