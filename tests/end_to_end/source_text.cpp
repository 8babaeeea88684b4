#include "source_text.h"

#include <sstream>

#include "files.h"
#include "transcript.h"

namespace {

size_t onlyPlace(const std::string& source, const std::string& text) {
    const size_t at = source.find(text);
    verify(at != std::string::npos && at == source.rfind(text),
           "'" + text + "' matches in one place", __FILE__, __LINE__);
    return at;
}

}  // namespace

std::string lessonSource() {
    return readFile(kRoot + "/multi_gpu.cu");
}

std::string firstChapter(const std::string& source) {
    const size_t begin = onlyPlace(source, "// ==== 1. ");
    return source.substr(begin, onlyPlace(source, "// ==== 2. ") - begin);
}

std::string smallProgram(const std::string& source) {
    return firstChapter(source) + R"(
void cudaFailed(cudaError_t error, const char* call, int line) {
    printf("%s gave %s at line %d\n", call, cudaGetErrorName(error), line);
    exit(3);
}

int main(int argc, char** argv) {
    const size_t n = atol(argv[1]);
    std::optional<double> weight;
    if (argc > 2) {
        weight = atof(argv[2]);
    }
    const AddResult result =
        addOnEveryDevice(n, createShards(n, visibleDevices(), weight));
    printf("%zu wrong on %zu devices, last %.3f ms\n", result.mismatch.wrong,
           result.ms.size(), result.ms.back());
    return result.mismatch.wrong > 0;
}
)";
}

std::string edited(const std::vector<Edit>& edits, std::string source) {
    for (const Edit& edit : edits) {
        source.replace(onlyPlace(source, edit.before), edit.before.size(),
                       edit.after);
    }
    return source;
}

Edit editOfDiff(const std::string& diff) {
    Edit edit;
    std::istringstream lines(diff);
    for (std::string line; std::getline(lines, line);) {
        edit.before += line[0] != '+' ? line.substr(1) + "\n" : "";
        edit.after += line[0] != '-' ? line.substr(1) + "\n" : "";
    }
    return edit;
}

std::string withAnswer(const std::string& answer) {
    std::string source = lessonSource();
    const std::string opening = "// ---- worked answer: begin ----\n";
    const size_t begin = onlyPlace(source, opening) + opening.size();
    const size_t end = onlyPlace(source, "// ---- worked answer: end ----");
    return source.replace(begin, end - begin, answer + "\n");
}

std::string createShardsIn(const std::string& source) {
    const size_t begin = onlyPlace(source, "std::vector<Shard> createShards(");
    return source.substr(begin, source.find("\n}\n", begin) + 3 - begin);
}
