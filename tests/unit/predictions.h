// The five predictions.
#pragma once

#include "lesson.h"

// The first letters of the verdicts on 2, 3 and 4, for a whole array of 2 ms.
inline string verdictsFor(const char* machine, double weight, double ms,
                          double wall) {
    const Outcome outcome = printed([&] {
        setenv("SIM_MACHINE", machine, 1);
        Timing alone = timingOf({2}, 2);
        alone.tasks[0].count = kDefaultN;
        const Row whole = {"", alone}, split = {"", timingOf({ms, ms}, wall)};
        printPredictions(
            judge(kDefaultN, createShards(kDefaultN, {0, 1}, weight),
                  {whole, whole, {}}, {split, split, {}}, {Peer::kNo, 1}));
    });
    string all;
    for (const char* number : {"\n2.", "\n3.", "\n4."}) {
        all += outcome.text.at(outcome.text.find(number) + 62);
    }
    return context() = all;  // held, did not hold, pending
}

TEST(theyNeedCardsOfOneModelWithEqualShares) {
    CHECK(verdictsFor("", 0.5, 1, 1.1) == "hdd");
    CHECK(verdictsFor("", 0.5, 1.5, 1.6) == "dhd");
    CHECK(verdictsFor("", 0.5, 1.5, 3) == "ddd");
    CHECK(verdictsFor("", 0.5, 1, 2) == "ddd");
    CHECK(verdictsFor("", 0.6, 1, 1.1) == "ppd");
    CHECK(verdictsFor("gpus=T4,H100", 0.5, 1, 1.1) == "ppd");
}

TEST(aSharedLinkHoldsPrediction3UntilTheSplitIsClearlySlower) {
    CHECK(verdictsFor("", 0.5, 2.02, 2.03) == "dhd");
    CHECK(verdictsFor("", 0.5, 2.1, 2.11) == "ddd");
}
