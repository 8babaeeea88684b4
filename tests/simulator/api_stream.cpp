// The runtime calls about streams and events, and kernel launches.
#include <cstdlib>

#include "kernel.h"
#include "machine.h"
#include "report.h"
#include "runtime.h"

using namespace sim;

namespace {

constexpr double kKernelLatencyMs = 0.002, kLoadMs = 0.3;

// Handles are numbers, never used twice, so a stale one is always noticed.
template <class Handle>
Handle newHandle() {
    static uintptr_t last = 0;
    return reinterpret_cast<Handle>(++last);
}

cudaError_t createStream(const char* name, cudaStream_t* handle, unsigned flags,
                         int line) {
    return call(name, line, Needs::kContext, [&] {
        *handle = newHandle<cudaStream_t>();
        runtime().streams[*handle] = {long(runtime().streams.size()),
                                      runtime().device, line,
                                      flags != cudaStreamNonBlocking};
        return cudaSuccess;
    });
}

cudaError_t createEvent(const char* name, cudaEvent_t* handle, unsigned flags,
                        int line) {
    return call(name, line, Needs::kContext, [&] {
        *handle = newHandle<cudaEvent_t>();
        runtime().events[*handle] = {runtime().device, line,
                                     (flags & cudaEventDisableTiming) == 0};
        return cudaSuccess;
    });
}

Event* findEvent(cudaEvent_t handle) {
    const auto found = runtime().events.find(handle);
    return found == runtime().events.end() || found->second.destroyed
               ? nullptr
               : &found->second;
}

cudaError_t onOwnStream(const char* name, int line, cudaStream_t handle,
                        const std::function<cudaError_t(Stream&)>& body) {
    return call(name, line, Needs::kContext, [&] {
        Stream* stream = findStream(handle);
        if (stream == nullptr) {
            return cudaErrorInvalidResourceHandle;
        }
        requireOwner(stream->device, name, line);
        return body(*stream);
    });
}

cudaError_t onEvent(const char* name, int line, cudaEvent_t handle,
                    const std::function<cudaError_t(Event&)>& body) {
    return call(name, line, Needs::kContext, [&] {
        Event* event = findEvent(handle);
        return event != nullptr ? body(*event) : cudaErrorInvalidResourceHandle;
    });
}

// L1 to L4, and E8. The code counts as built for sm_75, with its PTX.
cudaError_t checkLaunch(const Launch& shape, int device) {
    const dim3 g = shape.grid, b = shape.block;
    const size_t threads = size_t(b.x) * b.y * b.z;
    if (threads == 0 || threads > 1024 || b.z > 64 || g.x == 0 || g.y == 0 ||
        g.z == 0 || g.x > 0x7FFFFFFF || g.y > 65535 || g.z > 65535 ||
        shape.sharedBytes > 48 << 10) {
        return machine().runtime >= 13000 ? cudaErrorInvalidValue
                                          : cudaErrorInvalidConfiguration;
    }
    const Model& model = card(device).model;
    const int arch = model.major * 10 + model.minor;
    if (arch < 75) {
        return cudaErrorNoKernelImageForDevice;
    }
    return arch > 75 && machine().driver < machine().runtime
               ? cudaErrorUnsupportedPtxVersion
               : cudaSuccess;
}

}  // namespace

void sim::launch(const Launch& shape, const Body& body) {
    static auto& loaded = *new std::set<std::pair<int, uintptr_t>>;
    call("launch", shape.line, Needs::kContext, [&] {
        Stream* stream = findStream(shape.stream);
        if (stream == nullptr || (stream->device != runtime().device &&
                                  machine().runtime < 13000)) {  // O3
            return cudaErrorInvalidResourceHandle;
        }
        const int device = stream->device;
        if (const cudaError_t error = checkLaunch(shape, device)) {
            return error;
        }
        if (loaded.emplace(device, uintptr_t(body.kernel)).second) {  // S12
            spendHostTime(kLoadMs);
        }
        Op op;
        op.what = text("the kernel launched on device %d at line %d", device,
                       shape.line);
        op.latency = kKernelLatencyMs / card(device).speed;
        op.onStart = [device, shape, body](const OpPtr& self) {
            if (runtime().sticky == cudaSuccess) {
                runKernel(self, device, shape, body);
            }
        };
        const OpPtr queued = enqueue(*stream, op);
        noteArguments(queued, body);
        const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
        if (blocking != nullptr && *blocking == '1') {  // S13
            waitFor(queued);
        }
        return cudaSuccess;
    });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream, int line) {
    return createStream(__func__, stream, cudaStreamDefault, line);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags,
                                      int line) {
    return createStream(__func__, stream, flags, line);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream, int line) {
    return onOwnStream(__func__, line, stream, [&](Stream& s) {
        s.destroyed = stream != nullptr;  // S8: its work goes on
        return s.destroyed ? cudaSuccess : cudaErrorInvalidResourceHandle;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream, int line) {
    return onOwnStream(__func__, line, stream, [&](Stream& s) {
        waitFor(stream == nullptr ? enqueue(s, {}) : s.last);
        return cudaSuccess;
    });
}

cudaError_t cudaStreamQuery(cudaStream_t stream, int line) {
    return onOwnStream(__func__, line, stream, [](Stream& s) {
        return poll(s.last) ? cudaSuccess : cudaErrorNotReady;
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned /*flags*/, int line) {
    return onEvent(__func__, line, event, [&](Event& e) {
        Stream* waiter = findStream(stream);
        if (waiter == nullptr) {
            return cudaErrorInvalidResourceHandle;
        }
        Op wait;
        wait.after = {e.mark};  // S9: the record as it stands, or none
        enqueue(*waiter, wait);
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSynchronize(int line) {
    return call(__func__, line, Needs::kContext, [] {
        for (const OpPtr& op : lastOps(runtime().device, false)) {  // S1
            waitFor(op);
        }
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreate(cudaEvent_t* event, int line) {
    return createEvent(__func__, event, cudaEventDefault, line);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags,
                                     int line) {
    return createEvent(__func__, event, flags, line);
}

cudaError_t cudaEventDestroy(cudaEvent_t event, int line) {
    return onEvent(__func__, line, event, [&](Event& e) {
        requireOwner(e.device, "cudaEventDestroy", line);
        e.destroyed = true;
        return cudaSuccess;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream, int line) {
    return onEvent(__func__, line, event, [&](Event& e) {
        Stream* on = findStream(stream);
        if (on == nullptr || on->device != e.device) {  // O4
            return cudaErrorInvalidResourceHandle;
        }
        e.mark = enqueue(*on, {});
        return cudaSuccess;
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event, int line) {
    return onEvent(__func__, line, event, [](Event& e) {
        waitFor(e.mark);
        return cudaSuccess;
    });
}

cudaError_t cudaEventQuery(cudaEvent_t event, int line) {
    return onEvent(__func__, line, event, [](Event& e) {
        return poll(e.mark) ? cudaSuccess : cudaErrorNotReady;
    });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop,
                                 int line) {
    return onEvent(__func__, line, start, [&](Event& from) {
        const Event* to = findEvent(stop);
        if (to == nullptr || to->device != from.device || !from.timed ||
            !to->timed || !from.mark || !to->mark) {
            return cudaErrorInvalidResourceHandle;  // O4, S10, S11
        }
        if (!from.mark->seen() || !to->mark->seen()) {  // S10
            return cudaErrorNotReady;
        }
        *ms = float(to->mark->finished - from.mark->finished);
        return cudaSuccess;
    });
}
