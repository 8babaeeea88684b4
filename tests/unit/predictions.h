// The five predictions.
#pragma once

#include "lesson.h"

// The whole array takes 2 ms.
inline Outcome predictionsFor(const Timing& split, const Routes& routes,
                              const char* machine, const char* access) {
    return printed([&] {
        setenv("SIM_MACHINE", machine, 1);
        const Timing whole = timingOf({2}, 2, totalCount(split.shards));
        printPredictions({{whole, whole}, {split, split}}, routes, access);
    });
}

// The first letters of the verdicts on 2 to 5: held, did not hold, or pending.
inline string verdictsFor(const Timing& split, const Routes& routes = {},
                          const char* machine = "",
                          const char* access = "not run") {
    const Outcome outcome = predictionsFor(split, routes, machine, access);
    string all;
    for (const char* number : {"\n2.", "\n3.", "\n4.", "\n5."}) {
        all += outcome.text.at(outcome.text.find(number) + 62);
    }
    return context() = all;
}

inline Timing routeOf(const Times& times) {
    return {"", {}, {times}};
}

inline Timing halves(double ms, double wall) {
    return timingOf({ms, ms}, wall, kDefaultN);
}

TEST(theSplitIsJudgedByItsRatioAndByTheHostsClock) {
    CHECK(verdictsFor(halves(1, 1.1)) == "hdpp");
    CHECK(verdictsFor(halves(1.5, 1.6)) == "dhpp");
    CHECK(verdictsFor(halves(1.5, 3)) == "ddpp");
    CHECK(verdictsFor(halves(1, 2)) == "ddpp");
}

TEST(theyNeedGpusOfOneModelWithLargeEqualShares) {
    Timing uneven = halves(1, 1.1);
    uneven.shards[0].count += 9;
    CHECK(verdictsFor(uneven) == "pppp");
    CHECK(verdictsFor(timingOf({1, 1}, 1.1, 1000)) == "pppp");
    CHECK(verdictsFor(halves(1, 1.1), {}, "gpus=T4,H100") == "pppp");
}

TEST(eachPendingVerdictHasItsReasonUnderIt) {
    const auto gives = [](const Timing& split, const char* machine,
                          const char* access, const string& reason) {
        const Routes routes = {routeOf({1}), routeOf({1}), routeOf({1}), {}};
        return predictionsFor(split, routes, machine, access)
            .has("pending\n   (" + reason);
    };
    Timing uneven = halves(1, 1.1), noisy = halves(1.15, 1.2);
    uneven.shards[0].count += 9;
    noisy.own[0] = {1.1, 1.1, 1.15, 1.22, 1.22};
    CHECK(gives(uneven, "", "no", "that needs equal shares"));
    CHECK(gives(noisy, "", "no", "the spread"));
    CHECK(gives(timingOf({1, 1}, 1.1, 1000), "", "no",
                "that needs the default n"));
    CHECK(gives(halves(1, 1.1), "gpus=T4,H100", "no",
                "that needs two GPUs of one"));
    CHECK(gives(halves(1, 1.1), "", "disabled", "that needs peer access"));
    CHECK(gives(timingOf({2}, 2, kDefaultN), "", "not run",
                "that needs two GPUs)"));
}

TEST(aSharedLinkHoldsPrediction3UntilTheSplitIsClearlySlower) {
    CHECK(verdictsFor(halves(2.02, 2.03)) == "dhpp");
    CHECK(verdictsFor(halves(2.1, 2.11)) == "ddpp");
}

TEST(oneGpuHoldsPrediction3WithinTheSameTolerance) {
    CHECK(verdictsFor(timingOf({2.03}, 2.04, kDefaultN)) == "phpp");
    CHECK(verdictsFor(timingOf({2.08}, 2.09, kDefaultN)) == "pppp");
}

TEST(whatTheSpreadsCannotSettleIsPending) {
    Timing split = halves(1.15, 1.2);  // 1.74x, within 10%
    split.own[0] = {1.1, 1.1, 1.15, 1.22, 1.22};
    CHECK(verdictsFor(split) == "pppp");

    // The whole array moves 201 GB/s, so staging must take over 1.67 ms.
    const auto routes = [](const Times& leg, const Times& on) {
        return verdictsFor(
                   halves(1, 1.1),
                   {routeOf(leg), routeOf(leg), routeOf({1}), routeOf(on)}, "",
                   "yes")
            .substr(2);
    };
    CHECK(routes({0.9}, {0.9}) == "hh" && routes({0.8}, {0.99}) == "dd");
    CHECK(routes({0.7, 0.7, 0.8, 0.9, 0.9}, {0.7, 0.7, 0.8, 1, 1}) == "pp");
    CHECK(routes({0.9}, {0.9, 0.9, 1.05, 1.1, 1.1}) == "hp");
}

TEST(aSmallAddCannotRefutePrediction4) {
    CHECK(verdictsFor(timingOf({1, 1}, 1.1, 1000),
                      {routeOf({1}), routeOf({1}), {}, {}}, "",
                      "no") == "pppp");
}
