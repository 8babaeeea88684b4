// Errors that no simulated machine gives.
#pragma once

#include "lesson.h"

// The sanitizers never call the handler, so the test does.
TEST(aFullHeapEndsTheRunCleanly) {
    silence();
    string name = "multi_gpu", flag = "--version";
    char* argv[] = {name.data(), flag.data()};
    CHECK(exitOf([&] { lessonMain(2, argv); }) == 0);
    CHECK(exitOf(std::get_new_handler()) == 3);
}

// Here `exit` throws, which a signal's handler may not do. The suite
// wrong_answers has the real crashes.
TEST(aCrashNamesWhatWasBeingTried) {
    const Outcome outcome = printed([] {
        attempt(9, {0, 1}, std::nullopt);
        reportCrash(SIGSEGV);
    });
    CHECK(outcome.has("assert, with no weight and n = 9\nexit 1"));
}

TEST(anErrorOutsideTheTableStillNamesItsCall) {
    const Outcome outcome =
        printed([] { cudaFailed(cudaError_t(1234), "cudaOdd(x, y)", 56); });
    CHECK(outcome.has("cudaOdd gave unrecognized error code (1234) on device 0 "
                      "at line 56\nexit 3"));
    CHECK(outcome.has("nvidia-smi"));
}
