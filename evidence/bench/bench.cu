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

void addByCub(const Shard& s, const HostArrays& /*host*/) {
    CUDA_CHECK(cub::DeviceTransform::Transform(
        cuda::std::make_tuple(s.d_a, s.d_b), s.d_c, s.count, Plus{}, s.stream));
}

void addByThrust(const Shard& s, const HostArrays& /*host*/) {
    thrust::transform(thrust::cuda::par_nosync.on(s.stream), s.d_a,
                      s.d_a + s.count, s.d_b, s.d_c, Plus{});
}

Task taskFor(const Split& split, Step step) {
    return tasksFor(split, step)[0];
}

// Adds the guests of this scope to the contenders, and checks them all.
Contenders enter(const Split& split, Scope scope, Contenders contenders,
                 const std::vector<Guest>& guests) {
    const Shard& s = split.shards[0];
    for (const Guest& guest : guests) {
        const auto work = [guest, s, host = split.host](size_t count) {
            float* const arrays[] = {s.d_a,  s.d_b,  s.d_c,
                                     host.a, host.b, host.c};
            guest.add(s.stream, arrays, count);
        };
        if ((guest.kernelOnly != 0) == (scope == Scope::kKernelOnly)) {
            contenders.push_back({guest.name, {laneOf(s), s.count, work}});
        }
    }
    for (const Contender& each : contenders) {
        checkAdd(each.name, split, {each.task}, scope);
    }
    return contenders;
}

void raceKernels(const Split& split, const std::vector<Guest>& guests,
                 SpeedBars& bars) {
    const Contenders contenders =
        enter(split, Scope::kKernelOnly,
              {{"plain", taskFor(split, queueKernelOnly)},
               {"tuned", wideTask(split.shards[0])},
               {"cub::DeviceTransform", taskFor(split, addByCub)},
               {"Thrust", taskFor(split, addByThrust)}},
              guests);
    const Results ms = race("add, kernel only", contenders, kAddBytes, 10);
    const double tuned = ms.at("tuned");
    bars.judge("tuned, beside CUB and Thrust",
               fastest(ms, {"cub::DeviceTransform", "Thrust"}) / tuned, 0.99);
    bars.judge("tuned, beside PyTorch and CuPy",
               fastest(ms, {"PyTorch", "CuPy"}) / tuned, 0.99);
    if (split.host.n > kDefaultN) {
        const double rate = rateGBs(kAddBytes * double(split.host.n), {tuned});
        bars.judge("tuned, over the peak bandwidth", rate / peakGBs(0), 0.90);
    }
}

// The link's limit: every byte that an add must move, with no kernel, and no
// order between the uploads and the download.
Task limitTask(const Shard& s, const HostArrays& host, const SideStream& side) {
    const auto work = [s, host, side](size_t /*count*/) {
        Shard onSide = s;
        onSide.stream = side.stream;
        handOver(s.stream, side.stream, side.handoff);
        queueUpload(s, host);
        queueDownload(onSide, host);
        handOver(side.stream, s.stream, side.handoff);
    };
    return {laneOf(s), s.count, work};
}

// It adds nothing, so check that each of its three copies arrives.
void checkLimit(const Split& split, const Task& limit) {
    const Task kernel = taskFor(split, queueKernelOnly);
    const HostArrays& host = split.host;
    std::fill_n(host.c, host.n, kSentinel);
    runOnAll(tasksFor(split, queuePoison));
    runOnAll({limit});  // uploads a and b
    runOnAll({kernel});
    runOnAll({limit});  // downloads their sum
    requireMatch("the link's limit", compare(host.c, host.n, Expect::kSum));
}

void raceHostToHost(const Split& split, const std::vector<Guest>& guests,
                    SpeedBars& bars) {
    const Shard& s = split.shards[0];
    const HostArrays& host = split.host;
    const SideStream side = openSideStream(0);
    Contenders contenders =
        enter(split, Scope::kWithCopies,
              {{"simple", taskFor(split, queueAdd)},
               {"overlapped", overlappedTask(s, host, side)},
               {"zero copy", zeroCopyTask(s, host)}},
              guests);

    Shard first = s, rest = s;
    first.count = rest.begin = 1;
    rest.count--;
    const Contender odd = {"zero copy, from an odd element",
                           zeroCopyTask(rest, host)};
    checkAdd(odd.name, split, {zeroCopyTask(first, host), odd.task},
             Scope::kWithCopies);
    const Contender limit = {"the limit: all three copies at once",
                             limitTask(s, host, side)};
    checkLimit(split, limit.task);
    contenders.push_back(
        {"the two uploads alone", taskFor(split, queueUpload)});
    contenders.push_back(limit);
    contenders.push_back(odd);

    const Results ms =
        race("add, pinned host to pinned host", contenders, kAddBytes, 1);
    const double tuned = fastest(ms, {"overlapped", "zero copy"});
    bars.judge("better tuned, beside the limit", ms.at(limit.name) / tuned,
               0.97);
    bars.judge("better tuned, beside the uploads",
               ms.at("the two uploads alone") / tuned, 0.90);
    bars.judge("better tuned, beside PyTorch", fastest(ms, {"PyTorch"}) / tuned,
               1.35);
    bars.judge("odd, beside aligned", ms.at("zero copy") / ms.at(odd.name),
               0.97);
    closeSideStream(side);
}

void raceSums(size_t n, SpeedBars& bars) {
    const Port spare = openPort(0, n);  // the host's input, and CUB's scratch
    const SumPart part = openSumPart(0, spare.h_data, n);
    const auto byCub = [part, spare](size_t count) {
        size_t scratch = count * sizeof(float);
        CUDA_CHECK(cub::DeviceReduce::Sum(spare.d_data, scratch, part.d_x,
                                          part.d_sums, count,
                                          part.lane.stream));
    };
    const Contenders contenders = {
        {"lesson", sumTasks({part}, Scope::kKernelOnly)[0]},
        {"cub::DeviceReduce::Sum", {part.lane, n, byCub}}};

    blankLine();
    const Sums sums = sumBothWays({part}, spare.h_data, n, 1);
    requireSum("lesson", sums, 0);
    runOnAll({contenders[1].task});
    float got = 0;
    CUDA_CHECK(cudaMemcpy(&got, part.d_sums, sizeof got, cudaMemcpyDefault));
    requireSum("CUB", {got, sums.cpu}, 1e-5);

    const Results ms =
        race("reduce, kernel only", contenders, sizeof(float), 10);
    bars.judge("lesson, beside CUB",
               ms.at("cub::DeviceReduce::Sum") / ms.at("lesson"), 0.95);
    closeSumPart(part);
    closePort(spare);
}

// Returns how many bars were missed. A wrong result ends the process.
extern "C" int runBench(const Guest* guestList, int guestCount) {
    const std::vector<Guest> guests(guestList, guestList + guestCount);
    printHeader();
    printCard(0);
    SpeedBars bars;
    for (const size_t scale : {size_t(1), size_t(10)}) {
        const HostArrays host = openHostArrays(scale * kDefaultN, 0);
        fillInputs(host);
        const Split split = openSplit(host, {{0, 0, host.n}});
        raceKernels(split, guests, bars);
        raceHostToHost(split, guests, bars);
        closeSplit(split);
        closeHostArrays(host);
        raceSums(scale << 25, bars);
    }
    blankLine();
    say("every result checked; bars missed: %d", bars.missed);
    std::fflush(stdout);
    return bars.missed;
}
