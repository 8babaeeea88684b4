// Judges the host's own loads and stores in memory that CUDA knows of.
#pragma once

#include "memory.h"

namespace sim {

void checkHostAccess(Allocation& a, uintptr_t at, size_t bytes, Touch touch,
                     uintptr_t code);

}  // namespace sim
