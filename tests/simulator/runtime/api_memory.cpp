// The runtime calls that allocate, free and describe memory.
#include "../device/access.h"
#include "host_access.h"
#include "machine.h"
#include "memory.h"
#include "runtime.h"
#include "unwaited.h"

using namespace sim;

namespace {

constexpr size_t kPitchBytes = 512;

cudaError_t allocateIn(Space space, int device, Result result, size_t bytes) {
    size_t& free = card(device).freeBytes;
    if (space == Space::kManaged && machine().managed == "none") {
        return fail(cudaErrorNotSupported, "M5",
                    "this machine has no managed memory");
    }
    if (space == Space::kManaged && bytes == 0) {
        return fail(cudaErrorInvalidValue, "M5", "it asks for 0 bytes");
    }
    if (bytes > (space == Space::kDevice ? free : kArenaBytes / 2)) {
        return fail(cudaErrorMemoryAllocation, "E4",
                    text("it asks for %zu bytes, and ", bytes) +
                        (space == Space::kDevice
                             ? text("device %d has %zu free", device, free)
                             : "the host has fewer"));
    }
    free -= space == Space::kDevice ? bytes : 0;
    if (bytes == 0) {  // M2
        give(result, 0);
        return cudaSuccess;
    }
    Allocation* a = allocate(space, device, bytes, hostThread().site);
    a->partlyUnset = space != Space::kPinned;
    give(result, a->begin);
    return cudaSuccess;
}

cudaError_t allocateHere(const char* name, Space space, Result result,
                         size_t bytes) {
    return call(name, Needs::kContext, [&] {
        return allocateIn(space, hostThread().device, result, bytes);
    });
}

// The pointer must be one that was given out, and that is still live. `a` is
// the allocation that holds it.
cudaError_t checkFree(const Allocation* a, const void* memory, bool pinned) {
    const auto invalid = [](const char* rule, const std::string& what) {
        return fail(cudaErrorInvalidValue, rule, "it was given " + what);
    };
    if (a == nullptr) {
        return invalid("M3", "a pointer that CUDA did not allocate");
    }
    if (a->variable != nullptr) {
        return invalid("M3", a->describe() + ", which is never freed");
    }
    if (a->freed || a->retired) {
        return invalid("M3", a->describe() +
                                 ", which a free or a reset has already freed");
    }
    if (a->begin != uintptr_t(memory)) {
        return invalid("M3",
                       "a pointer that is not the start of " + a->describe());
    }
    if (pinned != (a->space == Space::kPinned)) {
        return invalid("M4", a->describe() + (pinned ? ". Use cudaFree"
                                                     : ". Use cudaFreeHost"));
    }
    return cudaSuccess;
}

// S8: a free waits for its own device, and for no other.
void releaseWhenUnused(Allocation& a) {
    // What a kernel uses is known only once it has run.
    std::vector<OpPtr> mayUse = unfinishedOps();
    for (OpPtr& op : mayUse) {
        op = reachable(a, op->device) ? op : nullptr;
    }
    holdHostForAll(mayUse);
    const auto stopIfInUse = [&a](bool evenIfFreeable) {
        for (const Use& use : a.uses) {
            if (!use.op->seen() && stickyError() == cudaSuccess &&
                (evenIfFreeable || !use.op->freeable)) {
                stop("S8", "a wait is missing: " + thisCall() +
                               " frees memory that is still in use by " +
                               use.op->what + howToWaitFor(*use.op));
            }
        }
    };
    // The reference says only that a free may wait, and for pool memory that it
    // does not. So a strict run lets it complete events, and little else.
    const bool inUse = unseenUse(a, {a.begin, a.end}, kWrite) != nullptr;
    if (machine().strict || a.pooled) {
        stopIfInUse(false);
    }
    if (inUse || !a.pooled) {
        waitForDevice(a.device,
                      inUse || !machine().strict ? Known::kSeen : Known::kOver);
    }
    stopIfInUse(true);
    if (stickyError() == cudaSuccess) {
        warnOfKernelsLostWith(a);
    }
    release(a);
}

cudaError_t freeFrom(bool pinned, const char* name, void* memory) {
    return call(name, Needs::kContext, [&] {
        if (memory == nullptr) {
            return cudaSuccess;
        }
        Allocation* a = allocationInArena(uintptr_t(memory));
        if (const cudaError_t error = checkFree(a, memory, pinned)) {
            return error;
        }
        if (a->space == Space::kDevice) {
            expectOwner(a->device);
        }
        releaseWhenUnused(*a);
        return cudaSuccess;
    });
}

}  // namespace

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    return call(__func__, Needs::kContext, [&] {
        give(free, card(hostThread().device).freeBytes);
        give(total, card(hostThread().device).model.totalMiB << 20);
        return cudaSuccess;
    });
}

cudaError_t cudaMalloc(Result memory, size_t bytes) {
    return allocateHere(__func__, Space::kDevice, memory, bytes);
}

cudaError_t cudaMallocPitch(Result memory, size_t* pitch, size_t width,
                            size_t height) {
    return call(__func__, Needs::kContext, [&] {
        give(pitch, (width + kPitchBytes - 1) / kPitchBytes * kPitchBytes);
        return allocateIn(Space::kDevice, hostThread().device, memory,
                          *pitch * height);
    });
}

cudaError_t cudaMallocHost(Result memory, size_t bytes, unsigned /*flags*/) {
    return allocateHere(__func__, Space::kPinned, memory, bytes);
}

cudaError_t cudaHostAlloc(Result memory, size_t bytes, unsigned /*flags*/) {
    return allocateHere(__func__, Space::kPinned, memory, bytes);
}

cudaError_t cudaMallocManaged(Result memory, size_t bytes, unsigned /*flags*/) {
    return allocateHere(__func__, Space::kManaged, memory, bytes);
}

cudaError_t cudaFree(void* memory) {
    return freeFrom(false, __func__, memory);
}

cudaError_t cudaFreeHost(void* memory) {
    return freeFrom(true, __func__, memory);
}

// M9: both count as a write of the whole, so every use must lie between them.
cudaError_t cudaMallocAsync(Result memory, size_t bytes, cudaStream_t stream) {
    return onStream(__func__, stream, [&](Stream& on) {
        const cudaError_t error =
            allocateIn(Space::kDevice, on.device, memory, bytes);
        if (error == cudaSuccess && bytes > 0) {
            Allocation& a = *allAllocations().back();
            a.pooled = true;
            Op op;
            op.freeable = true;
            op.what = "the " + thisCall();
            noteUse(a, {{a.begin, a.end}, kWrite, enqueue(on, op)});
        }
        return error;
    });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
    return onStream(__func__, stream, [&](Stream& on) {
        if (memory == nullptr) {
            return cudaSuccess;
        }
        Allocation* a = allocationInArena(uintptr_t(memory));
        if (const cudaError_t error = checkFree(a, memory, false)) {
            return error;
        }
        Op op;
        op.what = "the " + thisCall();
        op.onFinish = [a] { release(*a); };
        a->retired = true;
        noteUse(*a, {{a->begin, a->end}, kWrite, enqueue(on, op)});
        return cudaSuccess;
    });
}

cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned /*flags*/) {
    return call(__func__, Needs::kContext, [&] {
        const ByteSet asked = {uintptr_t(memory), uintptr_t(memory) + bytes};
        if (memory == nullptr || bytes == 0 ||
            allocationInArena(asked.begin) != nullptr) {
            return fail(cudaErrorInvalidValue, "M10",
                        "it needs at least 1 byte of ordinary host memory");
        }
        for (const Allocation* a = registered; a != nullptr;
             a = a->nextRegistered) {
            if (asked.overlaps({a->begin, a->end})) {
                return fail(cudaErrorHostMemoryAlreadyRegistered, "M10",
                            "its bytes overlap " + a->describe());
            }
        }
        registerMemory(asked.begin, bytes, hostThread().device,
                       hostThread().site);
        return cudaSuccess;
    });
}

cudaError_t cudaHostUnregister(void* memory) {
    return call(__func__, Needs::kContext, [&] {
        for (Allocation* a = registered; a != nullptr; a = a->nextRegistered) {
            if (a->begin == uintptr_t(memory)) {
                releaseWhenUnused(*a);
                return cudaSuccess;
            }
        }
        return fail(allocationInArena(uintptr_t(memory)) != nullptr
                        ? cudaErrorInvalidValue
                        : cudaErrorHostMemoryNotRegistered,
                    "M10",
                    "its pointer is not one that cudaHostRegister was given");
    });
}

cudaError_t cudaHostGetDevicePointer(Result mapped, void* memory,
                                     unsigned flags) {
    return call(__func__, Needs::kContext, [&] {
        const Allocation* a = allocationAt(uintptr_t(memory));
        if (flags != 0 || a == nullptr || a->space != Space::kPinned ||
            !a->holds(uintptr_t(memory), 1)) {
            return fail(cudaErrorInvalidValue, "O8",
                        "it needs a pointer to pinned memory, and flags of 0");
        }
        give(mapped, uintptr_t(memory));  // O8
        return cudaSuccess;
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                     const void* memory) {
    return call(__func__, Needs::kContext, [&] {
        const Allocation* a = allocationAt(uintptr_t(memory));
        void* pointer = const_cast<void*>(memory);
        if (a == nullptr || a->space == Space::kSymbol ||
            !a->holds(uintptr_t(memory), 1)) {
            give(attributes, {cudaMemoryTypeUnregistered, cudaInvalidDeviceId,
                              nullptr, pointer});
        } else if (a->space == Space::kDevice) {
            const bool open = reachable(*a, hostThread().device);
            give(attributes, {cudaMemoryTypeDevice, a->device,
                              open ? pointer : nullptr, nullptr});
        } else {
            give(attributes,
                 {a->space == Space::kPinned ? cudaMemoryTypeHost
                                             : cudaMemoryTypeManaged,
                  a->device, pointer, pointer});
        }
        return cudaSuccess;
    });
}
