// How much of a launch is searched for races. The search is slow, so it has an
// allowance, and can miss a race beyond that.
#pragma once

#include "threads.h"

namespace sim {

// The search keeps the history of memory in pages of this many cells. A cell is
// an aligned word, or a byte that is used by itself.
constexpr size_t kCellsPerPage = 16;

class Allowance {
public:
    Allowance() = default;
    explicit Allowance(const Launch& launch);

    // Whether to search this block. The blocks come in order.
    bool admits(size_t block);

    // Pays for one access to a cell, with so many pages now in use. False if
    // that was the last that it could pay for.
    bool spend(size_t pagesInUse) {
        --*credit;
        pages = pagesInUse;
        spent++;
        return lasts();
    }

    // After a launch that ran to its end.
    void close() const;

private:
    // A kernel has one credit of accesses for all its small launches, and
    // another for all its large ones (see Launch::large). One launch may use
    // kPerLaunch of that, and may touch kMostPages: about 2.5 MB of words. Once
    // the credit is spent, or from the third time that a launch is repeated
    // exactly, a launch gets kLeast.
    static constexpr long kForSmall = 4'000'000, kForLarge = 500'000;
    static constexpr long kPerLaunch = 2'000'000, kLeast = 4'000;
    static constexpr int kRepeats = 2;
    static constexpr size_t kMostPages = 40'000;
    // Of a large grid, only so many blocks are searched, and its last.
    static constexpr size_t kFirstBlocks = 16;

    bool lasts() const { return spent < granted && pages < kMostPages; }

    const char* kernel = nullptr;
    long* credit = nullptr;
    long granted = 0, spent = 0;
    size_t pages = 0;
    size_t blocks = 0, admitted = 0;
    bool large = false;
};

// When the program ends. Names each kernel that no search has covered in full,
// if the machine asks for that.
void notePartialSearches();

}  // namespace sim
