// The tuned paths, over every alignment and tail.
#pragma once

#include "lesson.h"

// Adds [begin, begin + count) as a shard by itself, and leaves all else alone.
inline void checkShardAlone(Split& split, const Work& work, size_t begin,
                            size_t count) {
    context() = format("begin %zu, count %zu", begin, count);
    // The device's arrays are shifted too, so that both sides are misaligned.
    Shard s = split.shards[0];
    s.count = count;
    for (float** array : {&s.h_a, &s.h_b, &s.h_c, &s.d_a, &s.d_b, &s.d_c}) {
        *array += begin;
    }
    const size_t end = std::min(split.n, begin + count + 40);
    std::fill_n(split.c, end, kSentinel);
    runOnAll({s}, [](const Shard& on) {
        for (float* array : {on.d_a, on.d_b, on.d_c}) {
            queueCopy(array, on.h_c, on);
        }
    });
    runOnAll({s}, work);
    size_t wrong = 0;
    for (size_t i = 0; i < end; i++) {
        wrong += size_t(
            split.c[i] !=
            (i >= begin && i < begin + count ? 3 * valueAt(i) : kSentinel));
    }
    CHECK(wrong == 0);
}

inline void checkEveryAlignmentAndTail(const Work& work) {
    Split split = openSplit(70000, {{1, 0, 70000}});
    Dice dice(2);
    for (size_t begin = 0; begin <= 32; begin++) {
        for (size_t count = 1; count <= 40; count++) {
            checkShardAlone(split, work, begin, count);
        }
        // Around the edges of a block and of a chunk, and anywhere at all.
        for (const size_t edge : {size_t(1024), size_t(2048), size_t(16384),
                                  3 + dice.below(69000)}) {
            for (size_t count = edge - 2; count < edge + 2; count++) {
                checkShardAlone(split, work, begin, count);
            }
        }
    }
    closeSplit(split);
}

TEST(wide) {
    checkEveryAlignmentAndTail(withCopies(launchWide));
}

TEST(overlapped) {
    checkEveryAlignmentAndTail(addOverlapped);
}

TEST(zeroCopy) {
    checkEveryAlignmentAndTail(addZeroCopy);
}
