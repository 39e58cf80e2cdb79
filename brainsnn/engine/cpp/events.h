// The ways to a list of spikes.

// Writes the positions of the set bits from `begin`, a multiple of 64, to `end`. Returns their number.
static int64_t list_bits(const uint8_t* flags, int64_t begin, int64_t end, int32_t* out) {
    int32_t* const first = out;
    // Which of 64 words have any bit is found first, as a test of each would be mispredicted.
    for (int64_t block = begin; block < end; block += 64 * 64) {
        const uint64_t* words = (const uint64_t*)(flags + block / 8);
        uint64_t used = 0;
        for (int64_t k = std::min<int64_t>(64, (end - block + 63) / 64); k--;)
            used = 2 * used + (words[k] != 0);
        for (; used; used &= used - 1) {
            const int64_t k = __builtin_ctzll(used), base = block + 64 * k;
            uint64_t word = words[k];
            if (end - base < 64) word &= (uint64_t(1) << (end - base)) - 1;
            // Four at a time whether they exist or not, for the same reason.
            int32_t* const next = out + __builtin_popcountll(word);
            do {
                UNROLL for (int j = 0; j < 4; j++, word &= word - 1)
                    *out++ = base + __builtin_ctzll(word | uint64_t(1) << 63);
            } while (word);
            out = next;
        }
    }
    return out - first;
}

void Support::list_spikes(const Event& event, const uint8_t* flags, const Step& at) const {
    Spikes& spikes = event.of(at);
    if (at.n_threads == 1) {
        spikes.count = list_bits(flags, 0, event.n, spikes.neurons);
        return;
    }
    // Two places in turn, since another thread may still be reading the last step's.
    int32_t* const posted = event.exchange + (spikes.turn ^= 1) * at.n_shares * event.stride;
    int32_t* const own = posted + at.thread * event.stride;
    own[0] = list_bits(flags, event.cuts[at.first_share], event.cuts[at.end_share], own + 1);
    wait_for_team(at);
    spikes.count = 0;
    for (int thread = 0; thread < at.n_threads; thread++) {
        const int32_t* part = posted + thread * event.stride;
        std::copy_n(part + 1, part[0], spikes.neurons + spikes.count);
        spikes.count += part[0];
    }
}

void Support::generate(const Generator& from, int64_t step, const Event& event, const Step& at) const {
    Spikes& spikes = event.of(at);
    if (from.period > 0) {
        step %= from.period;
        if (spikes.cursor > 0 && from.steps[spikes.cursor - 1] >= step) spikes.cursor = 0;
    }
    spikes.count = 0;
    for (; spikes.cursor < from.n_spikes && from.steps[spikes.cursor] <= step; spikes.cursor++)
        if (spikes.count < event.n) spikes.neurons[spikes.count++] = from.neurons[spikes.cursor];
}

// Skips from one candidate to the next at the highest chance, and thins them to their own.
void Support::draw_spikes(uint64_t stream, double chance, const double* chances, const Event& event,
                          const Step& at) const {
    Spikes& spikes = event.of(at);
    if (chances && spikes.highest_chance < 0) {
        spikes.highest_chance = 0;
        for (int64_t k = 0; k < event.n; k++)
            spikes.highest_chance = std::max(spikes.highest_chance, chances[k]);
    }
    const double highest = std::min(chances ? spikes.highest_chance : chance, 1.0);
    spikes.count = 0;
    if (!(highest > 0)) return;
    SplitMix random{stream};
    const double scale = 1 / std::log1p(-highest);
    for (double k = 0; (k += std::floor(std::log(1 - random.uniform()) * scale)) < event.n; k++)
        if (!chances || random.uniform() * highest < chances[int64_t(k)])
            spikes.neurons[spikes.count++] = k;
}
