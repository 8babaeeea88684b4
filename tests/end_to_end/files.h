// Files and temporary folders.
#pragma once

#include <string>

// A file that cannot be read fails the test.
std::string readFile(const std::string& path);

// A temporary folder.
struct Scratch {
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    std::string path;
};
