// A kernel as queued work: the memory that it uses, and the time that takes.
#pragma once

#include <cuda_runtime.h>

#include "../device/threads.h"
#include "timeline.h"

namespace sim {

// Runs a kernel as `op` on `device`, and gives the op flows for the bytes that
// it moved.
void runKernel(const OpPtr& op, int device, const Launch& launch);

// Notes which of the host's allocations a queued kernel's arguments point into.
void noteArguments(const OpPtr& op, const Launch& launch);

}  // namespace sim
