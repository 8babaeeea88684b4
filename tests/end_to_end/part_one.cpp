// Part I of multi_gpu.cu, copied out with no edit, as a program of its own.
#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

// The text from the line that begins so to the next blank line.
std::string paragraph(const std::string& text, const std::string& begins) {
    const size_t at = text.find("\n" + begins);
    CHECK(at != std::string::npos);
    return text.substr(at, text.find("\n\n", at + 1) - at);
}

void printsWhatTheWholeProgramDoes(const Built& part) {
    CHECK(runStrictly("", "", part.program).has("check: all 16777827 "));
    const char* const flags = "--n 10007";
    for (const char* machine : {"like=kaggle", "like=colab"}) {
        const Outcome alone = runStrictly(machine, flags, part.program);
        CHECK(alone.code == 0 && alone.has("device 0: Simulated T4\n"));
        const Transcript whole = pass(machine, flags, kFast);
        for (const char* begins : {"shard 0", "Path", "peer access", "Route"}) {
            CHECK(whole.has(paragraph(alone.text, begins)));
        }
        CHECK(alone.has("\n" + whole.lines[whole.find("path: ")] + "\n"));
    }
}

void copesWithEveryAnswerOnPeerAccess(const Built& part) {
    const auto lastRoute = [&](const char* machine,
                               const std::string& arguments) {
        const Outcome outcome =
            runStrictly(machine, "--n 1001 " + arguments, part.program);
        CHECK(outcome.code == 0 && outcome.has("\nPASS: "));
        return paragraph(outcome.text, "cudaMemcpyPeer, access on").substr(40);
    };
    CHECK(lastRoute("peer=no", "") == "not run: no peer access");
    CHECK(std::stod(lastRoute("peer=1-0", "")) > 1);
    CHECK(lastRoute("peer=yes", "--no-peer") == "not run: --no-peer");
    CHECK(lastRoute("peer=yes fail=cudaDeviceEnablePeerAccess:711:2", "") ==
          "not run: enabling failed");

    const Outcome corrupt =
        runStrictly("peer=yes peer_copy=corrupt", "--n 1001", part.program);
    CHECK(corrupt.code == 1 && corrupt.has("FAIL: cudaMemcpyPeer, access on"));
    const Outcome none = runStrictly("gpus=none", "", part.program);
    CHECK(none.code == 3 && none.has("cudaErrorNoDevice"));
}

void runsTheExerciseAtAWeight(const Built& part) {
    const char* const arguments = "--weight 0.6 --n 1.5e4";
    const Outcome two = runStrictly("", arguments, part.program);
    CHECK(two.code == 0 && two.has("path: split, 2 GPUs\nweight: 0.6\n"));
    CHECK(two.has("shard 1: device 1, begin 9000, count 6000\n"));
    CHECK(two.has("\nnote: this run used the worked answer"));
    const Outcome one = runStrictly("like=colab", arguments, part.program);
    CHECK(one.code == 0 && one.has("path: rehearsal"));
    CHECK(one.has("shard 1: device 0, begin 9000, count 6000\n"));

    for (const char* words :
         {"sweep", "--slow 3", "--weight", "--weight 60", "--weight -0.1",
          "--weight nan", "--weight ''", "--weight 0.5.1", "--n 0", "--n 1.000",
          "--n 1e", "--n 1e11", "--n 1,5"}) {
        const Outcome refused = runStrictly("gpus=none", words, part.program);
        CHECK(refused.code == 2 && !refused.has("PASS"));
        CHECK(refused.has("such as "));
    }
}

}  // namespace

TEST(itRunsAlone) {
    const Built part(firstPart(lessonSource()), "-O2");
    printsWhatTheWholeProgramDoes(part);
    copesWithEveryAnswerOnPeerAccess(part);
    runsTheExerciseAtAWeight(part);
}

TEST(theMainThatEndsChapterOneWorks) {
    const std::string source = lessonSource();
    std::string shown = paragraph(source, "//     int main() {");
    for (size_t at = 0; (at = shown.find("\n//", at)) != std::string::npos;) {
        shown.erase(at + 1, 2);
    }
    const std::string part = firstPart(source);
    const Built program(
        part.substr(0, part.find("// ==== 2. ")) + shown +
        "\nvoid cudaFailed(cudaError_t, const char*, int) { exit(3); }\n"
        "void workedAnswer(double, size_t, size_t*, size_t*) { exit(1); }\n");
    const Outcome outcome = runStrictly("", "", program.program);
    CHECK(outcome.code == 0 && outcome.has("0 elements are wrong\n"));
    CHECK(outcome.text.front() == '0');
}

TEST(theRoutesDoNotMindHowTheAddsArraysAreMade) {
    std::vector<Edit> edits;
    for (const std::string array : {"host.a", "host.b", "host.c"}) {
        edits.push_back(
            {"CUDA_CHECK(cudaMallocHost(&" + array + ", n * sizeof(float)));",
             array + " = (float*)malloc(n * sizeof(float));"});
    }
    edits.push_back({"CUDA_CHECK(cudaFreeHost(host.c));\n    "
                     "CUDA_CHECK(cudaFreeHost(host.b));\n    "
                     "CUDA_CHECK(cudaFreeHost(host.a));",
                     "free(host.c); free(host.b); free(host.a);"});
    const Built part(edited(edits, firstPart(lessonSource())), "-O1");
    const Outcome outcome = runStrictly("", "--n 1001", part.program);
    CHECK(outcome.code == 0 && outcome.has("\nstaged total"));
}
