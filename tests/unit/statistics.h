// How times are summed up, and what is concluded from them.
#pragma once

#include "lesson.h"

TEST(medianAndSpread) {
    const Times times = {9, 1, 8, 2, 7, 3, 6, 4, 500};
    CHECK(median(times) == 6 && spread(times) == 5.0 / 6);
    CHECK(msText(0.09994) == "0.0999" && msText(0.1) == "0.100");
}

TEST(aGainMustBeatTwoPercentPlusBothSpreads) {
    const Times steady = {100, 100, 100, 100, 100},
                noisy = {80, 85, 90, 100, 110};
    CHECK(faster({97}, steady) && !faster({98.5}, steady));
    CHECK(!faster(noisy, steady) && !faster({80}, noisy) &&
          faster({70}, noisy));
    CHECK(!faster({97}, {99, 99, 100, 101, 101}));
    CHECK(!faster({70, 70, 72, 82, 82}, noisy));
}

// Figures like a real machine's, whose launches cost more than the simulator's.
TEST(turnsAreToldFromLaunchOverhead) {
    const auto turns = [](double ms, double otherMs, double wall,
                          double launchLag) {
        Timing timing = timingOf({ms, otherMs}, wall);
        timing.launchLagMs = launchLag;
        return tookTurns(timing);
    };
    CHECK(turns(0.039, 0.039, 0.095, 0.015));
    CHECK(!turns(0.039, 0.039, 0.095, 0.05));
    CHECK(!turns(0.005, 0.005, 0.06, 0.03));
    CHECK(turns(8, 4, 12, 0.03) && !turns(8, 4, 8.2, 0.03));
    CHECK(!turns(8, 0.05, 8.1, 0.03));
}

TEST(theTilesVerdictIsWhatWasMeasured) {
    CHECK(printed([] { printTileVerdict({1}, {1.1}); }).has("10% faster"));
    CHECK(printed([] { printTileVerdict({1.2}, {1}); }).has("20% slower"));
    CHECK(printed([] { printTileVerdict({1}, {1.01}); }).has("no clear"));
}

TEST(aSharedLinkIsNamedOnlyIfEveryWorkingCardLost) {
    const auto line = [](double firstMs, double secondMs) {
        const Sharing sharing = {
            {{0, 1000000, {1}}, {1, 0, {0}}, {2, 1000000, {1}}},
            {{0, 1000000, {firstMs}}, {1, 0, {0}}, {2, 1000000, {secondMs}}}};
        return printed([&] { printSharing(sharing, 4); });
    };
    CHECK(line(2, 2).has("together than alone (2.0 against 4.0"));
    CHECK(line(2, 1.05).text == "exit -1");
}
