// What a generated kernel and the support library know of each other.
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "flags are read as bytes and as words");

#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")
#define EXPORT extern "C" __attribute__((visibility("default")))

// The synapses that are handled together, and the trials of a batch.
constexpr int64_t CHUNK = {{ CHUNK }}, LANES = {{ LANES }};
// How many chunks of synapses are fetched before they are needed.
constexpr int64_t AHEAD = 32;

// A value that a loop loads one turn before it needs it. A load may have to wait until all stores
// before it have their addresses, and would else hold up each turn whose own stores depend on it.
template <class T> struct Ahead {
    T value;
    INLINE explicit Ahead(T first) : value(first) {}
    INLINE T swap(T next) {
        const T present = value;
        value = next;
        return present;
    }
};

struct Team;
struct Queue;
struct Recorder;

// Where one thread stands. What ends one step runs with the start of the next, so that both can
// share a loop.
struct Step {
    int64_t number;
    bool ending, starting;
    // Whether this is the last step before Python looks again.
    bool last;
    // The call of Python after which the step goes on, or 0.
    int resume;
    // Each group is cut into shares, of which this thread has some.
    int thread, n_threads, first_share, end_share, n_shares;
    Team* team;

    INLINE Step alone() const {
        Step all = *this;
        all.first_share = 0, all.end_share = n_shares;
        return all;
    }
};

// The neurons that last had an event, and what the source of the event remembers.
struct Spikes {
    int32_t count, cursor, turn, unused;
    double highest_chance;
    int32_t neurons[];
};

// Each thread has its own list of all spikes, `stride` numbers after the one before.
struct Event {
    int64_t n, stride;
    int32_t *lists, *exchange;
    const int64_t* cuts;

    INLINE Spikes& of(const Step& at) const { return *(Spikes*)(lists + at.thread * stride); }
};

// The spikes of a SpikeGeneratorGroup, by step.
struct Generator {
    int64_t n_spikes, period;
    const int32_t *steps, *neurons;
};

// A trial's input, as `stride` words of flags for each step from `first` on.
struct Input {
    int64_t first, stride;
    const uint64_t* words;
};

// Synapses that lie side by side and are reached by one spike.
struct Segment {
    int32_t begin, end, sender, sent;
};

// The synapses that spikes reach now: first some segments, then whole chunks, after which
// two more may be read.
struct Arrivals {
    int64_t n_segments, n_chunks;
    const Segment* segments;
    const int32_t *chunks, *senders;
};

// The right ends of 256 layers of equal area under exp(-x * x / 2), and its height there.
struct Ziggurat {
    double width[257], height[257];
};

struct Support {
    Ziggurat ziggurat;

    virtual void wait_for_team(const Step&) const;
    virtual void list_spikes(const Event&, const uint8_t* flags, const Step&) const;
    virtual void generate(const Generator&, int64_t step, const Event&, const Step&) const;
    // Each neuron spikes with its own chance or, without `chances`, with the same one.
    virtual void draw_spikes(uint64_t stream, double chance, const double* chances, const Event&,
                             const Step&) const;
    virtual Arrivals arrivals(Queue*, int64_t tile, const Spikes&, bool with_senders) const;
    virtual void record(Recorder*, const Spikes&) const;
    virtual void record_lanes(Recorder*, const uint8_t* flags) const;
    // Room for recorded values, or null if memory has run out.
    virtual double* allocate(Recorder*, int64_t n_values) const;
    virtual double normal_from_edge(uint64_t bits) const;
    virtual double poisson(uint64_t bits, double mean) const;
};

// SplitMix64 (Steele, Lea and Flood 2014). Its output depends on a counter alone, so a draw is the
// same whichever thread or lane makes it.
constexpr uint64_t GOLDEN = 0x9e3779b97f4a7c15;
template <class T> INLINE T mix(T x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

struct SplitMix {
    typedef uint64_t result_type;
    uint64_t counter;
    static constexpr uint64_t min() { return 0; }
    static constexpr uint64_t max() { return UINT64_MAX; }
    INLINE uint64_t operator()() { return mix(counter += GOLDEN); }
    INLINE double uniform() { return int64_t((*this)() >> 11) * 0x1p-53; }
};
