#include "built.h"

#include <fstream>

#include "transcript.h"

Built::Built(const std::string& source, const std::string& flags) {
    std::ofstream(program + ".cu") << source;
    const Outcome build =
        shell(quoted(kRoot + "/tests/simulator/nvcc") + " " + flags + " -o " +
              quoted(program) + " " + quoted(program + ".cu"));
    context() = build.text;
    CHECK(build.code == 0);
}
