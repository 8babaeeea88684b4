#include "runtime.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "machine.h"
#include "memory.h"
#include "report.h"

namespace sim {
namespace {

constexpr double kCallMs = 0.001, kContextMs = 100;

// E3
bool isSticky(cudaError_t error) {
    return error == cudaErrorIllegalAddress ||
           error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
           error == cudaErrorMisalignedAddress ||
           error == cudaErrorLaunchFailure;
}

// Counts the call, and writes it to the file that SIM_TRACE names, if any.
cudaError_t injected(const char* name, int line) {
    static auto& counts = *new std::map<std::string, long>;
    static const char* path = std::getenv("SIM_TRACE");
    static FILE* trace = path != nullptr ? std::fopen(path, "w") : nullptr;
    counts[name]++;
    counts["any"]++;
    if (trace != nullptr) {
        std::fprintf(trace, "%s %d %ld\n", name, line, counts[name]);
    }
    for (Injection& each : machine().injections) {
        if ((each.name == name || each.name == "any") &&
            (each.only == 0 || each.only == counts[each.name])) {
            each.applied = true;
            return each.code;
        }
    }
    return cudaSuccess;
}

cudaError_t unmet(Needs needs) {
    if (needs == Needs::kNothing) {
        return cudaSuccess;
    }
    if (machine().startError != cudaSuccess || needs == Needs::kDriver) {
        return machine().startError;
    }
    return runtime().sticky != cudaSuccess ? runtime().sticky
                                           : initialise(runtime().device);
}

void checkAtExit(int status, void* /*unused*/) {
    if (status != 0 || runtime().sticky != cudaSuccess) {
        return;
    }
    for (const Injection& each : machine().injections) {
        if (!each.applied) {
            std::fprintf(stderr, "simulator: fail=%s matched no call\n",
                         each.name.c_str());
        }
    }
    for (const Allocation* allocation : allAllocations()) {
        if (!allocation->freed) {
            stop("M3",
                 "a leak: " + allocation->describe() + " was never freed");
        }
    }
    for (const auto& [handle, stream] : runtime().streams) {
        if (!stream.destroyed) {
            stop("M3", text("a leak: the stream from line %d", stream.line));
        }
    }
    for (const auto& [handle, event] : runtime().events) {
        if (!event.destroyed) {
            stop("M3", text("a leak: the event from line %d", event.line));
        }
    }
}

}  // namespace

Runtime& runtime() {
    static Runtime* const theRuntime = [] {
        on_exit(checkAtExit, nullptr);
        return new Runtime;
    }();
    return *theRuntime;
}

cudaError_t call(const char* name, int line, Needs needs,
                 const std::function<cudaError_t()>& body) {
    spendHostTime(kCallMs);
    cudaError_t error = injected(name, line);
    error = error != cudaSuccess ? error : unmet(needs);
    error = error != cudaSuccess ? error : body();
    if (isSticky(error)) {
        raiseSticky(error);
    }
    if (needs == Needs::kContext && runtime().sticky != cudaSuccess) {
        error = runtime().sticky;  // E2: a fault met while this call waited
    }
    if (error != cudaSuccess && error != cudaErrorNotReady) {  // E1
        runtime().lastError = error;
    }
    return error;
}

cudaError_t initialise(int device) {
    if (card(device).busy) {  // D5
        return cudaErrorDevicesUnavailable;
    }
    if (runtime().initialised.insert(device).second) {  // O1
        spendHostTime(kContextMs);
    }
    return cudaSuccess;
}

void raiseSticky(cudaError_t error) {
    runtime().sticky = error;
}

bool peerEnabled(int device, int peer) {
    return runtime().peers.count({device, peer}) > 0;
}

Stream& defaultStream(int device) {
    const Stream fresh = {-1 - device, device, 0, true};
    return runtime().defaultStreams.emplace(device, fresh).first->second;
}

Stream* findStream(cudaStream_t handle) {
    if (handle == nullptr) {
        return &defaultStream(runtime().device);
    }
    const auto found = runtime().streams.find(handle);
    return found == runtime().streams.end() || found->second.destroyed
               ? nullptr
               : &found->second;
}

std::vector<OpPtr> lastOps(int device, bool onlyBlocking) {
    std::vector<OpPtr> ops = {defaultStream(device).last};
    for (const auto& [handle, stream] : runtime().streams) {
        if (stream.device == device && (stream.blocking || !onlyBlocking)) {
            ops.push_back(stream.last);
        }
    }
    return ops;
}

OpPtr enqueue(Stream& stream, Op op) {
    op.stream = stream.id;
    op.after.push_back(stream.last);
    if (stream.line == 0) {
        const std::vector<OpPtr> others = lastOps(stream.device, true);
        op.after.insert(op.after.end(), others.begin(), others.end());
    } else if (stream.blocking) {
        op.after.push_back(defaultStream(stream.device).last);
    }
    stream.last = std::make_shared<Op>(std::move(op));
    submit(stream.last);
    return stream.last;
}

void requireOwner(int device, const char* name, int line) {
    if (device != runtime().device) {
        stop("O5", text("%s at line %d was given what device %d owns, with "
                        "device %d current",
                        name, line, device, runtime().device));
    }
}

}  // namespace sim

// The program's own clock is the virtual one too.
std::chrono::steady_clock::time_point
std::chrono::steady_clock::now() noexcept {
    return time_point(
        nanoseconds(static_cast<long long>(sim::hostTime() * 1e6)));
}
