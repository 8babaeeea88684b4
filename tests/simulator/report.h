// How the simulator speaks when a program breaks a rule of tests/contract.md.
#pragma once

#include <string>

namespace sim {

constexpr int kExitBadSetUp = 2;
constexpr int kExitBrokenRule = 4;

[[gnu::format(printf, 1, 2)]] std::string text(const char* pattern, ...);

// For a mistake that hardware reports: the error code tells the program, and
// this tells the person why.
void explainRule(const char* rule, const std::string& what);

// For a mistake that hardware may pass over in silence.
[[noreturn]] void stop(const char* rule, const std::string& what);

// For a machine that cannot be simulated.
[[noreturn]] void refuse(const std::string& what);

}  // namespace sim
