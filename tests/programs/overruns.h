// Simulator only: the overruns of ordinary arrays, and other ways to crash.
#pragma once

#include <thread>

#include "array.h"

// So that the compiler cannot see a mistake coming.
inline int unknown(int value) {
    const volatile int hidden = value;
    return hidden;
}

const std::string kCopyLine = "line " + std::to_string(__LINE__ + 2);
inline void copy100Ints(void* to, const void* from) {
    cudaMemcpy(to, from, 400, cudaMemcpyDefault);
}

const std::string kFillLine = LINE_BELOW(3);
inline void overfill() {
    Ints host(25);
    std::fill_n(host.data(), unknown(100), unknown(1));
}

int shortGlobal[99];

TEST(M3_aHostBufferIsShorterThanItsCopy) {
    const auto endsAfter = [](int bytes, void (*copy)(int*)) {
        return stops("M3", [copy] { copy(freshInts(100)); }) &&
               said({kCopyLine, "400 bytes",
                     "after " + std::to_string(bytes) + "."});
    };
    // NOLINTBEGIN(clang-analyzer-*): the run stops first
    CHECK(endsAfter(100, [](int* d) { copy100Ints(malloc(100), d); }));
    CHECK(said({"times sizeof"}));
    CHECK(endsAfter(399, [](int* d) { copy100Ints(d, calloc(399, 1)); }));
    CHECK(endsAfter(4, [](int* d) { copy100Ints(new int(100), d); }));
    CHECK(endsAfter(64, [](int* d) { copy100Ints(aligned_alloc(64, 64), d); }));
    // NOLINTEND(clang-analyzer-*)
    CHECK(endsAfter(396, [](int* d) { copy100Ints(d, Ints(100).data() + 1); }));
    CHECK(said({"where the copy starts"}) && !said({"sizeof"}));
    CHECK(endsAfter(396, [](int* d) { copy100Ints(shortGlobal, d); }));
    CHECK(endsAfter(40, [](int* d) {
        int local[10];
        copy100Ints(local, d);
    }));
    CHECK(endsAfter(8, [](int* d) {
        int* pointer = nullptr;
        copy100Ints(static_cast<void*>(&pointer), d);
    }));
    CHECK(endsAfter(50, [](int* d) { copy100Ints(alloca(unknown(50)), d); }));
    CHECK(stops("M3: cudaMemcpy2D", [] {
        cudaMemcpy2D(Ints(7).data(), 16, freshInts(8), 16, 16, 2,
                     cudaMemcpyDefault);
    }));
    CHECK(stops("M3: the host wrote outside", overfill) && said({kFillLine}));
    CHECK(!said({"sizeof"}));
}

// Room for one result, and a pointer to the place after it.
template <class T>
T* secondOfOne() {
    static std::vector<T> table(1);
    return table.data() + unknown(1);
}

TEST(M3_aCallStoresItsResultPastTheEndOfATable) {
    const std::pair<std::string, void (*)()> calls[] = {
        {"cudaMalloc", [] { cudaMalloc(secondOfOne<int*>(), 4); }},
        {"cudaMalloc",
         [] {  // half of the pointer fits
             Ints small(3);
             cudaMalloc(reinterpret_cast<int**>(small.data()) + 1, 4);
         }},
        {"cudaMallocHost",
         [] {
             int* local[1];
             cudaMallocHost(local + unknown(1), 4);
         }},
        {"cudaMallocAsync",
         [] { cudaMallocAsync(secondOfOne<int*>(), 4, nullptr); }},
        {"cudaStreamCreate",
         [] { cudaStreamCreate(secondOfOne<cudaStream_t>()); }},
        {"cudaEventCreate",
         [] { cudaEventCreate(secondOfOne<cudaEvent_t>()); }},
        {"cudaGetDeviceProperties",
         [] { cudaGetDeviceProperties(secondOfOne<cudaDeviceProp>(), 1); }},
        {"cudaDeviceCanAccessPeer",
         [] { cudaDeviceCanAccessPeer(secondOfOne<int>(), 0, 1); }}};
    for (const auto& [name, mistake] : calls) {
        CHECK(stops("M3: " + name + " at line", mistake) &&
              said({"past the end of a host array"}));
    }
    int** table = nullptr;
    CHECK(stops("M3: the host went out of bounds of pinned", [&] {
        OK(cudaMallocHost(&table, sizeof(int*)));
        cudaMalloc(&table[1], 4);
    }));
    CHECK(stops("O7: the host touched device 0's memory", [&] {
        OK(cudaMalloc(&table, sizeof(int*)));
        cudaMalloc(&table[0], 4);
    }));
    CHECK(said({"the result of cudaMalloc at line"}));
}

const std::string kLocalLine = LINE_BELOW(2);
__device__ inline void setAt(int* array, int index) {
    array[index] = index;
}

__global__ void strayFromALocalArray(int* x, int index) {
    int mine[6] = {};
    setAt(mine, index);
    *x = mine[*x];
}

__global__ void loopOneTooFar(int* x) {
    int mine[4];
    for (int k = 0; k <= x[5]; k++) {
        mine[k] = x[k];
    }
    *x = mine[x[1]];
}

__device__ const int kTable[3] = {1, 2, 3};

__global__ void lookUp(int* x) {
    *x = kTable[*x];
}

TEST(M3_aKernelLeavesALocalArray) {
    for (const int index : {6, -1, 9, 5000, -1000000}) {
        CHECK(stops("M3",
                    [index] {
                        strayFromALocalArray<<<1, 1>>>(Array(1).d, index);
                    }) &&
              said({"a local array", kLocalLine}));
    }
    CHECK(stops("M3",
                [] {
                    loopOneTooFar<<<1, 1>>>(Array(Ints{0, 0, 0, 0, 0, 4}).d);
                }) &&
          said({"a local array"}));
    CHECK(stops("M3", [] { lookUp<<<1, 1>>>(Array(Ints{3}).d); }) &&
          said({"a constant array"}));
}

__host__ __device__ int descend(int n) {
    return n == 0 ? 0 : descend(n + 2) % 7 + 1;
}

__global__ void descendForEver(int* x) {
    *x = descend(*x);
}

TEST(M3_noMistakeEndsInABareCrash) {
    int* volatile null = nullptr;
    // NOLINTBEGIN(clang-analyzer-*): these are the mistakes
    // clang-format off
    CHECK(stops("M3: the host used a null", [&] { *null = 1; }) && said({LINE_BELOW(0)}));
    CHECK(stops("M3: the host used a null", [&] { cudaMemcpy(null + 4, freshInts(1), 4, cudaMemcpyDefault); }) && said({LINE_BELOW(0)}));
    CHECK(stops("M3: free or delete", [] { free(freshInts(1)); }) && said({LINE_BELOW(0), "Use cudaFree"}));
    // clang-format on
    // NOLINTEND(clang-analyzer-*)
    CHECK(stops("M3: the host", [] { std::exit(descend(unknown(1))); }) &&
          said({"stack", "overruns.h:"}));
    CHECK(stops("M3", [] { descendForEver<<<1, 1>>>(Array(Ints{1}).d); }) &&
          said({"kernel", "overruns.h:"}));
    CHECK(stops("M3: the host", [] {
        std::thread([] { std::exit(descend(unknown(1))); }).join();
    }));
}
