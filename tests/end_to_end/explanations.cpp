// The timeline, the warnings, and the line about a shared link.
#include <algorithm>

#include "transcript.h"

namespace {

// Device 0's upload in the split, as a fraction of its speed alone.
double keptSpeed(const Transcript& t) {
    const std::vector<double> rates = t.numbers("Device 0 uploaded at");
    return rates.at(1) / rates.at(0);
}

double lengthOf(const Transcript& t, const std::string& label) {
    return double(t.bar(label).size());
}

}  // namespace

TEST(theTimelineTellsOverlapFromASharedLink) {
    const Transcript apart = pass("host=100", "--n 1e6", kFast);
    CHECK(apart.says("placed by the host's clock"));
    CHECK_NEAR(keptSpeed(apart), 1, 0.02);
    const Transcript shared = pass("like=kaggle", "--n 1e6", kFast);
    CHECK_NEAR(keptSpeed(shared), 0.5, 0.02);
    for (const char* device : {"device 0", "device 1"}) {
        CHECK_NEAR(lengthOf(apart, device), lengthOf(apart, "one card") / 2, 1);
        CHECK_NEAR(lengthOf(shared, device), lengthOf(shared, "one card"), 2);
        CHECK(shared.bar(device).find('u') == 0);
    }
    CHECK(apart.warnings() == 0 && shared.warnings() == 0);
}

TEST(aBarShowsItsOwnFigures) {
    const Transcript t = pass("speed=0.1,0.1 host=100", "--n 1e6", kFast);
    const std::vector<double> ms = t.numbers("one card |");
    const double total = ms.at(1) + ms.at(2) + ms.at(3);
    CHECK_NEAR(total, t.ms("whole array, with copies"), 0.01);
    const std::string bar = t.bar("one card");
    for (size_t step = 0; step < 3; step++) {
        CHECK_NEAR(double(std::count(bar.begin(), bar.end(), "uKd"[step])),
                   35 * ms[1 + step] / total, 1);
    }
    CHECK(pass("", "--n 1", kFast).bar("device 1").empty());
}

TEST(blockingLaunchesAreWarnedOfInEveryKindOfRow) {
    const std::string blocking = "CUDA_LAUNCH_BLOCKING=1";
    const std::string warning = "warning: the devices took turns in '";
    const Transcript t = pass("", "--n 4e6", kFast, blocking);
    CHECK(t.has("\nCUDA_LAUNCH_BLOCKING=1\n"));
    for (const std::string row :
         {"split, with copies", "split, kernel only", "tuned, kernel only",
          "tuned, overlapped copies", "tuned, zero copy"}) {
        CHECK(t.says(warning + row + "'"));
    }
    CHECK(t.ms("  start to finish", t.find("tuned, zero copy")) >
          1.9 * t.ms("tuned, zero copy"));
    CHECK(pass("link=1,1", "reduce --n 1e5", kChecked, blocking)
              .says(warning + "sum, with copies'"));
    CHECK(pass("link=0.1,0.1", "sweep --n 1e4", kFast, blocking)
              .says(warning + "with copies, weight 0.50'"));
}

TEST(launchOverheadAndASlowCardAreNoReasonToWarn) {
    for (const char* machine : {"like=kaggle noise=0.1", "speed=1,0.05",
                                "link=2,12", "gpus=T4,T4,T4,T4,T4,T4,T4,T4"}) {
        for (const std::string n : {"100", "30000", "300000"}) {
            CHECK(pass(machine, "--n " + n, kFast).warnings() == 0);
        }
    }
}

TEST(aRowAboveThePeakIsWarnedOf) {
    const Transcript cached = pass("gpus=T4 speed=3", "memory --n 300000");
    CHECK(cached.says("above the peak of 320, in 'plain, kernel only'"));
    CHECK(cached.warnings() == 2 && cached.says("fits in the GPU's cache"));

    // The total is below the two cards' peak, but device 1 is above its own.
    CHECK(pass("speed=0.3,3", "reduce --n 1e6")
              .says("above the peak of 320, in 'sum, kernel only'"));
}
