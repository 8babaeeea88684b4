#include "access.h"

#include <cstring>
#include <utility>

#include "machine.h"
#include "memory.h"
#include "report.h"
#include "runtime.h"
#include "threads.h"

namespace sim {
namespace {

struct Fault {
    uintptr_t address;
    size_t bytes;
    bool misaligned;
};

bool inKernel = false, replaying = false;
int kernelDevice = 0;
std::optional<Fault> fault;
std::vector<Allocation*> admitted;

SIM_UNWATCHED inline void extend(Trail& trail, uintptr_t at, size_t bytes) {
    trail.begin = at < trail.begin ? at : trail.begin;
    trail.end = at + bytes > trail.end ? at + bytes : trail.end;
    trail.bytes += bytes;
}

// A kernel's first touch of an allocation, or its last of anything.
[[gnu::noinline]] void admit(Allocation* a, uintptr_t at, size_t bytes,
                             Touch touch, bool aligned) {
    inKernel = false;
    if (a == nullptr || !aligned || !a->holds(at, bytes) ||
        !reachable(*a, kernelDevice)) {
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
    if (a == nullptr || !reachable(*a, kernelDevice)) {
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

}  // namespace

bool reachable(const Allocation& a, int device) {
    return a.space != Space::kDevice || a.device == device ||
           peerEnabled(device, a.device);
}

std::vector<Footprint> watchGrid(const std::string& kernel, int device,
                                 const Launch& shape, const Body& body) {
    kernelDevice = device;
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

void replayGrid(const Launch& shape, const Body& body) {
    replaying = true;
    runGrid(shape, body, false);
    replaying = false;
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

// tests/simulator/nvcc renames the program's calls of memcpy, memmove and
// memset.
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
