// The runtime's hints about managed memory.
#include "copy.h"
#include "machine.h"

using namespace sim;

cudaError_t sim::prefetch(const void* memory, size_t bytes, int device,
                          cudaStream_t stream) {
    return call("cudaMemPrefetchAsync", Needs::kContext, [&] {
        const End range(memory, bytes);
        Stream* on = findStream(stream);
        if (on == nullptr || !range.managed() || !range.valid()) {
            return on == nullptr ? cudaErrorInvalidResourceHandle
                                 : cudaErrorInvalidValue;
        }
        if (machine().managed != "full" ||
            !(device == kHost || isDevice(device))) {
            return cudaErrorInvalidDevice;  // M7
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
        enqueue(*on, op);
        return cudaSuccess;
    });
}

// Advice is checked, and moves no page here.
cudaError_t sim::advise(const void* memory, size_t bytes,
                        cudaMemoryAdvise advice, int device) {
    return call("cudaMemAdvise", Needs::kContext, [&] {
        const End range(memory, bytes);
        if (!range.managed() || !range.valid()) {
            return cudaErrorInvalidValue;
        }
        const bool namesDevice =
            advice > cudaMemAdviseUnsetReadMostly &&
            advice != cudaMemAdviseUnsetPreferredLocation && device != kHost;
        return namesDevice && (!isDevice(device) || machine().managed != "full")
                   ? cudaErrorInvalidDevice
                   : cudaSuccess;  // M7
    });
}
