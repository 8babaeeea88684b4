// The runtime calls about streams.
#include <algorithm>

#include "host_access.h"
#include "runtime.h"

using namespace sim;

namespace {

constexpr int kGreatestPriority = -5;  // kept, but it changes no schedule here

cudaError_t createStream(const char* name, cudaStream_t* handle, unsigned flags,
                         int priority) {
    return call(name, Needs::kContext, [&] {
        if (flags > cudaStreamNonBlocking) {
            return fail(
                cudaErrorInvalidValue, "E9",
                "its flags must be cudaStreamDefault or cudaStreamNonBlocking");
        }
        give(handle, addStream(Stream::kCreated, flags != cudaStreamNonBlocking,
                               std::clamp(priority, kGreatestPriority, 0)));
        return cudaSuccess;
    });
}

template <class Body>
cudaError_t onOwnStream(const char* name, cudaStream_t handle, Body body) {
    return onStream(name, handle, [&](Stream& stream) {
        expectOwner(stream.device);
        return body(stream);
    });
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return createStream(__func__, stream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return createStream(__func__, stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                         int priority) {
    return createStream(__func__, stream, flags, priority);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return call(__func__, Needs::kContext, [&] {
        if (least != nullptr) {
            give(least, 0);
        }
        if (greatest != nullptr) {
            give(greatest, kGreatestPriority);
        }
        return cudaSuccess;
    });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    return onStream(__func__, stream, [&](Stream& s) {
        give(priority, s.priority);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return onStream(__func__, stream, [&](Stream& s) {
        give(flags, s.blocking ? cudaStreamDefault : cudaStreamNonBlocking);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
    return onStream(__func__, stream, [&](Stream& s) {
        give(device, s.device);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return onOwnStream(__func__, stream, [&](Stream& s) {
        if (s.kind != Stream::kCreated) {
            return fail(cudaErrorInvalidResourceHandle, "O11",
                        "a default stream cannot be destroyed");
        }
        s.destroyedBy = thisCall();  // S8: its work goes on
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return onOwnStream(__func__, stream, [&](Stream& s) {
        waitFor(s.kind == Stream::kLegacy ? enqueue(s, {}) : s.last);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return onOwnStream(__func__, stream, [](Stream& s) {
        if (s.kind != Stream::kLegacy) {
            return query(s.last);
        }
        for (const OpPtr& op : lastOps(s.device, true)) {  // S4
            if (op && !op->awaited() && query(op) != cudaSuccess) {
                return cudaErrorNotReady;
            }
        }
        return cudaSuccess;
    });
}
