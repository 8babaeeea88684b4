#include "kernel.h"

#include <algorithm>
#include <cstring>

#include "../device/access.h"
#include "../device/unset.h"
#include "clocks.h"
#include "machine.h"
#include "runtime.h"
#include "symbol_values.h"
#include "variables.h"

namespace sim {
namespace {

constexpr double kFaultingShare = 0.1;  // of the link, for an array paged in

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
                                           int device, const Launch& launch) {
    static auto& known = *new std::map<std::string, std::vector<Footprint>>;
    const bool large = launch.large();
    std::vector<Footprint>& footprints =
        known[large ? text("%d ", device) + launch.identity() : ""];
    const auto stillValid = [device](const Footprint& f) {
        return !f.allocation->freed && reachable(*f.allocation, device);
    };
    if (large && !footprints.empty() &&
        std::all_of(footprints.begin(), footprints.end(), stillValid)) {
        runGrid(launch, Mode::kReplaying);
    } else {
        footprints = watchGrid(kernel, device, launch);
    }
    return footprints;
}

void reportUnset(Op& op, const UnsetRead& read) {
    Allocation& a = *read.allocation;
    a.partlyUnset = false;  // once is enough
    const char* cure =
        a.space == Space::kShared
            ? ". Shared memory is not zero when a block begins: set each cell "
              "that the block uses"
            : ". Fresh memory is not zero: copy to it, or use cudaMemset";
    warnWhenSeen(
        op, "M1",
        op.what + text(" read byte %zu of ", size_t(read.access.at - a.begin)) +
            a.describe() + ", which nothing has set, at " +
            sourceOf({read.access.code}) + cure);
}

}  // namespace

void runKernel(const OpPtr& op, int device, const Launch& launch) {
    op->flows = {memoryTraffic(device, 0)};
    prepareVariables(device, launch);
    launch.kernel.takeOperations();  // the host may have run device functions
    const std::vector<Footprint>& footprints =
        footprintsOf(op->what, device, launch);
    const UnsetRead unset = takeUnsetRead();
    const bool copiedUnset =
        unset.allocation != nullptr && launch.kernel.onlyCopies;
    bool readPeer = false;
    for (const auto& [allocation, touch, bytes, traffic, systemWide] :
         footprints) {
        const Use use = {bytes, touch, op, systemWide};
        if (touch != kRead && !copiedUnset) {
            noteSet(*allocation, bytes);
        }
        forgetUsesBefore(*allocation, use);
        noteUse(*allocation, use);
        addFlows(*op, device, *allocation, touch, traffic);
        readPeer |=
            allocation->space == Space::kDevice && allocation->device != device;
        if (readPeer && touch == kWrite &&
            machine().peerCopy == "corrupt") {  // P9
            std::memset(reinterpret_cast<void*>(bytes.begin), kJunk,
                        bytes.end - bytes.begin);
        }
    }
    op->latency += takeIdleCycles() / card(device).model.clockKHz;
    const auto operations = double(launch.kernel.takeOperations());
    if (operations > 0 && machine().timesArithmetic) {
        op->flows.push_back(arithmetic(device, operations, launch.threads()));
    }
    if (unset.allocation != nullptr && !copiedUnset) {
        reportUnset(*op, unset);
    }
    if (const Allocation* stale = takeStaleRead().allocation) {
        warnOfStaleRead(*stale, *op);
    }
}

void noteArguments(const OpPtr& op, const Launch& launch) {
    for (size_t k = 0; k + sizeof(uintptr_t) <= launch.arguments.size();
         k += sizeof(uintptr_t)) {
        uintptr_t address = 0;
        std::memcpy(&address, &launch.arguments[k], sizeof address);
        Allocation* a = allocationAt(address);
        if (a != nullptr &&
            (a->space == Space::kPinned || a->space == Space::kManaged)) {
            a->handedTo.push_back(op);
            a->everHanded = true;
        } else if (a != nullptr && a->space == Space::kSymbol &&
                   address >= a->begin && address < a->end) {
            stop("M8", op->what + " was handed the host's address for " +
                           a->describe() + ". Use cudaGetSymbolAddress");
        }
    }
}

}  // namespace sim

// ../nvcc sends the program's failed assertions here.
extern "C" void simAssertFail(const char* claim, const char* file,
                              unsigned line, const char* function) {
    if (sim::mode == sim::Mode::kHost) {
        __assert_fail(claim, file, line, function);
    }
    std::fprintf(stderr,
                 "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion "
                 "`%s` failed.\n",
                 file, line, function, blockIdx.x, blockIdx.y, blockIdx.z,
                 threadIdx.x, threadIdx.y, threadIdx.z, claim);
    sim::raiseSticky(cudaErrorAssert);
    sim::abandonGrid();
}

void __trap() {
    const sim::AsHost unwatched;
    sim::explainRule(
        "E3", "a kernel called __trap, at " +
                  sim::sourceOnStack(uintptr_t(__builtin_return_address(0))));
    sim::raiseSticky(cudaErrorLaunchFailure);
    sim::abandonGrid();
}
