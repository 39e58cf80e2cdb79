// A kernel's memory, and its link to Python.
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
