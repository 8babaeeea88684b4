// The exercises of a first course. All are right, so none may raise an alarm.
#pragma once

#include "array.h"

// A tree in shared memory, whose last warp meets with __syncwarp. The last
// block to finish adds up the blocks' sums.
__global__ void treeSum(const int* x, int n, volatile int* sums,
                        unsigned* finished) {
    __shared__ int partial[128];
    const unsigned t = threadIdx.x;
    partial[t] = globalIndex() < n ? x[globalIndex()] : 0;
    __syncthreads();
    for (unsigned step = 64; step > 0; step /= 2) {
        if (t < step) {
            partial[t] += partial[t + step];
        }
        step > 32 ? __syncthreads() : __syncwarp();
    }
    if (t == 0) {
        sums[blockIdx.x] = partial[0];
        __threadfence();
        if (atomicAdd(finished, 1) == gridDim.x - 1) {
            for (unsigned k = 1; k < gridDim.x; k++) {
                sums[0] = sums[0] + sums[k];
            }
        }
    }
}

__global__ void warpSum(const int* x, int n, int* total) {
    int mine = 0;
    for (int i = globalIndex(); i < n; i += int(gridDim.x * blockDim.x)) {
        mine += x[i];
    }
#pragma unroll
    for (int offset = warpSize / 2; offset > 0; offset /= 2) {
        mine += __shfl_down_sync(0xFFFFFFFF, mine, offset);
    }
    if (threadIdx.x % warpSize == 0) {
        atomicAdd(total, mine);
    }
}

TEST(reductions) {
    const Array x(counting(1000)), sums(8), total(1);
    const Array<unsigned> finished(1);
    treeSum<<<8, 128>>>(x.d, 1000, sums.d, finished.d);
    warpSum<<<3, 64>>>(x.d, 1000, total.d);
    CHECK(sums.read()[0] == 499500 && total.read()[0] == 499500);
}

template <int kTile>
__global__ void transpose(int* to, const int* from, unsigned n) {
    __shared__ int tile[kTile][kTile + 1];
    const unsigned x = blockIdx.x * kTile, y = blockIdx.y * kTile;
    tile[threadIdx.y][threadIdx.x] =
        from[(y + threadIdx.y) * n + x + threadIdx.x];
    __syncthreads();
    to[(x + threadIdx.y) * n + y + threadIdx.x] =
        tile[threadIdx.x][threadIdx.y];
}

template <int kTile>
__global__ void multiply(int* c, const int* a, const int* b, unsigned n) {
    __shared__ int tileA[kTile][kTile], tileB[kTile][kTile];
    const unsigned row = blockIdx.y * kTile + threadIdx.y,
                   column = blockIdx.x * kTile + threadIdx.x;
    for (unsigned k0 = 0; k0 < n; k0 += kTile) {
        tileA[threadIdx.y][threadIdx.x] = a[row * n + k0 + threadIdx.x];
        tileB[threadIdx.y][threadIdx.x] = b[(k0 + threadIdx.y) * n + column];
        __syncthreads();
        for (int k = 0; k < kTile; k++) {
            c[row * n + column] +=
                tileA[threadIdx.y][k] * tileB[k][threadIdx.x];
        }
        __syncthreads();
    }
}

TEST(aMatrixTimesItsTranspose) {
    const int n = 24;
    const Array a(counting(n * n)), b(n * n), c(n * n);
    transpose<8><<<dim3(3, 3), dim3(8, 8)>>>(b.d, a.d, n);
    multiply<8><<<dim3(3, 3), dim3(8, 8)>>>(c.d, a.d, b.d, n);
    Ints want(n * n);
    for (int i = 0; i < n * n * n; i++) {
        want[i / n] += (i / n / n * n + i % n) * (i / n % n * n + i % n);
    }
    CHECK(c.read() == want);
}

__global__ void scanAndCount(int* x, int* bins, int* anyOdd) {
    extern __shared__ int running[];
    __shared__ unsigned char digits[64];
    const unsigned t = threadIdx.x;
    running[t] = x[t];
    digits[t] = x[t] % 4;
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        __syncthreads();
        const int left = t >= step ? running[t - step] : 0;
        __syncthreads();
        running[t] += left;
    }
    x[t] = running[t];
    atomicAdd(&bins[digits[63 - t]], 1);
    if (digits[t] % 2 == 1) {
        *anyOdd = 1;  // many threads, but one value
    }
}

TEST(aScanAHistogramAndAFlag) {
    const Array x(counting(64)), bins(4), flag(1);
    scanAndCount<<<1, 64, 64 * sizeof(int)>>>(x.d, bins.d, flag.d);
    CHECK(x.read()[10] == 55 && x.read()[63] == 2016);
    CHECK(bins.read() == Ints(4, 16) && flag.read()[0] == 1);
}

__global__ void everyOther(int* x, int parity) {
    x[2 * globalIndex() + parity] = parity + 1;
}

TEST(twoStreamsWriteAlternateElements) {
    const Array x(2 * 1024 * 32);
    cudaStream_t streams[2];
    for (int k = 0; k < 2; k++) {
        OK(cudaStreamCreate(&streams[k]));
        everyOther<<<1024, 32, 0, streams[k]>>>(x.d, k);
    }
    const Ints got = x.read();
    CHECK(std::accumulate(got.begin(), got.end(), 0) == 3 * 1024 * 32 &&
          got.back() == 2);
    for (cudaStream_t stream : streams) {
        OK(cudaStreamDestroy(stream));
    }
}

__constant__ int taps[3];

__global__ void stencil(int* to, const int* from) {
    const int i = globalIndex() + 1;
    to[i] = taps[0] * from[i - 1] + taps[1] * from[i] + taps[2] * from[i + 1];
}

// Half of a row of 16, with one cell of halo at each end, on the current
// device.
struct Half {
    explicit Half(const Ints& cells)
        : buffers{Array(cells), Array(cells.size())} {
        const int weights[3] = {1, 0, 1};
        OK(cudaMemcpyToSymbol(taps, weights, sizeof weights));
        OK(cudaStreamCreate(&stream));
        OK(cudaEventCreateWithFlags(&sent, cudaEventDisableTiming));
    }
    Array<int> buffers[2];
    cudaStream_t stream = nullptr;
    cudaEvent_t sent = nullptr;
};

TEST(aStencilExchangesItsHaloBetweenTwoDevices) {
    needGpus(2);
    const Half left({0, 0, 0, 0, 0, 0, 0, 0, 1, 0});
    OK(cudaSetDevice(1));
    const Half right({1, 0, 0, 0, 0, 0, 0, 0, 0, 0});
    const Half* halves[2] = {&left, &right};
    for (int step = 0; step < 4; step++) {
        const int from = step % 2, to = 1 - from;
        for (int id = 0; id < 2; id++) {
            const Half &mine = *halves[id], &other = *halves[1 - id];
            OK(cudaSetDevice(id));
            stencil<<<2, 4, 0, mine.stream>>>(mine.buffers[to].d,
                                              mine.buffers[from].d);
            OK(cudaMemcpyPeerAsync(other.buffers[to].d + (id == 0 ? 0 : 9),
                                   1 - id,
                                   mine.buffers[to].d + (id == 0 ? 8 : 1), id,
                                   sizeof(int), mine.stream));
            OK(cudaEventRecord(mine.sent, mine.stream));
        }
        OK(cudaStreamWaitEvent(left.stream, right.sent));
        OK(cudaStreamWaitEvent(right.stream, left.sent));
    }
    const Ints want[2] = {{0, 0, 0, 0, 1, 0, 4, 0, 6, 0},
                          {6, 0, 4, 0, 1, 0, 0, 0, 0, 0}};
    for (int id = 0; id < 2; id++) {
        OK(cudaSetDevice(id));
        CHECK(halves[id]->buffers[0].read() == want[id]);
        OK(cudaEventDestroy(halves[id]->sent));
        OK(cudaStreamDestroy(halves[id]->stream));
    }
}
