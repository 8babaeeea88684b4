#include "files.h"

#include <fstream>
#include <sstream>

#include "../support/check.h"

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
