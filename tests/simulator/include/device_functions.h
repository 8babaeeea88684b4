// Barriers, fences, the device's clock, and the integer and casting intrinsics.
#pragma once

#define SIM_UNWATCHED __attribute__((no_sanitize("address", "kernel-address")))
#define SIM_LINE int line = __builtin_LINE()

void __syncthreads(SIM_LINE);
int __syncthreads_count(int vote, SIM_LINE);
int __syncthreads_and(int vote, SIM_LINE);
int __syncthreads_or(int vote, SIM_LINE);

void __threadfence();
inline void __threadfence_block() {
    __threadfence();
}
inline void __threadfence_system() {
    __threadfence();
}

long long clock64();
void __nanosleep(unsigned nanoseconds);
void __trap();

template <class T>
[[gnu::always_inline]] inline T __ldg(const T* address) {
    return *address;
}

inline int __popc(unsigned x) {
    return __builtin_popcount(x);
}
inline int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}
inline int __ffs(int x) {
    return __builtin_ffs(x);
}
inline int __ffsll(long long x) {
    return __builtin_ffsll(x);
}
inline int __clz(int x) {
    return x == 0 ? 32 : __builtin_clz(unsigned(x));
}
inline int __clzll(long long x) {
    return x == 0 ? 64 : __builtin_clzll(x);
}

inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) {
        reversed = reversed << 1 | (x >> bit & 1);
    }
    return reversed;
}
inline unsigned __brev(unsigned x) {
    return unsigned(__brevll(x) >> 32);
}

inline unsigned __umul24(unsigned x, unsigned y) {
    return (x & 0xFFFFFF) * (y & 0xFFFFFF);
}
inline int __mul24(int x, int y) {
    return int(long(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8));
}
inline int __mulhi(int x, int y) {
    return int(long(x) * y >> 32);
}
inline unsigned __umulhi(unsigned x, unsigned y) {
    return unsigned(1UL * x * y >> 32);
}
inline unsigned long long __umul64hi(unsigned long long x,
                                     unsigned long long y) {
    return static_cast<unsigned long long>(__uint128_t(x) * y >> 64);
}
inline unsigned __sad(int x, int y, unsigned z) {
    return unsigned(__builtin_labs(long(x) - y)) + z;
}
inline unsigned __usad(unsigned x, unsigned y, unsigned z) {
    return (x < y ? y - x : x - y) + z;
}

#define SIM_SAME_BITS(To, name, From)       \
    inline To name(From x) {                \
        To y;                               \
        __builtin_memcpy(&y, &x, sizeof y); \
        return y;                           \
    }
SIM_SAME_BITS(int, __float_as_int, float)
SIM_SAME_BITS(unsigned, __float_as_uint, float)
SIM_SAME_BITS(float, __int_as_float, int)
SIM_SAME_BITS(float, __uint_as_float, unsigned)
SIM_SAME_BITS(long long, __double_as_longlong, double)
SIM_SAME_BITS(double, __longlong_as_double, long long)
