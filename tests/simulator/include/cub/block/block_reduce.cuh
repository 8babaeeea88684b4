// A small stand-in for CUB's BlockReduce, with the same promise: every thread
// of the block must call it, and only thread 0's answer means anything.
#pragma once

#include <cuda_runtime.h>

namespace cub {

template <class T, int kBlockThreads>
class BlockReduce {
public:
    struct TempStorage {
        T values[kBlockThreads];
    };

    explicit BlockReduce(TempStorage& shared) : storage(shared) {}

    T Sum(T value) {
        storage.values[threadIdx.x] = value;
        __syncthreads();
        if (threadIdx.x != 0) {
            return value;
        }
        T total = 0;
        for (const T& each : storage.values) {
            total += each;
        }
        return total;
    }

private:
    TempStorage& storage;
};

}  // namespace cub
