// Edited copies of multi_gpu.cu, built for the simulator.
#pragma once

#include <string>

std::string readFile(const std::string& path);

// A temporary folder.
struct Scratch {
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    std::string path;
};

// Replaces the first `before` in the named function.
struct Edit {
    std::string function, before, after;
};

// An edit that no longer applies fails the test.
std::string editedSource(const Edit& edit);

struct Mutant {
    Mutant(const Edit& edit, const std::string& flags)
        : Mutant(editedSource(edit), flags) {}
    Mutant(const std::string& source, const std::string& flags);
    Scratch scratch;
    std::string program = scratch.path + "/lesson";
};
