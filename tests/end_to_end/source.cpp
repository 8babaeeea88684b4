// The limits that keep multi_gpu.cu fit to paste and to read.
#include <algorithm>
#include <sstream>

#include "edit.h"
#include "transcript.h"

TEST(itIsShortNarrowAscii) {
    std::istringstream source(readFile(kRoot + "/multi_gpu.cu"));
    int lines = 0, early = 0;
    for (std::string line; std::getline(source, line); lines++) {
        context() = line;
        CHECK(line.size() <= 80);
        CHECK(std::all_of(line.begin(), line.end(),
                          [](char c) { return c >= ' ' && c <= '~'; }));
        if (lines < 100 && (line.find("void addPlain(") != std::string::npos ||
                            line == "    return shards;")) {
            early++;
        }
    }
    CHECK(early == 2 && lines <= 1500);
}
