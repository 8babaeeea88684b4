// The runtime calls that copy, set and prefetch memory. The bytes land when the
// op finishes, and not before.
#include <cstring>

#include "machine.h"
#include "memory.h"
#include "report.h"
#include "runtime.h"

using namespace sim;

namespace {

constexpr double kCopyLatencyMs = 0.002;
constexpr double kPageableShare = 0.4;  // of the link

// One end of a copy.
struct End {
    End(const void* pointer, size_t size)
        : at(uintptr_t(pointer)), bytes(size), owner(allocationAt(at)) {}

    bool pageable() const { return owner == nullptr; }
    bool valid() const {
        return pageable() ? at != 0 : owner->holds(at, bytes);
    }
    bool managed() const {
        return !pageable() && owner->space == Space::kManaged;
    }
    int place() const {
        return pageable() || owner->space == Space::kPinned ? kHost
                                                            : owner->device;
    }
    char* data() const { return reinterpret_cast<char*>(at); }
    void note(Touch touch, const OpPtr& op) const {
        if (!pageable()) {
            noteUse(*owner, {at, at + bytes, touch, op});
        }
    }

    uintptr_t at;
    size_t bytes;
    Allocation* owner;
};

struct Copy {
    const char* name;
    int line;
    End to, from;
    cudaMemcpyKind kind;
};

// P7: either way's access is enough to send a copy down the direct path.
bool direct(int from, int to) {
    return peerEnabled(from, to) || peerEnabled(to, from);
}

void routeCopy(Op& op, const Copy& c) {
    const int from = c.from.place(), to = c.to.place();
    const auto bytes = double(c.to.bytes);
    if (from == to) {
        op.latency += from == kHost ? bytes / (machine().hostGBs * 1e6) : 0;
        op.flows.assign(from == kHost ? 0 : 1,
                        memoryTraffic(std::max(from, 0), 2 * bytes));
        return;
    }
    op.engine = from == kHost ? Lane{Lane::kUp, to} : Lane{Lane::kDown, from};
    if (from == kHost || to == kHost) {
        const bool pageable = c.to.pageable() || c.from.pageable();
        op.flows = {transfer(from, to, bytes, pageable ? kPageableShare : 1)};
    } else if (direct(from, to)) {
        op.latency = machine().directLatencyMs;
        op.flows = {peerTransfer(from, to, bytes, PeerRoute::kDirect)};
    } else {
        op.latency = machine().stagedLatencyMs;
        op.flows = {peerTransfer(from, to, bytes, PeerRoute::kStaged)};
    }
}

void deliverCopy(Op& op, const Copy& c, bool blocking) {
    const End to = c.to, from = c.from;
    if (to.pageable() && from.place() != kHost && !blocking) {
        // S3: the call need not have waited, so the bytes show only after a
        // wait.
        const auto staged = std::make_shared<std::string>();
        op.onFinish = [=] { staged->assign(from.data(), from.bytes); };
        op.onSeen = [=] { staged->copy(to.data(), to.bytes); };
        return;
    }
    const bool corrupt = machine().peerCopy == "corrupt" &&
                         direct(from.place(), to.place());  // P9
    op.onFinish = [=] {
        std::memcpy(to.data(), from.data(), to.bytes);
        if (corrupt) {
            std::memset(to.data() + to.bytes / 2, kJunk, (to.bytes + 63) / 64);
        }
    };
}

void checkDirection(const Copy& c) {  // O7
    const auto fits = [&c](const End& end, int deviceBit) {
        return end.managed() ||
               (end.place() != kHost) == ((c.kind & deviceBit) != 0);
    };
    if (c.kind != cudaMemcpyDefault && !(fits(c.to, 1) && fits(c.from, 2))) {
        stop(
            "O7",
            text(
                "the direction given to %s at line %d contradicts its pointers",
                c.name, c.line));
    }
    if (c.to.at < c.from.at + c.from.bytes &&
        c.from.at < c.to.at + c.to.bytes) {
        stop("O7",
             text("the two ranges of %s at line %d overlap", c.name, c.line));
    }
}

cudaError_t queueCopy(const Copy& c, Stream* stream, bool blocking,
                      const std::vector<OpPtr>& after = {}) {
    if (stream == nullptr) {
        return cudaErrorInvalidResourceHandle;
    }
    if (c.to.bytes == 0) {
        return cudaSuccess;
    }
    if (!c.to.valid() || !c.from.valid()) {
        explainRule("M3", text("%s at line %d goes outside an allocation",
                               c.name, c.line));
        return cudaErrorInvalidValue;
    }
    checkDirection(c);
    Op op;
    op.what = text("the %s at line %d", c.name, c.line);
    op.after = after;
    op.latency = kCopyLatencyMs;
    routeCopy(op, c);
    deliverCopy(op, c, blocking);
    const OpPtr queued = enqueue(*stream, op);
    c.from.note(kRead, queued);
    c.to.note(kWrite, queued);
    const bool toHost = c.to.place() == kHost,
               fromHost = c.from.place() == kHost;
    if ((toHost && fromHost) ||
        (blocking && (toHost || (fromHost && !c.from.pageable())))) {
        waitFor(queued);  // S2, S3
    } else if (c.to.pageable() || c.from.pageable()) {
        holdHostFor(
            queued);  // it costs the host its time, and promises nothing
    }
    return cudaSuccess;
}

cudaError_t checkPeerEnds(const Copy& c, int toDevice, int fromDevice) {
    if (!isDevice(toDevice) || !isDevice(fromDevice)) {
        return cudaErrorInvalidDevice;
    }
    if (c.to.bytes > 0 &&
        (c.to.place() != toDevice || c.from.place() != fromDevice)) {
        stop("O7",
             text("the devices given to %s at line %d do not own its pointers",
                  c.name, c.line));
    }
    return cudaSuccess;
}

cudaError_t queueSet(const char* name, int line, const End& to, int byte,
                     cudaStream_t handle) {
    return call(name, line, Needs::kContext, [&] {
        Stream* stream = findStream(handle);
        if (stream == nullptr) {
            return cudaErrorInvalidResourceHandle;
        }
        if (to.bytes == 0) {
            return cudaSuccess;
        }
        if (to.pageable() || !to.valid()) {
            return cudaErrorInvalidValue;
        }
        Op op;
        op.what = text("the %s at line %d", name, line);
        op.latency = kCopyLatencyMs;
        op.flows = {memoryTraffic(to.owner->device, double(to.bytes))};
        op.onFinish = [=] { std::memset(to.data(), byte, to.bytes); };
        to.note(kWrite, enqueue(*stream, op));  // S5: the host does not wait
        return cudaSuccess;
    });
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind kind, int line) {
    const Copy c = {__func__, line, {to, bytes}, {from, bytes}, kind};
    return call(__func__, line, Needs::kContext,
                [&] { return queueCopy(c, findStream(nullptr), true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream,
                            int line) {
    const Copy c = {__func__, line, {to, bytes}, {from, bytes}, kind};
    return call(__func__, line, Needs::kContext,
                [&] { return queueCopy(c, findStream(stream), false); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int toDevice, const void* from,
                                int fromDevice, size_t bytes,
                                cudaStream_t stream, int line) {
    const Copy c = {
        __func__, line, {to, bytes}, {from, bytes}, cudaMemcpyDefault};
    return call(__func__, line, Needs::kContext, [&] {
        const cudaError_t error = checkPeerEnds(c, toDevice, fromDevice);
        return error != cudaSuccess
                   ? error
                   : queueCopy(c, findStream(stream), false);  // S7
    });
}

// S6: ordered against the blocking streams of all three devices, both ways.
cudaError_t cudaMemcpyPeer(void* to, int toDevice, const void* from,
                           int fromDevice, size_t bytes, int line) {
    const Copy c = {
        __func__, line, {to, bytes}, {from, bytes}, cudaMemcpyDefault};
    return call(__func__, line, Needs::kContext, [&] {
        if (const cudaError_t error = checkPeerEnds(c, toDevice, fromDevice)) {
            return error;
        }
        Stream& mine = defaultStream(runtime().device);
        const cudaError_t error =
            queueCopy(c, &mine, false,
                      {enqueue(defaultStream(toDevice), {}),
                       enqueue(defaultStream(fromDevice), {})});
        Op fence;
        fence.after = {mine.last};
        enqueue(defaultStream(toDevice), fence);
        enqueue(defaultStream(fromDevice), fence);
        return error;
    });
}

cudaError_t cudaMemset(void* to, int byte, size_t bytes, int line) {
    return queueSet(__func__, line, {to, bytes}, byte, nullptr);
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes,
                            cudaStream_t stream, int line) {
    return queueSet(__func__, line, {to, bytes}, byte, stream);
}

cudaError_t sim::prefetch(const void* memory, size_t bytes, int device,
                          cudaStream_t stream, int line) {
    return call("cudaMemPrefetchAsync", line, Needs::kContext, [&] {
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
                                        double(range.bytes))};
                range.owner->residence = device;
            }
        };
        enqueue(*on, op);
        return cudaSuccess;
    });
}
