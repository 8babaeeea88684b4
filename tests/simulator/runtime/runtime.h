// The state that runtime calls share: each host thread's, each device's, and
// the streams and events that exist.
#pragma once

#include <cuda_runtime.h>

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "call.h"
#include "report.h"
#include "waiting.h"

namespace sim {

struct Stream {
    enum Kind { kLegacy, kPerThread, kCreated };

    long id;
    int device;
    Kind kind;
    bool blocking = true;
    int priority = 0;
    Site site = {};  // where it was made
    OpPtr last = nullptr;
    std::string destroyedBy = {};  // the call, or empty while it exists
};

// A cudaStreamWaitEvent that may be too early: see early_waits.h.
struct EventWait {
    OpPtr op;
    Site site;
    bool hadRecord;
    OpPtr nextRecord = nullptr;
    Site nextRecordSite = {};
};

struct Event {
    int device;
    Site site;
    bool timed;
    OpPtr mark = nullptr;
    std::string destroyedBy = {};  // the call, or empty while it exists
    bool askedTooSoon = false;     // S10: for the time of this record
    std::deque<EventWait> waits = {};
};

// What lasts from a device's first use until its reset.
struct DeviceState {
    unsigned flags = cudaDeviceMapHost;
    size_t limits[3] = {1024, 1 << 20, 8 << 20};  // by cudaLimit
    size_t dynamicSharedBytes = 48 << 10;         // L2
};

struct Runtime {
    long calls = 0;
    long queued = 0;  // kernels, copies and the like, but not events
    bool timeWasRead = false, exiting = false;
    std::map<int, DeviceState> initialised;
    std::set<std::pair<int, int>> peers;  // (device, whose memory it may use)
    std::map<cudaStream_t, Stream> streams;
    std::map<int, Stream> defaultStreams;
    std::map<cudaEvent_t, Event> events;
    // S15: by stream. A wait for its last kernel covers the earlier ones.
    std::map<long, OpPtr> lastKernels;
};

// O1, E1: each host thread has its own.
struct HostThread {
    long id;
    int device = 0;
    cudaError_t lastError = cudaSuccess;
    Site site = {"", 0};               // of the call that it is making
    const char* call = "";             // and its name
    const Op* hostFunction = nullptr;  // the one that it is running
};

Runtime& runtime();
HostThread& hostThread();

cudaError_t initialise(int device);
DeviceState& deviceState(int device);
bool peerEnabled(int device, int peer);

// Handles are numbers, never used twice, so a stale one is always noticed.
uintptr_t newHandle();
cudaStream_t addStream(Stream::Kind kind, bool blocking, int priority);

// Null if there is no such handle. A null stream is the current device's
// default.
Stream* findStream(cudaStream_t handle);
Stream& defaultStream(int device);
Event* findEvent(cudaEvent_t handle);

// Each fails the call in progress, for something that was not found.
cudaError_t noSuchDevice(int device);
cudaError_t noSuchStream(cudaStream_t handle);
cudaError_t noSuchEvent(cudaEvent_t handle);

// A runtime call whose body is given its stream, if that stream exists.
template <class Body>
cudaError_t onStream(const char* name, cudaStream_t handle, Body body) {
    return call(name, Needs::kContext, [&] {
        Stream* stream = findStream(handle);
        return stream != nullptr ? body(*stream) : noSuchStream(handle);
    });
}

// The last op of each of a device's streams, or of its blocking ones alone.
std::vector<OpPtr> lastOps(int device, bool onlyBlocking);
void waitForDevice(int device, Known level = Known::kAwaited);

// Puts an op at the end of a stream, with the default stream's ordering (S4).
OpPtr enqueue(Stream& stream, Op op);

// For a running op that reads a wrong value. If the cause is a missing wait,
// that is found before the host sees the op finish, and says more.
void warnWhenSeen(Op& op, const char* rule, const std::string& what);

// O5: warns unless `device` is current.
void expectOwner(int device);

}  // namespace sim
