// Variables that live on a device: see ../include/sim_variables.h.
//
// A __device__ or __constant__ variable has a copy on each device, but one
// address in the program. That address is a window, through which the running
// kernel sees its own device's copy.
#pragma once

#include "../device/threads.h"
#include "memory.h"

namespace sim {

// Before a kernel runs.
void prepareVariables(int device, const Launch& launch);

// Whether it is the memory of the `extern __shared__` arrays.
bool isDynamicShared(const Allocation& a);

// Before each block. Blocks run one after another, so one copy serves them all.
void spoilSharedMemory();

Allocation& copyOn(const Allocation& window, int device);

// The memory that a symbol stands for on a device, or null if it is no symbol.
Allocation* findSymbol(Symbol symbol, int device);

// Gives a device's copies their first values again.
void resetVariables(int device);

}  // namespace sim
