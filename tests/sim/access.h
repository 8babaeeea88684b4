// Watches every load and store that the program makes, on the host and in
// kernels. The compiler calls in here before each one: see tests/sim/nvcc.
#pragma once

#include <cuda_runtime.h>

#include "timeline.h"

namespace sim {

// Runs a kernel as `op` on `device`, and gives the op a flow for the bytes that
// it moved. A fault becomes the sticky error, or stops the run.
void runWatched(const OpPtr& op, int device, const Launch& shape,
                const Body& body);

// Notes which of the host's allocations a queued kernel's arguments point into.
void noteArguments(const OpPtr& op, const Body& body);

}  // namespace sim
