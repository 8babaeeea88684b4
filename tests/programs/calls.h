// The usual runtime calls, beyond those that the lesson makes.
#pragma once

// Some installations of the toolkit leave this header out.
#if __has_include(<cuda_profiler_api.h>)
#include <cuda_profiler_api.h>
#else
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();
#endif

#include <memory>

#include "array.h"

TEST(aDeviceQuery) {
    needGpus(1);
    cudaDeviceProp card = {};
    OK(cudaGetDeviceProperties(&card, 0));
    CHECK(card.warpSize == 32 && card.sharedMemPerBlock == 48 << 10 &&
          card.totalConstMem == 64 << 10 && card.regsPerBlock == 64 << 10);
    CHECK(card.maxThreadsDim[2] == 64 && card.maxGridSize[1] == 65535 &&
          card.unifiedAddressing == 1 && card.canMapHostMemory == 1);
    CHECK(card.maxTexture2D[1] == 65536 && card.maxTexture3D[2] == 16384 &&
          card.maxTexture2DLayered[2] == 2048);
#if CUDART_VERSION < 13000
    CHECK(card.cooperativeMultiDeviceLaunch <= card.cooperativeLaunch);
#endif
    const auto attribute = [](cudaDeviceAttr which) {
        int value = -1;
        OK(cudaDeviceGetAttribute(&value, which, 0));
        return value;
    };
    CHECK(attribute(cudaDevAttrComputeCapabilityMajor) == card.major &&
          attribute(cudaDevAttrL2CacheSize) == card.l2CacheSize);
    CHECK(attribute(cudaDevAttrMaxBlockDimZ) == 64 &&
          attribute(cudaDevAttrClockRate) > 100'000);
    char address[16] = {};
    OK(cudaDeviceGetPCIBusId(address, sizeof address, 0));
    CHECK(std::stoi(address + 5, nullptr, 16) == card.pciBusID);
    int blocks = 0, threads = 0;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, addTo, 256, 0));
    CHECK(blocks * 256 == card.maxThreadsPerMultiProcessor);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, addTo));
    CHECK(blocks * threads ==
          card.maxThreadsPerMultiProcessor * card.multiProcessorCount);
    cudaFuncAttributes kernel = {};
    OK(cudaFuncGetAttributes(&kernel, addTo));
    CHECK(kernel.maxThreadsPerBlock == 1024);
}

TEST(flagsLimitsAndPrioritiesAreKept) {
    needGpus(1);
    unsigned flags = 0;
    size_t limit = 0;
    int least = 1, greatest = 1, priority = 1;
    cudaStream_t stream = nullptr;
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    CHECK(flags == (cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    CHECK(limit == 16 << 20);
    OK(cudaProfilerStart());
    OK(cudaFuncSetCacheConfig(addTo, cudaFuncCachePreferL1));
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -99));
    OK(cudaStreamGetPriority(stream, &priority));
    OK(cudaStreamGetFlags(stream, &flags));
    CHECK(least == 0 && greatest < 0 && priority == greatest &&
          flags == cudaStreamNonBlocking);
    OK(cudaStreamDestroy(stream));
    OK(cudaProfilerStop());
}

inline cudaPointerAttributes attributesOf(const void* pointer) {
    cudaPointerAttributes attributes = {};
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes;
}

TEST(M10_registeredAndMappedHostMemory) {
    needGpus(1);
    Ints plain(1024, 1);
    int *pinned = nullptr, *mapped = nullptr;
    CHECK(attributesOf(plain.data()).type == cudaMemoryTypeUnregistered);
    CHECK(cudaHostGetDevicePointer(&mapped, plain.data(), 0) ==
          cudaErrorInvalidValue);
    OK(cudaHostRegister(plain.data(), 4096, cudaHostRegisterMapped));
    CHECK(cudaHostRegister(plain.data(), 4096, 0) ==
          cudaErrorHostMemoryAlreadyRegistered);
    CHECK(attributesOf(&plain[9]).type == cudaMemoryTypeHost);
    OK(cudaHostGetDevicePointer(&mapped, plain.data(), 0));
    addTo<<<4, 256>>>(mapped, 2);
    OK(cudaHostAlloc(&pinned, sizeof(int),
                     cudaHostAllocMapped | cudaHostAllocPortable));
    const std::unique_ptr<int, decltype(&cudaFreeHost)> owner(pinned,
                                                              cudaFreeHost);
    *pinned = 5;
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    addTo<<<1, 1>>>(mapped, 2);
    OK(cudaDeviceSynchronize());
    CHECK(plain == Ints(1024, 3) && *pinned == 7);
    OK(cudaHostUnregister(plain.data()));
    CHECK(cudaHostUnregister(plain.data()) == cudaErrorHostMemoryNotRegistered);
}

TEST(O7_aPointerNamesItsDevice) {
    needGpus(2);
    const Array first(4);
    OK(cudaSetDevice(1));
    const Array second(4);
    const cudaPointerAttributes inside = attributesOf(second.d + 2);
    CHECK(inside.type == cudaMemoryTypeDevice && inside.device == 1);
    CHECK(inside.devicePointer == second.d + 2 &&
          inside.hostPointer == nullptr);
    CHECK(attributesOf(first.d).device == 0);
}

TEST(pitchedRows) {
    needGpus(1);
    int* grid = nullptr;
    size_t pitch = 0;
    const Ints rows = counting(6);
    Ints got(6, -1);
    OK(cudaMallocPitch(&grid, &pitch, 12, 2));
    CHECK(pitch == 512);
    OK(cudaMemcpy2D(grid, pitch, rows.data(), 12, 12, 2,
                    cudaMemcpyHostToDevice));
    OK(cudaMemset2D(grid + 2, pitch, 0, 4, 2));
    addTo<<<1, 2>>>(grid + 128, 10);
    OK(cudaMemcpy2D(got.data(), 12, grid, pitch, 12, 2,
                    cudaMemcpyDeviceToHost));
    CHECK(got == (Ints{0, 1, 0, 13, 14, 0}));
    CHECK(cudaMemcpy2D(got.data(), 8, grid, pitch, 12, 2,
                       cudaMemcpyDeviceToHost) == cudaErrorInvalidPitchValue);
    OK(cudaFree(grid));
}

TEST(M9_aStreamAllocatesAndFrees) {
    const Array result(4);
    int* scratch = nullptr;
    OK(cudaMallocAsync(&scratch, 16, cudaStreamPerThread));
    OK(cudaMemsetAsync(scratch, 0, 16, cudaStreamPerThread));
    addTo<<<1, 4, 0, cudaStreamPerThread>>>(scratch, 3);
    OK(cudaMemcpyAsync(result.d, scratch, 16, cudaMemcpyDeviceToDevice,
                       cudaStreamPerThread));
    OK(cudaFreeAsync(scratch, cudaStreamPerThread));
    CHECK(result.read() == Ints(4, 3));
}

__device__ int sinceReset = 1;

TEST(O10_aResetFreesEverything) {
    needGpus(1);
    int *memory = nullptr, *pinned = nullptr, value = 2;
    cudaStream_t stream = nullptr;
    OK(cudaMalloc(&memory, 4));
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaStreamCreate(&stream));
    OK(cudaMemcpyToSymbol(sinceReset, &value, sizeof value));
    OK(cudaDeviceReset());
    CHECK(cudaFree(memory) == cudaErrorInvalidValue);
    CHECK(cudaFreeHost(pinned) == cudaErrorInvalidValue);
    OK(cudaMemcpyFromSymbol(&value, sinceReset, sizeof value));
    CHECK(value == 1);
}
