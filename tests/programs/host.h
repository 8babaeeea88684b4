// What the host does meanwhile: threads, polling, clocks and host functions.
#pragma once

#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "array.h"

// Many rounds, so that two threads which run this are in the runtime together.
inline void workOn(int device) {
    OK(cudaSetDevice(device));
    const Array x(64);
    for (int round = 1; round <= 50; round++) {
        int current = -1;
        addTo<<<2, 32>>>(x.d, device + 1);
        std::this_thread::yield();
        OK(cudaGetDevice(&current));
        CHECK(current == device && x.read() == Ints(64, round * (device + 1)));
    }
}

TEST(O1_E1_eachThreadHasItsOwnDeviceAndLastError) {
    needGpus(2);
    OK(cudaSetDevice(1));
    CHECK(cudaSetDevice(99) == cudaErrorInvalidDevice);
    std::thread other(workOn, 1);
    std::thread([] {
        int current = -1;
        OK(cudaGetDevice(&current));
        CHECK(current == 0);
        workOn(0);
    }).join();
    other.join();
    int current = -1;
    OK(cudaGetDevice(&current));
    CHECK(current == 1 && cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST(O1_anOpenMpThreadForEachDevice) {
#if !defined(_OPENMP) && !defined(SIMULATED_CUDA)
    skip("built without OpenMP");
#endif
    needGpus(2);
    std::thread::id threads[2];
#pragma omp parallel for num_threads(2)
    for (int device = 0; device < 2; device++) {
        threads[device] = std::this_thread::get_id();
        workOn(device);
    }
    CHECK(threads[0] != threads[1]);
}

TEST(aHostPollsUntilTheWorkIsDone) {
    const Array x(1);
    cudaEvent_t done = nullptr;
    OK(cudaEventCreate(&done, cudaEventBlockingSync));
    addTo<<<1, 1>>>(x.d, 1);  // S12: loading it later might wait for the other
    dawdle<<<1, 1>>>(200);
    addTo<<<1, 1>>>(x.d, 1);
    OK(cudaEventRecord(done));
    long polls = 0, naps = 0;
    while (cudaEventQuery(done) == cudaErrorNotReady) {
        polls++;
    }
    dawdle<<<1, 1>>>(200);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        naps++;
    }
    CHECK(polls > 0 && naps > 0 && x.read()[0] == 2);
    OK(cudaEventDestroy(done));
}

inline std::vector<double> readEveryClockMs() {
    timeval day = {};
    timespec steady = {};
    gettimeofday(&day, nullptr);
    clock_gettime(CLOCK_MONOTONIC, &steady);
    const std::chrono::duration<double, std::milli> fine =
        std::chrono::high_resolution_clock::now().time_since_epoch();
    return {double(day.tv_sec) * 1e3 + double(day.tv_usec) / 1e3,
            double(steady.tv_sec) * 1e3 + double(steady.tv_nsec) / 1e6,
            fine.count()};
}

TEST(everyHostClockCoversWhatTheEventsSaw) {
    needGpus(1);
    cudaEvent_t start = nullptr, stop = nullptr;
    float ms = 0;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    const std::vector<double> before = readEveryClockMs();
    OK(cudaEventRecord(start));
    dawdle<<<1, 1>>>(500);
    OK(cudaEventRecord(stop));
    OK(cudaEventSynchronize(stop));
    const std::vector<double> after = readEveryClockMs();
    OK(cudaEventElapsedTime(&ms, start, stop));
    for (size_t k = 0; k < before.size(); k++) {
        CHECK(ms > 300 && after[k] - before[k] > 0.99 * ms);
    }
    // This ends only if the clock also moves while the host alone works.
    while (readEveryClockMs()[1] < after[1] + 5) {
    }
    OK(cudaEventDestroy(start));
    OK(cudaEventDestroy(stop));
}

TEST(S14_aHostFunctionRunsInItsStreamsOrder) {
    needGpus(1);
    int* x = nullptr;
    static std::atomic<int> seen = 0;
    OK(cudaMallocHost(&x, sizeof(int)));
    *x = 1;
    addTo<<<1, 1>>>(x, 2);
    OK(cudaLaunchHostFunc(
        nullptr, [](void* p) { *static_cast<int*>(p) *= 10; }, x));
    addTo<<<1, 1>>>(x, 4);
    OK(cudaStreamAddCallback(
        nullptr,
        [](cudaStream_t, cudaError_t, void* p) {
            seen = *static_cast<int*>(p);
        },
        x, 0));
    while (seen == 0) {  // a wait that CUDA is not told of
        std::this_thread::yield();
    }
    OK(cudaDeviceSynchronize());
    CHECK(seen == 34);
    OK(cudaFreeHost(x));
}
