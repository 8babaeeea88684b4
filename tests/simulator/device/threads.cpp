// A worker runs threads in a plain loop on its own stack. When one must wait
// for others the worker parks there, and another carries on with the rest of
// the block. So a kernel without barriers needs one worker and no switching.
#include "threads.h"

#include <link.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../runtime/variables.h"
#include "hidden_stores.h"
#include "junk_trials.h"
#include "races.h"
#include "warp.h"

__thread uint3 threadIdx, blockIdx;
__thread dim3 blockDim, gridDim;
__thread const uint3 *sim::nextThread, *sim::lastThread;
__thread sim::ArgumentBytes sim::argumentBytes;
__thread sim::Mode sim::mode;

// The linker defines these.
extern "C" char __executable_start[], _end[];

// The optimiser must assume that a switch of stacks can change anything.
#if __has_attribute(noipa)
#define SIM_OPAQUE [[gnu::noipa]]
#else
#define SIM_OPAQUE [[gnu::noinline]]
#endif

namespace sim {
namespace {

constexpr size_t kMaxThreads = 1024;
// A GPU allows a thread 512 KiB. The odd size staggers them for the cache.
constexpr size_t kStackBytes = 576 * 1024 + 64;
// Unmapped, on both sides of the stacks, for an overflow or a bad index to hit.
constexpr size_t kMarginBytes = 64 << 20;

struct Context {
    void* jump[5];
    bool begun;
};

char* stacks = nullptr;
Context scheduler = {{}, true};
Context workers[kMaxThreads];
ucontext_t entry;

struct Grid {
    ThreadLoop loop;
    Mode how;
    size_t worker;  // the one that is running
    bool abandoned;
} grid;
uint3 orders[2][kMaxThreads];  // a block's threads, forwards and backwards
size_t workerOf[kMaxThreads];  // by thread, while it is parked

// The program's thread-local variables, for the host thread that runs the grid.
// A kernel's arguments and threadIdx are among them.
struct ThreadLocals {
    uintptr_t begin;
    size_t bytes;
} threadLocals;

struct Barrier {
    uint32_t lanes[kMaxThreads / 32];  // of each warp, those that are there
    unsigned threads, votes;
    int line, otherLine;
} gathering, passed;

// swapcontext makes a system call each time, and a block switches often.
SIM_OPAQUE SIM_UNWATCHED void jumpTo(Context& to) {
    if (!to.begun) {
        to.begun = true;
        setcontext(&entry);
    }
    __builtin_longjmp(to.jump, 1);
}

SIM_OPAQUE SIM_UNWATCHED void switchContext(Context& from, Context& to) {
    if (__builtin_setjmp(from.jump) == 0) {
        jumpTo(to);
    }
}

// It keeps nothing thread-local, since another host thread may resume it.
SIM_UNWATCHED void work() {
    for (;;) {
        grid.loop(grid.how == Mode::kWatching);
        switchContext(workers[grid.worker], scheduler);
    }
}

// The loader lists the program first.
int findThreadLocals(dl_phdr_info* image, size_t /*size*/, void* /*unused*/) {
    for (int k = 0; k < image->dlpi_phnum; k++) {
        if (image->dlpi_phdr[k].p_type == PT_TLS) {
            threadLocals = {uintptr_t(image->dlpi_tls_data),
                            image->dlpi_phdr[k].p_memsz};
        }
    }
    return 1;
}

void prepare(size_t worker) {
    if (stacks == nullptr) {
        constexpr size_t kBytes = kMaxThreads * kStackBytes;
        stacks = reserveAddresses(kBytes + 2 * kMarginBytes) + kMarginBytes;
        if (mprotect(stacks, kBytes, PROT_READ | PROT_WRITE) != 0) {
            refuse("this host has too little memory for a kernel's stacks");
        }
        madvise(stacks, kBytes, MADV_NOHUGEPAGE);
    }
    getcontext(&entry);
    entry.uc_stack = {stacks + worker * kStackBytes, 0, kStackBytes};
    makecontext(&entry, work, 0);
}

void resume(size_t worker) {
    if (grid.abandoned) {
        return;
    }
    if (!workers[worker].begun) {
        prepare(worker);
    }
    grid.worker = worker;
    mode = grid.how;
    switchContext(scheduler, workers[worker]);
    mode = Mode::kHost;
}

// L5. A GPU counts a thread that has returned as having arrived.
void passBarrier(size_t count, bool backwards) {
    constexpr char kCure[] =
        ". Every thread must reach the same barrier: move it out of any `if` "
        "or loop that only some threads enter, and do not return before it";
    passed = std::exchange(gathering, {});
    if (passed.otherLine != 0) {
        stop("L5", text("only part of a block reached the barrier at line %d, "
                        "and the rest reached another at line %d",
                        passed.line, passed.otherLine) +
                       kCure);
    }
    if (passed.threads < count) {
        warn("L5", text("only part of a block reached the barrier at line %d. "
                        "The other threads had already returned",
                        passed.line) +
                       kCure);
    }
    noteBarrier();
    for (size_t k = 0; k < count; k++) {
        const size_t thread = backwards ? count - 1 - k : k;
        if ((passed.lanes[thread / 32] >> thread % 32 & 1) != 0) {
            resume(workerOf[thread]);
        }
    }
}

void runBlock(size_t count, bool backwards) {
    nextThread = orders[int(backwards)];
    lastThread = nextThread + count;
    for (size_t worker = 0; nextThread != lastThread && !grid.abandoned;
         worker++) {
        resume(worker);
    }
    while (!grid.abandoned) {
        if (!releaseWarps(gathering.lanes)) {
            if (gathering.threads == 0) {
                return;
            }
            passBarrier(count, backwards);
        }
    }
}

SIM_UNWATCHED const Barrier& arrive(int vote, int line) {
    if (gathering.threads++ == 0) {
        gathering.line = line;
    } else if (line != gathering.line) {
        gathering.otherLine = line;
    }
    gathering.votes += unsigned(vote != 0);
    gathering.lanes[threadNumber() / 32] |= 1U << threadNumber() % 32;
    parkThread();
    return passed;
}

}  // namespace

uint3 indexOf(size_t number, dim3 size) {
    return {unsigned(number % size.x), unsigned(number / size.x % size.y),
            unsigned(number / size.x / size.y)};
}

void runGrid(const Launch& launch, Mode how) {
    dl_iterate_phdr(findThreadLocals, nullptr);
    gridDim = launch.grid;
    blockDim = launch.block;
    const size_t blocks = launch.blocks();
    const size_t count = size_t(blockDim.x) * blockDim.y * blockDim.z;
    for (size_t thread = 0; thread < count; thread++) {
        orders[0][thread] = orders[1][count - 1 - thread] =
            indexOf(thread, blockDim);
    }
    launch.arguments.copy(argumentBytes.bytes, launch.arguments.size());
    grid = {launch.kernel.loop, how, 0, false};
    for (size_t block = 0; block < blocks && !grid.abandoned; block++) {
        blockIdx = indexOf(block, gridDim);
        spoilSharedMemory();
        if (how == Mode::kWatching) {
            beginBlock(block);
        }
        runBlock(count, block % 2 == 1);  // no order is promised, so vary it
        endBlockOfTrials();
        endTurn();
        findHiddenStores(grid.abandoned || block + 1 == blocks);
    }
}

void abandonGrid() {
    grid.abandoned = true;
    switchContext(workers[grid.worker], scheduler);
}

SIM_UNWATCHED void parkThread() {
    const uint3 me = threadIdx;
    workerOf[threadNumber()] = grid.worker;
    switchContext(workers[grid.worker], scheduler);
    threadIdx = me;
}

void resumeThread(unsigned number) {
    resume(workerOf[number]);
}

SIM_UNWATCHED bool isThreadMemory(uintptr_t address) {
    return address - uintptr_t(stacks) - grid.worker * kStackBytes <
               kStackBytes ||
           address - threadLocals.begin < threadLocals.bytes ||
           (address >= uintptr_t(__executable_start) &&
            address < uintptr_t(_end));
}

bool isNearStacks(uintptr_t address) {
    return address - uintptr_t(stacks) + kMarginBytes <
           kMaxThreads * kStackBytes + 2 * kMarginBytes;
}

}  // namespace sim

void __syncthreads(int line) {
    sim::arrive(0, line);
}

int __syncthreads_count(int vote, int line) {
    return int(sim::arrive(vote, line).votes);
}

int __syncthreads_and(int vote, int line) {
    return int(sim::arrive(int(vote == 0), line).votes == 0);
}

int __syncthreads_or(int vote, int line) {
    return int(sim::arrive(vote, line).votes > 0);
}
