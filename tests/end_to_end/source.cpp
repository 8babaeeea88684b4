// What keeps multi_gpu.cu fit to paste, and its first chapter fit to read
// alone.
#include <algorithm>
#include <sstream>

#include "files.h"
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

TEST(theAnswerComesAfterTheReadingAndTheHints) {
    const std::string part = firstPart(lessonSource());
    CHECK(part.find("you can stop reading here.\n\n// ==== 4. ") <
          part.find("Hint 1"));
    CHECK(part.find("count[1] =") > part.find("Hint 2"));
}

TEST(theFirstChapterIsPlain) {
    const std::string chapter = firstChapter(lessonSource());
    for (const char* banned : {"](", "template", "auto "}) {
        context() = banned;
        CHECK(chapter.find(banned) == std::string::npos);
    }
    for (const char* word :
         {"cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost", "vectorAdd<<<"}) {
        context() = word;
        CHECK(chapter.find(word) != std::string::npos);
    }
}

// One loop starts the devices' clocks, and one call reads them.
TEST(thereIsOneLoopAndOneClock) {
    const std::string source = lessonSource();
    for (const char* call :
         {"cudaEventRecord(s.start", "CUDA_CHECK(cudaEventElapsedTime("}) {
        context() = call;
        CHECK(source.find(call) == source.rfind(call));
        CHECK(firstChapter(source).find(call) != std::string::npos);
    }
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
