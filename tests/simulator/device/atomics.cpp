// Threads change places only where they meet, so a plain update is atomic.
#include "access.h"
#include "quick_path.h"

namespace {

[[gnu::noinline]] void watchAtomic(void* address, size_t bytes,
                                   sim::Atomic kind, void* code) {
    if (sim::mode == sim::Mode::kWatching &&
        !sim::watchQuickly(uintptr_t(address), bytes, sim::kAtomic, bytes)) {
        sim::checkAtomic(
            {uintptr_t(address), bytes, sim::kAtomic, uintptr_t(code)}, kind);
    }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define SIM_ONE_ATOMIC(name, T, result, kind)              \
    T name(T* address, T value) {                          \
        watchAtomic(address, sizeof(T), sim::Atomic::kind, \
                    __builtin_return_address(0));          \
        const T old = *address;                            \
        *address = result;                                 \
        return old;                                        \
    }
#define SIM_DEFINE_ATOMIC(name, T, result, kind)  \
    SIM_ONE_ATOMIC(name, T, result, kind)         \
    SIM_ONE_ATOMIC(name##_block, T, result, kind) \
    SIM_ONE_ATOMIC(name##_system, T, result, kind)
SIM_ATOMICS(SIM_DEFINE_ATOMIC)

#define SIM_ONE_SWAP(name, T)                                    \
    T name(T* address, T expected, T value) {                    \
        watchAtomic(address, sizeof(T), sim::Atomic::kHandsOver, \
                    __builtin_return_address(0));                \
        const T old = *address;                                  \
        *address = old == expected ? value : old;                \
        return old;                                              \
    }
#define SIM_DEFINE_SWAP(T)           \
    SIM_ONE_SWAP(atomicCAS, T)       \
    SIM_ONE_SWAP(atomicCAS_block, T) \
    SIM_ONE_SWAP(atomicCAS_system, T)
SIM_SWAPS(SIM_DEFINE_SWAP)
// NOLINTEND(bugprone-macro-parentheses)

void __threadfence() {
    if (sim::mode == sim::Mode::kWatching) {
        sim::noteFence();
    }
}
