// The exercise: multi_gpu sweep.
#include "transcript.h"

namespace {

double best(const Transcript& t, const std::string& how) {
    return t.numbers("best weight, " + how + ":").at(0);
}

double balance(const Transcript& t, const std::string& how) {
    return t.numbers("balance point, " + how + ":").at(0);
}

// The weights of the rows to hand in, in order.
std::string rowWeights(const Transcript& t, const std::string& how) {
    std::string weights;
    for (const std::string& line : t.lines) {
        if (line.rfind(how + ", weight ", 0) == 0) {
            weights += line.substr(how.size() + 8, 5);
        }
    }
    return weights;
}

// The two ends of a balance point's range.
std::vector<double> range(const Transcript& t, const std::string& how) {
    return t.numbers("  It lies between", t.find("balance point, " + how));
}

// From the heading of the rows to hand in, down to the RESULT line.
Transcript block(const Transcript& t) {
    return readTranscript({t.code, t.text.substr(t.text.find("Rows to hand"))});
}

// The two devices' times at 0.50, from the line under this balance point.
std::vector<double> timed(const Transcript& t, const std::string& how,
                          const std::string& company) {
    const std::vector<double> line = t.numbers(
        "  Timed " + company + " at 0.50,", t.find("balance point, " + how));
    return {line.at(1), line.at(3)};
}

// For tests of the figures. The other sweeps search the same kernel for races.
Transcript quickly(const std::string& machine, const std::string& arguments) {
    return pass("races=ignore " + machine, arguments, kFast);
}

const char* const kMoved = "(it moved from the equal share)";
const char* const kTheyDiffer = "the devices slow each other down";

}  // namespace

TEST(twinsMeetInTheMiddle) {
    const Transcript t = pass("", "sweep --n 20001", kFast);
    CHECK(best(t, "with copies") == 0.5 && best(t, "kernel only") == 0.5);
    CHECK(balance(t, "with copies") == 0.5 && balance(t, "kernel only") == 0.5);
    CHECK(t.says("it did not move") && !t.says(kMoved) && !t.says("too noisy"));
    CHECK(!t.says(kTheyDiffer) && !t.says("slowed"));
    const std::vector<double> row = t.numbers("  0.30");
    CHECK(row.at(0) == 6000 && row.at(2) == 14001 && row.at(1) < row.at(3));
    // The marks change sides at the crossing.
    const std::string low = t.after("  0.10"), high = t.after("  0.90");
    CHECK(low.find('o') < low.find('x') && high.find('x') < high.find('o'));
    CHECK(t.after("  0.50").back() == '*');
    CHECK(t.result() ==
          "RESULT: PASS | sweep | split | 2 x Simulated T4 | n 20001 | best "
          "with copies 0.50 | best kernel only 0.50 | balance with copies 0.50 "
          "| balance kernel only 0.50 | worked answer");
}

TEST(aSlowCardTakesLess) {
    const Transcript t = quickly("speed=1,0.5", "sweep --n 1e6");
    CHECK_NEAR(best(t, "kernel only"), 0.67, 0.0201);
    CHECK_NEAR(best(t, "with copies"), 0.5, 0.0201);
    CHECK_NEAR(balance(t, "kernel only"), 0.67, 0.0101);
    CHECK(t.says(kMoved) && !t.says(kTheyDiffer));
}

TEST(aNarrowLinkTakesLess) {
    const Transcript t = quickly("link=0.12,0.04", "sweep --n 4000");
    CHECK_NEAR(best(t, "with copies"), 0.75, 0.0201);
    CHECK(best(t, "kernel only") == 0.5);
    CHECK(t.says(kMoved) && !t.says(kTheyDiffer));
    CHECK_NEAR(balance(t, "with copies"), 0.75, 0.011);
    CHECK(balance(t, "kernel only") == 0.5);
    const Clocks even = t.clocks("with copies, weight 0.50");
    const double first = std::round(best(t, "with copies") * 4000);
    checkSplitRows(t, "with copies, weight 0.50", {2000, 2000}, even);
    checkSplitRows(
        t, "with copies, weight " + t.after("best weight, with copies:"),
        {first, 4000 - first}, even);
    checkSplitRows(t, "kernel only, weight 0.50", {2000, 2000},
                   t.clocks("kernel only, weight 0.50"));
}

TEST(theTimesAloneTellASharedLinkFromANarrowOne) {
    const Transcript shared = block(
        quickly("like=kaggle" + slowerLinks(1000, 12.6), "sweep --n 2000"));
    const std::vector<double> alone = timed(shared, "with copies", "alone");
    CHECK(alone[0] == alone[1]);
    for (const double together : timed(shared, "with copies", "together")) {
        CHECK_NEAR(together / alone[0], 2, 0.1);
    }
    CHECK(timed(shared, "kernel only", "alone") ==
          timed(shared, "kernel only", "together"));

    const Transcript narrow =
        block(quickly("link=0.12,0.04", "sweep --n 4000"));
    const std::vector<double> unequal = timed(narrow, "with copies", "alone");
    CHECK_NEAR(unequal[1] / unequal[0], 3, 0.1);
    CHECK(!narrow.says("without meeting"));
}

TEST(noiseDoesNotMoveTheBalance) {
    for (int seed = 1; seed <= 6; seed++) {
        const Transcript t =
            quickly("noise=0.4 seed=" + std::to_string(seed) + slowerLinks(10),
                    "sweep --n 2000");
        CHECK(best(t, "with copies") == 0.5 && best(t, "kernel only") == 0.5);
        CHECK(t.numbers("kernel only, weight 0.50").at(3) > 10);
        CHECK(t.says("too noisy to tell") && !t.says("did not move"));
        CHECK(!t.says(kMoved) && block(t).says("use a larger --n"));
        CHECK(t.says("0.50 | too noisy with copies | too noisy kernel only"));
    }
}

// The rows at 0.50 are a tenth apart.
TEST(aRangeThatReachesFarFromTheShareDoesNotShowThatItStayed) {
    const Transcript t =
        quickly("link=0.0015,0.00136 noise=0.1 seed=90214", "sweep --n 2000");
    CHECK(range(t, "with copies") == std::vector<double>({0.5, 0.54}));
    CHECK(t.says("with copies: 0.50 (too noisy to tell"));
}

TEST(neitherALittleNoiseNorAnOddNMovesTheBalancePoint) {
    const std::string unmoved =
        "| balance with copies 0.50 | balance kernel only 0.50";
    for (const std::string like : {"", "like=kaggle", "like=colab"}) {
        CHECK(quickly(like, "sweep --n 1001").says(unmoved));
        for (const char* seed : {"1", "2", "3"}) {
            const std::string machine =
                like + " noise=0.1 seed=" + seed +
                slowerLinks(10, like.empty() ? 20 : 12.6);
            CHECK(quickly(machine, "sweep --n 2001").says(unmoved));
        }
    }
}

// The links are so slow that nothing but the copies counts.
TEST(theRangeHoldsTheTruePoint) {
    int held = 0, seed = 0;
    for (const double speed : {1.0, 0.95, 0.8, 0.5}) {
        for (const char* noise : {"0.01", "0.03", "0.06", "0.1", "0.1"}) {
            const std::string machine =
                "link=0.01," + std::to_string(0.01 * speed) +
                " noise=" + noise + " seed=" + std::to_string(++seed);
            const std::vector<double> ends =
                range(quickly(machine, "sweep --n 2000"), "with copies");
            const double truth = 1 / (1 + speed);
            held += int(ends.at(0) <= truth && truth <= ends.at(1));
            CHECK(ends[1] - ends[0] < 0.055);
        }
    }
    CHECK(held >= 19);
}

TEST(timesThatDoNotMeetGiveTheSlowerShardNothing) {
    const Transcript t = block(pass("", "sweep --n 500 --slow 9"));
    CHECK(t.says("kernel only: 1.00 (the times do not meet) Wherever both have "
                 "work, device 1 is the slower. Try a larger --n. At weight "
                 "0.99, device 0 took"));
    CHECK(!t.says("0.99 and 1.00"));
    CHECK(t.says("| balance kernel only 1.00 | slow 9") && !t.says("took - "));

    const Transcript first = pass("link=0.001,12", "sweep --n 500");
    CHECK(first.says("with copies: 0.00 (the times do not meet) Wherever both "
                     "have work, device 0 is the slower."));
    CHECK(first.says("At weight 0.01,") && !first.says("0.00 and 0.01"));
}

TEST(onASharedLinkTheFastestIsNotWhereTheTimesMeet) {
    const Transcript t = pass("link=0.01,0.01 host=0.01", "sweep --n 1000");
    CHECK_NEAR(std::abs(best(t, "with copies") - 0.5), 0.1, 0.011);
    CHECK(t.says("with copies: 0.50 (it did not move") && !t.says(kMoved));
    CHECK(block(t).says(kTheyDiffer));
    CHECK(best(block(t), "with copies") == best(t, "with copies"));
    CHECK(t.has("\n  " + t.after("best weight, with copies:") + " "));
}

TEST(theRowsHoldTheEqualShareTheBestWeightAndTheBalancePoint) {
    const Transcript t = pass("link=0.01,0.004 host=0.01", "sweep --n 1000");
    const std::string fastest = t.after("best weight, with copies:");
    const std::string meeting =
        t.after("balance point, with copies:").substr(0, 4);
    CHECK(fastest != meeting);
    CHECK(rowWeights(t, "with copies") == " 0.50 " +
                                              std::min(fastest, meeting) + " " +
                                              std::max(fastest, meeting));
    CHECK(rowWeights(t, "kernel only") == " 0.50");

    // The two times under the rows are those of the balance point's own row.
    const size_t row = t.find("with copies, weight " + meeting);
    const std::vector<double> times =
        t.numbers("  At weight " + meeting + ",", row);
    CHECK(times.at(1) == t.ms("  device 0", row) &&
          times.at(3) == t.ms("  device 1", row));
}

TEST(aBalancePointThatGainsTooLittleIsNotTheBestWeight) {
    const Transcript t =
        block(pass("link=0.01,0.0092 noise=0.04", "sweep --n 500"));
    CHECK(balance(t, "with copies") > 0.5 && best(t, "with copies") == 0.5);
    CHECK(t.says("The balance point differs, but is not clearly slower."));
}

TEST(aSlowedShardMovesTheKernelsBalancePointAndTheCopiesFarLess) {
    for (const auto& [gpus, k] :
         {std::pair{"gpus=T4", 2}, {"gpus=T4,T4 host=100", 3}}) {
        const std::string slow = std::to_string(k);
        const Transcript t = quickly(gpus, "sweep --n 1e5 --slow " + slow);
        // The unit of time is the whole array's kernel, 4.7 microseconds. Each
        // launch adds 2, and an add with its copies takes 20 units.
        const double launches = (k - 1) * 2 / 4.7;
        CHECK_NEAR(balance(t, "kernel only"), (k + launches) / (k + 1), 0.011);
        CHECK_NEAR(balance(t, "with copies"), (19 + k + launches) / (39 + k),
                   0.011);
        CHECK(t.says("| slow " + slow));
    }
}

TEST(aSlowedSweepSaysSoAtItsTopAndUnderTheHeadingOfItsRows) {
    const Transcript t = quickly("", "sweep --n 500 --slow 2");
    CHECK(t.find("(slowed on purpose, with --slow 2") == 4);
    CHECK(block(t).find("(slowed on purpose, with --slow 2") == 2);
    const Transcript plain = quickly("", "sweep --n 500 --slow 1");
    CHECK(!plain.says("slowed") && plain.says("kernel only 0.50 | slow 1"));
}

TEST(moreCardsAreComparedWithTheirEqualShare) {
    const std::pair<const char*, std::string> machines[] = {
        {"gpus=T4,T4,T4", "0.333"},
        {"gpus=T4,T4,T4,T4", "0.25"},
        {"gpus=T4,T4,T4,T4,T4,T4,T4,T4", "0.125"}};
    for (const auto& [machine, share] : machines) {
        const Transcript t =
            quickly(machine + slowerLinks(25, 1000), "sweep --n 4000");
        CHECK(!t.says(kMoved) && t.says("vs weight " + share));
        CHECK(t.says("| balance with copies " + share + " |"));
        CHECK(t.says("| best with copies " + share + " |"));
        const std::vector<double> ends = range(t, "with copies");
        CHECK(ends.at(0) <= std::stod(share) && std::stod(share) <= ends.at(1));
        CHECK(ends[0] < ends[1]);
        const size_t alone = t.find("  Timed alone at " + share);
        CHECK(t.lines[alone + 1].find("and device 2 took") !=
              std::string::npos);
        const size_t row = t.find("  0.20");
        CHECK(t.lines[row].find("device 1  |") != std::string::npos &&
              t.lines[row + 1].find("device 2  |") != std::string::npos);
    }
}

TEST(aSlowCardCanBePutFirst) {
    const std::string machine = "gpus=T4,T4,T4,T4 link=0.12,0.12,0.12,0.03";
    CHECK(pass(machine, "sweep --n 200").says("put it first in --devices"));
    const Transcript t = quickly(machine, "sweep --n 2000 --devices 3,1,2,0");
    CHECK(best(t, "with copies") < 0.1);
}

TEST(aRehearsalMeasuresNoBestWeight) {
    const Transcript t =
        pass("gpus=T4 runtime=13.0", "sweep --n 1023", kCuda13);
    CHECK(t.says("no best weight: that needs a GPU") && !t.has("best weight,"));
    CHECK(t.text.find("no best weight") == t.text.rfind("no best weight"));
    CHECK(t.says("kernel only: 0.50 (it did not move") && !t.has("fastest"));
    CHECK(t.numbers("  0.70").at(0) == 716);
    checkRate(t.numbers("  shard 1"), 12 * 512);
    CHECK(t.says("RESULT: PASS | sweep | rehearsal |") &&
          t.says("| best with copies none | best kernel only none"));
}

TEST(aRehearsalTimesEachShardAlone) {
    const Transcript t = quickly("gpus=T4" + slowerLinks(25), "sweep --n 4000");
    const Transcript rows = block(t);
    CHECK(rows.find("(each shard is timed alone") == 2);
    CHECK(rows.after("with copies, weight 0.50").empty());
    CHECK(!rows.has("start to finish") && !rows.has("vs weight"));
    CHECK(!rows.has("Timed together"));
    CHECK(t.has("\n  0.49 ") && t.has("\n  0.51 "));
    CHECK(t.numbers("  0.30").at(1) == t.numbers("  0.70").at(3));
    CHECK(t.numbers("  0.30").at(3) == t.numbers("  0.70").at(1));
}

TEST(theChartTheRowsAndTheBalancePointShowTheSameTimes) {
    for (const std::string like : {"like=colab", "like=kaggle"}) {
        const Transcript t = pass(like + " noise=0.4", "sweep --n 500");
        const size_t row = t.find("with copies, weight 0.50");
        const char* how = like == "like=colab" ? "  Timed alone at 0.50,"
                                               : "  Timed together at 0.50,";
        const std::vector<double> chart = t.numbers("  0.50"),
                                  said = t.numbers(how, row);
        for (const size_t k : {0, 1}) {
            const double ms = t.numbers("  ", row + 1 + k).at(1);
            CHECK(ms == chart.at(1 + 2 * k) && ms == said.at(1 + 2 * k));
        }
    }
}

TEST(devicesThatTakeTurnsHaveNoBestWeight) {
    const Transcript t = pass("link=0.012,0.004", "sweep --n 500", kChecked,
                              "CUDA_LAUNCH_BLOCKING=1");
    CHECK(t.says("no best weight, with copies: the devices took turns"));
    CHECK(t.says("| best with copies none |"));
    CHECK_NEAR(balance(t, "with copies"), 0.75, 0.011);
}
