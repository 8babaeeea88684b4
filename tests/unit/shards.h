// Properties of createShards, and the checks on what it returns.
#pragma once

#include <stdexcept>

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
        return printed([&] { requireRanges({10, {0, 0}, 0.5, shards}); });
    };
    CHECK(verdict({{0, 5, 5}, {0, 7, 0}, {0, 0, 5}}).text == "exit -1");
    CHECK(verdict({{0, 0, 10}, {0, 2, 3}}).has("overlap at indices 2 to 4"));
    CHECK(verdict({{0, 0, 5}, {0, 5, 6}}).has("past the end, in shard 1"));
    CHECK(verdict({{0, 0, 10}, {0, 10, size_t(-1)}})
              .has("count[1] came out as -1."));
    CHECK(verdict({{0, 0, 11}, {0, 11, 0}}).has("count[0] is 11, but"));
    CHECK(verdict({{0, 1, 5}, {0, 5, 5}}).has("look at begin[0]"));
}

TEST(aShareMayBeOffByRoundingAndNoMore) {
    silence();
    const auto allows = [](size_t n, std::optional<double> weight,
                           size_t first) {
        return exitOf([&] {
                   requireShares({n,
                                  {0, 1},
                                  weight,
                                  {{0, 0, first}, {1, first, n - first}}});
               }) == -1;
    };
    CHECK(allows(100000, 0.5, 54096) && !allows(100000, 0.5, 54097));
    CHECK(allows(1e8, 0.5, 50100000) && !allows(1e8, 0.5, 50100002));
    CHECK(allows(8192, std::nullopt, 0) && !allows(8194, std::nullopt, 0));
    CHECK(allows(1e6, std::nullopt, 9) && !allows(1e6, std::nullopt, 1e6));
    CHECK(allows(1e6, 1.0, 1e6) && allows(1e6, 0.0, 0));
}

TEST(aRewriteThatMisbehavesIsNamed) {
    const auto verdict = [](decltype(createShards) rewrite) {
        createShards = rewrite;
        return printed([] { planShards(9, {0, 1}, 0.5); });
    };
    CHECK(verdict([](size_t, const std::vector<int>&,
                     std::optional<double>) -> Shards {
              throw std::runtime_error("oops");
          }).has("FAIL | createShards threw an exception (oops)"));
    CHECK(verdict([](size_t, const std::vector<int>&,
                     std::optional<double>) -> Shards {
              throw 1;
          }).has("FAIL | createShards threw an exception\n"));
    CHECK(verdict([](size_t n, const std::vector<int>&, std::optional<double>) {
              return equalShards(0, n, {1, 0});
          }).has("FAIL | createShards must give each device one shard"));
    CHECK(
        verdict([](size_t n, const std::vector<int>&, std::optional<double> w) {
            const auto rest = size_t(w.value_or(0) * n);
            return Shards{{0, 0, n - rest}, {1, n - rest, rest}};
        }).has("The shares are swapped"));
}

// Every kind of wrong answer ends the run. end_to_end/wrong_answers.cpp checks
// what each is told.
TEST(noWrongSplitIsReturned) {
    silence();
    static int mistake = 0;
    createShards = [](size_t n, const std::vector<int>& devices,
                      std::optional<double> weight) {
        const double w = weight.value_or(0.5);
        const size_t firsts[] = {size_t(w) * n, n / 2, 0,
                                 size_t(float(w) * float(n))};
        const size_t first = mistake < 4 ? firsts[mistake] : size_t(w * n);
        const size_t rest = mistake == 2 ? 0 : n - first - size_t(mistake == 5);
        Shards shards = {{0, 0, first},
                         {1, first + size_t(mistake == 4), rest}};
        return weight || mistake > 4 ? shards : equalShards(0, n, devices);
    };
    for (mistake = 0; mistake <= 5; mistake++) {
        CHECK(exitOf([] { planShards(10, {0, 1}, 0.5); }) == 1);
    }
    mistake = 5;
    CHECK(exitOf([] { planShards(1e10, {0, 1}, std::nullopt); }) == 1);
}
