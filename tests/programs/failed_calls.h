// Simulator only: the one line that names a call which has failed.
#pragma once

#include "array.h"

// A failing call, the line that it is on, and words from its reason.
struct Failure {
    std::vector<std::string> words;
    int line;
    std::function<cudaError_t()> call;
};

// Things of device 0 and of device 1, for the calls to misuse. Device 0 is left
// current. The process ends without freeing them.
struct Things {
    void make() {
        for (const int device : {1, 0}) {
            OK(cudaSetDevice(device));
            OK(cudaStreamCreate(&stream[device]));
            OK(cudaEventCreate(&event[device]));
        }
        OK(cudaEventCreate(&untimed, cudaEventDisableTiming));
        OK(cudaMallocHost(&pinned, 16));
        memory = freshInts(4);
    }

    cudaStream_t stream[2] = {};
    cudaEvent_t event[2] = {}, untimed = nullptr;
    int *memory = nullptr, *pinned = nullptr, host[4] = {};
    float ms = 0;
};

#define FAILS(call, ...)                               \
    Failure {                                          \
        {__VA_ARGS__}, __LINE__, [] { return (call); } \
    }
#define LAUNCH_FAILS(configuration, ...)                             \
    FAILS((dawdle<<<SPREAD configuration>>>(0), cudaGetLastError()), \
          __VA_ARGS__)
#define SPREAD(...) __VA_ARGS__

static Things things;

// clang-format off
inline std::vector<Failure> everyKindOfFailure() {
    static Things& t = things;
    return {
        FAILS(cudaSetDevice(2), "O2", "no device 2", "gives 2"),
        FAILS(cudaDeviceCanAccessPeer(t.host, 0, -1), "O2", "no device -1"),
        FAILS(cudaMemcpyPeer(t.memory, 0, t.memory, 7, 4), "O2", "no device 7"),
        FAILS(cudaEventRecord(t.event[1]), "O4", "stream belongs to device 0", "while device 1 was current"),
        FAILS(cudaEventElapsedTime(&t.ms, t.event[0], t.event[1]), "O4", "devices 0 and 1"),
        FAILS(cudaEventElapsedTime(&t.ms, t.event[0], t.event[0]), "S11", "first event", "not been recorded"),
        FAILS((cudaEventRecord(t.event[0]), cudaEventElapsedTime(&t.ms, t.event[0], t.untimed)), "S10", "second event", "DisableTiming"),
        FAILS((cudaDeviceReset(), cudaStreamSynchronize(t.stream[0])), "O11", "destroyed by the cudaDeviceReset at line"),
        FAILS((cudaStreamDestroy(t.stream[0]), cudaMemsetAsync(t.memory, 0, 4, t.stream[0])), "O11", "destroyed by the cudaStreamDestroy"),
        FAILS((cudaEventDestroy(t.event[0]), cudaEventQuery(t.event[0])), "O11", "destroyed by the cudaEventDestroy"),
        FAILS(cudaEventRecord(nullptr), "O11", "event was never created"),
        FAILS(cudaStreamDestroy(nullptr), "O11", "default stream"),
        FAILS(cudaStreamCreateWithFlags(t.stream, 9), "E9", "flags"),
        FAILS(cudaMalloc(&t.memory, size_t(1) << 36), "E4", "68719476736 bytes", "device 0 has"),
        FAILS(cudaFree(t.host), "M3", "did not allocate"),
        FAILS(cudaFree(t.memory + 1), "M3", "not the start"),
        FAILS((cudaFree(t.memory), cudaFree(t.memory)), "M3", "already freed"),
        FAILS(cudaFree(t.pinned), "M4", "Use cudaFreeHost"),
        FAILS(cudaMemset(t.host, 0, 4), "O7", "use memset"),
        FAILS(cudaMemcpy(t.host, t.memory, 4, cudaMemcpyHostToDevice), "O7", "destination comes first"),
        FAILS(cudaMemcpy(t.host, freshInts(1), 8, cudaMemcpyDefault), "M3", "8 bytes from byte 0"),
        FAILS(cudaMemcpy2D(t.host, 4, t.memory, 4, 8, 2, cudaMemcpyDefault), "E9", "pitch of 4"),
        FAILS(cudaMemcpyToSymbol("x", t.host, 4), "M8", "in quotes"),
        FAILS(cudaMemPrefetchAsync(t.memory, 4, 0), "M7", "not to managed memory, and cudaDevAttrPageableMemoryAccess is 0"),
        FAILS(cudaHostUnregister(t.host), "M10", "cudaHostRegister"),
        FAILS(cudaDeviceEnablePeerAccess(1, 0), "P5", "cudaDeviceCanAccessPeer"),
        FAILS(cudaDeviceDisablePeerAccess(1), "P4", "has not enabled"),
        LAUNCH_FAILS((1, dim3(64, 64)), "the launch", "L1", "64 x 64 x 1"),
        LAUNCH_FAILS((100 / 256, 256), "L1", "at least 1 block"),
        LAUNCH_FAILS((1, dim3(1, 1, 65)), "L1", "1 x 1 x 65"),
        LAUNCH_FAILS((dim3(1, 65536), 1), "L1", "1 x 65536 x 1"),
        LAUNCH_FAILS((1, 1, 1 << 20), "L2", "shared memory"),
        LAUNCH_FAILS((1, 1, 0, t.stream[1]), "O3", "cudaSetDevice(1)")};
}
// clang-format on

TEST(aFailedCallGetsOneLineAndEvenAStrictRunGoesOn) {
    for (const Failure& failure : everyKindOfFailure()) {
        const Outcome outcome = tryOut([&failure] {
            things.make();
            std::puts(cudaGetErrorName(failure.call()));
            std::fflush(stdout);
            std::_Exit(0);
        });
        const size_t end = outcome.text.find('\n');
        const std::string name =
            outcome.text.substr(end + 1, outcome.text.size() - end - 2);
        CHECK(outcome.code == 0 && timesSaid("\n") == 2);
        CHECK(said(failure.words) &&
              said({"at line " + std::to_string(failure.line) +
                    " of failed_calls.h failed with " + name + ": "}));
    }
}

TEST(aCallInALoopIsNamedOnceAndEachLineIsNamed) {
    const Outcome outcome = tryOut([] {
        for (int device = 2; device < 9; device++) {
            cudaSetDevice(device);
            cudaSetDevice(device);
            dawdle<<<0, device>>>(0);
        }
    });
    CHECK(outcome.code == 0 && timesSaid("\n") == 3);
    CHECK(timesSaid("the cudaSetDevice") == 2 && said({"the launch"}));
}

TEST(aFailureOfTheMachineIsNamedToo) {
    const std::pair<const char*, const char*> machines[] = {
        {"gpus=none", "rule E7"},
        {"driver=none", "rule E5"},
        {"busy=0", "another process holds device 0"},
        {"fail=cudaDeviceSynchronize:999", "fail=cudaDeviceSynchronize"}};
    for (const auto& machine : machines) {
        tryOut([&machine] {
            simulate(machine.first);
            cudaDeviceSynchronize();
        });
        CHECK(timesSaid("\n") == 1 &&
              said({"the cudaDeviceSynchronize at line", machine.second}));
    }
    tryOut([] {
        addTo<<<1, 1>>>(nullptr, 1);
        cudaDeviceSynchronize();
    });
    CHECK(timesSaid("\n") == 2 &&
          said({"rule O6", "rule E3: the cudaDeviceSynchronize"}));
}

TEST(anAnswerThatARightProgramExpectsGetsNoLine) {
    CHECK(silent("peer=yes", [] {
        cudaEvent_t done = nullptr;
        OK(cudaEventCreate(&done));
        dawdle<<<1, 1>>>(5);
        OK(cudaEventRecord(done));
        CHECK(cudaEventQuery(done) == cudaErrorNotReady);
        CHECK(cudaStreamQuery(nullptr) == cudaErrorNotReady);
        OK(cudaDeviceEnablePeerAccess(1, 0));
        const cudaError_t again = cudaDeviceEnablePeerAccess(1, 0);
        CHECK(again == cudaErrorPeerAccessAlreadyEnabled);
        CHECK(cudaPeekAtLastError() == again && cudaGetLastError() == again);
        OK(cudaDeviceReset());
    }));
    for (const char* machine : {"gpus=none", "driver=none"}) {
        CHECK(silent(machine, [] {
            int count = 0;
            CHECK(cudaGetDeviceCount(&count) != cudaSuccess);
        }));
    }
}

struct LaunchesAsItEnds {
    ~LaunchesAsItEnds() { dawdle<<<1, 1>>>(0); }
};

TEST(E10_E11_aCallAfterAForkOrAfterTheEndIsNamed) {
    const Outcome late = tryOut([] {
        static const LaunchesAsItEnds older;
        dawdle<<<1, 1>>>(0);
        OK(cudaDeviceSynchronize());
    });
    CHECK(late.code == 0 && said({"E11: the launch", "before main returns"}));
    needGpus(1);
    tryOut([] { cudaSetDevice(0); });
    CHECK(said({"E10: the cudaSetDevice", "Call fork before"}));
}
