// The runtime calls that the simulator offers, with CUDA's signatures.
#pragma once

#include "driver_types.h"

// Errors and devices

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaRuntimeGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetDeviceFlags(unsigned* flags);
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value);
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit);
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceReset();
#if CUDART_VERSION < 13000
inline cudaError_t cudaThreadSynchronize() {
    return cudaDeviceSynchronize();
}
inline cudaError_t cudaThreadExit() {
    return cudaDeviceReset();
}
#endif

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                   int device);
cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int device);

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer);
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute,
                                      int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaDeviceDisablePeerAccess(int peer);

// Streams and events

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                         int priority);
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags);
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned flags = 0);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                               void* data);
cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  cudaStreamCallback_t function, void* data,
                                  unsigned flags);

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = 0);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start,
                                 cudaEvent_t stop);

// Memory

namespace sim {

// Stands for the `void**` of an allocating call, which takes any pointer type.
struct Result {
    template <class T>
    Result(T** pointer) : where(static_cast<void*>(pointer)) {}
    void* where;
};

// Stands for a __device__, __constant__ or __managed__ variable.
struct Symbol {
    template <class T>
    Symbol(const T& variable) : address(&variable) {}
    const volatile void* address;
};

cudaError_t prefetch(const void* memory, size_t bytes, int device,
                     cudaStream_t stream);
cudaError_t advise(const void* memory, size_t bytes, cudaMemoryAdvise advice,
                   int device);

}  // namespace sim

cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaMalloc(sim::Result memory, size_t bytes);
cudaError_t cudaMallocPitch(sim::Result memory, size_t* pitch, size_t width,
                            size_t height);
cudaError_t cudaMallocAsync(sim::Result memory, size_t bytes,
                            cudaStream_t stream);
cudaError_t cudaMallocHost(sim::Result memory, size_t bytes,
                           unsigned flags = 0);
cudaError_t cudaHostAlloc(sim::Result memory, size_t bytes, unsigned flags);
cudaError_t cudaMallocManaged(sim::Result memory, size_t bytes,
                              unsigned flags = cudaMemAttachGlobal);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* memory);
cudaError_t cudaHostGetDevicePointer(sim::Result mapped, void* memory,
                                     unsigned flags);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                     const void* memory);

// M7: each toolkit has its own signatures, and not the other's.
#if CUDART_VERSION >= 13000
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes,
                                        cudaMemLocation to, unsigned /*flags*/,
                                        cudaStream_t stream = nullptr) {
    const bool host = to.type == cudaMemLocationTypeHost;
    return sim::prefetch(memory, bytes, host ? cudaCpuDeviceId : to.id, stream);
}
inline cudaError_t cudaMemAdvise(const void* memory, size_t bytes,
                                 cudaMemoryAdvise advice, cudaMemLocation at) {
    const bool host = at.type == cudaMemLocationTypeHost;
    return sim::advise(memory, bytes, advice, host ? cudaCpuDeviceId : at.id);
}
#else
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes,
                                        int device,
                                        cudaStream_t stream = nullptr) {
    return sim::prefetch(memory, bytes, device, stream);
}
inline cudaError_t cudaMemAdvise(const void* memory, size_t bytes,
                                 cudaMemoryAdvise advice, int device) {
    return sim::advise(memory, bytes, advice, device);
}
#endif

// Copies

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream = nullptr);
cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from,
                         size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from,
                              size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind,
                              cudaStream_t stream = nullptr);
cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from,
                           int fromDevice, size_t bytes);
cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from,
                                int fromDevice, size_t bytes,
                                cudaStream_t stream = nullptr);
cudaError_t cudaMemset(void* to, int byte, size_t bytes);
cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                            cudaStream_t stream = nullptr);
cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width,
                         size_t height);
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width,
                              size_t height, cudaStream_t stream = nullptr);

cudaError_t cudaGetSymbolAddress(sim::Result memory, sim::Symbol symbol);
cudaError_t cudaGetSymbolSize(size_t* bytes, sim::Symbol symbol);
cudaError_t cudaMemcpyToSymbol(sim::Symbol to, const void* from, size_t bytes,
                               size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice);
cudaError_t cudaMemcpyFromSymbol(void* to, sim::Symbol from, size_t bytes,
                                 size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost);
cudaError_t cudaMemcpyToSymbolAsync(
    sim::Symbol to, const void* from, size_t bytes, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyHostToDevice,
    cudaStream_t stream = nullptr);
cudaError_t cudaMemcpyFromSymbolAsync(
    void* to, sim::Symbol from, size_t bytes, size_t offset = 0,
    cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
    cudaStream_t stream = nullptr);

// Kernels. The answers about one do not depend on which it is.

namespace sim {
cudaError_t kernelAttributes(cudaFuncAttributes* attributes);
cudaError_t setKernelAttribute(cudaFuncAttribute attribute, int value);
cudaError_t activeBlocks(int* blocks, int threads, size_t sharedBytes);
cudaError_t bestBlockSize(int* blocks, int* threads, size_t sharedBytes,
                          int mostThreads);
}  // namespace sim

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                  Kernel* /*kernel*/) {
    return sim::kernelAttributes(attributes);
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* /*kernel*/,
                                 cudaFuncAttribute attribute, int value) {
    return sim::setKernelAttribute(attribute, value);
}

template <class Kernel>
cudaError_t cudaFuncSetCacheConfig(Kernel* /*kernel*/,
                                   cudaFuncCache preference) {
    return cudaDeviceSetCacheConfig(preference);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                          Kernel* /*kernel*/,
                                                          int threads,
                                                          size_t sharedBytes) {
    return sim::activeBlocks(blocks, threads, sharedBytes);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads,
                                               Kernel* /*kernel*/,
                                               size_t sharedBytes = 0,
                                               int mostThreads = 0) {
    return sim::bestBlockSize(blocks, threads, sharedBytes, mostThreads);
}
