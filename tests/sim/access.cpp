#include "access.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "machine.h"
#include "memory.h"
#include "report.h"
#include "runtime.h"
#include "threads.h"

namespace sim {
namespace {

constexpr double kFaultingShare = 0.1;  // of the link, for an array paged in

constexpr unsigned kLargeGrid = 1024;  // blocks

struct Fault {
    uintptr_t address;
    size_t bytes;
    bool misaligned;
};

bool inKernel = false, replaying = false;
int kernelDevice = 0;
std::optional<Fault> fault;
std::vector<Allocation*> admitted;

bool reachable(const Allocation& a) {
    return a.space != Space::kDevice || a.device == kernelDevice ||
           peerEnabled(kernelDevice, a.device);
}

SIM_UNWATCHED inline void extend(Trail& trail, uintptr_t at, size_t bytes) {
    trail.begin = at < trail.begin ? at : trail.begin;
    trail.end = at + bytes > trail.end ? at + bytes : trail.end;
    trail.bytes += bytes;
}

// A kernel's first touch of an allocation, or its last of anything.
[[gnu::noinline]] void admit(Allocation* a, uintptr_t at, size_t bytes,
                             Touch touch, bool aligned) {
    inKernel = false;
    if (a == nullptr || !aligned || !a->holds(at, bytes) || !reachable(*a)) {
        fault = {at, bytes, !aligned};
        abandonGrid();
        return;
    }
    a->admitted = true;
    admitted.push_back(a);
    extend(a->trails[touch], at, bytes);
    inKernel = true;
}

[[gnu::noinline]] void checkHost(Allocation& a, uintptr_t at, size_t bytes,
                                 Touch touch) {
    if (a.space == Space::kDevice) {
        stop("O7", "the host touched " + a.describe());
    }
    if (!a.holds(at, bytes)) {
        stop("M3", (a.freed ? "the host touched freed "
                            : "the host went out of bounds of ") +
                       a.describe());
    }
    // What a kernel uses is known only once it has run.
    for (const OpPtr& kernel : std::exchange(a.handedTo, {})) {
        holdHostFor(kernel);
    }
    a.residence = kHost;
    if (a.space == Space::kManaged && machine().managed != "full" &&
        unseenOps > 0) {
        stop("M6", "a wait is missing: the host touched " + a.describe() +
                       " while the GPU was active");
    }
    if (const Use* use = unseenUse(a, at, at + bytes, touch)) {
        stop(a.space == Space::kManaged ? "M6" : "S3",
             "a wait is missing: the host touched " + a.describe() +
                 " without waiting for " + use->op->what);
    }
}

[[gnu::always_inline]] SIM_UNWATCHED inline void watch(uintptr_t at,
                                                       size_t bytes,
                                                       Touch touch,
                                                       size_t alignment) {
    if (replaying) {
        return;
    }
    Allocation* a = allocationAt(at);
    if (a == nullptr) {
        if (inKernel && !isThreadMemory(at)) {
            admit(a, at, bytes, touch, true);
        }
        return;
    }
    const bool inside = at >= a->begin && at + bytes <= a->end;
    if (__builtin_expect(a->admitted && inside && at % alignment == 0, 1)) {
        extend(a->trails[touch], at, bytes);
    } else if (inKernel) {
        admit(a, at, bytes, touch, at % alignment == 0);
    } else if (!inside || a->space != Space::kPinned || a->freed ||
               unseenOps > 0) {
        checkHost(*a, at, bytes, touch);
    }
}

void reportFault(const std::string& kernel, const Fault& f) {
    const Allocation* a = allocationAt(f.address);
    if (a == nullptr || !reachable(*a)) {
        explainRule(
            "O6", kernel + " was handed " +
                      (a != nullptr ? a->describe() : "ordinary host memory"));
        raiseSticky(cudaErrorIllegalAddress);
    } else if (f.misaligned) {
        explainRule(
            "M1", kernel + text(" made a misaligned %zu-byte access", f.bytes));
        raiseSticky(cudaErrorMisalignedAddress);
    } else if (a->freed) {
        stop("M3", kernel + " touched freed " + a->describe());
    } else {
        stop("M3", kernel +
                       text(" went out of bounds, to byte %ld of ",
                            long(f.address - a->begin)) +
                       a->describe());
    }
}

void addFlows(Op& op, Allocation& a, Touch touch, double bytes) {
    const int here = kernelDevice;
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
    } else {
        op.flows.push_back(touch == kRead ? transfer(home, here, bytes)
                                          : transfer(here, home, bytes));
    }
}

struct Footprint {
    Allocation* allocation;
    Touch touch;
    Trail trail;
};

std::vector<Footprint> watchGrid(const std::string& kernel, const Launch& shape,
                                 const Body& body) {
    inKernel = true;
    runGrid(shape, body, true);
    inKernel = false;
    if (fault) {
        reportFault(kernel, *fault);
    }
    std::vector<Footprint> footprints;
    for (Allocation* a : std::exchange(admitted, {})) {
        for (const Touch touch : {kRead, kWrite, kAtomic}) {
            if (a->trails[touch].bytes > 0) {
                footprints.push_back(
                    {a, touch, std::exchange(a->trails[touch], {})});
            }
        }
        a->admitted = false;
    }
    return footprints;
}

// Watching makes a kernel several times slower. So a large launch is watched
// whole the first time, and an exact repeat still runs, but is taken to touch
// the same bytes.
const std::vector<Footprint>& footprintsOf(const std::string& kernel,
                                           const Launch& shape,
                                           const Body& body) {
    static auto& known = *new std::map<std::string, std::vector<Footprint>>;
    const dim3 g = shape.grid, b = shape.block;
    const std::string key =
        text("%d %zx %u %u %u %u %u %u ", kernelDevice, size_t(body.kernel),
             g.x, g.y, g.z, b.x, b.y, b.z) +
        body.arguments;
    std::vector<Footprint>& footprints = known[key];
    const auto stillValid = [](const Footprint& f) {
        return !f.allocation->freed && reachable(*f.allocation);
    };
    if (g.x >= kLargeGrid && !footprints.empty() &&
        std::all_of(footprints.begin(), footprints.end(), stillValid)) {
        replaying = true;
        runGrid(shape, body, false);
        replaying = false;
    } else {
        footprints = watchGrid(kernel, shape, body);
    }
    return footprints;
}

}  // namespace

void runWatched(const OpPtr& op, int device, const Launch& shape,
                const Body& body) {
    kernelDevice = device;
    op->flows = {memoryTraffic(device, 0)};
    bool readPeer = false;
    for (const auto& [allocation, touch, trail] :
         footprintsOf(op->what, shape, body)) {
        noteUse(*allocation, {trail.begin, trail.end, touch, op});
        addFlows(*op, *allocation, touch, double(trail.bytes));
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

SIM_UNWATCHED void copy16(void* to, const void* from) {
    watch(uintptr_t(from), 16, kRead, 16);
    watch(uintptr_t(to), 16, kWrite, 16);
    __builtin_memcpy(to, from, 16);
}

SIM_UNWATCHED void noteAtomic(const void* address, size_t bytes) {
    watch(uintptr_t(address), bytes, kAtomic, bytes);
}

}  // namespace sim

// tests/sim/nvcc renames the program's calls of memcpy, memmove and memset.
extern "C" SIM_UNWATCHED void* simMemmove(void* to, const void* from,
                                          size_t bytes) {
    if (bytes > 0) {
        sim::watch(uintptr_t(from), bytes, sim::kRead, 1);
        sim::watch(uintptr_t(to), bytes, sim::kWrite, 1);
    }
    return std::memmove(to, from, bytes);
}

extern "C" SIM_UNWATCHED void* simMemcpy(void* to, const void* from,
                                         size_t bytes) {
    return simMemmove(to, from, bytes);
}

extern "C" SIM_UNWATCHED void* simMemset(void* to, int byte, size_t bytes) {
    if (bytes > 0) {
        sim::watch(uintptr_t(to), bytes, sim::kWrite, 1);
    }
    return std::memset(to, byte, bytes);
}

// The linker sends AddressSanitizer's calls here. Where it is really present,
// they go on to it afterwards.
#ifdef SIM_SANITIZED
#define SIM_PASS_ON(call) call
#else
#define SIM_PASS_ON(call)
extern "C" void __asan_handle_no_return() {}
extern "C" void __asan_before_dynamic_init(const char* /*module*/) {}
extern "C" void __asan_after_dynamic_init() {}
#endif

#define SIM_HOOK(name, bytes, touch)                                   \
    extern "C" void __real___asan_##name(uintptr_t);                   \
    extern "C" SIM_UNWATCHED void __wrap___asan_##name(uintptr_t at) { \
        sim::watch(at, bytes, touch, bytes);                           \
        SIM_PASS_ON(__real___asan_##name(at));                         \
    }
#define SIM_SIZED_HOOK(name, touch)                                    \
    extern "C" void __real___asan_##name(uintptr_t, size_t);           \
    extern "C" SIM_UNWATCHED void __wrap___asan_##name(uintptr_t at,   \
                                                       size_t bytes) { \
        sim::watch(at, bytes, touch, 1);                               \
        SIM_PASS_ON(__real___asan_##name(at, bytes));                  \
    }
#define SIM_HOOKS(bytes)                     \
    SIM_HOOK(load##bytes, bytes, sim::kRead) \
    SIM_HOOK(store##bytes, bytes, sim::kWrite)

SIM_HOOKS(1)
SIM_HOOKS(2)
SIM_HOOKS(4)
SIM_HOOKS(8)
SIM_HOOKS(16)
SIM_SIZED_HOOK(loadN, sim::kRead)
SIM_SIZED_HOOK(storeN, sim::kWrite)
