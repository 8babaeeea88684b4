// Simulator only: kernels that are wrong, and how each is reported.
#pragma once

#include "array.h"

using Kernel = void (*)(int*);

inline Ints launchOn1024Ints(Kernel kernel, int blocks, int threads) {
    const Array x(counting(1024));
    kernel<<<blocks, threads>>>(x.d);
    return x.read();
}

inline bool caught(const std::string& rule, Kernel kernel, int blocks,
                   int threads, const std::vector<std::string>& words) {
    return stops(rule, [=] { launchOn1024Ints(kernel, blocks, threads); }) &&
           said(words);
}

const std::string kIncrement = LINE_BELOW(2);
__global__ void countPlainly(int* x) {
    (*x)++;
}

const std::string kSharedIncrement = LINE_BELOW(5);
__global__ void countInShared(int* x) {
    __shared__ int count;
    count = 0;
    __syncthreads();
    count += 1;
    __syncthreads();
    x[threadIdx.x] = count;
}

TEST(L7_aCountNeedsAnAtomic) {
    CHECK(caught("L7", countPlainly, 1, 2,
                 {"thread 0 of block 0 writes at " + kIncrement,
                  "thread 1 of block 0 writes"}));
    CHECK(caught("L7", countPlainly, 5000, 1,
                 {"thread 0 of block 1", "no barrier orders two blocks"}));
    CHECK(caught("L7", countInShared, 1, 2,
                 {kSharedIncrement, "shared variable count"}));
    simulate("races=ignore");
    CHECK(launchOn1024Ints(countPlainly, 1, 2)[0] > 0);
}

const std::string kTileWrite = LINE_BELOW(4), kTileRead = LINE_BELOW(6);
template <bool kWarpMeets>
__global__ void mirrorTooSoon(int* x) {
    __shared__ int tile[64];
    tile[threadIdx.x] = x[threadIdx.x];
    kWarpMeets ? __syncwarp() : void();
    x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void shiftInPlace(int* x) {
    x[globalIndex()] = x[globalIndex() + 1];
}

__global__ void lastWriterWins(int* x) {
    *x = int(threadIdx.x);
}

__global__ void clearWhileCounting(int* x) {
    if (globalIndex() == 0) {
        *x = 0;
    }
    __syncthreads();
    atomicAdd(x, 1);
}

TEST(L7_aBarrierOrdersOnlyTheThreadsThatItJoins) {
    CHECK(caught("L7", mirrorTooSoon<false>, 1, 32,
                 {kTileWrite, kTileRead, "__syncwarp()"}));
    CHECK(caught("L7", mirrorTooSoon<true>, 1, 64,
                 {"__syncthreads() between them"}));
    CHECK(caught("L7", shiftInPlace, 1, 2, {"reads", "writes"}));
    CHECK(caught("L7", lastWriterWins, 1, 2, {"thread 1 of block 0 writes"}));
    CHECK(caught("L7", clearWhileCounting, 2, 2, {"uses an atomic"}));
    CHECK(launchOn1024Ints(mirrorTooSoon<true>, 1, 32)[0] == 31);
}

__global__ void noDynamicSize(int* x) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = *x;
}

__global__ void halfAWarpShuffles(int* x) {
    if (threadIdx.x < 16) {
        x[threadIdx.x] = __shfl_down_sync(0xFFFFFFFF, 1, 1);
    }
    __syncthreads();
}

__global__ void twoBarriers(int* x) {
    if (threadIdx.x == 0) {
        __syncthreads();
        *x = 1;
        return;
    }
    __syncthreads();
}

__global__ void barrierInGuard(int* x) {
    if (threadIdx.x == 0) {
        *x = 1;
        __syncthreads();
    }
}

TEST(L5_L6_M3_boundsMasksAndBarriers) {
    CHECK(caught("M3", mirrorTooSoon<true>, 1, 65,
                 {"to byte 256 of shared variable tile", kTileWrite}));
    CHECK(!said({"third argument"}));
    CHECK(caught("M3", noDynamicSize, 1, 1,
                 {"shared variable tile (0 bytes", "launch's third argument"}));
    CHECK(caught("L6", halfAWarpShuffles, 1, 32, {"wait somewhere else"}));
    const std::string cure = "move it out of any `if`";
    CHECK(warns("L5", [] { launchOn1024Ints(barrierInGuard, 1, 2); }) &&
          said({"had already returned", cure}));
    simulate("strict=no");
    CHECK(caught("L5", twoBarriers, 1, 2, {"reached another", cure}));
}

constexpr int kOwnArrayLine = __LINE__ + 2;
__global__ void mirrorInDynamicMemory(int* x) {
    extern __shared__ int mine[];
    mine[threadIdx.x] = int(threadIdx.x);
    x[threadIdx.x] = mine[1 - threadIdx.x];
}

extern __shared__ int outsideAnyKernel[];
__global__ void useTheOuterArray(int* x) {
    outsideAnyKernel[1] = *x;
}

TEST(L7_M3_dynamicSharedMemoryIsNeverNamedAfterAnotherKernelsArray) {
    const auto afterAnother = [](Kernel kernel, int threads) {
        return tryOut([=] {
            const Array x(2);
            noDynamicSize<<<1, 1, sizeof(int)>>>(x.d);
            kernel<<<1, threads, threads * sizeof(int)>>>(x.d);
        });
    };
    const std::string launchLine = std::to_string(__LINE__ - 3);
    CHECK(afterAnother(mirrorInDynamicMemory, 2)
              .has("variable mine (8 bytes, from line " +
                   std::to_string(kOwnArrayLine)));
    CHECK(afterAnother(useTheOuterArray, 1)
              .has("shared memory (4 bytes, from line " + launchLine));
}

#ifdef __x86_64__  // other processors do not trap, and give a value as a GPU
                   // does
const std::string kDivision = LINE_BELOW(2);
__global__ void divide(int* x) {
    x[1] = x[9] / x[0];
}

TEST(L8_aDivisionByZeroIsNamed) {
    CHECK(caught("L8", divide, 1, 1, {kDivision}));
}
#endif

const std::string kSpin = LINE_BELOW(2);
__global__ void waitForALaterThread(int* x) {
    while (threadIdx.x == 0 && *static_cast<volatile int*>(x) == 0) {
    }
    atomicExch(x, 1);
}

TEST(aSpinningThreadIsNamedRatherThanRunForEver) {
    const Outcome outcome =
        tryOut([] { launchOn1024Ints(waitForALaterThread, 1, 2); });
    CHECK(outcome.code == 2 &&
          outcome.has(kSpin + ": a thread that waits in a loop"));
}

__device__ int onTheDevice[4];
int onTheHost[4];

TEST(M8_O6_aGlobalBelongsToOneSide) {
    CHECK(stops("M8: the host touched", [] { onTheDevice[0] = 1; }));
    CHECK(stops("M8", [] { addTo<<<1, 1>>>(onTheDevice, 1); }));
    addTo<<<1, 4>>>(onTheHost, 1);
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

template <class Function>
__global__ void call(Function f) {
    f();
}

struct Slice {
    int* cells;

    void markThroughThis() const {
        call<<<1, 1>>>([this] __device__() { *cells = 1; });
    }
    void markThroughACopy() const {
        call<<<1, 1>>>([*this] __device__() { *cells = 2; });
    }
};

__global__ void markByReference(const Slice& slice) {
    *slice.cells = 1;
}

TEST(O6_aReferenceAndACapturedThisLeadToTheHost) {
    const auto toldTo = [](const char* cure, void (*launch)(const Slice&)) {
        const Outcome outcome = tryOut([=] {
            const Array x(1);
            launch({x.d});
            CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
            std::_Exit(0);
        });
        return outcome.code == 0 && said({"ordinary host memory", cure});
    };
    CHECK(toldTo("is a reference, delete its &",
                 [](const Slice& s) { markByReference<<<1, 1>>>(s); }));
    CHECK(
        toldTo("capture `*this`", [](const Slice& s) { s.markThroughThis(); }));
    const Array x(1);
    Slice{x.d}.markThroughACopy();
    CHECK(x.read()[0] == 2);
}

TEST(S1_S3_M9_missingWaitsAroundTheNewerCalls) {
    cudaStream_t other = nullptr;
    CHECK(stops("S1", [&] {
        const Array x(4);
        OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
        addTo<<<1, 4>>>(x.d, 1);
        addTo<<<1, 4, 0, other>>>(x.d, 1);
    }));
    CHECK(stops("S1", [&] {
        int* x = nullptr;
        OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
        OK(cudaMallocAsync(&x, 4, other));
        cudaMemset(x, 0, 4);
    }));
    CHECK(stops("S3", [] {
        const Array x(4);
        Ints host(4);
        OK(cudaHostRegister(host.data(), 16, 0));
        OK(cudaMemcpyAsync(host.data(), x.d, 16, cudaMemcpyDeviceToHost));
        std::printf("%d", host[3]);
    }));
}
