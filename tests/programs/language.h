// The ways to declare a kernel, launch it, and declare its variables.
#pragma once

#include <cuda.h>
#include <device_launch_parameters.h>

#include <cassert>

#include "array.h"

template <class T, int kFactor = 2>
__global__ void scale(T* x) {
    x[threadIdx.x] *= kFactor;
}

namespace kernels {
static __global__ void put(int* x, int value = 7) {
    *x = value;
}
static __global__ void __launch_bounds__(32) put(float* x) {
    *x = 0.5F;
}
}  // namespace kernels

struct Line {
    int slope, offsets[40];
    __host__ __device__ int operator()(int x) const {
        return slope * x + offsets[39];
    }
};

template <class Function>
__global__ void applyTo(int* x, const int* fallback, Function f) {
    x += threadIdx.x;  // each thread has its own arguments
    *x = fallback != nullptr ? *fallback : f(*x);
}

const Line sim = {10, {}};  // a name that the simulator must leave free

#define LAUNCH_ONE(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

TEST(launchesDeduceOverloadAndDefault) {
    const Array x(Ints{1, 2, 3, 4});
    const Array<float> y(1);
    scale<<<1, 4>>>(x.d);
    // clang-format off
    scale<int, (6 >> 1)><<<dim3(1), 8 >> 2>>>(x.d);
    CHECK(x.read() == (Ints{6, 12, 6, 8}));
#ifdef __CUDA__  // clang's own CUDA, which lints this file, wants no spaces
    ::kernels::put<<<1, 1>>>(x.d);
#else
    ::kernels::put << < 1, 1 >> > (x.d);
#endif
    // clang-format on
    LAUNCH_ONE(kernels::put, y.d);
    void (*const table[])(int*, int) = {kernels::put, addTo};
    table[1]<<<1, 2>>>(x.d + 2, 1);
    CHECK(x.read() == (Ints{7, 12, 7, 9}) && y.read()[0] == 0.5F);
    Line line = sim;
    line.offsets[39] = 1;
    applyTo<<<1, 4>>>(x.d, NULL, line);  // NOLINT(modernize-use-nullptr)
    applyTo<<<1, 1>>>(x.d, 0, line);     // NOLINT(modernize-use-nullptr)
    CHECK(x.read() == (Ints{711, 121, 71, 91}));
    CHECK(std::string("k<<<1, 1>>>()").size() == 13);
}

template <class T>
__global__ void reverse(T* x) {
    extern __shared__ __align__(8) unsigned char raw[];
    __shared__ T first, pair[2];
    T* tile = reinterpret_cast<T*>(raw);
    tile[threadIdx.x] = x[threadIdx.x];
    if (threadIdx.x == 0) {
        first = pair[1] = x[0];
    }
    __syncthreads();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] + first - pair[1];
}

TEST(L2_dynamicSharedMemoryPast48KiBMustBeAskedFor) {
    const Array x(Ints{1, 2, 3});
    reverse<<<1, 3, 3 * sizeof(int)>>>(x.d);
    CHECK(x.read() == (Ints{3, 2, 1}));
    reverse<<<1, 3, 60 << 10>>>(x.d);
    CHECK(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(
        reverse<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
    reverse<<<1, 3, 60 << 10>>>(x.d);
    CHECK(x.read() == (Ints{1, 2, 3}));
}

__constant__ int weights[] = {1, 2, 3}, bias;
__device__ int launches = 100;
__device__ const int kTwo = 2;

__global__ void weigh(int* x) {
    x[threadIdx.x] = kTwo * weights[threadIdx.x] + bias;
    if (threadIdx.x == 0) {
        launches++;
    }
}

inline int launchesSoFar() {
    int count = 0;
    OK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
    return count;
}

TEST(M8_symbolsAreReachedThroughTheRuntime) {
    const Array x(3);
    const int ten = 10;
    OK(cudaMemcpyToSymbol(weights, &ten, sizeof ten, sizeof(int)));
    OK(cudaMemcpyToSymbolAsync(bias, &ten, sizeof ten));
    weigh<<<1, 3>>>(x.d);
    CHECK(x.read() == (Ints{12, 30, 16}) && launchesSoFar() == 101);
    void* address = nullptr;
    size_t bytes = 0;
    OK(cudaGetSymbolAddress(&address, launches));
    addTo<<<1, 1>>>(static_cast<int*>(address), 5);
    OK(cudaGetSymbolSize(&bytes, weights));
    CHECK(launchesSoFar() == 106 && bytes == 12);
    CHECK(cudaMemcpyToSymbol(bias, &ten, 4, 4) == cudaErrorInvalidValue);
    CHECK(cudaMemcpyToSymbol("bias", &ten, 4) == cudaErrorInvalidSymbol);
}

TEST(M8_eachDeviceHasItsOwnCopyOfASymbol) {
    simulate("strict=no");  // setting it on one device earns a warning
    needGpus(2);
    const Array first(3);
    const int ten = 10;
    OK(cudaMemcpyToSymbol(bias, &ten, sizeof ten));
    weigh<<<1, 3>>>(first.d);
    weigh<<<1, 3>>>(first.d);
    CHECK(first.read()[0] == 12 && launchesSoFar() == 102);
    OK(cudaSetDevice(1));
    const Array second(3);
    weigh<<<1, 3>>>(second.d);
    CHECK(second.read()[0] == 2 && launchesSoFar() == 101);
}

const std::string kAssertLine = LINE_BELOW(3);
__global__ void speak(int limit) {
    printf("thread %u of %d\n", threadIdx.x, warpSize);
    assert(int(threadIdx.x) < limit);
}

TEST(E3_aKernelPrintsAndAsserts) {
    const Outcome outcome = tryOut([] {
        needGpus(1);
        speak<<<1, 2>>>(2);
        OK(cudaDeviceSynchronize());
        speak<<<1, 3>>>(2);
        CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
        CHECK(cudaFree(nullptr) == cudaErrorAssert);
    });
    if (outcome.code == kSkipped) {
        skip("no GPU");
    }
    CHECK(outcome.code == 0 && outcome.has("thread 0 of 32\nthread 1 of 32\n"));
    CHECK(outcome.has(
        "thread: [2,0,0] Assertion `int(threadIdx.x) < limit` failed"));
    CHECK(outcome.has(kAssertLine + ": "));
}
