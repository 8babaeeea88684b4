// What every runtime call shares: the current device, the last error, injected
// failures, and the streams and events that exist.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <map>
#include <set>

#include "timeline.h"

namespace sim {

struct Stream {
    long id;
    int device;
    int line;  // where it was made; 0 for a default stream
    bool blocking;
    OpPtr last = nullptr;
    bool destroyed = false;
};

struct Event {
    int device;
    int line;
    bool timed;
    OpPtr mark = nullptr;
    bool destroyed = false;
};

struct Runtime {
    int device = 0;
    cudaError_t lastError = cudaSuccess, sticky = cudaSuccess;
    std::set<int> initialised;
    std::set<std::pair<int, int>> peers;  // (device, whose memory it may use)
    std::map<cudaStream_t, Stream> streams;
    std::map<int, Stream> defaultStreams;
    std::map<cudaEvent_t, Event> events;
};

Runtime& runtime();

// What a call needs before it can work.
enum class Needs { kNothing, kDriver, kContext };

// Runs the body of a runtime call, unless the machine or an injection fails it
// first, and keeps the last error.
cudaError_t call(const char* name, int line, Needs needs,
                 const std::function<cudaError_t()>& body);

cudaError_t initialise(int device);
void raiseSticky(cudaError_t error);
bool peerEnabled(int device, int peer);

// Null if there is no such handle. A null stream is the current device's
// default.
Stream* findStream(cudaStream_t handle);
Stream& defaultStream(int device);

// The last op of each of a device's streams, or of its blocking ones alone.
std::vector<OpPtr> lastOps(int device, bool onlyBlocking);

// Puts an op at the end of a stream, with the default stream's ordering (S4).
OpPtr enqueue(Stream& stream, Op op);

// O5: stops the run unless `device` is current.
void requireOwner(int device, const char* name, int line);

}  // namespace sim
