// Times the lesson's own code beside its peers, on device 0. run.py builds this
// as a library, so that PyTorch and CuPy can join in on the same buffers and
// stream, under the same clock and the same checks.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

#include <numeric>

#define main lessonMain
#include "../../multi_gpu.cu"
#undef main

#include "race.h"
#include "stencil.h"

// A peer from Python. `arrays` holds d_a, d_b, d_c, h_a, h_b and h_c.
struct Guest {
    const char* name;
    int kernelOnly;
    void (*add)(cudaStream_t stream, float* const* arrays, size_t n);
};

struct Plus {
    __host__ __device__ float operator()(float a, float b) const {
        return a + b;
    }
};

void addByCub(const Shard& s, const HostArrays& /*host*/) {
    CUDA_CHECK(cub::DeviceTransform::Transform(
        cuda::std::make_tuple(s.d_a, s.d_b), s.d_c, s.count, Plus{}, s.stream));
}

void addByThrust(const Shard& s, const HostArrays& /*host*/) {
    thrust::transform(thrust::cuda::par_nosync.on(s.stream), s.d_a,
                      s.d_a + s.count, s.d_b, s.d_c, Plus{});
}

// Adds the guests of this kind to the contenders, and checks them all.
Contenders enter(const Shard& s, const HostArrays& host, bool kernelOnly,
                 Contenders contenders, const std::vector<Guest>& guests) {
    for (const Guest& guest : guests) {
        const Step step = [guest](const Shard& on, const HostArrays& from) {
            float* const arrays[] = {on.d_a, on.d_b, on.d_c,
                                     from.a, from.b, from.c};
            guest.add(on.stream, arrays, on.count);
        };
        if ((guest.kernelOnly != 0) == kernelOnly) {
            contenders.push_back({guest.name, step});
        }
    }
    for (const Contender& each : contenders) {
        checkAdd(each.name, {s}, host,
                 kernelOnly ? withCopies(each.step) : each.step);
    }
    return contenders;
}

void raceKernels(const Shard& s, const HostArrays& host,
                 const std::vector<Guest>& guests, SpeedBars& bars) {
    const unsigned threads = wideThreads(0);
    const Step wide = [&](const Shard&, const HostArrays&) {
        queueWide(s.d_a, s.d_b, s.d_c, s.count, threads, s.stream);
    };
    const Contenders contenders = enter(s, host, true,
                                        {{"plain", queueKernelOnly},
                                         {"tuned", wide},
                                         {"cub::DeviceTransform", addByCub},
                                         {"Thrust", addByThrust}},
                                        guests);
    const Results ms =
        race("add, kernel only", contenders, s, host, kAddBytes, 10);
    const double tuned = ms.at("tuned");
    bars.judge("tuned, beside CUB and Thrust",
               fastest(ms, {"cub::DeviceTransform", "Thrust"}) / tuned, 0.99);
    bars.judge("tuned, beside PyTorch and CuPy",
               fastest(ms, {"PyTorch", "CuPy"}) / tuned, 0.99);
    if (host.n > kDefaultN) {
        const double rate = kAddBytes * double(host.n) / tuned / 1e6;
        bars.judge("tuned, over the peak bandwidth", rate / peakGBs(0), 0.90);
    }
}

// All three copies at once: every byte that an add must move, with no kernel,
// and no order between the uploads and the download.
void queueThreeCopies(const Shard& s, const Shard& side,
                      const HostArrays& host) {
    Shard onSide = s;
    onSide.stream = side.stream;
    handOver(s, side, side.start);
    queueUpload(s, host);
    queueDownload(onSide, host);
    handOver(side, s, side.stop);
}

void raceHostToHost(const Shard& s, const HostArrays& host,
                    const std::vector<Guest>& guests, SpeedBars& bars) {
    const unsigned threads = wideThreads(0);
    const Shard side = openSide(0);
    const Step overlapped = [&](const Shard&, const HostArrays&) {
        queueOverlapped(s, side, host, threads);
    };
    const Step zeroCopy = [&](const Shard& part, const HostArrays&) {
        queueZeroCopy(part, host, threads);
    };
    Contenders contenders = enter(s, host, false,
                                  {{"simple", queueAdd},
                                   {"overlapped", overlapped},
                                   {"zero copy", zeroCopy}},
                                  guests);

    // Neither of these is a whole add, so each is checked as a part of one.
    Shard first = s, rest = s;
    first.count = rest.begin = 1;
    rest.count--;
    const Contender odd = {
        "zero copy, from an odd element",
        [&](const Shard&, const HostArrays&) { zeroCopy(rest, host); }};
    checkAdd(odd.name, {s}, host, [&](const Shard&, const HostArrays&) {
        zeroCopy(first, host);
        odd.step(s, host);
    });
    const Contender copies = {"all three copies at once",
                              [&](const Shard&, const HostArrays&) {
                                  queueThreeCopies(s, side, host);
                              }};
    checkAdd(copies.name, {s}, host, [&](const Shard&, const HostArrays&) {
        copies.step(s, host);  // uploads a and b
        queueKernel(s);
        copies.step(s, host);  // downloads their sum
    });
    contenders.push_back({"the two uploads alone", queueUpload});
    contenders.push_back(copies);
    contenders.push_back(odd);

    const Results ms =
        race("add, host to host", contenders, s, host, kAddBytes, 1);
    const double tuned = fastest(ms, {"overlapped", "zero copy"});
    bars.judge("better tuned, beside the three copies",
               ms.at(copies.name) / tuned, 0.97);
    bars.judge("odd, beside aligned", ms.at("zero copy") / ms.at(odd.name),
               0.97);
    printFigure("better tuned, beside the uploads",
                ms.at("the two uploads alone") / tuned);
    printFigure("better tuned, beside PyTorch",
                fastest(ms, {"PyTorch"}) / tuned);
    closeShard(side);
}

void raceSums(size_t n, SpeedBars& bars) {
    const Shard s = openShards({Shard{0, 0, n}})[0];  // CUB's scratch is d_b
    const Sums sums = openSums(s);
    HostArrays host = {n};
    CUDA_CHECK(cudaMallocHost(&host.a, n * sizeof(float)));
    const Step lesson = [&](const Shard&, const HostArrays&) {
        queueSumKernel(s, sums);
    };
    const Step byCub = [&](const Shard&, const HostArrays&) {
        size_t scratch = n * sizeof(float);
        CUDA_CHECK(
            cub::DeviceReduce::Sum(s.d_b, scratch, s.d_a, s.d_c, n, s.stream));
    };

    printf("\n%s\n", checkSum("lesson", {s}, {sums}, host, 1).c_str());
    runOnEveryDevice({s}, host, byCub);
    float got = 0;
    CUDA_CHECK(cudaMemcpy(&got, s.d_c, sizeof got, cudaMemcpyDeviceToHost));
    const double want = std::accumulate(host.a, host.a + n, 0.0);
    puts(requireSum("CUB", got, want, 1e-5).c_str());

    const Results ms =
        race("reduce, kernel only",
             {{"lesson", lesson}, {"cub::DeviceReduce::Sum", byCub}}, s, host,
             sizeof(float), 10);
    bars.judge("lesson, beside CUB",
               ms.at("cub::DeviceReduce::Sum") / ms.at("lesson"), 0.95);
    closeHostArrays(host);
    closeSums(s, sums);
    closeShard(s);
}

// Returns how many bars were missed. A wrong result ends the process.
extern "C" int runBench(const Guest* guestList, int guestCount) {
    const std::vector<Guest> guests(guestList, guestList + guestCount);
    printHeader();
    printDeviceLine(0);
    SpeedBars bars;
    for (const size_t scale : {size_t(1), size_t(10)}) {
        const HostArrays host = openHostArrays(scale * kDefaultN, 0);
        fillHashes(host);
        const Shard s = openShards({Shard{0, 0, host.n}})[0];
        raceKernels(s, host, guests, bars);
        raceHostToHost(s, host, guests, bars);
        closeShard(s);
        closeHostArrays(host);
        raceSums(scale << 25, bars);
        raceStencils(16e6 * double(scale), bars);
    }
    printf("\nevery result checked; bars missed: %d\n", bars.missed);
    fflush(stdout);
    return bars.missed;
}
