// For tests that build against both the simulator and the real runtime.
#pragma once

#include <cuda_runtime.h>

#include "check.h"

#define OK(call) CHECK((call) == cudaSuccess)

// Describes the machine to the simulator, strict unless it says otherwise. Real
// hardware ignores it.
inline void simulate(const char* machine) {
    setenv("SIM_MACHINE", (std::string("strict=yes ") + machine).c_str(), 1);
}

inline void needGpus(int wanted) {
    int count = 0;
    cudaGetDeviceCount(&count);
    if (count < wanted) {
        skip(wanted == 1 ? "no GPU" : "fewer than two GPUs");
    }
}

// Whether the simulator stops the mistake, with a rule that begins with
// `words`.
inline bool stops(const std::string& words,
                  const std::function<void()>& mistake) {
    const Outcome outcome = inChild(mistake);
    context() = outcome.text;
    return outcome.code == 4 &&
           outcome.has("RESULT: FAIL | simulator: rule " + words);
}

inline int runCudaCases(int argc, char** argv) {
    simulate("");
#ifdef SIMULATED_CUDA
    unsetenv("CUDA_VISIBLE_DEVICES");
#endif
    return runCases(argc, argv);
}
