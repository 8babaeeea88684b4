// Runs a kernel's threads, one at a time, with working barriers.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace sim {

// Returns when every thread has finished, or when one calls abandonGrid.
void runGrid(const Launch& shape, const Body& body, bool watched);
void abandonGrid();

// The line of a barrier that part of a block missed in the last grid, or 0.
int brokenBarrier();

// Whether an address is on a thread's stack or in the program's own image,
// which holds shared memory and constants.
bool isThreadMemory(uintptr_t address);

}  // namespace sim
