// What a device says of itself, as properties and as attributes.
#pragma once

#include <stddef.h>

#ifndef CUDART_VERSION
#define CUDART_VERSION 12080
#endif

enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess
};

struct cudaUUID_t {
    char bytes[16];
};

struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin,
        sharedMemPerMultiprocessor;
    int major, minor, multiProcessorCount, warpSize, memoryBusWidth,
        l2CacheSize;
    size_t surfaceAlignment;
    int maxTexture1D, maxTexture2D[2], maxTexture3D[3];
    int maxTexture1DLayered[2], maxTexture2DLayered[3];
    int regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int pciDomainID, pciBusID, pciDeviceID;
    int integrated, isMultiGpuBoard, multiGpuBoardGroupID, tccDriver,
        ECCEnabled;
    int concurrentKernels, asyncEngineCount, streamPrioritiesSupported;
    int computePreemptionSupported, cooperativeLaunch;
    int globalL1CacheSupported, localL1CacheSupported;
    int unifiedAddressing, canMapHostMemory, hostRegisterSupported;
    int canUseHostPointerForRegisteredMem, memoryPoolsSupported;
    int hostNativeAtomicSupported;
    int managedMemory, concurrentManagedAccess, pageableMemoryAccess;
#if CUDART_VERSION < 13000
    int clockRate, memoryClockRate, computeMode, deviceOverlap,
        kernelExecTimeoutEnabled, cooperativeMultiDeviceLaunch;
#else
    int goneInCuda13[6];  // D1
#endif
};

// X(the attribute after cudaDevAttr, its number, the property that it reads)
#define SIM_ATTRIBUTES(X)                                               \
    X(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                        \
    X(MaxBlockDimX, 2, maxThreadsDim[0])                                \
    X(MaxBlockDimY, 3, maxThreadsDim[1])                                \
    X(MaxBlockDimZ, 4, maxThreadsDim[2])                                \
    X(MaxGridDimX, 5, maxGridSize[0])                                   \
    X(MaxGridDimY, 6, maxGridSize[1])                                   \
    X(MaxGridDimZ, 7, maxGridSize[2])                                   \
    X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                    \
    X(TotalConstantMemory, 9, totalConstMem)                            \
    X(WarpSize, 10, warpSize)                                           \
    X(MaxPitch, 11, memPitch)                                           \
    X(MaxRegistersPerBlock, 12, regsPerBlock)                           \
    X(ClockRate, 13, clockRate)                                         \
    X(TextureAlignment, 14, textureAlignment)                           \
    X(GpuOverlap, 15, deviceOverlap)                                    \
    X(MultiProcessorCount, 16, multiProcessorCount)                     \
    X(KernelExecTimeout, 17, kernelExecTimeoutEnabled)                  \
    X(Integrated, 18, integrated)                                       \
    X(CanMapHostMemory, 19, canMapHostMemory)                           \
    X(ComputeMode, 20, computeMode)                                     \
    X(ConcurrentKernels, 31, concurrentKernels)                         \
    X(EccEnabled, 32, ECCEnabled)                                       \
    X(PciBusId, 33, pciBusID)                                           \
    X(PciDeviceId, 34, pciDeviceID)                                     \
    X(TccDriver, 35, tccDriver)                                         \
    X(MemoryClockRate, 36, memoryClockRate)                             \
    X(GlobalMemoryBusWidth, 37, memoryBusWidth)                         \
    X(L2CacheSize, 38, l2CacheSize)                                     \
    X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)     \
    X(AsyncEngineCount, 40, asyncEngineCount)                           \
    X(UnifiedAddressing, 41, unifiedAddressing)                         \
    X(PciDomainId, 50, pciDomainID)                                     \
    X(ComputeCapabilityMajor, 75, major)                                \
    X(ComputeCapabilityMinor, 76, minor)                                \
    X(StreamPrioritiesSupported, 78, streamPrioritiesSupported)         \
    X(GlobalL1CacheSupported, 79, globalL1CacheSupported)               \
    X(LocalL1CacheSupported, 80, localL1CacheSupported)                 \
    X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)         \
    X(ManagedMemory, 83, managedMemory)                                 \
    X(IsMultiGpuBoard, 84, isMultiGpuBoard)                             \
    X(MultiGpuBoardGroupID, 85, multiGpuBoardGroupID)                   \
    X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported)         \
    X(PageableMemoryAccess, 88, pageableMemoryAccess)                   \
    X(ConcurrentManagedAccess, 89, concurrentManagedAccess)             \
    X(ComputePreemptionSupported, 90, computePreemptionSupported)       \
    X(CanUseHostPointerForRegisteredMem, 91,                            \
      canUseHostPointerForRegisteredMem)                                \
    X(CooperativeLaunch, 95, cooperativeLaunch)                         \
    X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)         \
    X(HostRegisterSupported, 99, hostRegisterSupported)                 \
    X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)      \
    X(MemoryPoolsSupported, 115, memoryPoolsSupported)

#define SIM_ATTRIBUTE(name, number, property) cudaDevAttr##name = (number),
enum cudaDeviceAttr : int { SIM_ATTRIBUTES(SIM_ATTRIBUTE) };
