// Many programs include the driver API's header and use none of it. None of it
// is simulated.
#pragma once

#include "driver_types.h"

#define CUDA_VERSION CUDART_VERSION
