// What nvcc supplies unasked. Each kernel writes its results in a row.
#pragma once

#include <math_constants.h>

#include <type_traits>

#include "array.h"

template <class T, size_t kCount>
__device__ void report(T* out, const T (&values)[kCount]) {
    for (size_t k = 0; k < kCount; k++) {
        out[k] = values[k];
    }
}

__global__ void floatMaths(float* out, float four) {
    float sine = 0, cosine = 0;
    __sincosf(CUDART_PI_F / four, &sine, &cosine);
    report(out,
           {sqrtf(four), rsqrtf(four), __expf(__logf(four)), __powf(four, 1.5F),
            __fdividef(1, four), sine * cosine, sinpif(2 / four),
            __saturatef(four), min(four, 1.F), max(CUDART_NAN_F, four),
            fmaf(four, 2, 1), norm3df(four, four, 2), float(rsqrt(16.0)),
            __int_as_float(0x40400000)});
}

__global__ void integerMaths(int* out, int twelve) {
    const auto u = unsigned(twelve);
    report(out, {__popc(u), __clz(twelve), __clz(twelve - 12), __ffs(twelve),
                 int(__brev(u) >> 28), __mul24(-twelve, 3),
                 int(__umulhi(u << 28, 16)), min(twelve, -1), int(min(u, -1)),
                 abs(-twelve), __float_as_int(1.F) >> 23, __float2int_rn(2.5F),
                 __float2int_rd(-0.5F), __float2int_rz(float(twelve) * 1e20F),
                 __ldg(&out[15])});
}

TEST(maths) {
    const std::vector<float> want = {2, 0.5, 4, 8, 0.25, 0.5,  1,
                                     1, 1,   4, 9, 6,    0.25, 3};
    const Array<float> x(want.size());
    floatMaths<<<1, 1>>>(x.d, 4);
    const std::vector<float> got = x.read();
    for (size_t k = 0; k < want.size(); k++) {
        CHECK_NEAR(got[k], want[k], 1e-4);
    }
    const Array y(counting(16));
    integerMaths<<<1, 1>>>(y.d, 12);
    CHECK(y.read() == (Ints{2, 28, 32, 3, 3, -36, 12, -1, 12, 12, 127, 2, -1,
                            INT_MAX, 15, 15}));
}

#ifndef __CUDA__  // clang's own CUDA, which lints this file, has no host min
// What min gives for two types, or void if the call is refused.
template <class A, class B>
auto minOf(A a, B b) -> decltype(min(a, b));
void minOf(...);

template <class A, class B, class Result>
constexpr bool kMinGives = std::is_same_v<decltype(minOf(A(), B())), Result>;

static_assert(kMinGives<short, char, int> &&
              kMinGives<int, unsigned, unsigned>);
static_assert(kMinGives<long, long, long> && kMinGives<size_t, long, size_t>);
static_assert(kMinGives<long long, unsigned long long, unsigned long long>);
static_assert(kMinGives<float, float, float> &&
              kMinGives<float, double, double>);
static_assert(kMinGives<float, int, void> && kMinGives<int, double, void>);
static_assert(kMinGives<size_t, int, void> && kMinGives<long, long long, void>);
#endif

struct Body {
    char tag;
    double2 place;
    float3 speed;
    uchar4 colour;
};

__global__ void advance(Body* bodies, int4* sums) {
    Body b = bodies[threadIdx.x];
    const float2 step = make_float2(b.speed.x, b.speed.z);
    b.place = make_double2(b.place.x + step.x, b.place.y + step.y);
    bodies[threadIdx.x] = b;
    const dim3 size = blockDim;
    sums[threadIdx.x] = make_int4(b.colour.w, int(size.x), int(size.y), 0);
}

TEST(vectorTypes) {
    static_assert(sizeof(Body) == 48 && alignof(float2) == 8 &&
                  alignof(short4) == 8 && sizeof(uint3) == 12);
    const Array bodies(std::vector<Body>(
        2, {'b', {1, 2}, make_float3(3, 4, 5), {6, 7, 8, 9}}));
    const Array<int4> sums(2);
    advance<<<1, 2>>>(bodies.d, sums.d);
    const double2 place = bodies.read()[1].place;
    const int4 sum = sums.read()[1];
    CHECK(place.x == 4 && place.y == 7 && sum.x == 9 && sum.y == 2 &&
          sum.z == 1);
}

__global__ void everyAtomic(int* x, double* total) {
    const int i = globalIndex();
    atomicAdd(&x[0], 2);
    atomicSub(&x[1], 1);
    atomicMin(&x[2], 5 - i);
    if (i > x[3]) {  // a plain look first is a common saving
        atomicMax(&x[3], i);
    }
    atomicOr(&x[4], 1 << i % 4);
    atomicAnd(&x[5], ~(1 << i % 2));
    atomicXor(&x[6], i + 1);
    atomicInc(reinterpret_cast<unsigned*>(&x[7]), 9);
    atomicDec(reinterpret_cast<unsigned*>(&x[8]), 9);
    atomicAdd(total, 0.25);
}

// A maximum of floats built on atomicCAS, and a sum under a lock.
__global__ void byHand(float* most, int* lock, volatile int* sum) {
    int* bits = reinterpret_cast<int*>(most);
    for (int seen = *bits, expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(bits, expected,
                         __float_as_int(fmaxf(__int_as_float(expected),
                                              float(globalIndex()))));
    }
    if (threadIdx.x == 0) {
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        *sum = *sum + int(blockIdx.x);
        __threadfence();
        atomicExch(lock, 0);
    }
}

TEST(atomics) {
    const Array x(Ints{0, 0, 0, 0, 0, 7, 0, 0, 0}), locked(2);
    const Array<double> total(1);
    const Array<float> most(1);
    everyAtomic<<<2, 32>>>(x.d, total.d);
    CHECK(x.read() == (Ints{128, -64, -58, 63, 15, 4, 64, 4, 6}) &&
          total.read()[0] == 16);
    byHand<<<4, 32>>>(most.d, locked.d, locked.d + 1);
    CHECK(most.read()[0] == 127 && locked.read() == (Ints{0, 6}));
}

constexpr unsigned kWholeWarp = 0xFFFFFFFF;
constexpr int kWarpResults = 13;

__global__ void warpCalls(int* out) {
    const int me = int(threadIdx.y * blockDim.x + threadIdx.x),
              lane = me % warpSize;
    const unsigned low = __ballot_sync(kWholeWarp, lane < 4);
    const unsigned active = __activemask();
    int few = -1;
    if (lane < 4) {
        few = int(__shfl_xor_sync(low, double(me), 3));
    }
    __syncwarp();
    report(out + me * kWarpResults,
           {__shfl_sync(kWholeWarp, me, 9, 8),
            __shfl_up_sync(kWholeWarp, me, 2, 16),
            __shfl_down_sync(kWholeWarp, me, 3),
            __shfl_xor_sync(kWholeWarp, me, 8, 8), int(low), int(active), few,
            __any_sync(kWholeWarp, me == 40), __all_sync(kWholeWarp, me != 40),
            int(__match_any_sync(kWholeWarp, lane / 4)),
            __syncthreads_count(me % 4 == 0), __syncthreads_and(me > 0),
            __syncthreads_or(me == 63)});
}

__global__ void shuffleFromTheDeparted(int* out) {
    if (threadIdx.x < 20) {
        out[threadIdx.x] = __shfl_down_sync(kWholeWarp, int(threadIdx.x), 16);
    }
}

TEST(L6_aLaneThatHasReturnedIsNotWaitedFor) {
    const Array out(20);
    shuffleFromTheDeparted<<<1, 32>>>(out.d);
    CHECK(out.read()[3] == 19);
}

TEST(L6_shufflesAndVotes) {
    const Array out(64 * kWarpResults);
    warpCalls<<<1, dim3(16, 4)>>>(out.d);
    const Ints all = out.read();
    const auto of = [&all](long thread) {
        return Ints(all.begin() + thread * kWarpResults,
                    all.begin() + (thread + 1) * kWarpResults);
    };
    CHECK(of(1) == (Ints{1, 1, 4, 1, 15, -1, 2, 0, 1, 15, 16, 0, 1}));
    CHECK(of(62) ==
          (Ints{57, 60, 62, 54, 15, -1, -1, 1, 0, int(0xF0000000), 16, 0, 1}));
}
