// The nvcc build, on whatever this machine really has. None of it uses managed
// memory. MULTI_GPU names the program.
#include "transcript.h"

namespace {

Transcript real(const std::string& arguments,
                const std::string& environment = "") {
    const char* program = std::getenv("MULTI_GPU");
    if (program == nullptr) {
        skip("no nvcc build");
    }
    return readTranscript(
        runCommand(environment + " " + quoted(program) + " " + arguments));
}

void needGpu() {
    const Transcript t = real("devices");
    if (t.says("no NVIDIA driver") || t.says("no usable GPU")) {
        skip("no GPU");
    }
}

}  // namespace

// A suite of its own, so that ctest shows the rest as skipped without a GPU.
static const bool kNoDriverAdded = addCase("no_driver", "itSaysSo", [] {
    const Transcript t = real("--n 9");
    if (!t.has("driver none")) {
        skip("there is a driver");
    }
    CHECK(t.code == 3 && t.says("no NVIDIA driver") && t.says("accelerator"));
});

// No bar on speed: only that a real run's figures agree with one another.
TEST(theFiguresOfARealRunAddUp) {
    needGpu();
    const Transcript t = real("");
    CHECK(t.code == 0 && t.numbers("check: all").at(0) == 16777827);
    for (const std::string how : {"with copies", "kernel only"}) {
        checkRate(t.numbers("whole array, " + how), 12.0 * 16777827);
        checkSplitRows(t, "split, " + how, shardCounts(t),
                       t.clocks("whole array, " + how));
    }
    const Transcript sum = real("reduce");
    CHECK(sum.numbers("integers:").at(0) == 17196645182);
    const Transcript reuse = real("reuse");
    CHECK(reuse.code == 0);
    checkRate(reuse.numbers("split, kernel x100"), 1200.0 * 16777827);
}

TEST(ownershipGivesTheAnswersThatItExpects) {
    needGpu();
    const Transcript t = real("ownership");
    if (!t.says("path: split")) {
        skip("one GPU");
    }
    const std::string refused =
        "  answered: cudaErrorInvalidResourceHandle (400)";
    const std::string launch = t.lines[t.find("launch into") + 2];
    if (t.says("CUDA runtime 12")) {
        CHECK(launch == refused);
    } else if (t.says("of one card")) {
        CHECK(launch == "  answered: cudaSuccess (0)");
    } else {
        // CUDA 13 accepted it between two contexts, but NVIDIA documents a
        // refusal. So two real GPUs may give either answer.
        CHECK(t.code == 0 && launch.rfind("  answered: cuda", 0) == 0);
        std::printf("a launch into another GPU's stream\n%s\n", launch.c_str());
    }
    CHECK(t.lines[t.find("record another") + 2] == refused);
    CHECK(t.lines[t.find("elapsed time") + 2] == refused);
    checkRate(t.numbers("wait on another device's event"), 12 << 20);
}

TEST(theAddIsExactForAnySplit) {
    needGpu();
    for (const char* arguments :
         {"", "--devices 0,0", "--devices 0,0,0", "--weight 0", "--weight 0.37",
          "--weight 1"}) {
        CHECK(real(arguments).code == 0);
    }
    for (const std::string n : {"1", "2", "3", "1023", "16777216"}) {
        CHECK(real("--n " + n).code == 0);
        CHECK(real("--devices 0,0 --n " + n).code == 0);
    }
}

TEST(theShortLessonsPass) {
    needGpu();
    for (const char* arguments :
         {"sweep --n 1e6", "sweep --n 1e6 --slow 3", "ownership", "links",
          "devices", "reduce", "reduce --devices 0,0,0 --n 100003", "streams",
          "streams --n 1", "memory", "memory --n 1"}) {
        CHECK(real(arguments).code == 0);
    }
}

TEST(aStaleVariableOrAHugeNGetsItsMessage) {
    needGpu();
    const auto refuses = [](const Transcript& t, const std::string& words) {
        return t.code == 3 && t.says(words);
    };
    CHECK(refuses(real("", "CUDA_VISIBLE_DEVICES=99"),
                  "cudaErrorNoDevice (100)"));
    CHECK(
        refuses(real("", "CUDA_VISIBLE_DEVICES="), "cudaErrorNoDevice (100)"));
    CHECK(refuses(real("", "CUDA_VISIBLE_DEVICES=0,0"),
                  "cudaErrorInvalidDevice (101)"));
    CHECK(refuses(real("--n 1e11"), "MiB free"));
}
