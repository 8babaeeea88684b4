// Right programs that read shared memory which nothing has set, and use only
// the part that they did set. The simulator must say nothing about them.
#pragma once

#include "array.h"
#include "innocent.h"

// The tile goes whole to another tile, to each thread, and to global memory.
__global__ void copyWholeTile(const int* x, int count, int* copy, int* sums) {
    __shared__ int first[32];
    extern __shared__ int second[];
    const int begin = int(blockIdx.x) * 32;
    if (globalIndex() < count) {
        first[threadIdx.x] = x[globalIndex()];
    }
    __syncthreads();
    second[31 - threadIdx.x] = first[31 - threadIdx.x];
    __syncthreads();
    int mine[32], sum = 0;
    for (int k = 0; k < 32; k++) {
        mine[k] = second[k];
    }
    for (int k = 0; k < 32 && begin + k < count; k++) {
        sum += mine[k];
    }
    sums[globalIndex()] = sum;
    copy[globalIndex()] = second[threadIdx.x];
}

TEST(M1_aWholeTileIsCopiedAndOnlyItsSetPartIsUsed) {
    const Array x(counting(36)), copy(Ints(64, 9)), sums(64);
    copyWholeTile<<<2, 32, 32 * sizeof(int)>>>(x.d, 36, copy.d, sums.d);
    CHECK(copy.read()[35] == 35 && sums.read()[63] == 32 + 33 + 34 + 35);
}

__device__ unsigned scansDone;

// The threads past the end work on junk, and store nothing.
__global__ void scanWholeTile(unsigned* x, unsigned count) {
    __shared__ unsigned tile[32];
    const unsigned t = threadIdx.x;
    if (t < count) {
        tile[t] = x[t];
    }
    for (unsigned step = 1; step < 32; step *= 2) {
        __syncthreads();
        const unsigned sum = tile[t] + (t >= step ? tile[t - step] : 0);
        __syncthreads();
        tile[t] = sum;
    }
    if (t < count) {
        x[t] = tile[t];
    }
    if (t == 0) {
        x[count] = ++scansDone;
    }
}

TEST(M1_whatIsWorkedOutFromJunkIsThrownAway) {
    const Array x(std::vector<unsigned>(21, 1));
    scanWholeTile<<<1, 32>>>(x.d, 20);
    CHECK(x.read()[19] == 20 && x.read()[20] == 1);
}

__global__ void setSharedInEveryWay(Padded* out, int* x) {
    __shared__ Padded things[32];
    __shared__ int exchanged[32], stored[32];
    const unsigned t = threadIdx.x;
    things[t].tag = char(0xCD);  // the simulator's own junk
    things[t].value = t;
    atomicExch(&exchanged[t * 5 % 32], int(0xCDCDCDCD));
    stored[t * 7 % 32] = int(0xCDCDCDCD);
    __syncthreads();
    out[t] = things[31 - t];
    x[t] = exchanged[t] / 2 + stored[t] / 4 + things[t].tag;
}

TEST(M1_sharedMemoryMayHavePaddingAndMayBeSetToAnything) {
    const Array<Padded> out(32);
    const Array x(32);
    setSharedInEveryWay<<<1, 32>>>(out.d, x.d);
    constexpr int kValue = int(0xCDCDCDCD);
    CHECK(out.read()[1].value == 30 &&
          x.read()[1] == kValue / 2 + kValue / 4 + char(0xCD));
}
