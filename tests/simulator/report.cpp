#include "report.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace sim {
namespace {

[[noreturn]] void quit(const std::string& cause, int code) {
    std::printf("RESULT: FAIL | simulator: %s\n", cause.c_str());
    std::fflush(nullptr);
    std::_Exit(code);
}

}  // namespace

std::string text(const char* pattern, ...) {
    std::string result(400, '\0');
    va_list values;
    va_start(values, pattern);
    std::vsnprintf(result.data(), result.size(), pattern, values);
    va_end(values);
    return result.substr(0, result.find('\0'));
}

void explainRule(const char* rule, const std::string& what) {
    std::fprintf(stderr, "simulator: rule %s: %s\n", rule, what.c_str());
}

void stop(const char* rule, const std::string& what) {
    quit(text("rule %s: ", rule) + what, kExitBrokenRule);
}

void refuse(const std::string& what) {
    quit(what, kExitBadSetUp);
}

}  // namespace sim
