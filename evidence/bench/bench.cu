// Times the lesson's own code beside its peers, on device 0. run.py builds this
// as a library, so that PyTorch and CuPy can join in on the same buffers and
// stream, under the same clock and the same checks.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>

#define main lessonMain
#include "../../multi_gpu.cu"
#undef main

#include "race.h"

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

void addByCub(const Shard& s) {
    CUDA_CHECK(cub::DeviceTransform::Transform(
        cuda::std::make_tuple(s.d_a, s.d_b), s.d_c, s.count, Plus{}, s.stream));
}

void addByThrust(const Shard& s) {
    thrust::transform(thrust::cuda::par_nosync.on(s.stream), s.d_a,
                      s.d_a + s.count, s.d_b, s.d_c, Plus{});
}

void addFromOddElement(Shard s) {
    for (float** array : {&s.h_a, &s.h_b, &s.h_c}) {
        ++*array;
    }
    s.count--;
    addZeroCopy(s);
}

// Checks the methods, with the guests of their kind, and returns them all.
Methods enter(const Split& split, Methods methods,
              const std::vector<Guest>& guests) {
    for (const Guest& guest : guests) {
        const Work work = [guest](const Shard& s) {
            float* const arrays[] = {s.d_a, s.d_b, s.d_c, s.h_a, s.h_b, s.h_c};
            guest.add(s.stream, arrays, s.count);
        };
        if ((guest.kernelOnly != 0) == methods[0].kernelOnly) {
            methods.push_back({guest.name, work, methods[0].kernelOnly});
        }
    }
    for (const Method& method : methods) {
        checkAdd(split, method);
    }
    return methods;
}

void raceKernels(const Split& split, const std::vector<Guest>& guests,
                 Bars& bars) {
    const double bytes = kAddBytes * double(split.n);
    const Methods methods = enter(split,
                                  {{"plain", launchPlain, true},
                                   {"tuned", launchWide, true},
                                   {"cub::DeviceTransform", addByCub, true},
                                   {"Thrust", addByThrust, true}},
                                  guests);
    const Results ms =
        race("add, kernel only", split.shards[0], methods, bytes, 10);
    bars.judge("tuned, beside CUB and Thrust",
               fastest(ms, {"cub::DeviceTransform", "Thrust"}) / ms.at("tuned"),
               0.99);
    bars.judge("tuned, beside PyTorch and CuPy",
               fastest(ms, {"PyTorch", "CuPy"}) / ms.at("tuned"), 0.99);
    if (split.n > kDefaultN) {
        bars.judge("tuned, over the peak bandwidth",
                   bytes / ms.at("tuned") / 1e6 / peakGBs(0), 0.90);
    }
}

void raceHostToHost(const Split& split, const std::vector<Guest>& guests,
                    Bars& bars) {
    Methods methods = enter(split,
                            {{"simple", kWithCopies.work},
                             {"overlapped", addOverlapped},
                             {"zero copy", addZeroCopy}},
                            guests);
    // Each of these two does part of an add, and is checked with the rest
    // added.
    methods.push_back({"the two uploads alone", upload});
    methods.push_back({"zero copy, from an odd element", addFromOddElement});
    checkAdd(split, {methods.back().name, [](Shard s) {
                         addFromOddElement(s);
                         s.count = 1;
                         addZeroCopy(s);
                     }});
    const Results ms = race("add, pinned host to pinned host", split.shards[0],
                            methods, kAddBytes * double(split.n), 1);
    const double tuned = fastest(ms, {"overlapped", "zero copy"});
    bars.judge("better tuned, beside the uploads",
               ms.at("the two uploads alone") / tuned, 0.90);
    bars.judge("better tuned, beside PyTorch", fastest(ms, {"PyTorch"}) / tuned,
               1.35);
    bars.judge("odd, beside aligned",
               ms.at("zero copy") / ms.at("zero copy, from an odd element"),
               0.97);
}

void raceSums(size_t n, Bars& bars) {
    Split split = openSplit(n, {{0, 0, n}});
    const Shard s = split.shards[0];
    const Work byCub = [](const Shard& on) {
        size_t scratch = on.count * sizeof(float);
        CUDA_CHECK(cub::DeviceReduce::Sum(on.d_b, scratch, on.d_a, on.d_c,
                                          on.count, on.stream));
    };
    say("");
    checkSum(split, "integers: ", 1, 0);
    runOnAll({s}, byCub);
    float got = 0;
    CUDA_CHECK(cudaMemcpy(&got, s.d_c, sizeof got, cudaMemcpyDefault));
    const double want = std::accumulate(split.a, split.a + n, 0.0);
    require(std::abs(got - want) < 1e-5 * want, "CUB's sum is wrong");
    const Results ms =
        race("reduce, kernel only", s,
             {{"lesson", launchSum}, {"cub::DeviceReduce::Sum", byCub}},
             4 * double(n), 10);
    bars.judge("lesson, beside CUB",
               ms.at("cub::DeviceReduce::Sum") / ms.at("lesson"), 0.95);
    closeSplit(split);
}

void raceLegs(Bars& bars) {
    Split split = openSplit(kRouteFloats, {{0, 0, kRouteFloats}}, 1);
    const Shard s = split.shards[0];
    for (const bool up : {true, false}) {
        float *to = up ? s.d_a : s.h_a, *from = up ? s.h_a : s.d_a;
        const Work bare = [=](const Shard& on) {
            CUDA_CHECK(cudaMemcpyAsync(
                to, from, kRouteBytes,
                up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                on.stream));
        };
        const Methods methods = {{"lesson", copying(to, from)},
                                 {"bare cudaMemcpyAsync", bare}};
        printHeading("checked, as the lesson times it");
        for (const Method& method : methods) {
            showRoute(method, s, s, to);
        }
        const Results ms =
            race(up ? "leg up" : "leg down", s, methods, kRouteBytes, 1);
        bars.judge("lesson, beside the bare copy",
                   ms.at("bare cudaMemcpyAsync") / ms.at("lesson"), 0.97, 1.03);
    }
    closeSplit(split);
}

// Returns how many bars were missed. A wrong result ends the process.
extern "C" int runBench(const Guest* guestList, int guestCount) {
    const std::vector<Guest> guests(guestList, guestList + guestCount);
    printHeader();
    printCard(0);
    Bars bars;
    for (const size_t scale : {size_t(1), size_t(10)}) {
        Split split = openSplit(scale * kDefaultN, {{0, 0, scale * kDefaultN}});
        raceKernels(split, guests, bars);
        raceHostToHost(split, guests, bars);
        closeSplit(split);
        raceSums(scale << 25, bars);
    }
    raceLegs(bars);
    std::printf("\nevery result checked; bars missed: %d\n", bars.missed);
    std::fflush(stdout);
    return bars.missed;
}
