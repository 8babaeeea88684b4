// evidence/record, and the notice that its transcripts are stale.
#include <fstream>

#include "files.h"
#include "transcript.h"

namespace {

// Stands in for each program that is built. It prints its arguments, and fails
// where the real one should.
const char* const kProgram = R"(#!/bin/sh
echo ran "$@"
case "$0 $* ${CUDA_VISIBLE_DEVICES+hidden}" in *another*|*1e11*|*hidden) exit 3 ;; esac
case "$*" in *--weight*) echo RESULT ;; esac
)";

// Records with a compiler that makes those, and a sanitizer that finds an error
// in any run whose command holds `faulty`.
Outcome record(const Scratch& scratch, const std::string& arguments,
               const std::string& faulty = "nothing") {
    std::ofstream(scratch.path + "/program") << kProgram;
    std::ofstream(scratch.path + "/nvcc")
        << "#!/bin/sh\nwhile [ $1 != -o ]; do shift; done\n"
           "install \"$(dirname \"$0\")/program\" $2\n";
    std::ofstream(scratch.path + "/compute-sanitizer")
        << "#!/bin/sh\necho =====\ncase $* in --error-exitcode*"
        << quoted(faulty) << "*) exit $2 ;; esac\n";
    return runCommand(
        "cd " + quoted(scratch.path) +
        "; chmod +x nvcc compute-sanitizer; unset CUDA_VISIBLE_DEVICES; "
        "PATH=$PWD:$PATH NVCC=./nvcc " +
        quoted(kRoot + "/evidence/record") + " " + arguments);
}

}  // namespace

TEST(unifiedRunsOnlyWhenItIsAskedFor) {
    const Scratch scratch;
    const Outcome plain = record(scratch, "out");
    CHECK(plain.code == 0 && plain.has("links: ran links") &&
          plain.has("part_1: ran") && !plain.has("unified"));
    CHECK(record(scratch, "--unified out").code == 0);
    CHECK(readFile(scratch.path + "/out/unified.txt") == "ran unified\n");
    CHECK(readFile(scratch.path + "/out/sweep_slow.txt") ==
          "ran sweep --slow 3\n");
}

TEST(aSanitizersErrorFailsTheChecksAndTheRestGoOn) {
    const Scratch scratch;
    const Outcome clean = record(scratch, "out --checks");
    CHECK(clean.code == 0 && clean.has("checks: 0 checks failed"));
    const Outcome faulty =
        record(scratch, "out --checks", "initcheck ./multi_gpu links");
    CHECK(faulty.code == 1 && faulty.has("checks: 1 checks failed"));
    const std::string saved = readFile(scratch.path + "/out/checks.txt");
    CHECK(saved.find("CHECK FAILED") < saved.find("racecheck"));
}

TEST(helpAndBadUsageWriteNothing) {
    const Scratch scratch;
    const Outcome help = record(scratch, "--help");
    CHECK(help.code == 0 && help.has("--unified"));
    for (const char* arguments :
         {"", "out --check", "a b", "h100 --two-contexts"}) {
        const Outcome bad = record(scratch, arguments);
        CHECK(bad.code == 2 && bad.has("error: "));
    }
    CHECK(shell("ls " + quoted(scratch.path)).text ==
          "compute-sanitizer\nnvcc\nprogram\n");
}

TEST(aChangedSourceMakesTheEvidenceStale) {
    const Scratch scratch;
    CHECK(record(scratch, "evidence/card").code == 0);
    const auto askAfter = [&](const std::string& change) {
        return runCommand("cd " + quoted(kRoot) +
                          "; cp --parents multi_gpu.cu evidence/starter.cu " +
                          quoted(scratch.path) + "; cd " +
                          quoted(scratch.path) + "; " + change + "; " +
                          quoted(kRoot + "/tests/evidence_is_current") + " .");
    };
    CHECK(askAfter("true").code == 0);
    for (const std::string source : {"multi_gpu.cu", "evidence/starter.cu"}) {
        const Outcome stale = askAfter("echo >>" + source);
        CHECK(stale.code == 77 && stale.has("STALE: evidence/card"));
    }
}
