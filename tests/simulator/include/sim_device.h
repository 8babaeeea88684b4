// What a kernel's body can use: CUDA's qualifiers, indices, barrier, atomics
// and float4.
#pragma once

#include <cstddef>

#define SIMULATED_CUDA 1

#define __global__ inline __attribute__((always_inline))
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
// Blocks run one after another, so one copy serves them all. The section lets
// the simulator fill it with junk before each.
#define __shared__ static __attribute__((section("sim_shared")))

struct uint3 {
    unsigned x, y, z;
};

struct dim3 {
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    unsigned x, y, z;
};

// Thread-local only because g++ does not instrument those.
extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads(int line = __builtin_LINE());

namespace sim {
void copy16(void* to, const void* from);
void noteAtomic(const void* address, size_t bytes);
}  // namespace sim

// A host compiler would split a copy into four loads, and hide a misaligned
// address. This one stays a single 16-byte access.
struct float4 {
    float4() = default;
    float4(float a, float b, float c, float d) : x(a), y(b), z(c), w(d) {}
    float4(const float4& other) { sim::copy16(this, &other); }
    float4& operator=(const float4& other) {
        sim::copy16(this, &other);
        return *this;
    }
    float x, y, z, w;
};

inline float4 make_float4(float x, float y, float z, float w) {
    return {x, y, z, w};
}

#define SIM_UNWATCHED __attribute__((no_sanitize("address", "kernel-address")))

// Threads change places only at a barrier, so a plain add is atomic.
template <class T, class U>
SIM_UNWATCHED T atomicAdd(T* address, U value) {
    sim::noteAtomic(address, sizeof(T));
    const T old = *address;
    *address = old + T(value);
    return old;
}
