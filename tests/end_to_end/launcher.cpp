// tests/simulate, and the description of its machine.
#include <fstream>

#include "files.h"
#include "transcript.h"

TEST(aBadMachineIsRefused) {
    for (const std::string word :
         {"colour=red", "gpus=T5", "gpus", "speed=0", "link=fast", "peer=0-2",
          "peer=maybe", "busy=9", "driver=13", "runtime=11.8", "noise=2",
          "peer_copy=odd", "fail=launch", "fail=malloc:2"}) {
        const Transcript t = run(word, "devices", kFast);
        CHECK(t.code == 2 && t.says("SIM_MACHINE has '" + word));
    }
    pass("gpus=T4 speed=1,1 free=all busy=none fail=none  seed=7", "devices",
         kFast);
}

TEST(itRebuildsWhenTheSourceChangesAndOnlyThen) {
    const Scratch scratch;
    const std::string source = scratch.path + "/a copy.cu";
    const auto simulate = [&](const std::string& redirect) {
        const Outcome outcome =
            shell("cd /; SIM_SOURCE=" + quoted(source) + " " +
                  quoted(kRoot + "/tests/simulate") + redirect);
        context() = outcome.text;
        return outcome;
    };
    const auto write = [&](const std::string& statement) {
        std::ofstream(source) << "#include <cstdio>\n// " << scratch.path
                              << "\n__global__ void k(int) {}\n"
                              << "int main() {\nk<<<1,\n2 >> 1>>>(0);\n"
                              << statement << "}";
    };
    CHECK(simulate("").code == 2);
    write("std::printf(\"line %d\", __builtin_LINE());");
    CHECK(simulate(" 2>/dev/null").text == "line 7");
    CHECK(simulate("").text == "line 7");
    write("return 5;");
    CHECK(simulate("").code == 5);
    write("broken");
    const Outcome broken = simulate("");
    CHECK(broken.code != 0 && broken.code != 5 && broken.has("a copy.cu:7"));
}
