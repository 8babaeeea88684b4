// Shows the first card as two devices, one driver context each (O9). The
// linker's
// --wrap sends here each runtime call that names a device: see ./nvcc.
//
// Device 0 is the card's primary context, so a new host thread starts there.
// Device 1 is a second context. They take turns on the card, and can read each
// other's memory, so they show nothing about speed or about foreign pointers.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdio>
#include <mutex>
#include <string>

// In two steps, since CUDA's headers rename some calls with macros.
#define JOIN(a, b) a##b
#define REAL(name) JOIN(__real_, name)
#define WRAP(name)                        \
    extern "C" decltype(name) REAL(name); \
    extern "C" cudaError_t JOIN(__wrap_, name)

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's
namespace {

constexpr int kNoSuchCard = 1 << 20;

thread_local int current = 0;
std::mutex guard;
CUcontext second = nullptr;

// The runtime then refuses a bad ordinal itself, and keeps it as the last
// error.
int cardOf(int device) {
    return device == 0 || device == 1 ? 0 : kNoSuchCard;
}

// Looked up when first needed, so that a machine with no driver can link and
// run.
template <class... Arguments>
cudaError_t driver(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) {
        return cudaErrorInsufficientDriver;
    }
    // The driver and the runtime number their errors alike.
    return cudaError_t(
        reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...));
}

// Leaves the current context as it is.
cudaError_t findContext(int device, CUcontext* context) {
    const std::lock_guard<std::mutex> lock(guard);
    CUdevice card = 0;
    if (const cudaError_t error =
            driver("cuDeviceGet", &card, cardOf(device))) {
        return error;
    }
    if (device == 0) {
        return driver("cuDevicePrimaryCtxRetain", context, card);
    }
    if (second == nullptr) {
        if (const cudaError_t error =
                driver("cuCtxCreate_v2", &second, 0U, card)) {
            return error;
        }
        driver("cuCtxPopCurrent_v2", context);
    }
    *context = second;
    return cudaSuccess;
}

// The driver's own peer copy, which orders both contexts as it would two cards.
template <class... Stream>
cudaError_t copyBetween(const char* name, void* to, int toDevice,
                        const void* from, int fromDevice, size_t bytes,
                        Stream... stream) {
    CUcontext toContext = nullptr, fromContext = nullptr;
    cudaError_t error = findContext(toDevice, &toContext);
    error =
        error != cudaSuccess ? error : findContext(fromDevice, &fromContext);
    return error != cudaSuccess ? error
                                : driver(name, to, toContext, from, fromContext,
                                         bytes, stream...);
}

}  // namespace

WRAP(cudaGetDeviceCount)(int* count) {
    const cudaError_t error = REAL(cudaGetDeviceCount)(count);
    if (error == cudaSuccess) {
        *count = 2;
    }
    return error;
}

WRAP(cudaSetDevice)(int device) {
    if (const cudaError_t error = REAL(cudaSetDevice)(cardOf(device))) {
        return error;
    }
    CUcontext context = nullptr;
    cudaError_t error = findContext(device, &context);
    error = error != cudaSuccess ? error : driver("cuCtxSetCurrent", context);
    current = error == cudaSuccess ? device : 0;
    return error;
}

WRAP(cudaGetDevice)(int* device) {
    const cudaError_t error = REAL(cudaGetDevice)(device);
    if (error == cudaSuccess) {
        *device = current;
    }
    return error;
}

WRAP(cudaDeviceReset)() {
    if (current == 0) {
        return REAL(cudaDeviceReset)();
    }
    {
        const std::lock_guard<std::mutex> lock(guard);
        driver("cuCtxSynchronize");
        driver("cuCtxDestroy_v2", second);
        second = nullptr;
    }
    return JOIN(__wrap_, cudaSetDevice)(1);
}

WRAP(cudaGetDeviceProperties)(cudaDeviceProp* card, int device) {
    const cudaError_t error =
        REAL(cudaGetDeviceProperties)(card, cardOf(device));
    if (error == cudaSuccess) {
        std::string name = card->name;
        name.erase(0, name.rfind("NVIDIA ", 0) == 0 ? name.find(' ') + 1 : 0);
        std::snprintf(card->name, sizeof card->name,
                      "%s (context %d of one card)", name.c_str(), device);
    }
    return error;
}

WRAP(cudaDeviceGetAttribute)(int* value, cudaDeviceAttr attribute, int device) {
    return REAL(cudaDeviceGetAttribute)(value, attribute, cardOf(device));
}

WRAP(cudaDeviceGetPCIBusId)(char* address, int length, int device) {
    return REAL(cudaDeviceGetPCIBusId)(address, length, cardOf(device));
}

WRAP(cudaPointerGetAttributes)(cudaPointerAttributes* attributes,
                               const void* memory) {
    const cudaError_t error =
        REAL(cudaPointerGetAttributes)(attributes, memory);
    CUcontext owner = nullptr;
    if (error == cudaSuccess &&
        attributes->type != cudaMemoryTypeUnregistered &&
        driver("cuPointerGetAttribute", &owner, CU_POINTER_ATTRIBUTE_CONTEXT,
               memory) == cudaSuccess) {
        const std::lock_guard<std::mutex> lock(guard);
        attributes->device = int(owner != nullptr && owner == second);
    }
    return error;
}

// A card is not its own peer (P2), so the two devices have no peer access.
WRAP(cudaDeviceCanAccessPeer)(int* can, int device, int peer) {
    return REAL(cudaDeviceCanAccessPeer)(can, cardOf(device), cardOf(peer));
}

WRAP(cudaDeviceGetP2PAttribute)(int* value, cudaDeviceP2PAttr attribute,
                                int device, int peer) {
    if (device == peer || cardOf(device) != 0 || cardOf(peer) != 0) {
        return REAL(cudaDeviceGetP2PAttribute)(value, attribute, cardOf(device),
                                               cardOf(peer));
    }
    *value = 0;
    return cudaSuccess;
}

// Asked from the primary context, so that it is the card asking about itself.
WRAP(cudaDeviceEnablePeerAccess)(int peer, unsigned flags) {
    const int was = current;
    JOIN(__wrap_, cudaSetDevice)(0);
    const cudaError_t error =
        REAL(cudaDeviceEnablePeerAccess)(cardOf(peer), flags);
    JOIN(__wrap_, cudaSetDevice)(was);
    return error;
}

WRAP(cudaDeviceDisablePeerAccess)(int peer) {
    return REAL(cudaDeviceDisablePeerAccess)(cardOf(peer));
}

WRAP(cudaMemcpyPeer)(void* to, int toDevice, const void* from, int fromDevice,
                     size_t bytes) {
    return copyBetween("cuMemcpyPeer", to, toDevice, from, fromDevice, bytes);
}

WRAP(cudaMemcpyPeerAsync)(void* to, int toDevice, const void* from,
                          int fromDevice, size_t bytes, cudaStream_t stream) {
    return copyBetween("cuMemcpyPeerAsync", to, toDevice, from, fromDevice,
                       bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)
