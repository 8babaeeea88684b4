// The exercise: multi_gpu sweep.
#include "transcript.h"

namespace {

double best(const Transcript& t, const std::string& how) {
    return t.numbers("best weight, " + how + ":").at(0);
}

}  // namespace

TEST(twinsMeetInTheMiddle) {
    const Transcript t = pass("", "sweep --n 20001");
    CHECK(best(t, "with copies") == 0.5 && best(t, "kernel only") == 0.5);
    CHECK(!t.says("the balance moved"));
    const std::vector<double> row = t.numbers("  0.30");
    CHECK(row.at(0) == 6000 && row.at(2) == 14001 && row.at(1) < row.at(3));
    // The marks change sides at the crossing.
    const std::string low = t.after("  0.10"), high = t.after("  0.90");
    CHECK(low.find('o') < low.find('x') && high.find('x') < high.find('o'));
    CHECK(t.after("  0.50").back() == '*');
    CHECK(t.result() ==
          "RESULT: PASS | sweep | split | 2 x Simulated T4 | n 20001");
}

TEST(aSlowCardTakesLess) {
    const Transcript t = pass("speed=1,0.5", "sweep --n 1e6", kFast);
    CHECK_NEAR(best(t, "kernel only"), 0.67, 0.0201);
    CHECK_NEAR(best(t, "with copies"), 0.5, 0.0201);
}

TEST(aNarrowLinkTakesLess) {
    const Transcript t = pass("link=12,4", "sweep --n 400000", kFast);
    CHECK_NEAR(best(t, "with copies"), 0.75, 0.0201);
    CHECK(best(t, "kernel only") == 0.5);
    CHECK(t.says("the balance moved"));
    const double even = t.ms("with copies, weight 0.50");
    const double first = std::round(best(t, "with copies") * 400000);
    checkSplitRows(t, "with copies, weight 0.50", {200000, 200000}, even);
    checkSplitRows(
        t, "with copies, weight " + t.after("best weight, with copies:"),
        {first, 400000 - first}, even);
    checkSplitRows(t, "kernel only, weight 0.50", {200000, 200000},
                   t.ms("kernel only, weight 0.50"));
}

TEST(noiseDoesNotMoveTheBalance) {
    for (int seed = 1; seed <= 12; seed++) {
        const Transcript t = pass("noise=0.4 seed=" + std::to_string(seed),
                                  "sweep --n 50000", kFast);
        CHECK(best(t, "with copies") == 0.5 && best(t, "kernel only") == 0.5);
        CHECK(t.numbers("kernel only, weight 0.50").at(3) > 10);
    }
}

TEST(threeCardsMeetAtAThird) {
    const Transcript t = pass("gpus=T4,T4,T4", "sweep --n 300000", kFast);
    CHECK_NEAR(best(t, "kernel only"), 0.33, 0.0201);
    CHECK(t.find("  0.20", t.find("  0.20") + 1) == t.find("  0.20") + 1);
}

TEST(aRehearsalMeasuresNoBestWeight) {
    const Transcript t =
        pass("gpus=T4 runtime=13.0", "sweep --n 1023", kCuda13);
    CHECK(t.says("no best weight was measured") && !t.has("best weight,"));
    CHECK(t.numbers("  0.70").at(0) == 716);
    checkSplitRows(t, "with copies, weight 0.50", {511, 512},
                   t.ms("with copies, weight 0.50"));
    CHECK(t.says("RESULT: PASS | sweep | rehearsal |"));
}
