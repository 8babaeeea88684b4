// Properties of createShards, and the checks on what it returns.
#pragma once

#include "lesson.h"

TEST(anySplitTilesTheArray) {
    Dice dice(1);
    for (int trial = 0; trial < 20000; trial++) {
        const size_t n = dice.count();
        std::vector<int> devices(1 + dice.below(trial % 10 == 0 ? 64 : 4));
        for (int& device : devices) {
            device = int(dice.below(8));
        }
        const size_t percent = dice.below(101);
        const bool weighted = trial % 2 == 0 && devices.size() > 1;
        context() = format("n %zu, %zu shards, weight %zu%%", n, devices.size(),
                           percent);
        const Shards shards = createShards(
            n, devices,
            weighted ? std::optional(double(percent) / 100) : std::nullopt);
        CHECK(shards.size() == devices.size());
        size_t next = 0;
        for (size_t k = 0; k < shards.size(); k++) {
            CHECK(shards[k].device == devices[k] && shards[k].begin == next &&
                  shards[k].count <= n - next);
            next += shards[k].count;
            // Equal shares, the larger ones first.
            if (k > size_t(weighted)) {
                CHECK(shards[k].count <= shards[k - 1].count &&
                      shards[size_t(weighted)].count - shards[k].count <= 1);
            }
        }
        CHECK(next == n);
        // In whole numbers, which a double may miss by one, downwards.
        CHECK(!weighted || n * percent / 100 - shards[0].count <= 1);
    }
}

TEST(theCoursesOwnFigures) {
    CHECK(createShards(kDefaultN, {0, 1}, std::nullopt)[0].count == 8388914);
    CHECK(createShards(kDefaultN, {0, 1}, 0.5)[0].count == 8388913);
    CHECK(createShards(kDefaultN, {0, 1}, 1.0)[1].count == 0);
    CHECK(createShards(kDefaultN, {0}, 0.5)[0].count == kDefaultN);
}

TEST(badRangesAreNamed) {
    const auto verdict = [](const Shards& shards) {
        const Outcome outcome = inChild([&] {
            std::printf("exit %d", exitOf([&] { checkRanges(shards, 10); }));
        });
        context() = outcome.text;
        return outcome;
    };
    CHECK(verdict({{0, 5, 5}, {0, 7, 0}, {0, 0, 5}}).text == "exit -1");
    CHECK(verdict({{0, 0, 4}, {0, 6, 3}}).text ==
          "gap at indices 4 to 5\ngap at indices 9 to 9\nexit -1");
    CHECK(verdict({{0, 0, 10}, {0, 2, 3}})
              .has("overlap at indices 2 to 4\nexit 1"));
    CHECK(verdict({{0, 0, 5}, {0, 5, 6}})
              .has("past the end, to index 10\nexit 1"));
    CHECK(verdict({{0, 0, 10}, {0, 10, size_t(-1)}}).has("past the end"));
}
