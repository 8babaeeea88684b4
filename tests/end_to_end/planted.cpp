// Bugs planted in a copy of the source. Each must be caught, for the right
// reason. Those in kClassics are also the README's table of mistakes.
#include "edit.h"
#include "transcript.h"

namespace {

struct Bug {
    const char* name;
    Edit edit;
    int code;
    std::string prints;
    std::string arguments = "--n 40001";
    std::string flags = {};
};

const Edit kBlockingCopy = {
    "withCopies", "queueCopy(s.h_c, s.d_c, s);",
    "cudaMemcpy(s.h_c, s.d_c, 4 * s.count, cudaMemcpyDefault);"};

const Bug kClassics[] = {
    {"wrongInputOffset",
     {"openShard", "split.a + s.begin", "split.a"},
     1,
     "split, with copies: 8388608 wrong, first at index 8388608",
     "--n 16777216",
     "-O1"},
    {"halfTwice",
     {"createShards", "(n - begin + shardsLeft - 1) / shardsLeft", "n / 2"},
     1,
     "got never written"},
    {"overlappingShards",
     {"createShards", "begin += count;", "begin += count - 1;"},
     1,
     "shards overlap at indices"},
    {"noSetDevice",
     {"runOnAll", "CUDA_CHECK(cudaSetDevice(s.device));", ""},
     3,
     "launch addPlain gave cudaErrorInvalidResourceHandle"},
    {"anotherDevicesStream",
     {"runOnAll", "work(s);",
      "{ Shard t = s; t.stream = shards[0].stream; work(t); }"},
     3,
     "launch addPlain gave cudaErrorInvalidResourceHandle"},
    {"anotherDevicesEvent",
     {"runOnAll", "s.stop", "shards[0].stop"},
     3,
     "cudaEventRecord gave cudaErrorInvalidResourceHandle"},
    {"anotherDevicesPointer",
     {"openShard", "CUDA_CHECK(cudaMalloc(&s.d_a, s.count * sizeof(float)));",
      "if (s.begin > 0) s.d_a = split.shards[0].d_a + s.begin; else "
      "cudaMalloc(&s.d_a, 4 * split.n);"},
     3,
     "cudaErrorIllegalAddress"},
    {"noWaitBetweenStreams",
     {"addOverlapped", "handOver(s.stream, s.side, s.handoff);", ""},
     4,
     "a wait is missing: nothing orders"},
    {"noFinalWait",
     {"addOverlapped", "handOver(s.side, s.stream, s.handoff);", ""},
     4,
     "a wait is missing: the host touched pinned memory"},
    {"skippedUpload", {"addOverlapped", "upload(c);", ""}, 1, "nan, want 0"},
    {"routeCopiesNothing",
     {"showRoutes", "kRouteBytes, s.stream", "0, s.stream"},
     1,
     "access off: 8388608 wrong, first at index 0: got never written",
     "--n 1001",
     "-O1"},
};

const Bug kOthers[] = {
    {"skippedKernel",
     {"addOverlapped", "launchWide(c);", ""},
     1,
     "overlapped copies: 40001 wrong, first at index 0: got never written"},
    {"unevenShares",
     {"createShards", "(n - begin + shardsLeft - 1) / shardsLeft",
      "shardsLeft > 1 ? 9 : n - begin"},
     0,
     "| uneven shares",
     "reduce --n 1001"},
    {"noWaitAtAll",
     {"runOnAll", "CUDA_CHECK(cudaEventSynchronize(s.stop));", ""},
     3,
     "cudaEventElapsedTime gave cudaErrorNotReady"},
    {"misalignedLoad",
     {"addWide", "toBoundary < n ? toBoundary : n", "0"},
     3,
     "cudaErrorMisalignedAddress"},
    {"offByOne", {"addPlain", "i < n", "i <= n"}, 4, "went out of bounds"},
    {"leak",
     {"replaceShards", "{s.d_a, s.d_b, s.d_c}", "{s.d_a, s.d_b}"},
     4,
     "a leak: device 0's memory",
     "reduce --n 9"},
    {"weightIgnored",
     {"createShards", "weight &&", "false &&"},
     1,
     "gave shard 0 501 elements, not the 0 that weight 0 asks for",
     "sweep --n 1001"},
    {"ownershipDoesNotWait",
     {"addAcross", "CUDA_CHECK(cudaStreamWaitEvent(s.stream, owner.stop));",
      ""},
     4,
     "a wait is missing: nothing orders",
     "ownership --n 1001"},
    // One element in 300001 is within the tolerance: only the exact sum sees
    // it.
    {"reduceLosesItsTail",
     {"sumBlocks", "first < n % 4", "false"},
     1,
     "FAIL | integers:",
     "reduce --n 300001"},
    {"histogramLacksABarrier",
     {"histogram", "__syncthreads();", ""},
     1,
     "histogram alone: bin",
     "streams --n 1001"},
    {"secondStreamWaitsOnTheWrongEvent",
     {"queuePlan", "handOver(s.stream, second, t.gate);",
      "cudaEventRecord(t.gate, s.stream); cudaStreamWaitEvent(second, "
      "s.start);"},
     1,
     "the wait was ignored",
     "streams --n 1e6",
     "-O1"},
    {"tileBarrierUnderAnIf",
     {"addTiled", "__syncthreads();", "if (i < n) __syncthreads();"},
     4,
     "only part of a block reached the barrier",
     "memory --n 1001"},
    {"unifiedDoesNotWait",
     {"showManaged", "CUDA_CHECK(cudaStreamSynchronize(s.stream));", ""},
     4,
     "rule M6: a wait is missing: the host touched managed memory",
     "unified --n 1001"},
};

void plant(const Bug& bug, const std::string& usualFlags) {
    addCase(__FILE__, bug.name, [&bug, usualFlags] {
        const Mutant mutant(bug.edit,
                            bug.flags.empty() ? usualFlags : bug.flags);
        const Transcript t = run("", bug.arguments, mutant.program);
        CHECK(t.code == bug.code);
        verify(t.result().find(bug.prints) != std::string::npos,
               "it prints '" + bug.prints + "'", __FILE__, __LINE__);
    });
}

bool readmeRowHas(const std::string& readme, const Edit& edit,
                  const std::string& prints) {
    const std::string change =
        edit.after.empty() ? "delete `" + edit.before + "`"
                           : "`" + edit.before + "` to `" + edit.after + "`";
    const size_t at = readme.find("`" + edit.function + "`: " + change);
    context() = edit.function + ": " + change + ", which prints " + prints;
    return at != std::string::npos &&
           readme.find(prints, at) < readme.find('\n', at);
}

}  // namespace

// On links of 12.6 and 9 GB/s the split row stays inside prediction 3's band,
// so only the host's clock can tell that the cards took turns.
TEST(aBlockingCopyIsRightButTakesTurns) {
    const Mutant mutant(kBlockingCopy, "-O2");
    const Transcript t = pass("link=12.6,9", "", mutant.program);
    const double ratio = t.numbers("split, with copies").at(2);
    CHECK(ratio > 1 && ratio < 1.8);
    CHECK(t.ms("  start to finish") >=
          t.ms("  device 0") + t.ms("  device 1") - 0.01);
    CHECK(t.prediction(2) == "held" && t.prediction(3) == "did not hold");
}

static const bool kBugsAdded = [] {
    for (const Bug& bug : kClassics) {
        plant(bug, SANITIZE " -O0");
    }
    for (const Bug& bug : kOthers) {
        plant(bug, "-O0");  // which builds in half the time
    }
    return true;
}();

TEST(theReadmeListsTheClassics) {
    const std::string readme = readFile(kRoot + "/README.md");
    for (const Bug& bug : kClassics) {
        CHECK(readmeRowHas(readme, bug.edit, bug.prints));
    }
    CHECK(readmeRowHas(readme, kBlockingCopy, "did not hold"));
}

TEST(anEditThatNoLongerAppliesFails) {
    CHECK(inChild([] { editedSource({"upload", "launchPlain", ""}); }).code ==
          1);
    CHECK(inChild([] { editedSource({"noSuchFunction", "n", ""}); }).code == 1);
}
