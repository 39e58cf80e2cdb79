// Take steps in one thread or in several.

// Returns the number of a call that Python must make, or 0 at the end of the step.
typedef int (*Advance)(const void* arguments, const Step&);

// Arithmetic on subnormal numbers can be a hundred times slower, and every silent synapse decays
// into them. They count as zero while this lives.
struct FlushToZero {
#if defined(__SSE2__)
    const unsigned before = __builtin_ia32_stmxcsr();
    FlushToZero() { __builtin_ia32_ldmxcsr(before | 0x8040); }
    ~FlushToZero() { __builtin_ia32_ldmxcsr(before); }
#endif
};

template <class Condition> INLINE void spin_until(Condition met) {
    for (int spins = 0; !met(); spins++) {
        if (spins > 2000) std::this_thread::yield();
#if defined(__SSE2__)
        __builtin_ia32_pause();
#endif
    }
}

struct Team {
    struct alignas(128) Counter {
        std::atomic<int64_t> value{0};
    };
    Counter size, end, arrivals[{{ MOST_THREADS }}];
};

void Support::wait_for_team(const Step& at) const {
    Team::Counter* const arrivals = at.team->arrivals;
    const int64_t count = arrivals[at.thread].value.load(std::memory_order_relaxed) + 1;
    arrivals[at.thread].value.store(count, std::memory_order_release);
    for (int other = 0; other < at.n_threads; other++)
        spin_until([&] { return arrivals[other].value.load(std::memory_order_acquire) >= count; });
}

struct Position {
    int64_t step, call;
};

static Position take_steps(Advance advance, const void* arguments, Position from, Team& team,
                           int thread, int n_shares, double seconds) {
    const FlushToZero flush;
    spin_until([&] { return team.size.value.load() > 0; });
    const int size = team.size.value.load();
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    Step at = {from.step, false, true, false, int(from.call), thread, size,
               thread * n_shares / size, (thread + 1) * n_shares / size, n_shares, &team};
    for (;; at.number++, at.ending = true, at.resume = 0) {
        const int64_t end = team.end.value.load(std::memory_order_relaxed);
        at.starting = at.number < end;
        at.last = at.number + 1 == end;
        // Threads meet in every step, so all will know by the next one that it is the last.
        // Alone, a look at the clock can cost as much as a step, so looks grow rarer.
        const int64_t between_looks = size > 1 ? 1 : at.number - from.step < 4096 ? 16 : 256;
        const bool look = thread == 0 && at.number + 2 < end && !(at.number & (between_looks - 1));
        if (look && std::chrono::steady_clock::now() > deadline) team.end.value = at.number + 2;
        const int call = advance(arguments, at);
        if (call || !at.starting) return {at.number, call};
    }
}

// Moves `position` on to the step `end` or to a call, or as far as it gets in about `seconds`.
EXPORT void run(Advance advance, const void* arguments, Position* position, int64_t end,
                int64_t n_threads, int64_t n_shares, double seconds) {
    Team team;
    team.end.value = end;
    std::vector<std::thread> others;
    try {
        for (int thread = 1; thread < n_threads; thread++)
            others.emplace_back(take_steps, advance, arguments, *position, std::ref(team), thread,
                                int(n_shares), seconds);
    } catch (const std::exception&) {
        // Fewer threads give the same result.
    }
    team.size.value = others.size() + 1;
    *position = take_steps(advance, arguments, *position, team, 0, n_shares, seconds);
    for (std::thread& other : others) other.join();
}
