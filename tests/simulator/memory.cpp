#include "memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "report.h"

namespace sim {

uintptr_t arenaBegin = 0;
Allocation* granules[kArenaBytes >> kGranuleBits];

namespace {

constexpr uintptr_t kGranule = uintptr_t(1) << kGranuleBits;
constexpr uintptr_t kAlignment = 256;  // M1 promises this much, so give no more

std::vector<Allocation*>& allocations() {
    static auto& all = *new std::vector<Allocation*>;
    return all;
}

// Each reservation ends in a spare granule, where an overrun lands.
uintptr_t reserve(size_t bytes) {
    static uintptr_t used = 0;
    if (arenaBegin == 0) {
        void* arena = mmap(nullptr, kArenaBytes + kGranule, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (arena == MAP_FAILED) {
            refuse("cannot reserve address space; is ulimit -v set?");
        }
        arenaBegin = (uintptr_t(arena) / kGranule + 1) * kGranule;
    }
    const uintptr_t base = arenaBegin + used;
    used += (bytes / kGranule + 2) * kGranule;
    if (used > kArenaBytes) {
        refuse("the program has used up the simulator's address space");
    }
    return base;
}

// The cards' memory is really the host's, so ask before it kills the process.
bool hostHasRoom(size_t bytes) {
    std::ifstream meminfo(bytes > 64 * kGranule ? "/proc/meminfo" : "");
    for (std::string word; meminfo >> word;) {
        if (size_t kiB = 0; word == "MemAvailable:" && meminfo >> kiB) {
            return bytes / 1024 < kiB / 10 * 9;
        }
    }
    return true;
}

bool collide(const Use& use, uintptr_t begin, uintptr_t end, Touch touch) {
    return use.begin < end && begin < use.end &&
           (touch == kWrite || touch != use.touch);
}

}  // namespace

std::string Allocation::describe() const {
    const std::string kind = space == Space::kDevice
                                 ? text("device %d's", device)
                             : space == Space::kPinned ? "pinned"
                                                       : "managed";
    return kind +
           text(" memory (%zu bytes, from line %d)", size_t(end - begin), line);
}

Allocation* allocate(Space space, int device, size_t bytes, int line) {
    const size_t mapped = kAlignment + bytes;
    const uintptr_t base = reserve(mapped);
    auto* memory = reinterpret_cast<void*>(base);
    if (!hostHasRoom(bytes) ||
        mprotect(memory, mapped, PROT_READ | PROT_WRITE) != 0) {
        refuse("this host has too little memory to simulate that; lower --n");
    }
    madvise(memory, mapped, MADV_HUGEPAGE);
    std::memset(memory, kJunk, mapped);
    auto* allocation =
        new Allocation{base + kAlignment, base + mapped, space, device, line};
    std::fill_n(&granules[(base - arenaBegin) / kGranule],
                mapped / kGranule + 2, allocation);
    allocations().push_back(allocation);
    return allocation;
}

void release(Allocation& allocation) {
    const uintptr_t base = allocation.begin / kGranule * kGranule;
    auto* memory = reinterpret_cast<void*>(base);
    const size_t mapped = allocation.end - base;
    madvise(memory, mapped, MADV_DONTNEED);
    mprotect(memory, mapped, PROT_NONE);
    allocation.freed = true;
    allocation.uses.clear();
    allocation.handedTo.clear();
}

const std::vector<Allocation*>& allAllocations() {
    return allocations();
}

void noteUse(Allocation& allocation, const Use& use) {
    std::vector<Use>& uses = allocation.uses;
    for (const Use& other : uses) {
        if (collide(other, use.begin, use.end, use.touch) &&
            !ordered(*other.op, *use.op) && !ordered(*use.op, *other.op)) {
            stop("S1", "a wait is missing: nothing orders " + other.op->what +
                           " and " + use.op->what + ", which share " +
                           allocation.describe());
        }
    }
    uses.erase(std::remove_if(uses.begin(), uses.end(),
                              [](const Use& old) { return settled(*old.op); }),
               uses.end());
    uses.push_back(use);
}

const Use* unseenUse(const Allocation& allocation, uintptr_t begin,
                     uintptr_t end, Touch touch) {
    for (const Use& use : allocation.uses) {
        if (!use.op->seen() && collide(use, begin, end, touch)) {
            return &use;
        }
    }
    return nullptr;
}

}  // namespace sim
