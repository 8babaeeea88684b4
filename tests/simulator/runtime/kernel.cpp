#include "kernel.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "../device/access.h"
#include "clocks.h"
#include "machine.h"
#include "runtime.h"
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

// L8. The handler is for one use, so a host's own division faults again and
// ends the program as usual.
void reportDivision(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    if (mode != Mode::kHost) {
        const AsHost unwatched;
        stop("L8", "a kernel divided an integer by zero, at " +
                       sourceOf(uintptr_t(fault->si_addr) + 1));
    }
}

void catchDivisions() {
    struct sigaction action = {};
    action.sa_sigaction = reportDivision;
    action.sa_flags = int(SA_SIGINFO | SA_RESETHAND);
    sigaction(SIGFPE, &action, nullptr);
}

}  // namespace

void runKernel(const OpPtr& op, int device, const Launch& launch) {
    op->flows = {memoryTraffic(device, 0)};
    catchDivisions();
    prepareVariables(device, launch.sharedBytes);
    bool readPeer = false;
    for (const auto& [allocation, touch, bytes, traffic] :
         footprintsOf(op->what, device, launch)) {
        const Use use = {bytes, touch, op};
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
}

void noteArguments(const OpPtr& op, const Launch& launch) {
    for (size_t k = 0; k + sizeof(uintptr_t) <= launch.arguments.size();
         k += sizeof(uintptr_t)) {
        uintptr_t address = 0;
        std::memcpy(&address, &launch.arguments[k], sizeof address);
        Allocation* a = allocationAt(address);
        if (a != nullptr && a->space == Space::kPinned) {
            a->handedTo.push_back(op);
        } else if (a != nullptr && a->space == Space::kSymbol) {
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
    sim::raiseSticky(cudaErrorLaunchFailure);
    sim::abandonGrid();
}
