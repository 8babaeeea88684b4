#include "host_access.h"

#include <utility>

#include "machine.h"
#include "runtime.h"

namespace sim {
namespace {

// What a kernel uses is known only once it has run. Managed memory is often
// reached through other memory, so any kernel might use it.
void runKernelsThatMayUse(Allocation& a) {
    if (a.space == Space::kManaged && unseenOps > 0) {
        holdHostForAll();
    }
    while (!a.handedTo.empty()) {
        const OpPtr kernel = a.handedTo.back();
        a.handedTo.pop_back();
        holdHostFor(kernel);
    }
}

}  // namespace

void checkHostAccess(Allocation& a, uintptr_t at, size_t bytes, Touch touch,
                     uintptr_t code) {
    const Lock lock;
    const auto where = [code] { return ", at " + sourceOf(code); };
    if (a.space == Space::kSymbol) {
        stop("M8", "the host touched " + a.describe() + where() +
                       ". Use cudaMemcpyToSymbol or cudaMemcpyFromSymbol");
    }
    if (a.space == Space::kDevice || a.space == Space::kShared) {
        stop("O7", "the host touched " + a.describe() + where());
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
    if (unseenOps == 0) {
        return;
    }
    if (a.space == Space::kManaged && machine().managed != "full" &&
        hostFunction == nullptr) {
        stop("M6", "a wait is missing: the host touched " + a.describe() +
                       " while the GPU was active" + where());
    }
    if (const Use* use = unseenUse(a, {at, at + bytes}, touch, hostFunction)) {
        stop(a.space == Space::kManaged ? "M6" : "S3",
             "a wait is missing: the host touched " + a.describe() +
                 " without waiting for " + use->op->what + where());
    }
}

}  // namespace sim
