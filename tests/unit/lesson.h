// multi_gpu.cu, whole, with its main renamed and its exit turned into a throw.
#pragma once

// Before the macros below, which must not reach into these.
#include <cub/block/block_reduce.cuh>

#include <cstdlib>
#include <exception>
#include <random>

#include "../support/check.h"

struct Exited {
    int code;
};

#define main lessonMain
#define exit(code) rethrow_exception(std::make_exception_ptr(Exited{code}))
#include "../../multi_gpu.cu"
#undef exit
#undef main

// The exit code that `body` ends the run with, or -1 if it returns.
inline int exitOf(const std::function<void()>& body) {
    try {
        body();
    } catch (const Exited& exited) {
        return exited.code;
    }
    return -1;
}

inline void silence() {
    CHECK(std::freopen("/dev/null", "w", stdout) != nullptr);
}

// Seeded, so that a failure repeats.
struct Dice {
    explicit Dice(unsigned seed) : engine(seed) {}
    std::mt19937_64 engine;
    size_t below(size_t limit) { return engine() % limit; }
    // From 1 to 1e11, with every size of number as likely as any other.
    size_t count() { return 1 + below(size_t(std::pow(10, 1 + below(11)))); }
};
