// The rules that take two GPUs to confirm.
#pragma once

#include "fixtures.h"

inline bool offers(int device, int peer) {
    int can = 0;
    OK(cudaDeviceCanAccessPeer(&can, device, peer));
    return can != 0;
}

// Whether the two devices are neither simulated nor two contexts on one card.
inline bool twoRealGpus() {
    cudaDeviceProp card = {};
    OK(cudaGetDeviceProperties(&card, 1));
    return std::strstr(card.name, "Simulated") == nullptr &&
           std::strstr(card.name, "of one card") == nullptr;
}

// CUDA 13 accepted this launch between two contexts, but NVIDIA documents a
// refusal. So two real GPUs may give either answer, and the test prints which.
// The download that checks the result is a copy in the other device's stream.
inline void launchIntoAnotherDevicesStream() {
    const Kit first(0), second(1);
    int version = 0;
    OK(cudaRuntimeGetVersion(&version));
    fill<<<1, kCount, 0, first.stream>>>(first.d, 1);
    const cudaError_t answer = cudaGetLastError();
    if (version < 13000) {
        CHECK(answer == cudaErrorInvalidResourceHandle);
    } else if (twoRealGpus()) {
        std::printf("O3: a launch into another GPU's stream gave %s\n",
                    cudaGetErrorName(answer));
    } else {
        OK(answer);
    }
    CHECK(first.deviceHolds(answer == cudaSuccess ? 1 : 0));
}

TEST(O1_O3_anotherDevicesStreamTakesACopyAndMayTakeALaunch) {
    launchIntoAnotherDevicesStream();
}

TEST(O4_eventsDoNotCross) {
    const Kit first(0), second(1);
    float ms = 0;
    CHECK(cudaEventRecord(first.start, second.stream) ==
          cudaErrorInvalidResourceHandle);
    CHECK(first.deviceHolds(0) && second.deviceHolds(0));
    CHECK(cudaEventElapsedTime(&ms, first.stop, second.stop) ==
          cudaErrorInvalidResourceHandle);
}

TEST(O5_S7_P7_oneDeviceWaitsForAnother) {
    const Kit second(1), first(0);
    first.keepBusy();
    fill<<<1, kCount, 0, first.stream>>>(first.d, 2);
    OK(cudaMemcpyPeerAsync(second.d, 1, first.d, 0, kBytes, first.stream));
    OK(cudaEventRecord(first.stop, first.stream));
    OK(cudaSetDevice(1));
    OK(cudaStreamWaitEvent(second.stream, first.stop));
    CHECK(second.deviceHolds(2));
}

TEST(S1_aDeviceSynchronizeCoversOneDevice) {
    const Kit first(0), second(1);
    first.keepBusy();
    OK(cudaEventRecord(first.stop, first.stream));
    OK(cudaDeviceSynchronize());
    CHECK(cudaEventQuery(first.stop) == cudaErrorNotReady);
}

TEST(S6_aDefaultStreamCopyIsOrderedOnBothDevices) {
    const Kit first(0), second(1);
    int *to = second.d, *from = first.d, value = 0;
    const std::function<cudaError_t()> copies[] = {
        [&] { return cudaMemcpyPeer(to, 1, from, 0, kBytes); },
        [&] { return cudaMemcpyPeerAsync(to, 1, from, 0, kBytes); },
        [&] { return cudaMemcpy(to, from, kBytes, cudaMemcpyDeviceToDevice); },
        [&] { return cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDefault); },
        [&] {
            return cudaMemcpy2D(to, 512, from, 512, 512, 2, cudaMemcpyDefault);
        }};
    for (const auto& copy : copies) {
        for (const int current : {0, 1}) {
            OK(cudaSetDevice(1));
            fill<<<1, kCount, 0, second.stream>>>(to, -1);
            OK(cudaSetDevice(0));
            first.keepBusy();
            fill<<<1, kCount, 0, first.stream>>>(from, ++value);
            OK(cudaSetDevice(current));
            OK(copy());
            OK(cudaSetDevice(0));
            fill<<<1, kCount, 0, first.stream>>>(from, -2);
            CHECK(second.deviceHolds(value));
        }
    }
}

TEST(S6_soIsOneBetweenTheHostAndADeviceThatIsNotCurrent) {
    const Kit first(0), second(1);
    int pageable[kCount] = {};
    second.keepBusy();
    fill<<<1, kCount, 0, second.stream>>>(second.d, 4);
    OK(cudaSetDevice(0));
    OK(cudaMemcpy(pageable, second.d, kBytes, cudaMemcpyDeviceToHost));
    CHECK(pageable[kCount - 1] == 4);
    std::fill_n(pageable, kCount, 5);
    first.keepBusy();
    OK(cudaMemcpy(second.d, pageable, kBytes, cudaMemcpyHostToDevice));
    CHECK(second.deviceHolds(5));
}

TEST(O6_P3_P4_peerAccessIsOneWay) {
    simulate("peer=yes");
    const Kit first(0), second(1);
    if (!offers(1, 0)) {
        skip("no peer access");
    }
    CHECK(cudaDeviceDisablePeerAccess(0) == cudaErrorPeerAccessNotEnabled);
    CHECK(cudaDeviceEnablePeerAccess(0, 1) == cudaErrorInvalidValue);
    OK(cudaDeviceEnablePeerAccess(0, 0));
    CHECK(cudaDeviceEnablePeerAccess(0, 0) ==
          cudaErrorPeerAccessAlreadyEnabled);
    fill<<<1, kCount, 0, second.stream>>>(first.d, 4);
    OK(cudaStreamSynchronize(second.stream));
    CHECK(first.deviceHolds(4));
    OK(cudaSetDevice(0));
    fill<<<1, kCount, 0, first.stream>>>(second.d, 5);
    CHECK(cudaStreamSynchronize(first.stream) == cudaErrorIllegalAddress);
}

TEST(P1_P5_whatIsNotOfferedCannotBeEnabled) {
    simulate("peer=0-1");
    const Kit second(1);
    if (offers(1, 0)) {
        skip("peer access is offered");
    }
    const cudaError_t error = cudaDeviceEnablePeerAccess(0, 0);
    CHECK(error == cudaErrorInvalidDevice ||
          error == cudaErrorPeerAccessUnsupported);
}
