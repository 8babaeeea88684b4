// The checks that stand between a wrong result and a PASS.
#pragma once

#include "lesson.h"

TEST(theCheckSeesNanAndTheLastElement) {
    silence();
    for (const float last : {NAN, kSentinel, valueOfA(2) + 1, valueOfA(2)}) {
        const float got[] = {valueOfA(0), valueOfA(1), last};
        CHECK(exitOf([&] {
                  requireMatch("", compare(got, 3, Expect::kCopyOfA));
              }) == (last == valueOfA(2) ? -1 : 1));
    }
}

TEST(theGateCountsEveryMissAndKeepsTheFirst) {
    float c[] = {0, 3, NAN, 9, kSentinel};
    const Mismatch mismatch = checkResult({5, nullptr, nullptr, c});
    CHECK(mismatch.wrong == 2 && mismatch.index == 2 && mismatch.want == 6);
}

TEST(theHashesHaveNoShortPeriodAndAddExactly) {
    for (size_t i = 1; i <= size_t(1) << 36; i *= 2) {
        CHECK(valueOfA(5) != valueOfA(5 + i) && valueOfB(5) != valueOfB(5 + i));
        CHECK(valueOfB(i) != valueOfA(i) && valueOfB(i) != 2 * valueOfA(i));
        CHECK(double(valueOfA(i) + valueOfB(i)) ==
              double(valueOfA(i)) + double(valueOfB(i)));
    }
}

TEST(aWrongSumOrCountEndsTheRun) {
    silence();
    CHECK(exitOf([] { requireSum("", {NAN, 1}, 1e-5); }) == 1);
    CHECK(exitOf([] { requireSum("", {1.00002, 1}, 1e-5); }) == 1);
    CHECK(exitOf([] { requireSum("", {1.000002, 1}, 1e-5); }) == -1);
    CHECK(exitOf([] { requireCount("", 1, 2); }) == 1);
}

TEST(aSecondStreamThatBeganBeforeItsGateEndsTheRun) {
    silence();
    const Tally tally = openTally(0, 1000);
    const Lane& lane = tally.input.lane;
    runOnAll({{lane, 1, [&](size_t) {
                   cudaEventRecord(tally.opened, lane.stream);
                   uploadTask(tally.input, tally.input.h_data).queueWork(1000);
                   cudaEventRecord(tally.gate, lane.stream);
               }}});
    CHECK(exitOf([&] { requireWaitHonoured(tally); }) == 1);
    closeTally(tally);
}
