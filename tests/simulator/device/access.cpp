#include "access.h"

#include <cstring>

#include "../runtime/runtime.h"
#include "../runtime/symbol_values.h"
#include "../runtime/variables.h"
#include "hidden_stores.h"
#include "junk_trials.h"
#include "races.h"
#include "unset.h"

// The linker defines these.
extern "C" char __data_start[], _end[];

namespace sim {

uintptr_t handedGlobal = 0;

namespace {

struct Watch {
    const std::string* kernel;
    int device;
    const Launch* launch;
    std::vector<Allocation*> admitted;
};
Watch* watch = nullptr;

UnsetRead unsetRead = {}, staleRead = {};

// O6, M9
std::string describeUnreachable(const Allocation* a, uintptr_t at,
                                const std::string& where) {
    if (a == nullptr) {
        if (at < (1 << 20)) {
            return "a null pointer" + where +
                   ". Check what cudaMalloc returned";
        }
        return "ordinary host memory" + where +
               ". If it came through a pointer, copy the data into memory from "
               "cudaMalloc. If a parameter of the kernel is a reference, "
               "delete its &. If a lambda captured `this`, capture `*this` "
               "instead";
    }
    const std::string copy =
        a->describe() + where +
        text(". Give it a pointer from a cudaMalloc with device %d current. If "
             "it needs this very data, copy it over with cudaMemcpyPeer, or ",
             watch->device);
    return copy + (a->pooled ? "take it from cudaMalloc: peer access does not "
                               "open memory from cudaMallocAsync"
                             : text("enable peer access, where it is offered: "
                                    "cudaDeviceEnablePeerAccess(%d, 0) with "
                                    "device %d current",
                                    a->device, watch->device));
}

void reportFault(const Allocation* a, const Access& access, bool aligned) {
    const std::string& kernel = *watch->kernel;
    const std::string where = ", at " + sourceOnStack(access.code);
    if (a == nullptr && access.at != handedGlobal &&
        (isNearStacks(access.at) || isThreadMemory(access.at))) {
        stop("M3", kernel + " went out of bounds of a " +
                       (isNearStacks(access.at) ? "local" : "constant") +
                       " array" + where);
    } else if (a == nullptr || !reachable(*a, watch->device)) {
        explainRule("O6", kernel + " was handed " +
                              describeUnreachable(a, access.at, where));
        raiseSticky(cudaErrorIllegalAddress);
    } else if (!aligned) {
        explainRule(
            "M1", kernel +
                      text(" made a misaligned %zu-byte access", access.bytes) +
                      where);
        raiseSticky(cudaErrorMisalignedAddress);
    } else if (a->freed) {
        stop("M3", kernel + " touched freed " + a->describe() + where);
    } else {
        stop("M3", kernel +
                       text(" went out of bounds, to byte %ld of ",
                            long(access.at - a->begin)) +
                       a->describe() + where +
                       (isDynamicShared(*a)
                            ? ". Its size, in bytes, is the launch's third "
                              "argument: <<<blocks, threads, bytes>>>"
                            : ""));
    }
}

// The allocation that an access really uses. After a fault it does not return.
Allocation& admit(Allocation* a, Access& access, size_t alignment) {
    if (a != nullptr && a->space == Space::kSymbol) {
        Allocation& copy = copyOn(*a, watch->device);
        access.at += copy.begin - a->begin;
        a = &copy;
    }
    const bool aligned = (access.at & (alignment - 1)) == 0;
    if (a == nullptr || !aligned || !a->holds(access.at, access.bytes) ||
        !(a->admitted || reachable(*a, watch->device))) {
        reportFault(a, access, aligned);
        abandonGrid();
        __builtin_unreachable();
    }
    if (!a->admitted) {
        a->admitted = true;
        prepareToSave(*a);
        watch->admitted.push_back(a);
    }
    return *a;
}

// Threads run one at a time, so one that waits for a later one would never end.
// It shows as millions of reads of one unchanged value, and of nothing else.
void checkForSpin(const Access& access) {
    static size_t lastThread = 0, lastTraffic = 0, lastValue = 0;
    static uintptr_t lastAt = 0;
    size_t traffic = 0, value = 0;
    for (const Allocation* a : watch->admitted) {
        for (const Trail& trail : a->trails) {
            traffic += trail.traffic;
        }
    }
    std::memcpy(&value, reinterpret_cast<void*>(access.at),
                std::min(access.bytes, sizeof value));
    const size_t thread = (size_t(blockIdx.y) << 42) +
                          (size_t(blockIdx.x) << 10) + threadNumber();
    if (access.at == lastAt && thread == lastThread && value == lastValue &&
        traffic - lastTraffic == Trail::kRepeatsToPause * access.bytes) {
        refuse(sourceOnStack(access.code) +
               ": a thread that waits in a loop for another is not simulated");
    }
    lastAt = access.at;
    lastThread = thread;
    lastValue = value;
    lastTraffic = traffic;
}

void record(Allocation& a, const Access& access) {
    if (inTrial) {
        noteTrialAccess(a, access);
    }
    Trail& trail = a.trails[access.touch];
    if (!trail.extend(access.at, access.bytes) &&
        !trail.jump(access.at, access.bytes)) {
        checkForSpin(access);
        trail.resume(access.bytes);
    }
}

uintptr_t findHandedGlobal(const std::string& arguments) {
    for (size_t k = 0; k + sizeof(uintptr_t) <= arguments.size();
         k += sizeof(uintptr_t)) {
        uintptr_t address = 0;
        std::memcpy(&address, &arguments[k], sizeof address);
        if (address >= uintptr_t(__data_start) && address < uintptr_t(_end)) {
            return address;
        }
    }
    return 0;
}

void takeFootprints(Allocation& a, std::vector<Footprint>& footprints) {
    for (const Touch touch : {kRead, kWrite, kAtomic}) {
        const auto traffic = double(a.trails[touch].traffic);
        ByteSet bytes = a.trails[touch].take();
        if (traffic > 0 && a.space != Space::kShared) {
            footprints.push_back(
                {&a, touch, std::move(bytes), traffic, !a.plainAtomics});
        }
    }
    a.admitted = a.plainAtomics = false;
}

void checkIsSet(Allocation& a, const Access& access) {
    if ((unsetRead.allocation == nullptr || inTrial) && isUnset(a, access) &&
        (a.space != Space::kShared ||
         junkChangesResults(*watch->launch, a, access))) {
        unsetRead = {&a, access};
    }
}

void checkIsSetHere(Allocation& a, const Access& access) {
    if (a.symbol != nullptr && staleRead.allocation == nullptr &&
        setOnlyElsewhere(a, {access.at, access.at + access.bytes}) &&
        !a.trails[kWrite].holds(access.at) &&
        !a.trails[kAtomic].holds(access.at)) {
        staleRead = {&a, access};
    }
}

}  // namespace

bool reachable(const Allocation& a, int device) {
    return a.space != Space::kDevice || a.device == device ||
           (peerEnabled(device, a.device) && !a.pooled);
}

std::vector<Footprint> watchGrid(const std::string& kernel, int device,
                                 const Launch& launch) {
    Watch current = {&kernel, device, &launch, {}};
    watch = &current;
    handedGlobal = findHandedGlobal(launch.arguments);
    beginRaceCheck(kernel, launch);
    runGrid(launch, Mode::kWatching);
    endRaceCheck();
    watch = nullptr;
    std::vector<Footprint> footprints;
    for (Allocation* a : current.admitted) {
        takeFootprints(*a, footprints);
    }
    return footprints;
}

void checkKernelAccess(Allocation* a, const Access& asked, size_t alignment) {
    const AsHost unwatched;
    Access access = asked;
    Allocation& used = admit(a, access, alignment);
    if (access.touch == kRead) {
        saveBeforeRead(used, access);
        checkIsSetHere(used, access);
        // Only memcpy and the copy of a struct need no alignment, and to copy
        // is no mistake. For shared memory, the trials tell a copy from a use.
        if (alignment > 1 || access.bytes == 1 ||
            used.space == Space::kShared) {
            checkIsSet(used, access);
        }
    }
    record(used, access);
    if (seekingRaces) {
        noteAccess(used, access);
    }
}

void checkAtomic(const Access& asked, Atomic kind, bool systemWide) {
    const AsHost unwatched;
    Access access = asked;
    Allocation* a = allocationAt(access.at);
    if (a == nullptr && access.at != handedGlobal &&
        isThreadMemory(access.at)) {
        return;
    }
    Allocation& used = admit(a, access, access.bytes);
    used.plainAtomics |= !systemWide;
    if (kind != Atomic::kExchanges) {
        checkIsSet(used, access);
        checkIsSetHere(used, access);
    }
    record(used, access);
    if (seekingRaces) {
        noteAtomicAccess(used, access, kind);
    }
}

UnsetRead takeUnsetRead() {
    return std::exchange(unsetRead, {});
}

UnsetRead takeStaleRead() {
    return std::exchange(staleRead, {});
}

}  // namespace sim
