// The rules by which figures are summed up, checked and judged.
#pragma once

#include "lesson.h"

TEST(medianAndSpread) {
    const Times times = {9, 1, 8, 2, 7, 3, 6, 4, 500};
    CHECK(median(times) == 6 && spread(times) == 5.0 / 6);
    CHECK(msText(0.09994) == "0.0999" && msText(0.1) == "0.100");
}

TEST(aGainMustBeatTwoPercentAndBothSpreads) {
    const Times steady = {100, 100, 100, 100, 100},
                noisy = {80, 85, 90, 100, 110};
    CHECK(faster({97}, steady) && !faster({98.5}, steady));
    CHECK(!faster(noisy, steady) && !faster({80}, noisy) &&
          faster({70}, noisy));
}

TEST(theCheckSeesNanAndTheLastElement) {
    silence();
    for (const float last : {NAN, kSentinel, valueAt(2) + 1, valueAt(2)}) {
        const float got[] = {valueAt(0), valueAt(1), last};
        CHECK(exitOf([&] { requireExact("", got, 3, 1); }) ==
              (last == valueAt(2) ? -1 : 1));
    }
}

TEST(theHashHasNoShortPeriodAndIsExact) {
    for (size_t shift = 1; shift <= size_t(1) << 36; shift *= 2) {
        CHECK(valueAt(5) != valueAt(5 + shift));
        CHECK(double(3 * valueAt(shift)) == 3 * double(valueAt(shift)));
    }
}

TEST(predictionsNeedLikeCardsAndEqualShares) {
    const auto verdicts = [](const char* machine, std::optional<double> weight,
                             double ms, double wall) {
        const Comparison c = {{2}, {{{0, {ms}}, {1, {ms}}}, {wall}}};
        const Outcome outcome = inChild([&] {
            setenv("SIM_MACHINE", machine, 1);
            Job job = {kDefaultN, 2, {0, 1}, weight};
            job.peer = "no";
            announceShards(job);
            printPredictions(job, c, c, {1});
        });
        string all;
        for (const char* number : {"\n2.", "\n3.", "\n4."}) {
            all += outcome.text.at(outcome.text.find(number) + 62);
        }
        return context() = all;  // the first letters: held, did not, pending
    };
    CHECK(verdicts("", std::nullopt, 1, 1.1) == "hdd");
    CHECK(verdicts("", 0.5, 1.5, 1.6) == "dhd");
    CHECK(verdicts("", 0.5, 1.5, 3) == "ddd");
    CHECK(verdicts("", 0.6, 1, 1.1) == "ppd");
    CHECK(verdicts("gpus=T4,H100", 0.5, 1, 1.1) == "ppd");
}

TEST(anUnlistedCapabilityHasUnknownCores) {
    cudaDeviceProp card{};
    card.major = 13;
    CHECK(coresText(card, 10) == "unknown");
}

// The sanitizers never call the handler, so the test does.
TEST(aFullHeapEndsTheRunCleanly) {
    silence();
    string name = "multi_gpu", flag = "--version";
    char* argv[] = {name.data(), flag.data()};
    CHECK(exitOf([&] { lessonMain(2, argv); }) == 0);
    CHECK(exitOf(std::get_new_handler()) == 3);
}

TEST(anErrorOutsideTheTableStillNamesItsCall) {
    const Outcome outcome = inChild([] {
        std::printf("exit %d", exitOf([] {
                        check(cudaError_t(1234), "cudaOdd(x, y)", 56, 1);
                    }));
    });
    context() = outcome.text;
    CHECK(outcome.has("cudaOdd gave unrecognized error code (1234) on device 1 "
                      "at line 56\nexit 3"));
}
