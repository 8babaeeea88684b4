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
    return format(
        "strict=yes races=ignore gpus=%s link=%s speed=%s host=0.0%zu",
        gpus.c_str(), &links[1], &speeds[1], 10 + dice.below(60));
}

inline void checkAgainstFullScan() {
    const HostArrays host = openHostArrays(400, 0);
    fillArrays(host);
    const std::vector<int> devices = visibleDevices();
    const Sweep sweep = {"with copies", true, devices,
                         1.0 / double(devices.size()), host};
    const Findings found = runSweep(sweep);
    CHECK(found.best != "none");
    const double chosenMs = msOf(timeAtWeight(sweep, std::stod(found.best)));
    for (int w = 0; w <= 100; w++) {
        CHECK(chosenMs <= 1.02 * msOf(timeAtWeight(sweep, w / 100.0)));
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

// Up to 40% either way, with no order at all in the worst charts.
inline Chart noisyChart(Dice& dice) {
    const double noise = double(dice.below(41)) / 100;
    const double fixedMs = double(dice.below(4) * dice.below(4));
    const double otherMs = double(dice.below(3)) * fixedMs / 2;
    Chart chart;
    for (int percent = 0; percent <= 100; percent++) {
        const double w = percent / 100.0;
        Timing& timing = chart[w] = timingOf({0, 0}, 0);
        timing.own = {{}, {}};
        for (int run = 0; run < kRuns; run++) {
            const auto noisy = [&](double ms) {
                return ms * (1 + noise * (double(dice.below(201)) / 100 - 1));
            };
            timing.own[0].push_back(w > 0 ? noisy(fixedMs + w) : 0);
            timing.own[1].push_back(w < 1 ? noisy(otherMs + 1 - w) : 0);
        }
    }
    return chart;
}

TEST(aRangeIsNeverBackwardsAndHoldsItsPoint) {
    Dice dice(7);
    std::set<double> points;
    for (int trial = 0; trial < 100; trial++) {
        const Balance b = findBalance(noisyChart(dice), 0.5);
        context() = format("%g in %g to %g", b.weight, b.low, b.high);
        CHECK(b.low < b.high && b.low <= b.weight && b.weight <= b.high);
        CHECK((b.weight == 0.5) == (b.low <= 0.5 && 0.5 <= b.high));
        const bool isNear = b.low > 0.475 && b.high < 0.525;
        CHECK(b.tooNoisy == (b.weight == 0.5 && !isNear));
        points.insert(b.weight);
    }
    CHECK(points.count(0) == 1 && points.count(0.5) == 1 && points.size() > 3);
}

// With copies, as two contexts on one H100: release 1.5.0, CUDA 13.0.
inline Chart recordedJump() {
    return {{0.00, timingOf({0, 3.849}, 0)},
            {0.40, timingOf({1.730, 3.529}, 0)},
            {0.50, timingOf({3.133, 3.737}, 0)},
            {0.58, timingOf({3.429, 3.933}, 0)},
            {0.59, timingOf({3.644, 2.702}, 0)},
            {0.60, timingOf({3.681, 2.679}, 0)},
            {1.00, timingOf({3.980, 0}, 0)}};
}

TEST(timesThatJumpPastEachOtherAreNotSaidToMeet) {
    const auto textFor = [](const Chart& chart) {
        const Sweep sweep = {"with copies", true, {0, 1}, 0.5, {}};
        return context() = balanceText(sweep, chart, findBalance(chart, 0.5));
    };
    Chart chart = recordedJump();
    CHECK(textFor(chart) ==
          "balance point, with copies: 0.58 (it moved from the equal share)\n"
          "  It lies between 0.58 and 0.59.\n"
          "  The times cross there without meeting: they stay over 10% apart.\n"
          "  At weight 0.58, device 0 took 3.429 ms and device 1 took 3.933 "
          "ms.\n");
    chart[0.58] = timingOf({3.429, 3.7}, 0);
    CHECK(textFor(chart).find("without meeting") == string::npos);
}
