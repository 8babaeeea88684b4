// Copies and fills as queued work. The bytes land when the op finishes, and not
// before.
#pragma once

#include "memory.h"
#include "runtime.h"

namespace sim {

constexpr double kCopyLatencyMs = 0.002;

// One end of a copy: `height` rows of `width` bytes, `pitch` apart.
struct End {
    End(const void* pointer, size_t size) : End(pointer, size, size, 1) {}
    End(const void* pointer, size_t step, size_t size, size_t rows)
        : at(uintptr_t(pointer)),
          pitch(step),
          width(size),
          height(rows),
          owner(allocationAt(at)) {}

    size_t bytes() const { return width * height; }
    bool pageable() const { return owner == nullptr; }
    bool managed() const {
        return !pageable() && owner->space == Space::kManaged;
    }
    int place() const {
        return pageable() || owner->space == Space::kPinned ? kHost
                                                            : owner->device;
    }
    char* row(size_t k) const {
        return reinterpret_cast<char*>(at + k * pitch);
    }
    ByteSet byteSet() const {
        return ByteSet::ofRows(at, pitch, width, height);
    }
    bool valid() const;

    uintptr_t at;
    size_t pitch, width, height;
    Allocation* owner;
};

struct Copy {
    End to, from;
    cudaMemcpyKind kind;
    bool blocking;  // whether the call is one without Async in its name
    std::set<int> devices = {};  // any that it names
};

// Fails the call in progress unless the runtime can use all of these bytes.
cudaError_t checkEnd(const End& end);

// For an end in host memory that should be a device's. If it holds a pointer to
// a device's memory, this is a sentence that says so. If not, it is
// `otherwise`.
std::string adviceOnHostEnd(const End& end, const std::string& otherwise);

cudaError_t queueCopy(const Copy& c, cudaStream_t handle);
cudaError_t queueSet(const End& to, int byte, cudaStream_t handle,
                     bool blocking);

}  // namespace sim
