// What is checked and said when a program ends.
#include <utility>

#include "../device/allowance.h"
#include "machine.h"
#include "memory.h"
#include "process.h"
#include "runtime.h"
#include "unwaited.h"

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
        if (stream.destroyedBy.empty() && stream.kind == Stream::kCreated) {
            leaks.push_back("the stream from " + stream.site.describe() +
                            " was never destroyed");
        }
    }
    for (const auto& [handle, event] : runtime().events) {
        if (event.destroyedBy.empty()) {
            leaks.push_back("the event from " + event.site.describe() +
                            " was never destroyed");
        }
    }
    return leaks;
}

// Kernels that the program never waited for may still hold a mistake. What they
// print is lost, as it is on a GPU.
void runWhatIsLeft() {
    if (unseenOps == 0) {
        return;
    }
    runtime().exiting = true;
    FILE* const output = std::exchange(stdout, std::fopen("/dev/null", "w"));
    for (int device = 0; isDevice(device); device++) {
        waitForDevice(device);
    }
    std::fclose(std::exchange(stdout, output));
}

void checkAtExit(int status, void* /*unused*/) {
    if (forkedAfterStart()) {
        return;  // the memory and the work are the parent's
    }
    const Lock lock;
    std::fflush(stdout);
    if (runtime().timeWasRead && machine().timesHost) {
        note("these times are simulated, not measured. They "
             "leave out caches, coalescing, occupancy and the cost of double "
             "precision. They count arithmetic only roughly. Host code runs "
             "slower here than in a real build");
    }
    notePartialSearches();
    if (status != 0) {
        return;
    }
    const std::vector<OpPtr> unwaited = unwaitedKernels();
    runWhatIsLeft();
    if (stickyError() != cudaSuccess || runtime().calls == 0) {
        return;
    }
    for (const OpPtr& kernel : unwaited) {
        warnOfUnwaited(*kernel, "the program ended");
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
                 (leaks.size() > 1 ? text(" (%zu leaks in all)", leaks.size())
                                   : ""));
    }
}

// First in, so last out: the program's own objects may free things as they end.
[[gnu::constructor(101)]] void arrangeCheckAtExit() {
    on_exit(checkAtExit, nullptr);
}

}  // namespace
}  // namespace sim
