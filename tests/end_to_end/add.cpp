// Whole runs of the main lesson.
#include "files.h"
#include "transcript.h"

namespace {

constexpr double kRouteBytes = 32 << 20;

void checkTables(const Transcript& t, double n) {
    const std::vector<double> counts = shardCounts(t);
    CHECK(t.numbers("check: all").at(0) == n);
    for (const std::string how : {"with copies", "kernel only"}) {
        const std::vector<double> whole = t.numbers("whole array, " + how);
        checkRate(whole, 12 * n);
        CHECK(whole.at(2) == 1);
        checkSplitRows(t, "split, " + how, counts,
                       t.clocks("whole array, " + how));
    }
    for (const std::string how :
         {"kernel only", "overlapped copies", "zero copy"}) {
        checkRate(t.numbers("tuned, " + how), 12 * n);
        const Clocks plain = t.clocks(
            how == "kernel only" ? "split, kernel only" : "split, with copies");
        checkRatio(t.numbers("tuned, " + how), plain.ms);
        const size_t row = t.find("tuned, " + how);
        CHECK(t.find("  start to finish", row) == row + 1);
        checkRatio(t.numbers("  start to finish", row), plain.wallMs);
    }
    CHECK(t.says("a kernel of their own"));
    CHECK_NEAR(
        t.numbers("Copies took").at(0),
        100 * (1 - t.ms("split, kernel only") / t.ms("split, with copies")),
        1.5);
    CHECK(t.says("The lesson 'reuse'"));
}

void checkRoutes(const Transcript& t, const std::string& from,
                 const std::string& to) {
    const std::string down = "leg 1: device " + from + " to pinned host";
    const std::string up = "leg 2: pinned host to device " + to;
    CHECK(t.has("\nRoute, 32 MiB from device " + from + " to device " + to +
                " "));
    CHECK_NEAR(t.ms("staged total"), t.ms(down) + t.ms(up), 0.0016);
    for (const std::string& row : {down, up, std::string("staged total"),
                                   std::string("cudaMemcpyPeer, access off")}) {
        checkRate(t.numbers(row), kRouteBytes);
    }
}

std::string accessOn(const Transcript& t) {
    return t.after("cudaMemcpyPeer, access on");
}

}  // namespace

TEST(theDefaultRunOnTwoCards) {
    const Transcript t = pass("", "", kFast);
    CHECK(shardCounts(t) == std::vector<double>({8388914, 8388913}));
    checkTables(t, 16777827);
    checkRoutes(t, "0", "1");
    // What the course measured on one T4.
    CHECK_NEAR(t.ms("whole array, kernel only"), 0.785, 0.02 * 0.785);
    CHECK_NEAR(t.ms("whole array, with copies"), 16.789, 0.02 * 16.789);
    CHECK(t.ms("tuned, overlapped copies") < 0.75 * t.ms("split, with copies"));
    CHECK(t.has("\ndevice 1: Simulated T4 at 00:05, compute 7.5, 15 GiB, peak "
                "320 GB/s\npath: split, 2 GPUs\n"));
    CHECK(accessOn(t) == "not run: no peer access");
    for (int k = 1; k <= 4; k++) {
        CHECK(t.prediction(k) == "held");
    }
    CHECK(t.prediction(5) == "pending");
    CHECK(t.lines.size() <= 70 && t.warnings() == 0);
    CHECK(t.result() == "RESULT: PASS | add | split | 2 x Simulated T4 | n "
                        "16777827 | equal shares | peer no");
}

TEST(oneCardFallsBack) {
    const Transcript t = pass("like=colab", "--n 10007");
    checkTables(t, 10007);
    CHECK(t.says("path: fallback, one GPU has work, of 1 visible") &&
          t.says("T4 x2"));
    CHECK(t.has("cudaDeviceCanAccessPeer\n  not run: one GPU\n"));
    for (const char* row :
         {"leg 1:", "leg 2:", "staged total", "cudaMemcpyPeer, access off",
          "cudaMemcpyPeer, access on"}) {
        CHECK(t.after(row).find("not run: one GPU") != std::string::npos);
    }
    CHECK(t.prediction(1) == "held (one GPU)" &&
          t.prediction(3) == "held (one GPU)");
    CHECK(t.prediction(2) == "pending" && t.prediction(4) == "pending" &&
          t.prediction(5) == "pending");
    CHECK(t.result().rfind(
              "RESULT: PASS | add | fallback | 1 x Simulated T4 | n 10007",
              0) == 0);
}

TEST(peerAccessBothWays) {
    const Transcript t = pass("peer=yes", "--n 10007");
    checkRoutes(t, "0", "1");
    checkRate(t.numbers("cudaMemcpyPeer, access on"), kRouteBytes);
    CHECK(t.find("(if enabling peer access") + 1 ==
          t.find("cudaMemcpyPeer, access on"));
    CHECK(t.says("--no-peer"));
    CHECK(t.prediction(5) == "held" && t.says("| peer yes"));
    // Too small an n to settle these.
    CHECK(t.prediction(2) == "pending" && t.prediction(3) == "pending");
}

TEST(peerAccessOneWay) {
    for (const std::string pair : {"0-1", "1-0"}) {
        const Transcript t = pass("peer=" + pair, "--n 1023", kFast);
        CHECK(t.after("  device 0 -> device 1:") ==
              (pair == "0-1" ? "yes" : "no"));
        CHECK(t.after("  device 1 -> device 0:") ==
              (pair == "1-0" ? "yes" : "no"));
        checkRate(t.numbers("cudaMemcpyPeer, access on"), kRouteBytes);
        CHECK(t.says("| peer one way"));
        CHECK(t.prediction(5) == "pending");
    }
}

TEST(threeUnlikeCards) {
    const Transcript t = pass("gpus=T4,H100,T4 speed=1,1,0.25 peer=0-1,2-1",
                              "--n 10001 --weight 0.2");
    CHECK(shardCounts(t) == std::vector<double>({2000, 4001, 4000}));
    checkTables(t, 10001);
    CHECK(t.ms("split, kernel only") ==
          t.ms("  device 2", t.find("split, kernel only")));
    CHECK(t.after("  device 2 -> device 1:") == "yes" &&
          t.after("  device 1 -> device 2:") == "no");
    CHECK(t.says(
        "| 1 x Simulated H100 + 2 x Simulated T4 | n 10001 | weight 0.2 |"));
}

TEST(eightCards) {
    const Transcript t =
        pass("gpus=T4,T4,T4,T4,T4,T4,T4,T4 peer=yes", "--n 20005", kFast);
    CHECK(shardCounts(t) == std::vector<double>({2501, 2501, 2501, 2501, 2501,
                                                 2500, 2500, 2500}));
    checkTables(t, 20005);
    CHECK(t.find("  device 7 -> device 6: yes") ==
          t.find("  device 0 -> device 1") + 55);
    CHECK(t.says("path: split, 8 GPUs"));
    CHECK(t.says("only this one pair was copied") && t.says("lesson 'links'"));
}

TEST(devicesInReverse) {
    const Transcript t =
        pass("link=12,4 peer=yes", "--n 100001 --devices 1,0", kFast);
    CHECK(t.has("shard 0: device 1, begin 0, count 50001"));
    checkTables(t, 100001);
    checkRoutes(t, "1", "0");
    // The whole array runs on the first device, which has the narrow link.
    CHECK(t.numbers("whole array, with copies").at(1) < 4);
    CHECK(t.ms("  device 1") > 2 * t.ms("  device 0"));
}

TEST(oneCardRehearses) {
    for (const char* arguments : {"--devices 0,0,0", "--weight 0.37"}) {
        const Transcript t =
            pass("gpus=T4", std::string("--n 10007 ") + arguments);
        checkTables(t, 10007);
        checkRoutes(t, "0", "0");
        CHECK(t.says("path: rehearsal") && t.has("\n  shard 1 ") &&
              !t.has("\n  device 0 "));
        CHECK(accessOn(t) == "not run: one GPU" && t.says("never left it"));
        for (int k = 2; k <= 5; k++) {
            CHECK(t.prediction(k) == "pending");
        }
        CHECK(t.says("RESULT: PASS | add | rehearsal | 1 x Simulated T4"));
    }
}

// A shard that shared the link with another would be slower than the whole
// array, for each element.
TEST(shardsOnOneCardRunOneAfterAnother) {
    const Transcript t = pass("like=colab", "--n 1e6 --weight 0.6", kFast);
    checkTables(t, 1e6);
    for (const std::string how : {"with copies", "kernel only"}) {
        const size_t row = t.find("split, " + how);
        CHECK_NEAR(t.ms("  shard 0", row) / t.ms("  shard 1", row), 1.5, 0.08);
        CHECK_NEAR(t.numbers("split, " + how).at(2), 0.96, 0.04);
    }
    CHECK(t.ms("tuned, kernel only") > 0.9 * t.ms("split, kernel only"));
    CHECK(t.says("shows its shards' sum") && t.warnings() == 0);
    CHECK_NEAR(double(t.bar("shard 1 ").find('u')),
               double(t.bar("shard 0 ").size()), 1);
}

TEST(anEmptyShardIsAFallback) {
    for (const char* arguments :
         {"--n 1", "--n 1023 --weight 0", "--n 1023 --weight 1"}) {
        const Transcript t = pass("", arguments, kFast);
        checkTables(t, t.numbers("check: all").at(0));
        checkRoutes(t, "0", "1");
        CHECK(t.says("path: fallback, one GPU has work, of 2 visible"));
        CHECK(t.says("| fallback | 1 x Simulated T4"));
    }
    CHECK(pass("", "reduce --n 1").says("one GPU has work"));
}

TEST(aLittleNoiseOnKaggleRefutesNothing) {
    const Transcript t = pass("like=kaggle noise=0.02 seed=8", "", kFast);
    CHECK_NEAR(t.numbers("split, with copies").at(2), 1.03, 0.02);
    CHECK(t.prediction(2) == "held" && t.prediction(3) == "held" &&
          t.prediction(4) == "held" && t.prediction(5) == "pending");
    CHECK(t.warnings() == 0);
}

TEST(noiseDoesNotRefuteATrueGainFromPeerAccess) {
    for (const std::string seed : {"1", "2", "3", "4", "5", "6"}) {
        CHECK(pass("peer=yes noise=0.2 seed=" + seed, "--n 1000", kFast)
                  .prediction(5) != "did not hold");
    }
}

TEST(theReadmesTranscriptIsWhatItPrints) {
    const std::string readme = readFile(kRoot + "/README.md");
    const Transcript t = pass("like=kaggle", "", kFast);
    const size_t begin = readme.find("device 0: Simulated");
    const size_t end = readme.find("```", begin);
    CHECK(end != std::string::npos);
    // A line of three dots stands for what is left out.
    for (size_t at = begin; at < end;) {
        const size_t cut = std::min(readme.find("...\n", at), end);
        CHECK(t.has(readme.substr(at, cut - at)));
        at = cut + 4;
    }
}

TEST(aRunIsRepeatable) {
    const auto body = [](const char* machine) {
        const std::string text = pass(machine, "reduce --n 5000").text;
        return text.substr(text.find('\n'));
    };
    CHECK(body("noise=0.3 seed=5") == body("noise=0.3 seed=5"));
    CHECK(body("noise=0.3 seed=5") != body("noise=0.3 seed=6"));
}
