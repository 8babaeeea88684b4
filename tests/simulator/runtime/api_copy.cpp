// The runtime calls that copy and set memory.
#include "copy.h"
#include "host_access.h"
#include "machine.h"
#include "variables.h"

using namespace sim;

namespace {

cudaError_t copyIn(const char* name, cudaStream_t stream, const Copy& c) {
    return call(name, Needs::kContext, [&] { return queueCopy(c, stream); });
}

cudaError_t setIn(const char* name, cudaStream_t stream, const End& to,
                  int byte, bool blocking) {
    return call(name, Needs::kContext,
                [&] { return queueSet(to, byte, stream, blocking); });
}

bool owns(int device, const End& end) {
    return end.managed() || end.place() == device;
}

// O7
void requireOwner(int device, const End& end, const char* role) {
    if (owns(device, end) || !end.valid()) {  // queueCopy explains the second
        return;
    }
    const std::string claim =
        thisCall() +
        text(" says that its %s is on device %d, but that pointer is to ", role,
             device);
    if (end.place() == kHost) {
        stop("O7",
             claim + "host memory. " +
                 adviceOnHostEnd(end, "If you meant that, use cudaMemcpy"));
    }
    stop("O7", claim + end.owner->describe() +
                   text(". Memory belongs to the device that was current when "
                        "it was allocated. Call cudaSetDevice(%d) before "
                        "allocating it, or else pass device %d here",
                        device, end.place()));
}

cudaError_t checkPeerEnds(const Copy& c, int toDevice, int fromDevice) {
    if (!isDevice(toDevice) || !isDevice(fromDevice)) {
        return noSuchDevice(isDevice(toDevice) ? fromDevice : toDevice);
    }
    if (c.to.bytes() == 0) {
        return cudaSuccess;
    }
    if (toDevice != fromDevice && !c.to.managed() && !c.from.managed() &&
        owns(fromDevice, c.to) && owns(toDevice, c.from)) {
        stop("O7", "the two devices given to " + thisCall() +
                       " are in the wrong order for its pointers. The order "
                       "is: destination, its device, source, its device");
    }
    requireOwner(toDevice, c.to, "destination");
    requireOwner(fromDevice, c.from, "source");
    return cudaSuccess;
}

cudaError_t copyBetween(const char* name, cudaStream_t stream, int toDevice,
                        int fromDevice, Copy c) {
    c.devices = {toDevice, fromDevice};
    return call(name, Needs::kContext, [&] {
        const cudaError_t error = checkPeerEnds(c, toDevice, fromDevice);
        return error != cudaSuccess ? error : queueCopy(c, stream);
    });
}

// M8: a symbol stands for the current device's copy.
template <class Body>
cudaError_t onSymbol(const char* name, Symbol symbol, Body body) {
    return call(name, Needs::kContext, [&] {
        const Allocation* a = findSymbol(symbol, hostThread().device);
        if (a == nullptr) {
            return fail(cudaErrorInvalidSymbol, "M8",
                        "it needs a __device__ or __constant__ variable "
                        "itself, not its address or its name in quotes");
        }
        return body(reinterpret_cast<char*>(a->begin),
                    size_t(a->end - a->begin));
    });
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind kind) {
    return copyIn(__func__, nullptr, {{to, bytes}, {from, bytes}, kind, true});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
    return copyIn(__func__, stream, {{to, bytes}, {from, bytes}, kind, false});
}

cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from,
                         size_t fromPitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return copyIn(__func__, nullptr,
                  {{to, toPitch, width, height},
                   {from, fromPitch, width, height},
                   kind,
                   true});
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from,
                              size_t fromPitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
    return copyIn(__func__, stream,
                  {{to, toPitch, width, height},
                   {from, fromPitch, width, height},
                   kind,
                   false});
}

cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from,
                                int fromDevice, size_t bytes,
                                cudaStream_t stream) {
    return copyBetween(__func__, stream, toDevice, fromDevice,
                       {{to, bytes}, {from, bytes}, cudaMemcpyDefault, false});
}

cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from,
                           int fromDevice, size_t bytes) {
    return copyBetween(__func__, nullptr, toDevice, fromDevice,
                       {{to, bytes}, {from, bytes}, cudaMemcpyDefault, true});
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
    return setIn(__func__, nullptr, {to, bytes}, byte, true);
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                            cudaStream_t stream) {
    return setIn(__func__, stream, {to, bytes}, byte, false);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t width,
                         size_t height) {
    return setIn(__func__, nullptr, {to, pitch, width, height}, byte, true);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width,
                              size_t height, cudaStream_t stream) {
    return setIn(__func__, stream, {to, pitch, width, height}, byte, false);
}

cudaError_t cudaGetSymbolAddress(Result memory, Symbol symbol) {
    return onSymbol(__func__, symbol, [&](char* at, size_t /*size*/) {
        give(memory, uintptr_t(at));
        return cudaSuccess;
    });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, Symbol symbol) {
    return onSymbol(__func__, symbol, [&](char* /*at*/, size_t size) {
        give(bytes, size);
        return cudaSuccess;
    });
}

cudaError_t cudaMemcpyToSymbol(Symbol to, const void* from, size_t bytes,
                               size_t offset, cudaMemcpyKind kind) {
    return onSymbol(__func__, to, [&](char* at, size_t /*size*/) {
        return queueCopy({{at + offset, bytes}, {from, bytes}, kind, true},
                         nullptr);
    });
}

cudaError_t cudaMemcpyFromSymbol(void* to, Symbol from, size_t bytes,
                                 size_t offset, cudaMemcpyKind kind) {
    return onSymbol(__func__, from, [&](char* at, size_t /*size*/) {
        return queueCopy({{to, bytes}, {at + offset, bytes}, kind, true},
                         nullptr);
    });
}

cudaError_t cudaMemcpyToSymbolAsync(Symbol to, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind,
                                    cudaStream_t stream) {
    return onSymbol(__func__, to, [&](char* at, size_t /*size*/) {
        return queueCopy({{at + offset, bytes}, {from, bytes}, kind, false},
                         stream);
    });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, Symbol from, size_t bytes,
                                      size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
    return onSymbol(__func__, from, [&](char* at, size_t /*size*/) {
        return queueCopy({{to, bytes}, {at + offset, bytes}, kind, false},
                         stream);
    });
}
