#include "copy.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "../device/redzones.h"
#include "../device/unset.h"
#include "machine.h"
#include "symbol_values.h"

namespace sim {
namespace {

constexpr double kPageableShare = 0.4;  // of the link

// P7: either way's access is enough to send a copy down the direct path.
bool direct(int from, int to) {
    return peerEnabled(from, to) || peerEnabled(to, from);
}

void routeCopy(Op& op, const Copy& c) {
    const int from = c.from.place(), to = c.to.place();
    const auto bytes = double(c.to.bytes());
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

void copyRows(const End& to, const End& from) {
    for (size_t k = 0; k < to.height; k++) {
        std::memmove(to.row(k), from.row(k), to.width);
    }
}

void deliverCopy(Op& op, const Copy& c) {
    const End to = c.to, from = c.from;
    if (to.pageable() && from.place() != kHost && !c.blocking &&
        machine().strict) {
        // S3: the call need not have waited, so the bytes show only after a
        // wait.
        const auto staged = std::make_shared<std::string>(to.bytes(), '\0');
        const End stage(staged->data(), to.width, to.width, to.height);
        op.onFinish = [=] { copyRows(stage, from); };
        op.onSeen = [to, stage, staged] {
            if (!runtime().exiting) {
                copyRows(to, stage);
            }
        };
        return;
    }
    const bool corrupt = machine().peerCopy == "corrupt" &&
                         direct(from.place(), to.place());  // P9
    op.onFinish = [=] {
        copyRows(to, from);
        // M1: a copy of bytes that nothing has set leaves them so.
        if (!to.pageable() &&
            (from.pageable() || !noneSet(*from.owner, from.byteSet()))) {
            noteSet(*to.owner, to.byteSet());
        }
        if (corrupt) {
            std::memset(to.row(0) + to.width / 2, kJunk, (to.width + 63) / 64);
        }
    };
}

// O7. A real runtime refuses pageable memory that is called a device's, and
// otherwise believes the pointers.
cudaError_t checkDirection(const Copy& c) {
    const auto fits = [&c](const End& end, int deviceBit) {
        return end.managed() ||
               (end.place() != kHost) == ((c.kind & deviceBit) != 0);
    };
    if (c.kind != cudaMemcpyDefault && !(fits(c.to, 1) && fits(c.from, 2))) {
        const std::string why = " does not match where its pointers are. ";
        std::string advice = "The destination comes first, then the source";
        if (fits(c.to, 1) || fits(c.from, 2)) {  // so they were not swapped
            advice = adviceOnHostEnd(fits(c.to, 1) ? c.from : c.to, advice);
        }
        if ((c.to.pageable() && !fits(c.to, 1)) ||
            (c.from.pageable() && !fits(c.from, 2))) {
            return fail(cudaErrorInvalidValue, "O7",
                        "its direction" + why + advice);
        }
        warn("O7", "the direction given to " + thisCall() + why + advice);
    }
    if (c.to.byteSet().overlaps(c.from.byteSet())) {
        const std::string what =
            "the source and the destination of " + thisCall() + " overlap";
        if (c.to.at != c.from.at) {
            stop("O7", what);
        }
        warn("O7", what);
    }
    return cudaSuccess;
}

// S2, S3. Real drivers finish an async copy to pageable memory before they
// return.
bool finishesBeforeReturning(const Copy& c) {
    const bool toHost = c.to.place() == kHost,
               fromHost = c.from.place() == kHost;
    if (c.blocking) {
        return toHost || (fromHost && !c.from.pageable()) || c.to.managed() ||
               c.from.managed();
    }
    return (toHost && fromHost) || (c.to.pageable() && !machine().strict);
}

void noteEnd(const End& end, Touch touch, const OpPtr& op) {
    if (!end.pageable()) {
        noteUse(*end.owner, {end.byteSet(), touch, op});
    }
}

// M8
void watchSymbols(const OpPtr& op, const Copy& c) {
    if (!c.to.pageable() && c.to.owner->symbol != nullptr) {
        noteCopyToSymbol(*c.to.owner, c.to.byteSet(), op);
    }
    if (!c.from.pageable() && c.from.owner->symbol != nullptr) {
        op->onStart = [from = c.from](const OpPtr& self) {
            if (setOnlyElsewhere(*from.owner, from.byteSet())) {
                warnOfStaleRead(*from.owner, *self);
            }
        };
    }
}

// O1. CUDA allows it, but it is more often one pointer kept for two devices.
int strayTarget(const Stream& stream, std::initializer_list<End> ends) {
    int target = kHost;
    for (const End& end : ends) {
        if (end.place() == kHost || end.managed()) {
            continue;
        }
        if (end.place() == stream.device) {
            return kHost;
        }
        target = end.place();
    }
    return target;
}

std::string whyInvalid(const End& end) {
    if (end.pageable()) {
        return "it was given a null pointer";
    }
    if (end.owner->freed || end.owner->retired) {
        return "it was given freed " + end.owner->describe();
    }
    return text("it goes outside an allocation: %zu bytes from byte %ld of ",
                end.bytes(), long(end.at - end.owner->begin)) +
           end.owner->describe();
}

// M3: the runtime cannot know where ordinary memory ends, so it would go past.
void checkRoom(const End& end) {
    for (size_t k = 0; k < end.height && end.pageable(); k++) {
        const size_t room = roomAt(uintptr_t(end.row(k)), end.width);
        if (room < end.width) {
            const size_t has = k * end.pitch + room;
            // As when malloc is given the number of floats, or of doubles.
            const bool lacksSizeof =
                end.bytes() == 4 * has || end.bytes() == 8 * has;
            stop("M3",
                 thisCall() +
                     text(" copies %zu bytes, but its host buffer ends after "
                          "%zu. ",
                          end.bytes(), has) +
                     (lacksSizeof ? "If the buffer is from malloc, its size "
                                    "must be the count times sizeof"
                                  : "Check where the copy starts, its size, "
                                    "and the buffer's size"));
        }
    }
}

// S6: a copy in a default stream is also in that of each device that it names,
// or whose memory it uses.
OpPtr enqueueCopy(const Copy& c, Stream& stream, Op op) {
    if (stream.kind != Stream::kLegacy) {  // S7
        return enqueue(stream, std::move(op));
    }
    std::set<int> others = c.devices;
    for (const End& end : {c.to, c.from}) {
        if (end.place() != kHost && !end.managed()) {
            others.insert(end.place());
        }
    }
    others.erase(stream.device);
    for (const int device : others) {
        op.after.push_back(enqueue(defaultStream(device), {}));
    }
    Op fence;
    fence.after = {enqueue(stream, std::move(op))};
    for (const int device : others) {
        enqueue(defaultStream(device), fence);
    }
    return fence.after[0];
}

}  // namespace

bool End::valid() const {
    return pageable() ? at != 0
                      : owner->holds(at, pitch * (height - 1) + width) &&
                            !owner->retired;
}

cudaError_t checkEnd(const End& end) {
    if (end.width > end.pitch) {
        return fail(
            cudaErrorInvalidPitchValue, "E9",
            text(
                "its rows of %zu bytes are wider than their pitch of %zu bytes",
                end.width, end.pitch));
    }
    if (!end.pageable() && end.owner->space == Space::kSymbol) {
        return fail(cudaErrorInvalidValue, "M8",
                    "it was given the host's address for " +
                        end.owner->describe() +
                        ". Use cudaMemcpyToSymbol or cudaMemcpyFromSymbol");
    }
    return end.valid() ? cudaSuccess
                       : fail(cudaErrorInvalidValue, "M3", whyInvalid(end));
}

std::string adviceOnHostEnd(const End& end, const std::string& otherwise) {
    // The end may be a wild pointer. This call then fails, and does not crash.
    uintptr_t held = 0;
    const iovec to = {&held, sizeof held}, from = {end.row(0), sizeof held};
    process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    const Allocation* a = allocationAt(held);
    if (!end.pageable() || a == nullptr || a->space != Space::kDevice) {
        return otherwise;
    }
    return "It was given the address of a pointer to " + a->describe() +
           ". If you meant that memory, pass the pointer itself, with no &";
}

cudaError_t queueCopy(const Copy& c, cudaStream_t handle) {
    Stream* stream = findStream(handle);
    if (stream == nullptr) {
        return noSuchStream(handle);
    }
    if (c.to.bytes() == 0) {
        return cudaSuccess;
    }
    for (const End& end : {c.to, c.from}) {
        if (const cudaError_t error = checkEnd(end)) {
            return error;
        }
    }
    if (const cudaError_t error = checkDirection(c)) {
        return error;
    }
    checkRoom(c.to);
    checkRoom(c.from);
    Op op;
    op.what = "the " + thisCall();
    op.freeable = c.blocking;
    op.latency = kCopyLatencyMs;
    if (c.devices.empty() && stream->kind != Stream::kLegacy) {  // else S6, S7
        op.strayedTo = strayTarget(*stream, {c.to, c.from});
    }
    routeCopy(op, c);
    deliverCopy(op, c);
    const OpPtr queued = enqueueCopy(c, *stream, op);
    noteEnd(c.from, kRead, queued);
    noteEnd(c.to, kWrite, queued);
    watchSymbols(queued, c);
    if (finishesBeforeReturning(c)) {
        waitFor(queued);
    } else if (c.to.pageable() || c.from.pageable()) {
        // S2: the host spends the time, but the bytes may still be in transit.
        // A blocking upload has waited for all that came before it.
        holdHostFor(queued);
        for (const OpPtr& earlier :
             c.blocking ? queued->after : std::vector<OpPtr>()) {
            see(earlier);
        }
    }
    return cudaSuccess;
}

cudaError_t queueSet(const End& to, int byte, cudaStream_t handle,
                     bool blocking) {
    Stream* stream = findStream(handle);
    if (stream == nullptr) {
        return noSuchStream(handle);
    }
    if (to.bytes() == 0) {
        return cudaSuccess;
    }
    if (checkEnd(to) != cudaSuccess) {
        return cudaErrorInvalidValue;  // for a bad pitch too
    }
    if (to.pageable()) {
        return fail(cudaErrorInvalidValue, "O7",
                    "its pointer is to ordinary host memory. " +
                        adviceOnHostEnd(to, "If you meant that, use memset"));
    }
    Op op;
    op.what = "the " + thisCall();
    op.freeable = blocking;
    op.strayedTo = strayTarget(*stream, {to});
    op.latency = kCopyLatencyMs;
    op.flows = {memoryTraffic(to.owner->device, double(to.bytes()))};
    op.onFinish = [=] {
        for (size_t k = 0; k < to.height; k++) {
            std::memset(to.row(k), byte, to.width);
        }
        noteSet(*to.owner, to.byteSet());
    };
    const OpPtr queued = enqueue(*stream, op);
    noteEnd(to, kWrite, queued);
    if (blocking && to.place() == kHost) {  // S5
        waitFor(queued);
    }
    return cudaSuccess;
}

}  // namespace sim
