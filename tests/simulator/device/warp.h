// The meetings of a warp's threads: shuffles, votes and __syncwarp.
#pragma once

#include <cstdint>

namespace sim {

// For the scheduler, once every thread of a block is parked or finished: lets
// threads that have met go on. False if none is waiting for its warp.
// `atBarrier` has, for each warp, the lanes that wait at __syncthreads.
bool releaseWarps(const uint32_t* atBarrier);

}  // namespace sim
