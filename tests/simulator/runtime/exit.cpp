// What is checked when a program ends well.
#include "machine.h"
#include "memory.h"
#include "runtime.h"

namespace sim {
namespace {

std::vector<std::string> findLeaks() {
    std::vector<std::string> leaks;
    for (const Allocation* a : allAllocations()) {
        if (!a->freed && !a->retired && a->variable == nullptr &&
            a->space != Space::kShared) {
            leaks.push_back(a->describe() + " was never freed");
        }
    }
    for (const auto& [handle, stream] : runtime().streams) {
        if (!stream.destroyed && stream.kind == Stream::kCreated) {
            leaks.push_back("the stream from " + stream.site.describe());
        }
    }
    for (const auto& [handle, event] : runtime().events) {
        if (!event.destroyed) {
            leaks.push_back("the event from " + event.site.describe());
        }
    }
    return leaks;
}

void checkAtExit(int status, void* /*unused*/) {
    const Lock lock;
    if (status != 0 || stickyError() != cudaSuccess || runtime().calls == 0) {
        return;
    }
    for (const Injection& each : machine().injections) {
        if (!each.applied) {
            std::fprintf(stderr, "simulator: fail=%s matched no call\n",
                         each.name.c_str());
        }
    }
    const std::vector<std::string> leaks = findLeaks();
    if (!leaks.empty()) {
        warn("M3",
             "a leak: " + leaks[0] +
                 (leaks.size() > 1 ? text(", and %zu more", leaks.size() - 1)
                                   : ""));
    }
}

// First in, so last out: the program's own globals may free things as they end.
[[gnu::constructor(101)]] void arrangeCheckAtExit() {
    on_exit(checkAtExit, nullptr);
}

}  // namespace
}  // namespace sim
