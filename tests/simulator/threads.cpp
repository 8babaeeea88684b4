// A worker runs threads in a plain loop on its own stack. When one reaches a
// barrier the worker parks there, and another carries on with the rest of the
// block. So a kernel without barriers needs one worker and no switching.
#include "threads.h"

#include <ucontext.h>

#include <cstring>

#include "memory.h"

__thread uint3 threadIdx, blockIdx, blockDim, gridDim;
__thread const uint3 *sim::nextThread, *sim::lastThread;

// The linker defines these.
extern "C" {
[[gnu::weak]] extern char __start_sim_shared[], __stop_sim_shared[];
extern char __executable_start[], _end[];
}

// The optimiser must assume that a switch of stacks can change anything.
#if __has_attribute(noipa)
#define SIM_OPAQUE [[gnu::noipa]]
#else
#define SIM_OPAQUE [[gnu::noinline]]
#endif

namespace sim {
namespace {

constexpr size_t kMaxWorkers = 1024;
constexpr size_t kStackBytes =
    64 * 1024 + 64;  // staggered, for the cache's sake

struct Context {
    void* jump[5];
    bool begun;
};

alignas(64) char stacks[kMaxWorkers][kStackBytes];
Context scheduler = {{}, true};
Context workers[kMaxWorkers];
ucontext_t entry;

struct Grid {
    void (*run)(void*, bool);
    void* closure;
    bool watched;
    size_t worker;   // the one that is running
    size_t arrived;  // those now at the barrier
    int barrierLine;
    bool abandoned, mismatched;
} grid;
uint3 orders[2][kMaxWorkers];  // a block's threads, forwards and backwards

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

SIM_UNWATCHED void work() {
    for (;;) {
        grid.run(grid.closure, grid.watched);
        switchContext(workers[grid.worker], scheduler);
    }
}

void resume(size_t worker) {
    if (!workers[worker].begun) {
        getcontext(&entry);
        entry.uc_stack = {stacks[worker], 0, kStackBytes};
        makecontext(&entry, work, 0);
    }
    grid.worker = worker;
    switchContext(scheduler, workers[worker]);
}

uint3 indexOf(size_t linear, dim3 size) {
    return {unsigned(linear % size.x), unsigned(linear / size.x % size.y),
            unsigned(linear / size.x / size.y)};
}

void runBlock(const uint3* order, size_t count) {
    if (char* shared = __start_sim_shared) {
        std::memset(shared, kJunk,
                    uintptr_t(__stop_sim_shared) - uintptr_t(shared));
    }
    nextThread = order;
    lastThread = order + count;
    grid.arrived = 0;
    for (size_t worker = 0; nextThread != lastThread && !grid.abandoned;
         worker++) {
        resume(worker);
    }
    while (grid.arrived > 0 && !grid.abandoned) {
        if (grid.arrived < count || grid.mismatched) {  // L5
            grid.mismatched = grid.abandoned = true;
        }
        grid.arrived = 0;
        for (size_t worker = 0; worker < count && !grid.abandoned; worker++) {
            resume(worker);
        }
    }
}

}  // namespace

void runGrid(const Launch& shape, const Body& body, bool watched) {
    gridDim = {shape.grid.x, shape.grid.y, shape.grid.z};
    blockDim = {shape.block.x, shape.block.y, shape.block.z};
    const size_t blocks = size_t(gridDim.x) * gridDim.y * gridDim.z;
    const size_t count = size_t(blockDim.x) * blockDim.y * blockDim.z;
    for (size_t thread = 0; thread < count; thread++) {
        orders[0][thread] = orders[1][count - 1 - thread] =
            indexOf(thread, shape.block);
    }
    grid = {body.run, body.closure.get(), watched, 0, 0, 0, false, false};
    for (size_t block = 0; block < blocks && !grid.abandoned; block++) {
        blockIdx = indexOf(block, shape.grid);
        runBlock(orders[block % 2], count);  // no order is promised, so vary it
    }
}

void abandonGrid() {
    grid.abandoned = true;
    switchContext(workers[grid.worker], scheduler);
}

int brokenBarrier() {
    return grid.mismatched ? grid.barrierLine : 0;
}

SIM_UNWATCHED bool isThreadMemory(uintptr_t address) {
    if (address >= uintptr_t(__executable_start) && address < uintptr_t(_end)) {
        return true;
    }
    // clang instruments these too.
    return address - uintptr_t(&threadIdx) < sizeof(uint3) ||
           address - uintptr_t(&blockIdx) < sizeof(uint3) ||
           address - uintptr_t(&blockDim) < sizeof(uint3) ||
           address - uintptr_t(&gridDim) < sizeof(uint3);
}

}  // namespace sim

SIM_UNWATCHED void __syncthreads(int line) {
    using sim::grid;
    grid.mismatched |= grid.arrived++ > 0 && grid.barrierLine != line;
    grid.barrierLine = line;
    const uint3 me = threadIdx;
    sim::switchContext(sim::workers[grid.worker], sim::scheduler);
    threadIdx = me;
}
