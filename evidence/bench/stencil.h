// Times the starter's rounds beside a plain stencil, and beside a copy of the
// grid. It is included after race.h.
#pragma once

#include <cerrno>

// The starter has many of the lesson's names. Its headers are included already.
#pragma push_macro("CUDA_CHECK")
#undef CUDA_CHECK
namespace starter {
#define main starterMain
#include "../starter.cu"
#undef main
}  // namespace starter
#pragma pop_macro("CUDA_CHECK")

constexpr int kPlateRounds = 20;  // the starter's default

// The starter's plate, as anyone would write it for that problem alone.
__global__ void plainStencil(const float* __restrict__ old,
                             float* __restrict__ next, int side) {
    const int x = int(blockIdx.x * blockDim.x + threadIdx.x);
    const int y = int(blockIdx.y * blockDim.y + threadIdx.y);
    if (x < side && y < side) {
        const int i = y * side + x;
        const float left = x > 0 ? old[i - 1] : 0;
        const float right = x + 1 < side ? old[i + 1] : 0;
        const float above = y > 0 ? old[i - side] : 0;
        const float below = y + 1 < side ? old[i + side] : 0;
        next[i] = y == 0 ? 100 : (left + right + above + below) / 4;
    }
}

// Each contender works on the one shard's two buffers, and swaps them.
using Plate = std::vector<starter::Shard>;

inline float* cellsIn(float* d_buffer, const Plate& plate) {
    return starter::rowIn(d_buffer, plate[0], 0);
}

using Round = std::function<void(int round)>;  // queues one, and swaps

inline Step stepOf(const Round& queueRound, int rounds = kPlateRounds) {
    return [queueRound, rounds](const Shard&, const HostArrays&) {
        for (int round = 1; round <= rounds; round++) {
            queueRound(round);
        }
    };
}

inline Contender plainContender(Plate& plate, dim3 block) {
    const Round byStencil = [&plate, block](int /*round*/) {
        starter::Shard& s = plate[0];
        const dim3 blocks(blocksFor(s.width, block.x),
                          blocksFor(s.rows, block.y));
        plainStencil<<<blocks, block, 0, s.stream>>>(
            cellsIn(s.d_old, plate), cellsIn(s.d_new, plate), s.width);
        CUDA_CHECK(cudaGetLastError());
        std::swap(s.d_old, s.d_new);
    };
    return {format("plain, blocks of %u by %u", block.x, block.y),
            stepOf(byStencil)};
}

inline void solveBy(const Step& step, const Plate& plate,
                    const starter::Grid& start, const starter::Grid& result) {
    starter::queueUpload(plate[0], start);
    step({}, {});
    starter::queueDownload(plate[0], result);
    starter::waitForAll(plate);
}

inline void raceStencils(double cells, SpeedBars& bars) {
    const int side = int(std::lround(std::sqrt(cells)));
    const size_t count = size_t(side) * side;
    const starter::Grid start = starter::openGrid(side, side),
                        want = starter::openGrid(side, side),
                        got = starter::openGrid(side, side);
    for (size_t i = 0; i < count; i++) {
        start.cells[i] = hashA(i);  // so that no cell is right by being 0
    }
    Plate plate = {starter::openShard(0, start, 0, side)};

    const Round byStarter = [&](int round) {
        starter::queueRound(plate, round);
    };
    Contenders contenders = {{"starter", stepOf(byStarter)}};
    solveBy(contenders[0].step, plate, start, want);
    std::set<string> plain;
    for (const dim3 block : {dim3(32, 8), dim3(128, 2), dim3(256, 1)}) {
        contenders.push_back(plainContender(plate, block));
        plain.insert(contenders.back().name);
        solveBy(contenders.back().step, plate, start, got);
        starter::requireSame(got, want, 1);
    }
    const Round byCopy = [&](int /*round*/) {
        starter::Shard& s = plate[0];
        CUDA_CHECK(cudaMemcpyAsync(
            cellsIn(s.d_new, plate), cellsIn(s.d_old, plate),
            count * sizeof(float), cudaMemcpyDeviceToDevice, s.stream));
        std::swap(s.d_old, s.d_new);
    };
    // After an even number of rounds we would download what we uploaded, even
    // if nothing had been copied. So the check is of one round.
    solveBy(stepOf(byCopy, 1), plate, start, got);
    starter::requireSame(got, start, 1);
    const Contender copy = {"a copy of the grid", stepOf(byCopy)};
    contenders.push_back(copy);

    // The race's events must be in the stream in which the contenders work.
    const Shard events = openSide(0);
    Shard clock = events;
    clock.stream = plate[0].stream;
    clock.count = count;
    const Results ms = race("plate, 20 rounds", contenders, clock, {},
                            kPlateRounds * 2.0 * sizeof(float), 1);
    bars.judge("starter, beside the best plain stencil",
               fastest(ms, plain) / ms.at("starter"), 1.15);
    printFigure("starter, beside the copy",
                ms.at(copy.name) / ms.at("starter"));

    closeShard(events);
    starter::closeShard(plate[0]);
    for (const starter::Grid& grid : {start, want, got}) {
        CUDA_CHECK(cudaFreeHost(grid.cells));
    }
}
