// The quick check, for accesses that are plainly right.
#pragma once

#include "access.h"
#include "races.h"

namespace sim {

// False if the access needs a closer look.
[[gnu::always_inline]] SIM_UNWATCHED inline bool watchQuickly(
    uintptr_t at, size_t bytes, Touch touch, size_t alignment) {
    if (mode == Mode::kReplaying) {
        return true;
    }
    Allocation* a = allocationInArena(at);
    if (a == nullptr) {
        return registered == nullptr &&
               (mode == Mode::kHost ||
                (at != handedGlobal && isThreadMemory(at)));
    }
    if (at < a->begin || at + bytes > a->end) {
        return false;
    }
    if (mode == Mode::kHost) {
        return a->space == Space::kPinned && !a->freed && unseenOps == 0;
    }
    if (!a->admitted || seekingRaces || (at & (alignment - 1)) != 0) {
        return false;
    }
    // Of shared memory only the reads are counted, to find a thread that is
    // stuck.
    Trail& trail = a->trails[touch];
    return trail.extend(at, bytes) ||
           (touch != kRead && a->space == Space::kShared) ||
           trail.jump(at, bytes);
}

}  // namespace sim
