// The runtime's hints about managed memory.
#include "copy.h"
#include "machine.h"

using namespace sim;

namespace {

cudaError_t checkRange(const End& range) {
    return range.managed() ? checkEnd(range)
                           : fail(cudaErrorInvalidValue, "M7",
                                  "its pointer is not to managed memory, and "
                                  "cudaDevAttrPageableMemoryAccess is 0 here");
}

// A place where managed memory may be sent.
cudaError_t checkPlace(int device) {
    if (device != kHost && !isDevice(device)) {
        return noSuchDevice(device);
    }
    return machine().managed == "full"
               ? cudaSuccess
               : fail(cudaErrorInvalidDevice, "M7",
                      "it needs cudaDevAttrConcurrentManagedAccess to be 1, "
                      "and here it is 0");
}

}  // namespace

cudaError_t sim::prefetch(const void* memory, size_t bytes, int device,
                          cudaStream_t stream) {
    return onStream("cudaMemPrefetchAsync", stream, [&](Stream& on) {
        const End range(memory, bytes);
        if (const cudaError_t error = checkRange(range)) {
            return error;
        }
        if (const cudaError_t error = checkPlace(device)) {
            return error;
        }
        Op op;
        op.latency = kCopyLatencyMs;
        op.onStart = [range, device](const OpPtr& self) {
            if (range.owner->residence != device) {
                self->flows = {transfer(range.owner->residence, device,
                                        double(range.bytes()))};
                range.owner->residence = device;
            }
        };
        enqueue(on, op);
        return cudaSuccess;
    });
}

// Advice is checked, and moves no page here.
cudaError_t sim::advise(const void* memory, size_t bytes,
                        cudaMemoryAdvise advice, int device) {
    return call("cudaMemAdvise", Needs::kContext, [&] {
        if (const cudaError_t error = checkRange({memory, bytes})) {
            return error;
        }
        const bool namesDevice =
            advice > cudaMemAdviseUnsetReadMostly &&
            advice != cudaMemAdviseUnsetPreferredLocation && device != kHost;
        return namesDevice ? checkPlace(device) : cudaSuccess;
    });
}
