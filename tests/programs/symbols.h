// Simulator only: a variable that the host sets on one device and not another.
#pragma once

#include "array.h"

__constant__ int factors[2] = {5, 7};
__device__ int hits;

__global__ void takeFactor(int* x, int which) {
    *x = factors[which];
}

__global__ void keepLowBit(size_t number) {
    hits = int(number % 2);
}

__global__ void addHit() {
    atomicAdd(&hits, 1);
}

__global__ void setHitsThenRead(volatile int* x) {
    *static_cast<volatile int*>(&hits) = 4;
    *x = 0;
    __syncthreads();
    *x = hits;
}

constexpr int kSetFactorLine = __LINE__ + 4;
inline void setFactor(int device, int which) {
    const int value = 9;
    OK(cudaSetDevice(device));
    OK(cudaMemcpyToSymbol(factors, &value, sizeof value, which * sizeof value));
}

inline int factorOn(int device, int which) {
    OK(cudaSetDevice(device));
    const Array x(1);
    takeFactor<<<1, 1>>>(x.d, which);
    return x.read()[0];
}

inline void zeroHitsOnDevice0AndSelect1() {
    const int zero = 0;
    OK(cudaMemcpyToSymbol(hits, &zero, sizeof zero));
    OK(cudaSetDevice(1));
}

// A float and the padding after it can look like such an address.
TEST(M8_aNumberThatIsOnlyNearAVariableIsNotItsAddress) {
    CHECK(silent("", [] {
        keepLowBit<<<1, 1>>>(reinterpret_cast<size_t>(&hits) + 64);
        OK(cudaDeviceSynchronize());
    }));
}

TEST(M8_aVariableIsSetOnOneDeviceAndReadOnAnother) {
    CHECK(warns("M8", [] {
        setFactor(0, 0);
        CHECK(factorOn(0, 0) == 9);
        CHECK(factorOn(1, 0) == 5 && factorOn(1, 0) == 5);
    }));
    CHECK(timesSaid("rule M8") == 1 &&
          said({"device 1's variable factors", "on device 0 only",
                "cudaMemcpyToSymbol at line " + std::to_string(kSetFactorLine),
                "cudaSetDevice(1)"}));
    const std::function<void()> others[] = {
        [] {  // each device was given a different part
            setFactor(0, 0);
            setFactor(1, 1);
            factorOn(0, 1);
        },
        [] {  // O10
            setFactor(0, 0);
            setFactor(1, 0);
            OK(cudaDeviceReset());
            factorOn(1, 0);
        },
        [] {
            zeroHitsOnDevice0AndSelect1();
            addHit<<<1, 1>>>();
            OK(cudaDeviceSynchronize());
        },
        [] {
            int got = 0;
            zeroHitsOnDevice0AndSelect1();
            OK(cudaMemcpyFromSymbol(&got, hits, sizeof got));
        },
        [] {
            void* address = nullptr;
            OK(cudaGetSymbolAddress(&address, factors));
            OK(cudaMemcpy(address, counting(2).data(), 8, cudaMemcpyDefault));
            factorOn(1, 1);
        }};
    for (const auto& mistake : others) {
        CHECK(stops("M8", mistake) && said({"initial value"}));
    }
}

TEST(M8_aVariableThatEachReaderHasSetIsNoMistake) {
    const std::function<void()> programs[] = {
        [] {
            for (const int device : {0, 1}) {
                setFactor(device, 0);
                CHECK(factorOn(device, 0) == 9);
            }
        },
        [] {  // no device was given this part
            setFactor(0, 0);
            CHECK(factorOn(1, 1) == 7);
        },
        [] {  // the launch comes first
            OK(cudaSetDevice(1));
            const Array x(1);
            dawdle<<<1, 1>>>(500);
            takeFactor<<<1, 1>>>(x.d, 0);
            setFactor(0, 0);
            CHECK(x.read()[0] == 5);
        },
        [] {
            zeroHitsOnDevice0AndSelect1();
            const Array x(1);
            setHitsThenRead<<<1, 1>>>(x.d);
            addHit<<<1, 1>>>();
            CHECK(x.read()[0] == 4);
        },
        [] {
            void* address = nullptr;
            zeroHitsOnDevice0AndSelect1();
            OK(cudaGetSymbolAddress(&address, hits));
            OK(cudaMemset(address, 0, sizeof(int)));
            addHit<<<1, 1>>>();
            OK(cudaDeviceSynchronize());
        }};
    for (const auto& program : programs) {
        CHECK(silent("", program));
    }
}
