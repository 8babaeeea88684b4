// Device, pinned and managed memory: who owns each allocation, and which queued
// work is using which bytes of it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>
#include <vector>

#include "timeline.h"

namespace sim {

enum class Space { kDevice, kPinned, kManaged };
enum Touch { kRead, kWrite, kAtomic };

constexpr int kJunk = 0xCD;  // as a float, about -4e8

struct Use {
    uintptr_t begin, end;
    Touch touch;
    OpPtr op;
};

// What the running kernel has done to an allocation, in one way.
struct Trail {
    uintptr_t begin = UINTPTR_MAX, end = 0;
    size_t bytes = 0;
};

struct Allocation {
    uintptr_t begin, end;
    Space space;
    int device;
    int line;
    bool freed = false;
    int residence = kHost;  // where managed pages are
    std::vector<Use> uses = {};
    std::vector<OpPtr> handedTo =
        {};                 // kernels that were given a pointer into it
    bool admitted = false;  // whether the running kernel may touch it
    Trail trails[3] = {};

    bool holds(uintptr_t at, size_t bytes) const {
        return at >= begin && at <= end && bytes <= end - at && !freed;
    }
    std::string describe() const;
};

// All allocations lie in one arena, in granules that are never used twice, so
// an address names its allocation at once, even a little outside it or after it
// is freed.
constexpr int kGranuleBits = 21;
constexpr uintptr_t kArenaBytes = uintptr_t(1) << 41;
extern uintptr_t arenaBegin;
extern Allocation* granules[kArenaBytes >> kGranuleBits];

// Null for the host's ordinary memory.
SIM_UNWATCHED inline Allocation* allocationAt(uintptr_t address) {
    const uintptr_t offset = address - arenaBegin;
    return offset < kArenaBytes ? granules[offset >> kGranuleBits] : nullptr;
}

Allocation* allocate(Space space, int device, size_t bytes, int line);
void release(Allocation& allocation);
const std::vector<Allocation*>& allAllocations();

// Records a use, and stops the run if no wait orders it against another.
void noteUse(Allocation& allocation, const Use& use);

// The use, if any, that the host would collide with by touching these bytes.
const Use* unseenUse(const Allocation& allocation, uintptr_t begin,
                     uintptr_t end, Touch touch);

}  // namespace sim
