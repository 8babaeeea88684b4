// The sweep's search, against a scan of every weight.
#pragma once

#include "lesson.h"

// Slow links and cards, so that a small n is enough to hide the launches.
inline string randomMachine(Dice& dice) {
    string gpus = "T4", links, speeds;
    const size_t cards = 2 + dice.below(5) / 3 + dice.below(5) / 4;
    for (size_t k = 0; k < cards; k++) {
        gpus += k > 0 ? ",T4" : "";
        links += format(",0.0%zu", 10 + dice.below(30));
        speeds += format(",0.00%zu", 10 + dice.below(30));
    }
    return format("strict=yes gpus=%s link=%s speed=%s host=0.0%zu",
                  gpus.c_str(), &links[1], &speeds[1], 10 + dice.below(60));
}

inline void checkAgainstFullScan() {
    const HostArrays host = openHostArrays(400, 0);
    fillInputs(host);
    const Sweep sweep = {host, visibleDevices(), Scope::kWithCopies};
    Chart chart = measureTenths(sweep);
    measureHundredths(sweep, chart);
    const Contest contest = holdContest(sweep, chart, Path::kSplit);
    const bool moved = contest.balance == Balance::kMoved;
    const double chosenMs = msOf(moved ? contest.rival : contest.equal);
    CHECK(contest.balance != Balance::kTooNoisy);
    for (int w = 0; w <= 100; w++) {
        CHECK(chosenMs <= 1.02 * visit(sweep, chart, w));
    }
    closeHostArrays(host);
}

TEST(itComesWithinTwoPercentOfAFullScan) {
    Dice dice(6);
    for (int trial = 0; trial < 10; trial++) {
        const string machine = randomMachine(dice);
        const Outcome outcome = inChild([&] {
            setenv("SIM_MACHINE", machine.c_str(), 1);
            checkAgainstFullScan();
        });
        context() = machine + "\n" + outcome.text;
        CHECK(outcome.code == 0);
    }
}

TEST(aKernelsBestWeightIsNotBlamedOnTheLink) {
    Chart chart(101);
    chart[50] = timingOf({2, 2}, 2);
    const Contest contest = {
        Scope::kKernelOnly, 0.5, 0.7, chart[50], timingOf({1, 1.5}, 1.5),
        Balance::kMoved};
    const Outcome outcome = printed([&] { printBalance(contest, chart); });
    CHECK(outcome.has("cache") && !outcome.has("link"));
}
