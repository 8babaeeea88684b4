// Watches every load and store that the program makes, on the host and in
// kernels. The compiler calls in here before each one: see
// tests/simulator/nvcc.
#pragma once

#include <cuda_runtime.h>

#include "memory.h"

namespace sim {

// What one launch did to one allocation, in one way.
struct Footprint {
    Allocation* allocation;
    Touch touch;
    Trail trail;
};

// O6: whether a kernel on `device` may touch the allocation.
bool reachable(const Allocation& a, int device);

// Runs a grid, checking each access. A fault becomes the sticky error, or stops
// the run, and is reported under the name `kernel`.
std::vector<Footprint> watchGrid(const std::string& kernel, int device,
                                 const Launch& shape, const Body& body);

// Runs a grid and checks nothing.
void replayGrid(const Launch& shape, const Body& body);

}  // namespace sim
