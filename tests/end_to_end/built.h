// A source, built for the simulator in a temporary folder.
#pragma once

#include <string>

#include "files.h"

struct Built {
    explicit Built(const std::string& source, const std::string& flags = "-O0");
    Scratch scratch;
    std::string program = scratch.path + "/lesson";
};
