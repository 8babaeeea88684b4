#include "junk_trials.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <optional>
#include <set>

#include "races.h"

namespace sim {

bool inTrial = false;

namespace {

// Repeated to fill a float, these are very low, zero, very high and NaN. No
// single one shows in every sum, minimum and maximum.
constexpr unsigned char kJunks[] = {kJunk, 0x00, 0x7F, 0xFF};

// Junk can make a loop endless. A trial that lasts so long shows nothing.
constexpr unsigned kTrialSeconds = 3;

constexpr size_t kPieceBytes = 256;

// Pieces of memory as they once were, by their addresses.
using Pieces = std::map<uintptr_t, std::string>;

bool blockIsJudged = false;
unsigned char trialJunk = kJunk;

// The global memory that this trial has touched, as it was before.
Pieces& touchedInTrial() {
    static auto& pieces = *new Pieces;
    return pieces;
}

void savePiece(Pieces& pieces, uintptr_t begin, size_t bytes) {
    pieces.try_emplace(begin, reinterpret_cast<const char*>(begin), bytes);
}

// Trials are slow, and a right kernel may read junk in every block. So of a
// kernel's blocks that do, only the 1st, 2nd, 4th, 8th and so on are tried. The
// last blocks of launches are counted apart, since most mistakes are there.
bool isDueForTrial(const Launch& launch) {
    static auto& counts = *new std::map<std::pair<ThreadLoop, bool>, size_t>;
    const bool last = blockIdx.x + 1 == gridDim.x &&
                      blockIdx.y + 1 == gridDim.y &&
                      blockIdx.z + 1 == gridDim.z;
    const size_t count = ++counts[{launch.kernel.loop, last}];
    return (count & (count - 1)) == 0;
}

// A child has a copy of all memory but this: see ../runtime/variables.cpp.
Pieces saveDeviceVariables() {
    Pieces pieces;
    for (const Allocation* a : allAllocations()) {
        if (a->symbol != nullptr) {
            savePiece(pieces, a->begin, a->end - a->begin);
        }
    }
    return pieces;
}

void restorePieces(const Pieces& pieces) {
    for (const auto& [begin, bytes] : pieces) {
        std::memcpy(reinterpret_cast<void*>(begin), bytes.data(), bytes.size());
    }
}

void becomeTrial(unsigned char junk, int output) {
    inTrial = true;
    trialJunk = junk;
    seekingRaces = false;
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    std::signal(SIGALRM, SIG_DFL);
    alarm(kTrialSeconds);
}

// All that a trial printed, if it came to an end.
std::optional<std::string> resultsOf(pid_t trial, int output) {
    int status = 0;
    if (trial < 0 || TEMP_FAILURE_RETRY(waitpid(trial, &status, 0)) != trial ||
        !WIFEXITED(status)) {
        return std::nullopt;
    }
    std::string results(size_t(lseek(output, 0, SEEK_END)), '\0');
    if (pread(output, results.data(), results.size(), 0) < 0) {
        return std::nullopt;
    }
    return results;
}

// Each trial returns from here too, with false, and goes on with the block.
bool trialsDiffer() {
    const Pieces variables = saveDeviceVariables();
    std::set<std::string> different;
    std::fflush(nullptr);
    for (const unsigned char junk : kJunks) {
        const int output = memfd_create("trial", MFD_CLOEXEC);
        const pid_t trial = output < 0 ? -1 : fork();
        if (trial == 0) {
            becomeTrial(junk, output);
            return false;
        }
        if (const auto results = resultsOf(trial, output)) {
            different.insert(*results);
        }
        close(output);
        restorePieces(variables);
    }
    return different.size() > 1;
}

// To copy junk is no mistake, so every kind of it counts as the same value.
int valueOrJunk(unsigned char byte) {
    return std::memchr(kJunks, byte, sizeof kJunks) != nullptr ? kJunk : byte;
}

void printChangedBytes() {
    for (const auto& [begin, before] : touchedInTrial()) {
        const auto* now = reinterpret_cast<const unsigned char*>(begin);
        for (size_t k = 0; k < before.size(); k++) {
            if (valueOrJunk(now[k]) != valueOrJunk(before[k])) {
                std::printf("%zx %d\n", size_t(begin + k), valueOrJunk(now[k]));
            }
        }
    }
}

}  // namespace

bool junkChangesResults(const Launch& launch, Allocation& shared,
                        const Access& read) {
    const bool differ = !std::exchange(blockIsJudged, true) &&
                        isDueForTrial(launch) && trialsDiffer();
    if (inTrial) {
        std::memset(reinterpret_cast<void*>(read.at), trialJunk, read.bytes);
        shared.trails[kWrite].add(read.at, read.bytes);
    }
    return differ;
}

// Reads count too: see hidden_stores.h.
void noteTrialAccess(const Allocation& a, const Access& access) {
    if (a.space == Space::kShared) {
        return;
    }
    for (uintptr_t begin = access.at - (access.at - a.begin) % kPieceBytes;
         begin < access.at + access.bytes; begin += kPieceBytes) {
        savePiece(touchedInTrial(), begin,
                  std::min(kPieceBytes, size_t(a.end - begin)));
    }
}

void endBlockOfTrials() {
    blockIsJudged = false;
    if (inTrial) {
        printChangedBytes();
        std::fflush(stdout);
        std::_Exit(0);
    }
}

}  // namespace sim
