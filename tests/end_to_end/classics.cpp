// The README's classic mistakes, and more, each planted in Part I of a copy.
#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

struct Classic {
    const char* name;
    const char* diff;
    int code;
    const char* prints;
};

const char* const kNoSetDevice =
    "-        CUDA_CHECK(cudaSetDevice(s.device));  // before its work is "
    "queued\n";

const Classic kClassics[] = {
    {"lostRemainder",
     "-        shards[k].count = k < rem ? base + 1 : base;\n"
     "+        shards[k].count = base;\n",
     1, "it was never written"},
    {"noHostOffset",
     "-    CUDA_CHECK(cudaMemcpyAsync(s.d_a, host.a + s.begin, bytes,\n"
     "+    CUDA_CHECK(cudaMemcpyAsync(s.d_a, host.a, bytes,\n"
     "                                cudaMemcpyHostToDevice, s.stream));\n",
     1, "wrong, first at index"},
    {"deviceOffset",
     "-    CUDA_CHECK(cudaMemcpyAsync(host.c + s.begin, s.d_c, bytes,\n"
     "+    CUDA_CHECK(cudaMemcpyAsync(host.c + s.begin, s.d_c + s.begin, "
     "bytes,\n"
     "                                cudaMemcpyDeviceToHost, s.stream));\n",
     3, "cudaErrorInvalidValue"},
    {"noSetDevice", kNoSetDevice, 3, "cudaErrorInvalidResourceHandle"},
    {"memoryOnTheWrongDevice",
     "+    CUDA_CHECK(cudaSetDevice(0));\n"
     "     CUDA_CHECK(cudaMalloc(&s.d_b, s.count * sizeof(float)));\n",
     3, "cudaErrorIllegalAddress"},
    {"eventsOfTwoDevices",
     "-        result.ms.push_back(msBetween(s.device, s.start, s.stop));\n"
     "+        result.ms.push_back(msBetween(s.device, shards[0].start, "
     "s.stop));\n",
     3, "cudaEventElapsedTime gave"},
    {"noWaitForTheOtherDevice",
     "-    CUDA_CHECK(cudaStreamWaitEvent(reader.stream, owner.stop));  // "
     "rule 3\n",
     4, "a wait is missing"},
    {"noWait",
     "-        CUDA_CHECK(cudaStreamSynchronize(s.stream));  // until its work "
     "is done\n",
     4, "a wait is missing"},
};

const char* const kBlockingCopy =
    "-    CUDA_CHECK(cudaMemcpyAsync(host.c + s.begin, s.d_c, bytes,\n"
    "-                               cudaMemcpyDeviceToHost, s.stream));\n"
    "+    CUDA_CHECK(cudaMemcpy(host.c + s.begin, s.d_c, bytes,\n"
    "+                          cudaMemcpyDeviceToHost));\n";

const char* const kWaitInTheLoop =
    "         CUDA_CHECK(cudaEventRecord(s.stop, s.stream));\n"
    "+        CUDA_CHECK(cudaStreamSynchronize(s.stream));\n";

Edit editOfPartOne(const char* diff) {
    const Edit edit = editOfDiff(diff);
    CHECK(firstPart(lessonSource()).find(edit.before) != std::string::npos);
    return edit;
}

// Each diff changes whole statements, so one build can hold them all. The
// variable MISTAKE gives the place in this list of the one that is made.
std::string withMistakes(const std::vector<const char*>& diffs) {
    std::vector<Edit> edits;
    for (const char* diff : diffs) {
        Edit edit = editOfPartOne(diff);
        edit.after =
            "if (atoi(getenv(\"MISTAKE\")) == " + std::to_string(edits.size()) +
            ") {\n" + edit.after + "} else {\n" + edit.before + "}\n";
        edits.push_back(edit);
    }
    return edited(edits);
}

// On these links the split row still shows a gain, so only the
// host's clock can tell that the cards took turns.
void aBlockingCopyTakesTurns(const Built& mutant) {
    const Transcript t =
        pass("link=12.6,9", "--n 1e6", mutant.program, "MISTAKE=0");
    const double ratio = t.numbers("split, with copies").at(2);
    CHECK(ratio > 1 && ratio < 1.8);
    CHECK(t.says("warning: the devices took turns in 'split, with copies'"));
    CHECK(!t.says("turns in 'split, kernel only'"));
    // A staircase: the second bar begins where the first ends.
    const std::string first = t.bar("device 0"), second = t.bar("device 1");
    CHECK_NEAR(double(second.find('u')), double(first.size()), 1);
}

void aWaitInTheLoopShowsInEveryLessonThatSplits(const Built& mutant) {
    const std::pair<const char*, std::vector<std::string>> lessons[] = {
        {"add --n 3e5",
         {"split, with copies", "split, kernel only", "tuned, kernel only",
          "tuned, overlapped copies", "tuned, zero copy"}},
        {"sweep --n 3e5",
         {"with copies, weight 0.50", "kernel only, weight 0.50"}},
        {"reuse --n 1e5", {"split, kernel x1", "split, kernel x100"}},
        {"links --n 1e5", {"upload, all cards", "download, all cards"}},
        {"reduce --n 2e6", {"sum, with copies", "sum, kernel only"}}};
    for (const auto& [lesson, rows] : lessons) {
        const Transcript t =
            pass("link=2,2 speed=0.2,0.2", lesson, mutant.program, "MISTAKE=1");
        for (const std::string& row : rows) {
            CHECK(t.says("warning: the devices took turns in '" + row + "'"));
        }
    }
}

}  // namespace

TEST(eachIsCaughtBeforeItsRowsArePrinted) {
    std::vector<const char*> diffs;
    for (const Classic& classic : kClassics) {
        diffs.push_back(classic.diff);
    }
    const Built mutant(withMistakes(diffs));
    for (size_t k = 0; k < diffs.size(); k++) {
        const Classic& classic = kClassics[k];
        for (const std::string runtime : {"12.8", "13.0"}) {
            // CUDA 13 forgives a launch with the wrong device current.
            if (runtime == "13.0" && classic.diff == kNoSetDevice) {
                continue;
            }
            const Transcript t =
                run("runtime=" + runtime, "--n 40001", mutant.program,
                    "MISTAKE=" + std::to_string(k));
            CHECK(t.code == classic.code);
            CHECK(t.result().find(classic.prints) != std::string::npos);
            // Only the routes, which come last, need rule 3.
            const bool acrossDevices =
                std::string(classic.diff).find("rule 3") != std::string::npos;
            CHECK(!t.has(acrossDevices ? "\nleg 1" : "check: all"));
        }
    }
}

// Every shard is then on one GPU, where each gives the right answer.
TEST(shardsThatAreAllOnOneGpuAreNoSplit) {
    const std::string source = edited(
        {editOfPartOne("-    CUDA_CHECK(cudaSetDevice(s.device));  // all that "
                       "follows is made there\n")});
    const Built whole(source), part(firstPart(source));
    const char* const machine = "like=kaggle runtime=13.0 strict=no";
    for (const std::string lesson : {"add", "sweep", "reuse"}) {
        const Transcript t = run(machine, lesson + " --n 1001", whole.program);
        CHECK(t.code == 1 && t.says("RESULT: FAIL | rule 1 is broken"));
        CHECK(!t.has("\nsplit, ") && !t.has("Rows to hand in"));
    }
    const Outcome alone = runStrictly(machine, "--n 1001", part.program);
    CHECK(alone.code == 1 && alone.has("FAIL: rule 1 is broken"));
}

TEST(aKernelThatSubtractsIsNotSaidToWriteNothing) {
    const Built mutant(
        firstPart(edited({{"    if (i < n) {\n        c[i] = a[i] + b[i];",
                           "    if (i < n) {\n        c[i] = a[i] - b[i];"}})));
    CHECK(runStrictly("", "--n 1001", mutant.program)
              .has("index 1: got -1, want 3"));
}

TEST(devicesThatTakeTurnsAreRightButAreWarnedOf) {
    const Built mutant(withMistakes({kBlockingCopy, kWaitInTheLoop}), "-O1");
    aBlockingCopyTakesTurns(mutant);
    aWaitInTheLoopShowsInEveryLessonThatSplits(mutant);
}

// Each of the README's diffs is one of those above, under what it prints.
TEST(theReadmeShowsOnlyWhatIsTestedHere) {
    std::vector<Classic> tested(std::begin(kClassics), std::end(kClassics));
    tested.push_back({"", kWaitInTheLoop, 0, "took turns"});
    const std::string readme = readFile(kRoot + "/README.md");
    size_t headings = 0, known = 0;
    for (size_t at = 0; (at = readme.find("\n@@ ", at + 1)) < readme.size();) {
        const size_t diff = readme.find('\n', at + 1) + 1;
        const std::string heading = readme.substr(at, diff - at);
        headings++;
        for (const Classic& classic : tested) {
            known += size_t(readme.find(classic.diff) == diff &&
                            heading.find(classic.prints) != std::string::npos);
        }
    }
    CHECK(headings >= 4 && known == headings);
    CHECK(readme.find(kWaitInTheLoop) != std::string::npos);
}
