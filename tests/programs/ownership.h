// Simulator only: a pointer of the wrong device must be named as that, and not
// as what it leads to.
#pragma once

#include "array.h"

// The one pointer ends up as device 1's, and both devices are given it.
inline void shareOnePointer(Work work) {
    int* x = nullptr;
    cudaStream_t streams[2];
    for (const int device : {0, 1}) {
        OK(cudaSetDevice(device));
        OK(cudaStreamCreate(&streams[device]));
        cudaDeviceEnablePeerAccess(1 - device, 0);  // if it is offered
        x = freshInts(1);
        OK(cudaMemset(x, 0, sizeof(int)));
        OK(cudaDeviceSynchronize());
    }
    for (const int device : {0, 1}) {
        OK(cudaSetDevice(device));
        work(x, streams[device]);
    }
    for (const int device : {0, 1}) {
        OK(cudaSetDevice(device));
        cudaDeviceSynchronize();
    }
}

TEST(O1_onePointerForTwoDevices) {
    const Work fills[] = {
        [](int* x, cudaStream_t) { cudaMemset(x, 0, sizeof(int)); },
        [](int* x, cudaStream_t s) { cudaMemsetAsync(x, 0, sizeof(int), s); },
        [](int* x, cudaStream_t s) {
            int* pinned = nullptr;
            OK(cudaMallocHost(&pinned, sizeof(int)));
            cudaMemcpyAsync(x, pinned, sizeof(int), cudaMemcpyHostToDevice, s);
        }};
    for (const Work fill : fills) {
        CHECK(stops("O1: device 0 was given another device's memory",
                    [fill] { shareOnePointer(fill); }));
        CHECK(said({"device 1's memory", "one pointer for each device"}) &&
              !said({"event"}));
    }
    const auto launch = [] {
        shareOnePointer(
            [](int* x, cudaStream_t s) { addTo<<<1, 1, 0, s>>>(x, 1); });
    };
    tryOut(launch);
    CHECK(said({"rule O6", "cudaMalloc with device 0 current"}));
    simulate("peer=yes");
    CHECK(stops("S1", launch) && said({"one pointer for each device"}));
}

TEST(S1_aTransferBetweenDevicesIsNoStrayPointer) {
    CHECK(stops("S1: a wait is missing", [] {
        shareOnePointer([](int* x, cudaStream_t s) {
            cudaMemcpyAsync(x, freshInts(1), sizeof(int), cudaMemcpyDefault, s);
        });
    }));
    CHECK(!said({"one pointer"}));
}

TEST(O7_aPeerCopyNamesThePointerThatIsElsewhere) {
    // Each end is where its memory really is, and where the call says that it
    // is.
    constexpr int kOnHost = -1;
    const auto says = [](int toIsOn, int toDevice, int fromIsOn, int fromDevice,
                         const std::vector<std::string>& words) {
        const auto intOn = [](int device) {
            static int host = 0;
            OK(cudaSetDevice(std::max(device, 0)));
            return device == kOnHost ? &host : freshInts(1);
        };
        return stops("O7",
                     [=] {
                         cudaMemcpyPeer(intOn(toIsOn), toDevice,
                                        intOn(fromIsOn), fromDevice,
                                        sizeof(int));
                     }) &&
               said(words);
    };
    CHECK(says(0, 1, 0, 0,
               {"destination is on device 1", "to device 0's memory",
                "cudaSetDevice(1)"}) &&
          !said({"order"}));
    CHECK(says(0, 0, 0, 1, {"source is on device 1"}));
    CHECK(says(1, 0, 0, 1, {"wrong order"}));
    CHECK(says(kOnHost, 1, 0, 0, {"host memory", "use cudaMemcpy"}));
    CHECK(cudaMemcpyPeer(nullptr, 1, Array(1).d, 0, sizeof(int)) ==
          cudaErrorInvalidValue);
}

TEST(O7_theAddressOfADevicePointerIsNamedAsThat) {
    const std::vector<std::string> advice = {
        "the address of a pointer to device 0's memory (64 bytes", "no &"};
    int* x = nullptr;
    void* const address = static_cast<void*>(&x);
    const auto given = [&](const std::function<void()>& call) {
        tryOut([&] {
            x = freshInts(16);
            call();
            cudaFree(x);
        });
    };
    given([&] { cudaMemcpyPeer(address, 0, x, 0, 4); });
    CHECK(said(advice) && !said({"use cudaMemcpy"}));
    given([&] { cudaMemset(address, 0, 4); });
    CHECK(said(advice) && !said({"use memset"}));
    given([&] { cudaMemcpy(address, "abc", 4, cudaMemcpyHostToDevice); });
    CHECK(said(advice) && !said({"comes first"}));
    // An upload of the pointer itself, with its two ends swapped.
    given([&] { cudaMemcpy(address, x, sizeof x, cudaMemcpyHostToDevice); });
    CHECK(said({"comes first"}) && !said({"no &"}));
    given([&] { cudaMemset(static_cast<char*>(address) + (1L << 60), 0, 4); });
    CHECK(said({"use memset"}));
}
