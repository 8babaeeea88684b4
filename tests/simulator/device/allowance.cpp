#include "allowance.h"

#include <algorithm>
#include <map>

#include "../runtime/machine.h"

namespace sim {
namespace {

// By each kernel's name, whether any of its launches was.
std::map<std::string, bool>& searchedInFull() {
    static auto& kernels = *new std::map<std::string, bool>;
    return kernels;
}

}  // namespace

Allowance::Allowance(const Launch& launch)
    : kernel(launch.kernel.name),
      blocks(launch.blocks()),
      large(launch.large()) {
    static auto& credits = *new std::map<std::pair<ThreadLoop, bool>, long>;
    static auto& repeats = *new std::map<std::string, int>;
    credit = &credits
                  .emplace(std::pair(launch.kernel.loop, large),
                           large ? kForLarge : kForSmall)
                  .first->second;
    const bool fresh = *credit > 0 && ++repeats[launch.identity()] <= kRepeats;
    granted = fresh ? std::clamp(*credit, kLeast, kPerLaunch) : kLeast;
}

bool Allowance::admits(size_t block) {
    const bool admit =
        lasts() && (!large || block < kFirstBlocks || block + 1 == blocks);
    admitted += size_t(admit);
    return admit;
}

void Allowance::close() const {
    searchedInFull()[kernel] |= admitted == blocks && lasts();
}

void notePartialSearches() {
    if (!machine().races || !machine().raceNote) {
        return;
    }
    for (const auto& [kernel, inFull] : searchedInFull()) {
        if (!inFull) {
            note("only part of the kernel " + kernel +
                 " was searched for races, so also run it on a smaller input");
        }
    }
}

}  // namespace sim
