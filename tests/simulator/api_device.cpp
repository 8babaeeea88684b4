// The runtime calls about errors, devices and peer access.
#include <cstdio>

#include "machine.h"
#include "runtime.h"

using namespace sim;

const char* cudaGetErrorName(cudaError_t error) {
#define SIM_NAME(name, code, words) \
    case name:                      \
        return #name;
    switch (error) { SIM_ERRORS(SIM_NAME) }
    return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define SIM_WORDS(name, code, words) \
    case name:                       \
        return words;
    switch (error) { SIM_ERRORS(SIM_WORDS) }
    return "unrecognized error code";
}

cudaError_t cudaPeekAtLastError(int line) {
    return call(__func__, line, Needs::kDriver, [] {
        return runtime().sticky != cudaSuccess ? runtime().sticky
                                               : runtime().lastError;
    });
}

cudaError_t cudaGetLastError(int line) {
    const cudaError_t error = call(__func__, line, Needs::kDriver,
                                   [] { return runtime().lastError; });
    runtime().lastError = runtime().sticky;
    return error;
}

cudaError_t cudaDriverGetVersion(int* version, int line) {
    return call(__func__, line, Needs::kNothing, [&] {
        *version = machine().driver;  // E6
        return cudaSuccess;
    });
}

cudaError_t cudaRuntimeGetVersion(int* version, int line) {
    return call(__func__, line, Needs::kNothing, [&] {
        *version = machine().runtime;
        return cudaSuccess;
    });
}

cudaError_t cudaGetDeviceCount(int* count, int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        *count = int(machine().cards.size());
        return cudaSuccess;
    });
}

cudaError_t cudaGetDevice(int* device, int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        *device = runtime().device;
        return cudaSuccess;
    });
}

cudaError_t cudaSetDevice(int device, int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        const cudaError_t error = isDevice(device)
                                      ? initialise(device)
                                      : cudaErrorInvalidDevice;  // O2
        if (error == cudaSuccess) {
            runtime().device = device;
        }
        return error;
    });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int device,
                                    int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        if (!isDevice(device)) {
            return cudaErrorInvalidDevice;
        }
        const Model& model = sim::card(device).model;
        *card = {};
        std::snprintf(card->name, sizeof card->name, "Simulated %s",
                      model.name);
        card->totalGlobalMem = model.totalMiB << 20;
        card->major = model.major;
        card->minor = model.minor;
        card->multiProcessorCount = model.sms;
        card->memoryBusWidth = model.busBits;
        card->maxThreadsPerBlock = 1024;
        card->maxThreadsPerMultiProcessor = model.threadsPerSm;
        card->pciDomainID = sim::card(device).pciDomain;
        card->pciDeviceID = sim::card(device).pciDevice;
        card->managedMemory = int(machine().managed != "none");
        card->concurrentManagedAccess = int(machine().managed == "full");
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                   int device, int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        if (!isDevice(device)) {
            return cudaErrorInvalidDevice;
        }
        const Model& model = card(device).model;
        *value =
            std::map<cudaDeviceAttr, int>{
                {cudaDevAttrClockRate, model.clockKHz},
                {cudaDevAttrMultiProcessorCount, model.sms},
                {cudaDevAttrMemoryClockRate, model.memoryKHz},
                {cudaDevAttrGlobalMemoryBusWidth, model.busBits},
                {cudaDevAttrMaxThreadsPerMultiProcessor, model.threadsPerSm},
                {cudaDevAttrConcurrentManagedAccess,
                 int(machine().managed == "full")}}
                .at(attribute);
        return cudaSuccess;
    });
}

namespace {

bool offered(int device, int peer) {  // P1, P2
    return device != peer && card(device).peerSlots.count(card(peer).slot) > 0;
}

}  // namespace

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer, int line) {
    return call(__func__, line, Needs::kDriver, [&] {
        if (!isDevice(device) || !isDevice(peer)) {
            return cudaErrorInvalidDevice;
        }
        *can = int(offered(device, peer));
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags, int line) {
    return call(__func__, line, Needs::kContext, [&] {
        const int device = runtime().device;
        if (flags != 0) {  // P3
            return cudaErrorInvalidValue;
        }
        if (!isDevice(peer) || peer == device) {
            return cudaErrorInvalidDevice;
        }
        if (!offered(device, peer)) {  // P5
            return cudaErrorPeerAccessUnsupported;
        }
        return runtime().peers.emplace(device, peer).second
                   ? cudaSuccess
                   : cudaErrorPeerAccessAlreadyEnabled;  // P4
    });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer, int line) {
    return call(__func__, line, Needs::kContext, [&] {
        return runtime().peers.erase({runtime().device, peer}) > 0
                   ? cudaSuccess
                   : cudaErrorPeerAccessNotEnabled;  // P4
    });
}
