// Shuffles, votes and the other meetings of a warp's threads.
#pragma once

#include "device_functions.h"

namespace sim {

enum class Shuffle { kIndex, kUp, kDown, kXor };

unsigned long long shuffleBits(Shuffle kind, unsigned mask,
                               unsigned long long bits, int operand, int width,
                               int line);

template <class T>
T shuffle(Shuffle kind, unsigned mask, T value, int operand, int width,
          int line) {
    static_assert(sizeof(T) <= 8, "a shuffle moves one number");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = shuffleBits(kind, mask, bits, operand, width, line);
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

}  // namespace sim

// The plus promotes a type narrower than int, as CUDA's overloads do.
#define SIM_SHUFFLE(name, kind)                                                \
    template <class T>                                                         \
    auto name(unsigned mask, T value, int operand, int width = 32, SIM_LINE) { \
        return sim::shuffle(sim::Shuffle::kind, mask, +value, operand, width,  \
                            line);                                             \
    }
SIM_SHUFFLE(__shfl_sync, kIndex)
SIM_SHUFFLE(__shfl_up_sync, kUp)
SIM_SHUFFLE(__shfl_down_sync, kDown)
SIM_SHUFFLE(__shfl_xor_sync, kXor)

void __syncwarp(unsigned mask = 0xFFFFFFFF, SIM_LINE);
unsigned __activemask(SIM_LINE);
unsigned __ballot_sync(unsigned mask, int vote, SIM_LINE);
int __any_sync(unsigned mask, int vote, SIM_LINE);
int __all_sync(unsigned mask, int vote, SIM_LINE);

namespace sim {
unsigned matchBits(unsigned mask, unsigned long long bits, int line);
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value, SIM_LINE) {
    static_assert(sizeof(T) <= 8, "a match compares one number");
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return sim::matchBits(mask, bits, line);
}
