// What keeps multi_gpu.cu fit to paste, and its first chapter fit to read
// alone.
#include <algorithm>
#include <sstream>

#include "built.h"
#include "source_text.h"
#include "transcript.h"

TEST(itIsNarrowAscii) {
    std::istringstream source(lessonSource());
    for (std::string line; std::getline(source, line);) {
        context() = line;
        CHECK(line.size() <= 80);
        CHECK(std::all_of(line.begin(), line.end(),
                          [](char c) { return c >= ' ' && c <= '~'; }));
    }
}

TEST(theFirstChapterIsPlain) {
    const std::string chapter = firstChapter(lessonSource());
    for (const char* banned : {"std::function", "](", "template", "auto "}) {
        context() = banned;
        CHECK(chapter.find(banned) == std::string::npos);
    }
    for (const char* word :
         {"cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost", "vectorAdd<<<"}) {
        context() = word;
        CHECK(chapter.find(word) != std::string::npos);
    }
}

TEST(theFirstChapterRunsAlone) {
    const Built small(smallProgram(lessonSource()), "-O1");
    const auto add = [&](const std::string& gpus, const char* arguments) {
        return context() = shell("SIM_MACHINE='strict=yes gpus=" + gpus + "' " +
                                 quoted(small.program) + " " + arguments)
                               .text;
    };
    // 6 MB at 10 GB/s, and the first launch's loading of the kernel.
    CHECK(add("T4,T4", "1000003").rfind("0 wrong on 2 devices, last 0.", 0) ==
          0);
    CHECK(add("T4", "1001 0.3").rfind("0 wrong on 1 devices", 0) == 0);
    CHECK(add("T4,T4,T4", "2").rfind("0 wrong on 3 devices", 0) == 0);
}

TEST(anEditMustMatchInOnePlace) {
    CHECK(inChild([] { edited({{"no such text", ""}}); }).code == 1);
    CHECK(inChild([] { edited({{"cudaSetDevice", ""}}); }).code == 1);
}

TEST(theVersionIsTheSameEverywhere) {
    const std::string text = shell(quoted(kFast) + " --version").text;
    const std::string number = text.substr(10, text.size() - 11);
    CHECK(readFile(kRoot + "/CMakeLists.txt").find("VERSION " + number + " ") !=
          std::string::npos);
}
