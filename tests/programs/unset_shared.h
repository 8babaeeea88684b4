// Simulator only: reads of shared memory that nothing has set, where they
// change a result. whole_tiles.h has the right programs that make such reads.
#pragma once

#include "array.h"

enum class Fold { kSum, kMinimum, kMaximum, kMasked };

const std::string kFoldLine = LINE_BELOW(9);
template <class T>
__global__ void foldWholeTile(T* x, int count, Fold fold) {
    __shared__ T tile[32];
    if (globalIndex() < count) {
        tile[threadIdx.x] = x[globalIndex()];
    }
    __syncthreads();
    for (int k = 1; k < 32 && threadIdx.x == 0; k++) {
        const T next = tile[k];
        tile[0] = fold == Fold::kSum       ? tile[0] / 2 + next / 2
                  : fold == Fold::kMinimum ? min(tile[0], next)
                  : fold == Fold::kMaximum ? max(tile[0], next)
                                           : tile[0] + 0 * next;
    }
    if (threadIdx.x == 0) {
        x[globalIndex()] = tile[0];
    }
}

// The earlier blocks set the whole tile, which must not count for the last.
template <class T>
void foldWithAShortLastBlock(T value, Fold fold) {
    const Array<T> x(std::vector<T>(84, value));
    foldWholeTile<<<3, 32>>>(x.d, 84, fold);
}

TEST(M1_theLastBlockFoldsSharedMemoryThatItDidNotSet) {
    for (const Fold fold : {Fold::kSum, Fold::kMinimum, Fold::kMaximum}) {
        CHECK(stops("M1", [=] { foldWithAShortLastBlock(-3.F, fold); }) &&
              said({kFoldLine, "byte 80 of shared variable tile"}) &&
              !said({"cudaMemset"}));
        CHECK(stops("M1", [=] { foldWithAShortLastBlock(3U, fold); }));
    }
    // Zero times NaN is NaN.
    CHECK(stops("M1", [] { foldWithAShortLastBlock(3., Fold::kMasked); }));
    CHECK(warns("M1",
                [] {
                    foldWithAShortLastBlock(-3.F, Fold::kMaximum);
                    foldWithAShortLastBlock(-3.F, Fold::kMaximum);
                }) &&
          timesSaid("\n") == 1);
}

__device__ int countedByAll;

const std::string kCountLine = LINE_BELOW(3);
__global__ void countWithoutZeroing() {
    extern __shared__ int counter[];
    atomicAdd(&counter[0], 1);
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(&countedByAll, counter[0]);
    }
}

TEST(M1_anAtomicCountsInDynamicSharedMemoryThatNothingSet) {
    CHECK(stops("M1",
                [] {
                    countWithoutZeroing<<<1, 8, sizeof(int)>>>();
                    cudaDeviceSynchronize();
                }) &&
          said({kCountLine, "shared variable counter"}));
}

__global__ void printWhatNobodySet() {
    __shared__ int total;
    total += 1;
    printf("total %d\n", total);
}

TEST(M1_whatAKernelPrintsIsAResultToo) {
    CHECK(warns("M1",
                [] {
                    printWhatNobodySet<<<1, 1>>>();
                    OK(cudaDeviceSynchronize());
                }) &&
          timesSaid("total -") == 1);
}

// Every block reads the unset cell, and only the last uses it.
__global__ void useItOnlyAtTheEnd(int* x) {
    __shared__ volatile int cell;
    const int value = cell;
    x[blockIdx.x] = blockIdx.x + 1 == gridDim.x ? value / 3 : 1;
}

TEST(M1_harmlessReadsDoNotHideOneInTheLastBlock) {
    CHECK(stops("M1", [] { useItOnlyAtTheEnd<<<7, 1>>>(Array(7).d); }));
}
