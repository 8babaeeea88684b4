#include "kernel.h"

#include <algorithm>
#include <cstring>

#include "access.h"
#include "machine.h"
#include "report.h"
#include "threads.h"

namespace sim {
namespace {

constexpr double kFaultingShare = 0.1;  // of the link, for an array paged in

constexpr unsigned kLargeGrid = 1024;  // blocks

void addFlows(Op& op, int here, Allocation& a, Touch touch, double bytes) {
    const int home = a.space == Space::kPinned   ? kHost
                     : a.space == Space::kDevice ? a.device
                                                 : here;
    if (a.space == Space::kManaged && a.residence != here) {
        op.flows.push_back(transfer(a.residence, here, double(a.end - a.begin),
                                    kFaultingShare));
        a.residence = here;
    }
    if (home == here) {
        op.flows.front().bytes += bytes / card(here).speed;
        return;
    }
    const int from = touch == kRead ? home : here;
    const int to = touch == kRead ? here : home;
    op.flows.push_back(home == kHost
                           ? transfer(from, to, bytes)
                           : peerTransfer(from, to, bytes, PeerRoute::kKernel));
}

// Watching makes a kernel several times slower. So a large launch is watched
// whole the first time, and an exact repeat still runs, but is taken to touch
// the same bytes.
const std::vector<Footprint>& footprintsOf(const std::string& kernel,
                                           int device, const Launch& shape,
                                           const Body& body) {
    static auto& known = *new std::map<std::string, std::vector<Footprint>>;
    const dim3 g = shape.grid, b = shape.block;
    const std::string key =
        text("%d %zx %u %u %u %u %u %u ", device, size_t(body.kernel), g.x, g.y,
             g.z, b.x, b.y, b.z) +
        body.arguments;
    std::vector<Footprint>& footprints = known[key];
    const auto stillValid = [device](const Footprint& f) {
        return !f.allocation->freed && reachable(*f.allocation, device);
    };
    if (g.x >= kLargeGrid && !footprints.empty() &&
        std::all_of(footprints.begin(), footprints.end(), stillValid)) {
        replayGrid(shape, body);
    } else {
        footprints = watchGrid(kernel, device, shape, body);
    }
    return footprints;
}

}  // namespace

void runKernel(const OpPtr& op, int device, const Launch& shape,
               const Body& body) {
    op->flows = {memoryTraffic(device, 0)};
    bool readPeer = false;
    for (const auto& [allocation, touch, trail] :
         footprintsOf(op->what, device, shape, body)) {
        noteUse(*allocation, {trail.begin, trail.end, touch, op});
        addFlows(*op, device, *allocation, touch, double(trail.bytes));
        readPeer |=
            allocation->space == Space::kDevice && allocation->device != device;
        if (readPeer && touch == kWrite &&
            machine().peerCopy == "corrupt") {  // P9
            std::memset(reinterpret_cast<void*>(trail.begin), kJunk,
                        trail.end - trail.begin);
        }
    }
    if (const int line = brokenBarrier()) {
        stop("L5",
             text("only part of a block reached the barrier at line %d", line));
    }
}

void noteArguments(const OpPtr& op, const Body& body) {
    for (size_t k = 0; k + sizeof(uintptr_t) <= body.arguments.size(); k++) {
        uintptr_t address = 0;
        std::memcpy(&address, &body.arguments[k], sizeof address);
        Allocation* a = allocationAt(address);
        if (a != nullptr && a->space != Space::kDevice) {
            a->handedTo.push_back(op);
        }
    }
}

}  // namespace sim
