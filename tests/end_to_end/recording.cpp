// evidence/record, and the notice that its transcripts are stale.
#include <fstream>

#include "files.h"
#include "transcript.h"

namespace {

// Records with a compiler whose programs only print their arguments.
Outcome record(const Scratch& scratch, const std::string& arguments) {
    std::ofstream(scratch.path + "/nvcc")
        << "#!/bin/sh\nwhile [ $1 != -o ]; do shift; done\n"
           "printf '#!/bin/sh\\necho ran \"$@\"\\n' >$2; chmod +x $2\n";
    const Outcome outcome =
        shell("cd " + quoted(scratch.path) + "; chmod +x nvcc; NVCC=./nvcc " +
              quoted(kRoot + "/evidence/record") + " " + arguments);
    context() = outcome.text;
    return outcome;
}

}  // namespace

TEST(unifiedRunsOnlyWhenItIsAskedFor) {
    const Scratch scratch;
    const Outcome plain = record(scratch, "out");
    CHECK(plain.code == 0 && plain.has("links: ran links") &&
          !plain.has("unified"));
    CHECK(record(scratch, "--unified out").code == 0);
    CHECK(readFile(scratch.path + "/out/unified.txt") == "ran unified\n");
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
    CHECK(shell("ls " + quoted(scratch.path)).text == "nvcc\n");
}

TEST(aChangedSourceMakesTheEvidenceStale) {
    const Scratch scratch;
    CHECK(record(scratch, "evidence/card").code == 0);
    const std::string copy = quoted(scratch.path + "/multi_gpu.cu");
    const std::string ask = "; " +
                            quoted(kRoot + "/tests/evidence_is_current") + " " +
                            quoted(scratch.path);
    CHECK(shell("cp " + quoted(kRoot + "/multi_gpu.cu") + " " + copy + ask)
              .code == 0);
    const Outcome stale = shell("echo >>" + copy + ask);
    CHECK(stale.code == 77 && stale.has("STALE: evidence/card"));
}
