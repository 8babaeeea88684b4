// As on a real machine with no profiler attached, these do nothing.
#pragma once

#include "driver_types.h"

cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
