#include "edit.h"

#include <fstream>
#include <sstream>

#include "transcript.h"

std::string readFile(const std::string& path) {
    const std::ifstream file(path);
    verify(file.good(), path + " can be read", __FILE__, __LINE__);
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

Scratch::Scratch() : path(BUILD_DIR "/scratch-XXXXXX") {
    CHECK(mkdtemp(path.data()) != nullptr);
}

Scratch::~Scratch() {
    shell("rm -r " + quoted(path));
}

std::string editedSource(const Edit& edit) {
    std::string source = readFile(kRoot + "/multi_gpu.cu");
    context() = "the edit of " + edit.function + ": " + edit.before;
    // A definition is the one mention whose line begins in the margin.
    size_t begin = 0;
    do {
        begin = source.find(" " + edit.function + "(", begin + 1);
        CHECK(begin != std::string::npos);
    } while (std::string(" /").find(source[source.rfind('\n', begin) + 1]) !=
             std::string::npos);
    const size_t at = source.find(edit.before, begin);
    CHECK(at < source.find("\n}\n", begin));
    return source.replace(at, edit.before.size(), edit.after);
}

Mutant::Mutant(const std::string& source, const std::string& flags) {
    std::ofstream(program + ".cu") << source;
    const Outcome build =
        shell(quoted(kRoot + "/tests/simulator/nvcc") + " " + flags + " -o " +
              quoted(program) + " " + quoted(program + ".cu"));
    context() = build.text;
    CHECK(build.code == 0);
}
