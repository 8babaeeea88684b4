// The runtime calls that allocate and free.
#include <cstring>

#include "machine.h"
#include "memory.h"
#include "report.h"
#include "runtime.h"

using namespace sim;

namespace {

cudaError_t allocateIn(Space space, const char* name, Result result,
                       size_t bytes, int line) {
    return call(name, line, Needs::kContext, [&] {
        size_t& free = card(runtime().device).freeBytes;
        if (space == Space::kManaged && machine().managed == "none") {
            return cudaErrorNotSupported;
        }
        if (space == Space::kManaged && bytes == 0) {  // M5
            return cudaErrorInvalidValue;
        }
        if (space == Space::kDevice && bytes > free) {  // E4
            return cudaErrorMemoryAllocation;
        }
        free -= space == Space::kDevice ? bytes : 0;
        const uintptr_t address =
            bytes == 0
                ? 0
                : allocate(space, runtime().device, bytes, line)->begin;  // M2
        std::memcpy(result.where, &address, sizeof address);
        return cudaSuccess;
    });
}

cudaError_t freeFrom(bool pinned, const char* name, void* memory, int line) {
    return call(name, line, Needs::kContext, [&] {
        if (memory == nullptr) {  // M3: only cudaFree promises to accept it
            return pinned ? cudaErrorInvalidValue : cudaSuccess;
        }
        Allocation* a = allocationAt(uintptr_t(memory));
        if (a == nullptr || a->freed || a->begin != uintptr_t(memory) ||
            pinned != (a->space == Space::kPinned)) {
            return cudaErrorInvalidValue;  // M3, M4
        }
        if (a->space == Space::kDevice) {
            requireOwner(a->device, name, line);
            card(a->device).freeBytes += a->end - a->begin;
        }
        holdHostForAll();  // a kernel's uses are known only once it has run
        const Use* use = unseenUse(*a, a->begin, a->end, kWrite);
        if (use != nullptr && runtime().sticky == cudaSuccess) {
            stop(
                "S8",
                text(
                    "a wait is missing: %s at line %d frees what is in use by ",
                    name, line) +
                    use->op->what);
        }
        release(*a);
        return cudaSuccess;
    });
}

}  // namespace

cudaError_t cudaMemGetInfo(size_t* free, size_t* total, int line) {
    return call(__func__, line, Needs::kContext, [&] {
        *free = card(runtime().device).freeBytes;
        *total = card(runtime().device).model.totalMiB << 20;
        return cudaSuccess;
    });
}

cudaError_t cudaMalloc(Result memory, size_t bytes, int line) {
    return allocateIn(Space::kDevice, __func__, memory, bytes, line);
}

cudaError_t cudaMallocHost(Result memory, size_t bytes, int line) {
    return allocateIn(Space::kPinned, __func__, memory, bytes, line);
}

cudaError_t cudaHostAlloc(Result memory, size_t bytes, unsigned /*flags*/,
                          int line) {
    return allocateIn(Space::kPinned, __func__, memory, bytes, line);
}

cudaError_t cudaMallocManaged(Result memory, size_t bytes, unsigned /*flags*/,
                              int line) {
    return allocateIn(Space::kManaged, __func__, memory, bytes, line);
}

cudaError_t cudaFree(void* memory, int line) {
    return freeFrom(false, __func__, memory, line);
}

cudaError_t cudaFreeHost(void* memory, int line) {
    return freeFrom(true, __func__, memory, line);
}
