// The test runner. Each case runs in a process of its own, a core to a case.
//
//     PROGRAM [WORD]    runs the cases whose "file.name" begins with WORD
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "child.h"

constexpr int kSkipped = 77;

struct Case {
    std::string name;
    std::function<void()> body;
};

inline std::vector<Case>& allCases() {
    static std::vector<Case> cases;
    return cases;
}

inline bool addCase(const std::string& file, const std::string& name,
                    const std::function<void()>& body) {
    const std::string base = file.substr(file.rfind('/') + 1);
    allCases().push_back({base.substr(0, base.find('.')) + "." + name, body});
    return true;
}

// Printed if a check fails: the last run, or the last random input.
inline std::string& context() {
    static std::string text;
    return text;
}

inline void verify(bool ok, const std::string& claim, const char* file,
                   int line) {
    if (!ok) {
        std::fprintf(stderr, "%s\n%s:%d: failed: %s\n", context().c_str(), file,
                     line, claim.c_str());
        std::fflush(nullptr);
        std::_Exit(1);
    }
}

inline void verifyNear(double got, double want, double margin,
                       const std::string& claim, const char* file, int line) {
    verify(
        std::abs(got - want) <= margin,
        claim + " is " + std::to_string(got) + ", not " + std::to_string(want),
        file, line);
}

[[noreturn]] inline void skip(const char* why) {
    std::printf("skipping: %s\n", why);
    std::fflush(nullptr);
    std::_Exit(kSkipped);
}

#define TEST(name)                                                  \
    static void name();                                             \
    static const bool name##Added = addCase(__FILE__, #name, name); \
    static void name()
#define CHECK(claim) verify((claim), #claim, __FILE__, __LINE__)
#define CHECK_NEAR(got, want, margin) \
    verifyNear((got), (want), (margin), #got, __FILE__, __LINE__)

inline int runCases(int argc, char** argv) {
    const std::string prefix = argc > 1 ? argv[1] : "";
    std::map<pid_t, std::string> running;
    std::map<std::string, int> totals;
    const auto reap = [&] {
        int status = 0;
        const pid_t child = wait(&status);
        const int code = exitCodeOf(status);
        const char* verdict = code == 0          ? "ok"
                              : code == kSkipped ? "skipped"
                                                 : "FAILED";
        std::printf("%-8s%s\n", verdict, running[child].c_str());
        totals[verdict]++;
        running.erase(child);
    };
    for (const Case& each : allCases()) {
        if (each.name.rfind(prefix, 0) != 0) {
            continue;
        }
        if (long(running.size()) >=
            std::min(sysconf(_SC_NPROCESSORS_ONLN), 4L)) {
            reap();
        }
        std::fflush(nullptr);
        const pid_t child = fork();
        if (child == 0) {
            each.body();
            std::exit(0);
        }
        running[child] = each.name;
    }
    while (!running.empty()) {
        reap();
    }
    std::printf("%d passed, %d failed, %d skipped\n", totals["ok"],
                totals["FAILED"], totals["skipped"]);
    if (totals["FAILED"] == 0 && totals["ok"] == 0 && totals["skipped"] > 0) {
        return kSkipped;
    }
    return totals["FAILED"] == 0 && totals["ok"] > 0 ? 0 : 1;
}
