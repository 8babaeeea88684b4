// tests/simulator/nvcc turns the launch syntax into
//     sim::Kernel<name>{} << sim::Launch(grid, block, shared,
//     stream)(arguments)
// and this header gives that its meaning.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <tuple>

#include "sim_device.h"

struct CUstream_st;

namespace sim {

// The threads of the running block that have not begun.
extern __thread const uint3 *nextThread, *lastThread;

// A kernel with its arguments bound. `run` takes those threads in turn.
struct Body {
    void (*kernel)();
    std::string arguments;  // their bytes, to tell one launch from another
    std::shared_ptr<void> closure;
    void (*run)(void* closure, bool watched);
};

struct Launch {
    Launch(dim3 blocks, dim3 threads, size_t shared = 0,
           CUstream_st* on = nullptr, int at = __builtin_LINE())
        : grid(blocks),
          block(threads),
          sharedBytes(shared),
          stream(on),
          line(at) {}

    template <class... Arguments>
    std::pair<Launch, std::tuple<Arguments...>> operator()(
        Arguments... values) const {
        return {*this, {values...}};
    }

    dim3 grid, block;
    size_t sharedBytes;
    CUstream_st* stream;
    int line;
};

void launch(const Launch& shape, const Body& body);

template <auto kFunction, class Type = decltype(kFunction)>
struct Kernel;

template <auto kFunction, class... Parameters>
struct Kernel<kFunction, void (*)(Parameters...)> {
    static Body bind(Parameters... values) {
        std::string bytes;
        (bytes.append(reinterpret_cast<const char*>(&values), sizeof values),
         ...);
        // Called through a pointer, a kernel keeps its instrumentation. Called
        // by name, it is inlined here, and loses it.
        auto loop = [=](bool watched) SIM_UNWATCHED {
            const volatile auto pointer = kFunction;
            while (nextThread != lastThread) {
                threadIdx = *nextThread++;
                watched ? pointer(values...) : kFunction(values...);
            }
        };
        using Loop = decltype(loop);
        return {reinterpret_cast<void (*)()>(kFunction), bytes,
                std::make_shared<Loop>(loop),
                [](void* closure, bool watched)
                    SIM_UNWATCHED { (*static_cast<Loop*>(closure))(watched); }};
    }

    template <class Arguments>
    void operator<<(const std::pair<Launch, Arguments>& call) const {
        launch(call.first, std::apply(bind, call.second));
    }
};

}  // namespace sim
