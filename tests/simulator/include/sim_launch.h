// The meaning of a launch. As with nvcc, a kernel becomes a host function that
// queues its own body, so overloads, templates and default arguments just work:
//
//     __global__ void k(int* x) { BODY }
//         void k(int* x) { sim::launch("k", [=]() mutable { BODY }); }
//     k<<<grid, block>>>(x)
//         (sim::configure(file, line, grid, block), k(x))
#pragma once

#include <stddef.h>

#include <type_traits>

#include "device_functions.h"
#include "device_launch_parameters.h"

struct CUstream_st;

namespace sim {

// The threads of the running block that have not begun.
extern __thread const uint3 *nextThread, *lastThread;

// Takes those threads in turn.
using ThreadLoop = void (*)(const void* arguments, bool watched);

// The translator puts this before each runtime call, to name it in reports.
void callFrom(const char* file, int line);

void configure(const char* file, int line, dim3 grid, dim3 block,
               size_t sharedBytes = 0, CUstream_st* stream = nullptr);
void queueKernel(const char* name, ThreadLoop loop, const void* arguments,
                 size_t bytes);

// A body is always inlined, and is instrumented only if its caller is.
template <class Body, class Copy>
[[gnu::noinline]] void runWatched(Copy given) {
    Copy mine = given;  // a local can live in registers, where nothing watches it
    reinterpret_cast<Body&>(mine)();
}

// Each thread has its own arguments, copied bit by bit as a launch copies them.
template <class Body>
SIM_UNWATCHED void threadLoop(const void* arguments, bool watched) {
    struct alignas(Body) Bits {
        char bytes[sizeof(Body)];
    };
    using Copy =
        std::conditional_t<std::is_trivially_copyable_v<Body>, Body, Bits>;
    const Copy given = *static_cast<const Copy*>(arguments);
    while (watched && nextThread != lastThread) {
        threadIdx = *nextThread++;
        runWatched<Body>(given);
    }
    while (nextThread != lastThread) {
        threadIdx = *nextThread++;
        Copy mine = given;
        reinterpret_cast<Body&>(mine)();
    }
}

template <class Body>
void launch(const char* name, Body body) {
#if __has_builtin(__builtin_clear_padding)
    // So that the bytes of two like launches are equal.
    if constexpr (std::is_trivially_copyable_v<Body>) {
        __builtin_clear_padding(&body);
    }
#endif
    queueKernel(name, threadLoop<Body>, &body, sizeof body);
}

}  // namespace sim
