// Where the running thread is in its launch.
#pragma once

#include "vector_types.h"

// Thread-local only because g++ does not instrument those.
extern __thread uint3 threadIdx, blockIdx;
extern __thread dim3 blockDim, gridDim;

constexpr int warpSize = 32;
