// The part of the CUDA runtime API that the simulator offers. Names and values
// are CUDA's. Each call also learns its caller's line, to name it in a report.
#pragma once

#include <cstddef>

#include "sim_device.h"

#ifndef CUDART_VERSION
#define CUDART_VERSION 12080
#endif

#define SIM_ERRORS(X)                                                        \
    X(cudaSuccess, 0, "no error")                                            \
    X(cudaErrorInvalidValue, 1, "invalid argument")                          \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                         \
    X(cudaErrorInitializationError, 3, "initialization error")               \
    X(cudaErrorInvalidConfiguration, 9, "invalid launch configuration")      \
    X(cudaErrorStubLibrary, 34, "the driver is a stub")                      \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old")              \
    X(cudaErrorCallRequiresNewerDriver, 36, "the call needs a newer driver") \
    X(cudaErrorDevicesUnavailable, 46, "the device is unavailable")          \
    X(cudaErrorNoDevice, 100, "no device was found")                         \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                 \
    X(cudaErrorMapBufferObjectFailed, 205, "mapping failed")                 \
    X(cudaErrorNoKernelImageForDevice, 209, "no code for this device")       \
    X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error")             \
    X(cudaErrorPeerAccessUnsupported, 217, "no peer access")                 \
    X(cudaErrorInvalidPtx, 218, "the PTX did not compile")                   \
    X(cudaErrorJitCompilerNotFound, 221, "no PTX compiler was found")        \
    X(cudaErrorUnsupportedPtxVersion, 222, "the PTX is too new")             \
    X(cudaErrorOperatingSystem, 304, "an OS call failed")                    \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")        \
    X(cudaErrorNotReady, 600, "device not ready")                            \
    X(cudaErrorIllegalAddress, 700, "illegal memory access")                 \
    X(cudaErrorLaunchOutOfResources, 701, "the launch lacks resources")      \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out")                   \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is on")           \
    X(cudaErrorPeerAccessNotEnabled, 705, "peer access is off")              \
    X(cudaErrorAssert, 710, "an assertion failed on the device")             \
    X(cudaErrorTooManyPeers, 711, "too many peers")                          \
    X(cudaErrorMisalignedAddress, 716, "misaligned address")                 \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")             \
    X(cudaErrorNotPermitted, 800, "operation not permitted")                 \
    X(cudaErrorNotSupported, 801, "operation not supported")                 \
    X(cudaErrorSystemNotReady, 802, "system not yet initialized")            \
    X(cudaErrorSystemDriverMismatch, 803, "driver parts do not match")       \
    X(cudaErrorCompatNotSupportedOnDevice, 804, "no forward compatibility")  \
    X(cudaErrorUnknown, 999, "unknown error")

#define SIM_ENUMERATOR(name, code, text) name = (code),
enum cudaError : int { SIM_ERRORS(SIM_ENUMERATOR) };
using cudaError_t = cudaError;

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};

enum cudaDeviceAttr {
    cudaDevAttrClockRate = 13,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrMemoryClockRate = 36,
    cudaDevAttrGlobalMemoryBusWidth = 37,
    cudaDevAttrMaxThreadsPerMultiProcessor = 39,
    cudaDevAttrConcurrentManagedAccess = 89
};

constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventDisableTiming = 2;
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1;
constexpr unsigned cudaHostAllocMapped = 2;
constexpr int cudaCpuDeviceId = -1;

// Without the clock fields, as in CUDA 13 (D1).
struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
    int major, minor, multiProcessorCount, memoryBusWidth;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor;
    int pciDomainID, pciBusID, pciDeviceID;
    int managedMemory, concurrentManagedAccess, pageableMemoryAccess;
};

#define SIM_LINE int line = __builtin_LINE()

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(SIM_LINE);
cudaError_t cudaPeekAtLastError(SIM_LINE);

cudaError_t cudaDriverGetVersion(int* version, SIM_LINE);
cudaError_t cudaRuntimeGetVersion(int* version, SIM_LINE);
cudaError_t cudaGetDeviceCount(int* count, SIM_LINE);
cudaError_t cudaGetDevice(int* device, SIM_LINE);
cudaError_t cudaSetDevice(int device, SIM_LINE);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int device, SIM_LINE);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                   int device, SIM_LINE);
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer, SIM_LINE);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags, SIM_LINE);
cudaError_t cudaDeviceDisablePeerAccess(int peer, SIM_LINE);

cudaError_t cudaStreamCreate(cudaStream_t* stream, SIM_LINE);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags,
                                      SIM_LINE);
cudaError_t cudaStreamDestroy(cudaStream_t stream, SIM_LINE);
cudaError_t cudaStreamSynchronize(cudaStream_t stream, SIM_LINE);
cudaError_t cudaStreamQuery(cudaStream_t stream, SIM_LINE);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned flags = 0, SIM_LINE);
cudaError_t cudaDeviceSynchronize(SIM_LINE);
cudaError_t cudaEventCreate(cudaEvent_t* event, SIM_LINE);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags,
                                     SIM_LINE);
cudaError_t cudaEventDestroy(cudaEvent_t event, SIM_LINE);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr,
                            SIM_LINE);
cudaError_t cudaEventSynchronize(cudaEvent_t event, SIM_LINE);
cudaError_t cudaEventQuery(cudaEvent_t event, SIM_LINE);
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop,
                                 SIM_LINE);

namespace sim {

// Stands for the `void**` of an allocating call, which takes any pointer type.
struct Result {
    template <class T>
    Result(T** pointer) : where(static_cast<void*>(pointer)) {}
    void* where;
};

cudaError_t prefetch(const void* memory, size_t bytes, int device,
                     cudaStream_t stream, int line);

}  // namespace sim

cudaError_t cudaMemGetInfo(size_t* free, size_t* total, SIM_LINE);
cudaError_t cudaMalloc(sim::Result memory, size_t bytes, SIM_LINE);
cudaError_t cudaMallocHost(sim::Result memory, size_t bytes, SIM_LINE);
cudaError_t cudaHostAlloc(sim::Result memory, size_t bytes, unsigned flags,
                          SIM_LINE);
cudaError_t cudaMallocManaged(sim::Result memory, size_t bytes,
                              unsigned flags = 1, SIM_LINE);
cudaError_t cudaFree(void* memory, SIM_LINE);
cudaError_t cudaFreeHost(void* memory, SIM_LINE);

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind kind, SIM_LINE);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream = nullptr,
                            SIM_LINE);
cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from,
                           int fromDevice, size_t bytes, SIM_LINE);
cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from,
                                int fromDevice, size_t bytes,
                                cudaStream_t stream = nullptr, SIM_LINE);
cudaError_t cudaMemset(void* to, int byte, size_t bytes, SIM_LINE);
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                            cudaStream_t stream = nullptr, SIM_LINE);

// M7: each toolkit has its own signature, and not the other's.
#if CUDART_VERSION >= 13000
enum cudaMemLocationType {
    cudaMemLocationTypeDevice = 1,
    cudaMemLocationTypeHost
};
struct cudaMemLocation {
    cudaMemLocationType type;
    int id;
};
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes,
                                        cudaMemLocation to, unsigned /*flags*/,
                                        cudaStream_t stream = nullptr,
                                        SIM_LINE) {
    const bool host = to.type == cudaMemLocationTypeHost;
    return sim::prefetch(memory, bytes, host ? cudaCpuDeviceId : to.id, stream,
                         line);
}
#else
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes,
                                        int device,
                                        cudaStream_t stream = nullptr,
                                        SIM_LINE) {
    return sim::prefetch(memory, bytes, device, stream, line);
}
#endif

#include "sim_launch.h"
