// The simulated machine, as SIM_MACHINE and CUDA_VISIBLE_DEVICES describe it.
#pragma once

#include <cuda_runtime.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sim {

struct Model {
    const char* name;
    int major, minor, sms, threadsPerSm, clockKHz, memoryKHz, busBits;
    int blocksPerSm, sharedKiBPerSm, sharedKiBPerBlock, l2KiB;
    size_t totalMiB;
    double kernelGBs;
    int coresPerSm;
};

struct Card {
    Model model;
    int slot = 0;  // its number before CUDA_VISIBLE_DEVICES
    double speed = 1;
    double linkGBs = 12.6;
    size_t freeBytes = model.totalMiB << 20;
    int pciDomain = 0, pciDevice = 4 + slot;
    bool busy = false;
    std::set<int> peerSlots = {};  // the cards whose memory it could reach
};

struct Injection {
    std::string name;
    cudaError_t code;
    long only;  // which call fails, counting from 1; 0 for all
    bool applied = false;
};

// One figure for each way that bytes go from card to card.
struct PeerFigures {
    double staged, direct, kernel;
};

struct Machine {
    std::vector<Card> cards;               // the visible ones, in CUDA's order
    cudaError_t startError = cudaSuccess;  // what every call gives, if not 0
    int driver = 13000, runtime = 12080;
    double hostGBs = 20, noise = 0;
    unsigned seed = 1;
    std::string peerCopy = "fine", managed = "full";
    std::optional<PeerFigures> peerGBs;  // or else they follow from the links
    double stagedLatencyMs = 0.002, directLatencyMs = 0.002;
    bool strict = false;  // whether a warning stops the run
    bool races = true;    // whether a race within a kernel does
    // Whether to say which kernels were never searched in full for races.
    bool raceNote = false;
    // What takes time beside the bytes. Only the host's work varies by the run.
    bool timesArithmetic = true, timesHost = false;
    std::vector<Injection> injections;
};

// Read from the environment at first use.
Machine& machine();

inline Card& card(int device) {
    return machine().cards.at(size_t(device));
}

// E8: fails the call in progress unless the program has code that a device can
// run. It counts as built for sm_75, with its PTX.
cudaError_t checkCodeFor(int device);

inline bool isDevice(int device) {
    return device >= 0 && size_t(device) < machine().cards.size();
}

}  // namespace sim
