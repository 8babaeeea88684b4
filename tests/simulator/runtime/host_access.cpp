#include "host_access.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "../device/redzones.h"
#include "host_work.h"
#include "machine.h"
#include "runtime.h"

namespace sim {
namespace {

// What a kernel uses is known only once it has run. Any kernel might use
// managed memory that has never been an argument: other memory leads to it.
void runKernelsThatMayUse(Allocation& a) {
    std::vector<OpPtr> kernels = std::exchange(a.handedTo, {});
    if (a.space == Space::kManaged && !a.everHanded && unseenOps > 0) {
        kernels = unfinishedOps();
    }
    if (!kernels.empty()) {
        const Visit visit;
        holdHostForAll(kernels);
    }
}

// Otherwise the host would work far slower beside a busy GPU than an idle one,
// and an overlap would seem a loss.
void openAround(Allocation& a, uintptr_t at, Touch touch) {
    Allocation::Span open = {a.begin, a.end, opChanges};
    for (const Use& use : a.uses) {
        if (use.op->seen() || (touch == kRead && use.touch == kRead)) {
            continue;
        }
        if (use.bytes.end <= at) {
            open.begin = std::max(open.begin, use.bytes.end);
        } else {
            open.end = std::min(open.end, use.bytes.begin);
        }
    }
    a.openToHost[touch] = open;
}

}  // namespace

void checkHostAccess(Allocation& a, uintptr_t at, size_t bytes, Touch touch,
                     uintptr_t code) {
    const Lock lock;
    const auto where = [code] {
        return code != 0 ? ", at " + sourceOnStack(code)
                         : ", to store the result of " + thisCall();
    };
    if (a.space == Space::kSymbol) {
        stop("M8", "the host touched " + a.describe() + where() +
                       ". Use cudaMemcpyToSymbol or cudaMemcpyFromSymbol");
    }
    if (a.space == Space::kDevice || a.space == Space::kShared) {
        stop("O7",
             "the host touched " + a.describe() + where() + ". Use cudaMemcpy");
    }
    if (!a.holds(at, bytes)) {
        stop("M3", (a.freed ? "the host touched freed "
                            : "the host went out of bounds of ") +
                       a.describe() + where());
    }
    const Op* hostFunction = hostThread().hostFunction;
    if (hostFunction == nullptr) {
        runKernelsThatMayUse(a);
    }
    a.residence = kHost;
    a.partlyUnset = false;  // the host's own stores are not followed
    if (unseenOps > 0 && a.space == Space::kManaged &&
        machine().managed != "full" && hostFunction == nullptr) {
        stop("M6", "a wait is missing: the host touched " + a.describe() +
                       " while the GPU was active" + where());
    }
    if (const Use* use = unseenUse(a, {at, at + bytes}, touch, hostFunction)) {
        stop(a.space == Space::kManaged ? "M6" : "S3",
             "a wait is missing: the host touched " + a.describe() +
                 " without waiting for " + use->op->what + where() +
                 howToWaitFor(*use->op));
    }
    if (hostFunction == nullptr) {
        openAround(a, at, touch);
    }
}

void checkHostStore(uintptr_t at, size_t bytes, uintptr_t code) {
    if (roomAt(at, bytes) < bytes) {
        stop("M3", "the host wrote outside one of its own arrays, at " +
                       sourceOnStack(code) +
                       ". Check the index, and the array's size in bytes");
    }
}

void checkResultStore(const void* where, size_t bytes) {
    const auto at = uintptr_t(where);
    if (Allocation* a = allocationAt(at)) {
        checkHostAccess(*a, at, bytes, kWrite, 0);
    } else if (roomAt(at, bytes) < bytes) {
        stop("M3", thisCall() +
                       text(" stores its result past the end of a host array. "
                            "The array needs %zu bytes for each result: check "
                            "its length, and the type in its sizeof",
                            bytes));
    }
}

void give(Result result, uintptr_t address) {
    checkResultStore(result.where, sizeof address);
    std::memcpy(result.where, &address, sizeof address);
}

}  // namespace sim
