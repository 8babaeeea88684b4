// Simulator only: the note that a kernel was never searched in full for races.
#pragma once

#include "array.h"

// Each thread reads its own `cells` cells `turns` times. With `race`, the last
// block but one has a race, which only a full search finds.
__global__ void readThenRace(volatile int* x, int cells, int turns, bool race) {
    for (int k = 0; k < cells * turns; k++) {
        [[maybe_unused]] const int value = x[globalIndex() * cells + k % cells];
    }
    if (race && blockIdx.x + 2 == gridDim.x) {
        x[blockIdx.x * blockDim.x * cells] = globalIndex() + 1;
    }
}

struct Search {
    int blocks, cells, turns;
    bool race = false;
};

inline Outcome launchInTurn(const std::vector<Search>& searches,
                            const char* machine = "race_note=yes") {
    return tryOut([&] {
        simulate(machine);
        for (const auto& [blocks, cells, turns, race] : searches) {
            const Array x(size_t(blocks) * 32 * cells);
            readThenRace<<<blocks, 32>>>(x.d, cells, turns, race);
        }
    });
}

constexpr char kPartial[] =
    "simulator: note: only part of the kernel readThenRace was searched for "
    "races, so also run it on a smaller input\n";

TEST(L7_aSmallerInputShowsTheRaceThatTheNoteWarnsOf) {
    // Too many blocks, too many accesses, and too much memory.
    for (Search search : {Search{1024, 1, 1, true}, Search{700, 1, 100, true},
                          Search{700, 32, 1, true}}) {
        const Outcome partial = launchInTurn({search});
        CHECK(partial.code == 0 && partial.text == kPartial);
        search.blocks /= 2;
        CHECK(launchInTurn({search}).code == 4 && said({"rule L7"}));
    }
}

TEST(L7_theNoteComesOnceAndOnlyIfAskedFor) {
    const Search large = {1024, 1, 1};
    CHECK(launchInTurn({large, large}).text == kPartial);
    CHECK(launchInTurn({large}, "").text.empty());
    CHECK(launchInTurn({large}, "race_note=yes races=ignore").text.empty());
}

TEST(L7_aKernelThatWasOnceSearchedInFullGetsNoNote) {
    const Search large = {1024, 1, 1}, small = {200, 1, 1};
    CHECK(launchInTurn({small, large}).text.empty());
    CHECK(launchInTurn({large, small}).text.empty());
    CHECK(launchInTurn({{1, 2, 40'000}}).text == kPartial);  // one long block
}
