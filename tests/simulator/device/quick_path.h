// The quick check, for accesses that are plainly right.
#pragma once

#include "access.h"
#include "hidden_stores.h"
#include "junk_trials.h"
#include "races.h"
#include "redzones.h"
#include "unset.h"

namespace sim {

// False if the access needs a closer look.
[[gnu::always_inline]] SIM_UNWATCHED inline bool watchQuickly(
    uintptr_t at, size_t bytes, Touch touch, size_t alignment) {
    if (mode == Mode::kReplaying) {
        return true;
    }
    Allocation* a = allocationInArena(at);
    if (a == nullptr) {
        if (mode == Mode::kHost && touch == kRead) {
            return registered == nullptr;
        }
        return registered == nullptr &&
               (mode == Mode::kHost ||
                (at != handedGlobal && isThreadMemory(at))) &&
               bytes <= 16 && !inRedzone(at + bytes - 1);
    }
    if (at < a->begin || at + bytes > a->end) {
        return false;
    }
    if (mode == Mode::kHost) {
        const Allocation::Span& open = a->openToHost[touch];
        return open.opChanges == opChanges && at >= open.begin &&
               at + bytes <= open.end && !a->freed;
    }
    if (!a->admitted || seekingRaces || inTrial ||
        (at & (alignment - 1)) != 0) {
        return false;
    }
    if ((touch == kRead && !isSaved(*a, at)) ||
        (touch != kWrite && mayBeUnset(*a, at, bytes))) {
        return false;
    }
    Trail& trail = a->trails[touch];
    return trail.extend(at, bytes) || trail.jump(at, bytes);
}

}  // namespace sim
