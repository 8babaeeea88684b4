// The lesson reuse.
#include "files.h"
#include "transcript.h"

namespace {

std::string splitRow(int passes) {
    return "split, kernel x" + std::to_string(passes) + " ";
}

void checkRows(const Transcript& t, double n) {
    for (const int passes : {1, 10, 100}) {
        const std::string whole =
            "whole array, kernel x" + std::to_string(passes) + " ";
        checkRate(t.numbers(whole), 12 * n * passes);
        checkRate(t.numbers(splitRow(passes)), 12 * n * passes);
        checkRatio(t.numbers(splitRow(passes)), t.ms(whole));
        const size_t row = t.find(splitRow(passes));
        CHECK(t.find("  start to finish", row) == row + 1);
        checkRatio(t.numbers("  start to finish", row), t.clocks(whole).wallMs);
    }
    CHECK(
        t.says("take longer than the copies, or when the data does not fit on "
               "one GPU."));
}

}  // namespace

TEST(onASharedLinkTheGainGrowsWithThePasses) {
    const Transcript t = pass("like=kaggle", "reuse --n 1e6", kFast);
    checkRows(t, 1e6);
    CHECK(t.numbers(splitRow(1)).at(2) < 1.1);
    CHECK_NEAR(t.numbers(splitRow(10)).at(2), 1.3, 0.1);
    CHECK(t.numbers(splitRow(100)).at(2) > 1.7);
    CHECK(t.warnings() == 0 && !t.says("no row shows"));
    CHECK(t.result() == "RESULT: PASS | reuse | split | 2 x Simulated T4 | n "
                        "1000000 | equal shares");

    const std::string readme = readFile(kRoot + "/README.md");
    for (const int passes : {1, 10, 100}) {
        const size_t said = readme.find(" for K = " + std::to_string(passes));
        CHECK(std::stod(readme.substr(said - 4, 4)) ==
              t.numbers(splitRow(passes)).at(2));
    }
}

TEST(itTakesAWeightAndAListOfDevices) {
    const Transcript t =
        pass("gpus=T4,T4,T4", "reuse --n 1001 --weight 0.2 --devices 2,0");
    checkRows(t, 1001);
    CHECK(shardCounts(t) == std::vector<double>({200, 801}));
    CHECK(t.has("shard 0: device 2,") && t.says("| weight 0.2"));
}

TEST(oneGpuClaimsNothingAboutASecond) {
    const Transcript t = pass("like=colab", "reuse --n 301");
    checkRows(t, 301);
    CHECK(t.says("no row shows what a second GPU gives") &&
          t.says("| reuse | fallback |"));
}

TEST(theRowsBeforeAFaultAreKept) {
    const Transcript t = run("fail=launch:719:600", "reuse --n 301");
    CHECK(t.code == 3 && t.has(splitRow(10)) && !t.has(splitRow(100)));
}
