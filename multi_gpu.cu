// multi_gpu.cu: one vector add, split across every visible GPU. MIT licence.
//
//     nvcc -std=c++17 -O3 -arch=sm_75 -o multi_gpu multi_gpu.cu && ./multi_gpu
//
// The idea to take away: every allocation, stream, event and launch belongs to
// the device that was current when it was made, and cudaSetDevice chooses it.
// Chapters 1 to 9 are the main lesson, and its heart is 1, 4 and 5. Chapter 10
// is the exercise, 11 to 16 are short lessons, and 17 is the command line.

#include <cuda_runtime.h>
#include <cub/block/block_reduce.cuh>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <vector>

// ==== 1. The kernel and the split ============================================
// The kernel knows nothing of GPUs or shards: it adds the n that it is given.
__global__ void addPlain(const float* a, const float* b, float* c, size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}

// One device's share of the array, and all that the device needs to add it.
// createShards sets the first three fields, and chapter 4 sets the rest.
struct Shard {
    int device = 0;
    size_t begin = 0, count = 0;
    float *h_a = nullptr, *h_b = nullptr, *h_c = nullptr;  // the host's slices
    float *d_a = nullptr, *d_b = nullptr, *d_c = nullptr;  // the device's own
    cudaStream_t stream = nullptr, side = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr, handoff = nullptr;
    unsigned threadsPerSm = 0;  // for tuning, as are `side` and `handoff`
};

// One shard for each entry of `devices`, together covering [0, n) exactly once.
// Given a weight, shard 0 takes that fraction and the others share the rest.
std::vector<Shard> createShards(size_t n, const std::vector<int>& devices,
                                std::optional<double> weight) {
    std::vector<Shard> shards;
    size_t begin = 0;
    for (const int device : devices) {
        // Rounding up hands out the remainder one element at a time, and the
        // last shard takes all that is left, so no element can be lost.
        const size_t shardsLeft = devices.size() - shards.size();
        size_t count = (n - begin + shardsLeft - 1) / shardsLeft;
        // ---- worked answer: begin ----
        if (weight && shards.empty() && shardsLeft > 1)
            count = size_t(*weight * double(n));  // a float could round above n
        // ---- worked answer: end ----
        shards.push_back({device, begin, count});
        begin += count;
    }
    return shards;
}

// ==== 2. Text and errors (skip this and 3 at first) ==========================
using std::string;
using Shards = std::vector<Shard>;
constexpr size_t kMiB = 1 << 20;

[[gnu::format(printf, 1, 2)]] string format(const char* pattern, ...) {
    char text[512];
    va_list values;
    va_start(values, pattern);
    std::vsnprintf(text, sizeof text, pattern, values);
    va_end(values);
    return text;
}

// Prints a line as plain ASCII, wrapped between words.
void say(string text, size_t width = 80) {
    const auto unprintable = [](char c) { return c < ' ' || c > '~'; };
    std::replace_if(text.begin(), text.end(), unprintable, '?');
    while (text.size() > width) {
        const size_t space = text.rfind(' ', width);
        const size_t end = space > 2 && space <= width ? space : width;
        std::puts(text.substr(0, end).c_str());
        text = "  " + text.substr(end == space ? end + 1 : end);
    }
    std::puts(text.c_str());
}

enum Exit { kWrongResult = 1, kBadCommand = 2, kBadMachine = 3 };
constexpr const char* kUseLess = "Restart the notebook, or use a smaller --n.";

// Ends the run unless `ok`. A notebook hides exit codes, hence the last line.
void require(bool ok, const string& cause, const string& fix = "",
             Exit code = kWrongResult) {
    if (!ok) {
        say("error: " + cause + (fix.empty() ? "" : ". " + fix));
        say("RESULT: FAIL | " + cause, string::npos);
        std::exit(code);
    }
}

string cudaText(int v) {
    return v == 0 ? "none" : format("%d.%d", v / 1000, v % 1000 / 10);
}

string errorText(cudaError_t error) {
    return format("%s (%d)", cudaGetErrorName(error), int(error));
}

// What the errors that students meet really mean, and what to do about each.
std::pair<string, string> explain(cudaError_t error, int device, bool pinned) {
    int driver = 0;
    cudaDeviceProp card{};
    cudaDriverGetVersion(&driver);  // unchecked: something has failed already
    cudaGetDeviceProperties(&card, device);
    const int arch = card.major * 10 + card.minor;
    const bool absent = error == cudaErrorInsufficientDriver && driver == 0;
    switch (absent ? cudaErrorStubLibrary : error) {
    case cudaErrorStubLibrary:
        return {"there is no NVIDIA driver",
                "Switch on the notebook's GPU accelerator, or install one."};
    case cudaErrorInsufficientDriver:
        return {"the driver supports CUDA " + cudaText(driver) +
                    ", and this build needs " + cudaText(CUDART_VERSION),
                "Update the driver, or build with an older toolkit."};
    case cudaErrorNoDevice:
    case cudaErrorInvalidDevice:
        return {"no usable GPU is visible",
                "Unset CUDA_VISIBLE_DEVICES, and see what nvidia-smi lists."};
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return {format("this build cannot run on the %s, compute %d.%d",
                       card.name, card.major, card.minor),
                format("Build with -arch=sm_%d%s.", arch,
                       arch < 75 ? " and CUDA 12; CUDA 13 cannot" : "")};
    case cudaErrorDevicesUnavailable:
        return {"the GPU is busy", "Free it, or choose others with --devices."};
    case cudaErrorMemoryAllocation:
        return {pinned ? "no pinned host memory" : "no GPU memory", kUseLess};
    default:
        return {cudaGetErrorString(error), "See the README's table of errors."};
    }
}

// Ends the run if a call failed. `device` defaults to the current one.
void check(cudaError_t error, const char* call, int line, int device = -1) {
    if (error == cudaSuccess)
        return;
    const bool known = device >= 0 || cudaGetDevice(&device) == cudaSuccess;
    const string name(call, std::strcspn(call, "("));
    auto [cause, fix] = explain(error, device, name == "cudaMallocHost");
    cause += ": " + name + " gave " + errorText(error);
    cause += known ? format(" on device %d", device) : "";
    require(false, cause + format(" at line %d", line), fix, kBadMachine);
}

#define CUDA_CHECK(call) check((call), #call, __LINE__)
// A launch returns nothing. If it was refused, only the last error says so.
#define CHECK_LAUNCH(name) check(cudaGetLastError(), "launch " #name, __LINE__)

// ==== 3. The machine, and the path that a run takes ==========================
struct Job {
    size_t n = 0;
    int visible = 0;  // how many GPUs there were to choose from
    std::vector<int> devices;
    std::optional<double> weight = {};
    bool peerAllowed = true;
    string path = {}, result = {}, peer = "not run";  // what the run found
    bool twins = false, even = false;  // two like cards; equal shares
    Shards whole() const { return {{devices[0], 0, n}}; }
};

cudaDeviceProp cardOf(int device) {
    cudaDeviceProp card{};
    CUDA_CHECK(cudaGetDeviceProperties(&card, device));
    return card;
}

// A device's first cudaSetDevice sets it up, so a busy card fails here.
size_t freeBytes(int device) {
    size_t free = 0, total = 0;
    check(cudaSetDevice(device), "cudaSetDevice", __LINE__, device);
    CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return free;
}

// Refuses arrays that will not fit, before taking any memory: a host that runs
// out gives no error to check, but kills the notebook. It keeps a tenth spare.
void requireMemory(size_t n, const Shards& shards, size_t arrays = 3) {
    const auto fit = [arrays](const string& who, size_t count, size_t free) {
        const size_t bytes = arrays * count * sizeof(float);
        const string sizes = format(" needs %zu MiB, and has %zu MiB free",
                                    (bytes + kMiB - 1) / kMiB, free / kMiB);
        require(bytes <= free, who + sizes, kUseLess, kBadMachine);
    };
    std::ifstream meminfo("/proc/meminfo");
    for (string word; meminfo >> word;)
        if (size_t kiB = 0; word == "MemAvailable:" && meminfo >> kiB)
            fit("the host", n, kiB * 1024 / 10 * 9);
    std::map<int, size_t> countOn;
    for (const Shard& s : shards)
        countOn[s.device] += s.count;
    for (const auto& [device, count] : countOn)
        fit(format("device %d", device), count, freeBytes(device));
}

// Prints which path these shards take and why, notes it, and passes them on.
Shards announcePath(Job& job, const Shards& shards) {
    std::set<int> chosen, working;
    std::map<string, int> models;
    for (const Shard& s : shards) {
        chosen.insert(s.device);
        if (s.count > 0 && working.insert(s.device).second)
            models[cardOf(s.device).name]++;
    }
    job.twins = shards.size() == 2 && working.size() == 2 && models.size() == 1;
    job.path = "fallback";
    string why = "one GPU is visible (for two, choose GPU T4 x2 on Kaggle)";
    if (chosen.size() < shards.size()) {
        job.path = "rehearsal";
        why = "shards share a card, so ratios say nothing about scaling";
    } else if (working.size() > 1) {
        job.path = "split";
        why = format("%zu GPUs", working.size());
    } else if (shards.size() > 1) {
        why = "the other shards are empty (change --n or --weight)";
    } else if (job.devices.size() > 1) {
        why = "this lesson uses one GPU";
    } else if (job.visible > 1) {
        why = "one GPU was chosen (leave out --devices to use them all)";
    } else if (std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
        why += "; CUDA_VISIBLE_DEVICES may hide others";
    }
    say("path: " + job.path + ", " + why);
    for (const auto& [model, count] : models)
        job.result += format(job.result.empty() ? "%d x %s" : " + %d x %s",
                             count, model.c_str());
    job.result += job.n > 0 ? format(" | n %zu", job.n) : "";
    return shards;
}

// ==== 4. What belongs to which device ========================================
// The host's whole arrays, and the shards that work on them. A lesson with one
// input leaves b and c null.
struct Split {
    size_t n = 0;
    float *a = nullptr, *b = nullptr, *c = nullptr;
    Shards shards = {};
};

// A copy runs in the background only if its host memory is pinned.
float* pinnedFloats(size_t count) {
    float* memory = nullptr;
    CUDA_CHECK(cudaMallocHost(&memory, count * sizeof(float)));
    return memory;
}

// Streams, events and memory are made on the current device, and stay there.
void openShard(Shard& s, const Split& split) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaStreamCreate(&s.stream));
    CUDA_CHECK(cudaStreamCreate(&s.side));
    CUDA_CHECK(cudaEventCreate(&s.start));
    CUDA_CHECK(cudaEventCreate(&s.stop));
    CUDA_CHECK(cudaEventCreateWithFlags(&s.handoff, cudaEventDisableTiming));
    s.threadsPerSm = unsigned(cardOf(s.device).maxThreadsPerMultiProcessor);
    // A device holds its own share alone, from index 0. `begin` is an offset
    // into the host's arrays, and never into a device's.
    s.h_a = split.a + s.begin;
    CUDA_CHECK(cudaMalloc(&s.d_a, s.count * sizeof(float)));
    if (split.b != nullptr) {
        s.h_b = split.b + s.begin;
        s.h_c = split.c + s.begin;
        CUDA_CHECK(cudaMalloc(&s.d_b, s.count * sizeof(float)));
        CUDA_CHECK(cudaMalloc(&s.d_c, s.count * sizeof(float)));
    }
}

// Gives back all that the split's shards own, and opens these in their place.
void replaceShards(Split& split, const Shards& shards) {
    for (const Shard& s : split.shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        for (float* array : {s.d_a, s.d_b, s.d_c})
            CUDA_CHECK(cudaFree(array));
        for (cudaEvent_t event : {s.start, s.stop, s.handoff})
            CUDA_CHECK(cudaEventDestroy(event));
        CUDA_CHECK(cudaStreamDestroy(s.stream));
        CUDA_CHECK(cudaStreamDestroy(s.side));
    }
    split.shards = shards;
    for (Shard& s : split.shards)
        openShard(s, split);
}

void closeSplit(Split& split) {
    replaceShards(split, {});
    for (float* array : {split.a, split.b, split.c})
        if (array != nullptr)
            CUDA_CHECK(cudaFreeHost(array));
}

// ==== 5. Running on every device at once =====================================
constexpr unsigned kThreads = 256;
constexpr double kAddBytes = 3 * sizeof(float);  // read a, read b, write c

unsigned blocksFor(size_t count, unsigned perBlock = kThreads) {
    return unsigned((count + perBlock - 1) / perBlock);
}

// cudaMemcpyDefault tells the direction from the two pointers.
void queueCopy(float* to, const float* from, const Shard& s) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, s.stream));
}

void upload(const Shard& s) {
    queueCopy(s.d_a, s.h_a, s);
    queueCopy(s.d_b, s.h_b, s);
}

void launchPlain(const Shard& s) {
    const unsigned blocks = blocksFor(s.count);
    addPlain<<<blocks, kThreads, 0, s.stream>>>(s.d_a, s.d_b, s.d_c, s.count);
    CHECK_LAUNCH(addPlain);
}

using Work = std::function<void(const Shard&)>;

// The course's schedule. All three steps only queue work, and return at once.
Work withCopies(const Work& launch) {
    return [launch](const Shard& s) {
        upload(s);
        launch(s);
        queueCopy(s.h_c, s.d_c, s);
    };
}

double hostMs() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

// Both events must be on one device: two devices share no clock.
double msBetween(cudaEvent_t start, cudaEvent_t stop) {
    float ms = 0;
    CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
    return std::max(double(ms), 0.0005);  // events resolve half a microsecond
}

using Times = std::vector<double>;  // in milliseconds, one for each run
struct Timing {
    std::map<size_t, Times> shard;  // by shard, from its events; 0 if empty
    Times wall;                     // by the host's clock, around them all
};

// Queue on every device before waiting for any. A wait inside the first loop
// would still give the right answer, with the devices taking turns.
Timing runOnAll(const Shards& shards, const Work& work, Timing soFar = {}) {
    const double began = hostMs();
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaEventRecord(s.start, s.stream));
        if (s.count > 0)  // a launch of no blocks is an error
            work(s);
        CUDA_CHECK(cudaEventRecord(s.stop, s.stream));
    }
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));  // so that a fault names it
        CUDA_CHECK(cudaEventSynchronize(s.stop));
    }
    soFar.wall.push_back(hostMs() - began);
    size_t k = 0;
    for (const Shard& s : shards)
        soFar.shard[k++].push_back(s.count ? msBetween(s.start, s.stop) : 0);
    return soFar;
}

// ==== 6. Check first, then time ==============================================
// Overlapping shards would both write the right answer, so the ranges are
// checked before the add is. A gap only warns here: the add then fails.
void checkRanges(Shards shards, size_t n) {
    std::sort(shards.begin(), shards.end(),
              [](const Shard& x, const Shard& y) { return x.begin < y.begin; });
    shards.push_back({0, n, 0});  // so that a gap at the end is seen too
    size_t covered = 0;
    for (const Shard& s : shards) {
        const size_t end = s.begin + s.count, both = std::min(covered, end);
        require(s.begin <= n && s.count <= n - s.begin,
                format("a shard runs past the end, to index %zu", end - 1));
        require(both <= s.begin, format("shards overlap at indices %zu to %zu",
                                        s.begin, both - 1));
        if (s.begin > covered)
            say(format("gap at indices %zu to %zu", covered, s.begin - 1));
        covered = std::max(covered, end);
    }
}

// createShards is yours to rewrite, so nothing it returns is taken on trust.
Shards planShards(const Job& job, std::optional<double> weight) {
    Shards shards = createShards(job.n, job.devices, weight);
    const auto isOn = [](const Shard& s, int id) { return s.device == id; };
    require(std::equal(shards.begin(), shards.end(), job.devices.begin(),
                       job.devices.end(), isOn),
            "createShards must give each device one shard, in order");
    checkRanges(shards, job.n);
    const double n = double(job.n), got = double(shards[0].count);
    const double want = weight ? *weight * n : got;
    require(std::abs(got - want) <= 1 + n / 1000,
            format("createShards gave shard 0 %.0f elements, not ", got) +
                format("the %.0f that weight %g asks for", want, want / n));
    return shards;
}

// The course's pattern repeats every 1024 elements, so it cannot see an offset
// that is wrong by a multiple of 1024. A hash of the index can. It is cut to 22
// bits so that three times it is still exact in a float.
enum Pattern { kCourse, kHashed };

float valueAt(size_t i, Pattern pattern = kHashed) {
    const size_t hash = (i * 0x9E3779B97F4A7C15) >> 42;
    return float(int(pattern == kCourse ? i % 1024 : hash));
}

void fillInputs(const Split& split, Pattern pattern = kHashed) {
    for (size_t i = 0; i < split.n; i++) {
        split.a[i] = valueAt(i, pattern);
        if (split.b != nullptr)
            split.b[i] = 2 * split.a[i];
    }
}

// Pins and fills the arrays, one or three, and opens the shards on them.
Split openSplit(size_t n, const Shards& shards, size_t arrays = 3) {
    requireMemory(n, shards, arrays);
    Split split = {n, pinnedFloats(n)};
    split.b = arrays == 3 ? pinnedFloats(n) : nullptr;
    split.c = arrays == 3 ? pinnedFloats(n) : nullptr;
    fillInputs(split);
    replaceShards(split, shards);
    return split;
}

constexpr float kSentinel = -1;  // no right answer is negative
constexpr int kRuns = 9;         // of each row, after the run that is checked

// Ends the run unless got[i] is `factor` times the pattern, for every i.
void requireExact(const string& what, const float* got, size_t n, float factor,
                  Pattern pattern = kHashed, const string& fix = "") {
    size_t wrong = 0, at = 0;
    for (size_t i = 0; i < n; i++)
        if (got[i] != factor * valueAt(i, pattern) && wrong++ == 0)
            at = i;
    string miss = format(": %zu wrong, first at index %zu: got ", wrong, at);
    miss += got[at] == kSentinel ? "never written" : format("%.9g", got[at]);
    miss += format(", want %.0f", factor * valueAt(at, pattern));
    require(wrong == 0, what + miss, fix);
}

// One way to do the add. A kernel alone is checked with copies around it.
struct Method {
    string name;
    Work work;
    bool kernelOnly = false;
    string fix = {};  // what to say if its result is wrong
};

// A right answer left by an earlier run would hide a missing copy or wait. So
// the checked run starts with sentinels for output, and NaNs (0xFF) for input.
void checkAdd(const Split& split, const Method& m, Pattern pattern = kHashed) {
    const Work add = m.kernelOnly ? withCopies(m.work) : m.work;
    runOnAll(split.shards, add);  // a warm-up: a first launch loads its kernel
    std::fill_n(split.c, split.n, kSentinel);
    runOnAll(split.shards, [](const Shard& s) {
        const size_t bytes = s.count * sizeof(float);
        CUDA_CHECK(cudaMemsetAsync(s.d_a, 0xFF, bytes, s.stream));
        CUDA_CHECK(cudaMemsetAsync(s.d_b, 0xFF, bytes, s.stream));
        queueCopy(s.d_c, s.h_c, s);
    });
    runOnAll(split.shards, add);
    requireExact(m.name, split.c, split.n, 3, pattern, m.fix);
}

Timing repeat(const Shards& shards, const Work& work, Timing soFar = {}) {
    for (int run = 0; run < kRuns; run++)
        soFar = runOnAll(shards, work, soFar);
    return soFar;
}

Timing timeAdd(const Split& split, const Method& m, const Timing& soFar = {}) {
    checkAdd(split, m);
    return repeat(split.shards, m.work, soFar);
}

double median(Times times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// The interquartile range, over the median.
double spread(Times times) {
    std::sort(times.begin(), times.end());
    const size_t quarter = times.size() / 4;
    return (times[times.size() - 1 - quarter] - times[quarter]) / median(times);
}

Times slowest(const Timing& timing) {
    Times worst = {0};
    for (const auto& [k, times] : timing.shard)
        worst = median(times) > median(worst) ? times : worst;
    return worst;
}

// A gain counts only if it is above 2%, and above the noise on both sides.
bool faster(const Times& these, const Times& those) {
    const double gain = median(those) / median(these) - 1;
    return gain > std::max({0.02, spread(these), spread(those)});
}

string msText(double ms) {
    return ms > 0 ? format("%.*f", ms < 0.1 ? 4 : 3, ms) : "-";
}

void printHeading(const string& title, const char* versus = "") {
    const int width = *versus == '\0' ? 0 : 16;
    std::printf("\n%-*s  Time (ms)      GB/s%*s  spread\n", 46 - width,
                title.c_str(), width, versus);
}

// Under a heading with a `versus`, give the ms to compare with, or 0 for none.
void printRow(const string& label, const Times& times, double bytes,
              std::optional<double> vs = {}) {
    const double ms = median(times), ratio = ms > 0 ? vs.value_or(0) / ms : 0;
    string row =
        format("%-*s%11s", vs ? 30 : 46, label.c_str(), msText(ms).c_str());
    row += ms * bytes > 0 ? format("%10.1f", bytes / ms / 1e6) : "         -";
    if (ms > 0 && times.size() > 1) {
        row += ratio > 0 ? format("%16.2f", ratio) : string(vs ? 16 : 0, ' ');
        row += format("%7.0f%%", 100 * spread(times));
    }
    say(row);
}

void notRun(const string& label, const string& why) {
    say(format("%-38s not run: ", label.c_str()) + why);
}

string shardLabel(const Job& job, size_t k) {
    return job.path == "rehearsal" ? format("shard %zu", k)
                                   : format("device %d", job.devices[k]);
}

// The slowest shard, every shard, then the host. `each` is bytes per element.
void printSplit(const string& label, const Job& job, const Timing& timing,
                double baseline, double each = kAddBytes) {
    const Shards s = planShards(job, job.weight);
    printRow(label, slowest(timing), each * double(job.n), baseline);
    for (const auto& [k, t] : timing.shard)
        printRow("  " + shardLabel(job, k), t, each * double(s[k].count), 0);
    printRow("  start to finish", timing.wall, each * double(job.n), baseline);
}

// ==== 7. Tuning: the same split, one idea at a time ==========================
// Idea 1: move 16 bytes an instruction. A float4 must be aligned and a shard
// begins anywhere, so a few elements at each end go singly. The head runs to a
// 128-byte boundary, which the bus prefers. a, b and c must be aligned alike.
__global__ void addWide(const float* a, const float* b, float* c, size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t toBoundary = (128 - size_t(c) % 128) % 128 / sizeof(float);
    const size_t head = toBoundary < n ? toBoundary : n;
    const size_t quads = (n - head) / 4, tail = head + 4 * quads;
    if (i < quads) {
        const float4 x = reinterpret_cast<const float4*>(a + head)[i];
        const float4 y = reinterpret_cast<const float4*>(b + head)[i];
        reinterpret_cast<float4*>(c + head)[i] =
            make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
    }
    if (i < head)
        c[i] = a[i] + b[i];
    if (tail + i < n)
        c[tail + i] = a[tail + i] + b[tail + i];
}

void launchWide(const Shard& s) {
    const unsigned threads = s.threadsPerSm / 2;  // two blocks fill an SM
    const unsigned blocks = blocksFor(s.count, 4 * threads);
    addWide<<<blocks, threads, 0, s.stream>>>(s.d_a, s.d_b, s.d_c, s.count);
    CHECK_LAUNCH(addWide);
}

// What `later` is given from now on waits for what `earlier` holds now.
void handOver(cudaStream_t earlier, cudaStream_t later, cudaEvent_t event) {
    CUDA_CHECK(cudaEventRecord(event, earlier));
    CUDA_CHECK(cudaStreamWaitEvent(later, event));
}

// Idea 2: the link carries data both ways at once. Work in chunks, so that one
// chunk comes down on the side stream while the next goes up.
void addOverlapped(const Shard& s) {
    const size_t step = (s.count / 16 / 1024 + 1) * 1024;  // 16 chunks at most
    for (size_t done = 0; done < s.count; done += step) {
        Shard c = s;  // the chunk
        c.count = std::min(step, s.count - done);
        for (float** p : {&c.h_a, &c.h_b, &c.h_c, &c.d_a, &c.d_b, &c.d_c})
            *p += done;
        upload(c);
        handOver(s.stream, s.side, s.handoff);
        c.stream = s.side;
        launchWide(c);
        queueCopy(c.h_c, c.d_c, c);
    }
    handOver(s.side, s.stream, s.handoff);  // or `stop` would come too soon
}

// Idea 3: each element is used once, so storing it on the card buys nothing.
// A kernel on any device can read and write pinned host memory itself.
void addZeroCopy(Shard s) {
    s.d_a = s.h_a;
    s.d_b = s.h_b;
    s.d_c = s.h_c;
    launchWide(s);
}

// ==== 8. From one card to another ============================================
// Asking enables nothing, and the answer may differ between the two ways.
bool canAccess(int device, int peer) {
    int answer = 0;
    CUDA_CHECK(cudaDeviceCanAccessPeer(&answer, device, peer));
    return answer != 0;
}

void printPeerTable(const Job& job) {
    const std::set<int> cards(job.devices.begin(), job.devices.end());
    std::printf("\npeer access, as reported by cudaDeviceCanAccessPeer\n%s",
                cards.size() == 1 ? "  not run: one GPU\n" : "");
    for (const int from : cards)
        for (const int to : cards)
            if (from != to)
                say(format("  device %d -> device %d: ", from, to) +
                    (canAccess(from, to) ? "yes" : "no"));
}

// Whole arrays on the first device, and on the first that differs, if any does.
Shards pairOf(const Job& job, size_t n) {
    int second = job.devices[0];
    for (const int device : job.devices)
        second = second == job.devices[0] ? device : second;
    return {{job.devices[0], 0, n}, {second, 0, n}};
}

// Enables each way that is offered. One call opens one way: from the current
// device to the memory of the one named. Returns why it could not, or "".
string enablePeers(Job& job, int one, int other) {
    if (one == other)
        return "one GPU";
    const bool there = canAccess(one, other), back = canAccess(other, one);
    if (!(there || back) || !job.peerAllowed) {
        job.peer = there || back ? "disabled" : "no";
        return there || back ? "--no-peer" : "no peer access";
    }
    job.peer = there == back ? "yes" : "one way";
    say(format("(enabling peer access %s; if it hangs or fails, use --no-peer)",
               there == back ? "both ways" : "one way only"));
    for (const int from : {one, other}) {
        if (from == one ? there : back) {
            CUDA_CHECK(cudaSetDevice(from));
            cudaDeviceEnablePeerAccess(from == one ? other : one, 0);
            // Reading the error clears it, or the next launch would be blamed.
            if (const cudaError_t error = cudaGetLastError()) {
                job.peer = "failed";
                return errorText(error);
            }
        }
    }
    return "";
}

constexpr size_t kRouteBytes = 32 * kMiB, kRouteFloats = kRouteBytes / 4;
const string kPeerFix = "The usual cause is IOMMU or ACS. Use --no-peer.";

Work copying(float* to, const float* from) {
    return [to, from](const Shard& s) { queueCopy(to, from, s); };
}

// Fills `target` (on dst, or the host) with sentinels, runs the route on the
// stream of `on`, and checks what arrived. Only then does it time the route.
Times showRoute(const Method& m, const Shard& on, const Shard& dst,
                float* target) {
    float* probe = pinnedFloats(kRouteFloats);
    std::fill_n(probe, kRouteFloats, kSentinel);
    runOnAll({dst}, copying(target, probe));
    runOnAll({on}, m.work);
    runOnAll({dst}, copying(probe, target));
    requireExact(m.name, probe, kRouteFloats, 1, kHashed, m.fix);
    CUDA_CHECK(cudaFreeHost(probe));
    Times times = slowest(repeat({on}, m.work));
    printRow(m.name, times, kRouteBytes);
    return times;
}

struct Routes {
    double stagedMs = 0;
    Times off = {}, on = {};
};

Routes showRoutes(Job& job) {
    const Shards ends = pairOf(job, kRouteFloats);
    const bool alone = job.devices.size() == 1;
    const string from = format("device %d", ends[0].device);
    const string to = alone ? "another" : format("device %d", ends[1].device);
    const string down = "leg 1: " + from + " to pinned host";
    const string up = "leg 2: pinned host to " + to, total = "staged total";
    const string off = "cudaMemcpyPeer, access off";
    const string on = "cudaMemcpyPeer, access on";
    printHeading("Route, 32 MiB from " + from + " to " + to);
    if (alone) {
        for (const string& row : {down, up, total, off, on})
            notRun(row, "one GPU");
        return {};
    }
    Split split = openSplit(kRouteFloats, ends, 1);
    const Shard src = split.shards[0], dst = split.shards[1];
    runOnAll({src}, copying(src.d_a, split.a));
    const Method leg1 = {down, copying(split.a, src.d_a)};
    const Method leg2 = {up, copying(dst.d_a, split.a)};
    Routes r = {median(showRoute(leg1, src, dst, split.a))};
    r.stagedMs += median(showRoute(leg2, dst, dst, dst.d_a));
    printRow(total, {r.stagedMs}, kRouteBytes);
    // One call serves both rows. With access off, the driver does the staging.
    const Work peerCopy = [&](const Shard& s) {
        CUDA_CHECK(cudaMemcpyPeerAsync(dst.d_a, dst.device, s.d_a, s.device,
                                       kRouteBytes, s.stream));
    };
    r.off = showRoute({off, peerCopy}, src, dst, dst.d_a);
    const string why = enablePeers(job, src.device, dst.device);
    if (why.empty())
        r.on = showRoute({on, peerCopy, false, kPeerFix}, src, dst, dst.d_a);
    else
        notRun(on, why);
    closeSplit(split);
    return r;
}

// ==== 9. The main lesson =====================================================
constexpr size_t kDefaultN = 16777827;  // odd, so that n / 2 twice loses one

struct Comparison {
    Times whole;
    Timing split;
    double ms = median(slowest(split)), ratio = median(whole) / ms;
};

// The slowest device shows 2x even if the two took turns, so the host's clock
// must also be nearer to its time than to the sum of both.
bool scales(Comparison c, double low, double high) {
    const double sum = median(c.split.shard[0]) + median(c.split.shard[1]);
    const bool overlapped = median(c.split.wall) < (c.ms + sum) / 2;
    return overlapped && c.ratio >= low && c.ratio <= high;
}

void predict(const char* claim, bool settled, bool held, bool alone = false) {
    const char* verdict = !settled ? "pending" : held ? "held" : "did not hold";
    std::printf("%-61s%s\n", claim, alone ? "held (one GPU)" : verdict);
}

void printPredictions(const Job& job, const Comparison& copies,
                      const Comparison& kernel, const Routes& routes) {
    const bool alone = job.path == "fallback", large = job.n >= kDefaultN;
    const bool fair = large && job.twins && job.even;
    const double memoryRate = kAddBytes * double(job.n) / median(kernel.whole);
    const bool slow = memoryRate * routes.stagedMs > 10 * kRouteBytes;
    std::puts("\npredictions (pending: this run cannot tell)");
    predict("1. the shards meet exactly", true, true, alone);  // checked above
    predict("2. kernel only, the split is within 10% of 2x", fair,
            fair && scales(kernel, 1.8, 2.2));
    predict("3. with copies, the split gives 1.0x to 1.8x", fair,
            fair && scales(copies, 1.0, 1.8),
            alone && std::abs(copies.ratio - 1) < 0.05);
    // A small add is mostly launch overhead, so it cannot refute this one.
    predict("4. the staged route is over 10x slower than device memory",
            job.peer != "not run" && (large || slow), slow);
    predict("5. peer access makes cudaMemcpyPeer faster", job.peer == "yes",
            job.peer == "yes" && faster(routes.on, routes.off));
}

// Splits the job as the command line asked, and prints how.
Shards announceShards(Job& job) {
    Shards shards = announcePath(job, planShards(job, job.weight));
    job.even = shards[0].count - job.n / shards.size() <= 1;
    const string shares = job.even ? " | equal shares" : " | uneven shares";
    job.result += job.weight ? format(" | weight %g", *job.weight) : shares;
    say("");
    for (size_t k = 0; k < shards.size(); k++)
        std::printf("shard %zu: device %d, begin %zu, count %zu\n", k,
                    shards[k].device, shards[k].begin, shards[k].count);
    return shards;
}

// Times one method on the whole array and on the split, and prints both.
Comparison compare(const Job& job, Split& split, const Method& m) {
    const string whole = "whole array, " + m.name, parts = "split, " + m.name;
    replaceShards(split, job.whole());
    const Times one = slowest(timeAdd(split, {whole, m.work, m.kernelOnly}));
    replaceShards(split, planShards(job, job.weight));
    const Timing all = timeAdd(split, {parts, m.work, m.kernelOnly});
    printRow(whole, one, kAddBytes * double(job.n), median(one));
    printSplit(parts, job, all, median(one));
    return {one, all};
}

void showAdd(const Split& s, const Method& m, std::optional<double> vs = {}) {
    printRow(m.name, slowest(timeAdd(s, m)), kAddBytes * double(s.n), vs);
}

const Method kWithCopies = {"with copies", withCopies(launchPlain)};
const Method kKernelOnly = {"kernel only", launchPlain, true};

void addLesson(Job& job) {
    const Shards shards = announceShards(job);
    requireMemory(job.n, job.whole());
    Split split = openSplit(job.n, shards);
    fillInputs(split, kCourse);
    checkAdd(split, {"check", kWithCopies.work}, kCourse);
    std::printf("check: all %zu elements match exactly\n", job.n);
    fillInputs(split, kHashed);

    printHeading("Path", "vs whole array");
    const Comparison copies = compare(job, split, kWithCopies);
    const Comparison kernel = compare(job, split, kKernelOnly);
    say(format("(medians of %d runs. A split row is its slowest ", kRuns) +
        "device, a lower bound: start to finish shows if they took turns.)");

    printHeading("The same split, tuned", "vs plain split");
    showAdd(split, {"tuned, kernel only", launchWide, true}, kernel.ms);
    showAdd(split, {"tuned, overlapped copies", addOverlapped}, copies.ms);
    showAdd(split, {"tuned, zero copy", addZeroCopy}, copies.ms);
    closeSplit(split);
    printPeerTable(job);
    printPredictions(job, copies, kernel, showRoutes(job));
}

// ==== 10. sweep: the exercise (the main lesson has ended) ====================
// Weights are whole hundredths here, so that they step and compare exactly.
using ByWeight = std::map<int, Timing>;

// Checks and times one more weight, or one weight again.
void tryWeight(const Job& job, Split& split, Method m, int w, ByWeight& seen) {
    m.name += format(", weight %.2f", w / 100.0);
    replaceShards(split, planShards(job, w / 100.0));
    seen[w] = timeAdd(split, m, seen[w]);
}

// Shard 0 beside each other shard in turn, with the two times as marks.
void printWeight(const Job& job, int w, const Timing& t, double fullMs) {
    const Shards shards = planShards(job, w / 100.0);
    for (size_t k = 1; k < shards.size(); k++) {
        const double ms0 = median(t.shard.at(0)), ms = median(t.shard.at(k));
        const auto o = size_t(25 * std::min(ms0 / fullMs, 1.0));
        const auto x = size_t(25 * std::min(ms / fullMs, 1.0));
        string chart(std::max(o, x) + 1, ' ');
        chart[o] = 'o';
        chart[x] = x == o ? '*' : 'x';
        std::printf("%6.2f%13zu%9s%13zu%9s  |%s\n", w / 100.0, shards[0].count,
                    msText(ms0).c_str(), shards[k].count, msText(ms).c_str(),
                    chart.c_str());
    }
}

// Steps by 0.1, then by 0.01 across the step in which shard 0 became the
// slowest. Returns 0.50's best rival: the one whose slowest shard was fastest.
int searchWeights(const Job& job, Split& split, const Method& m) {
    ByWeight seen;
    tryWeight(job, split, m, 100, seen);  // the two ends set the chart's scale
    const auto worst = [&](int w) { return median(slowest(seen[w])); };
    int best = 0, low = 0;
    const auto visit = [&](int w) {  // returns whether shard 0 was the slowest
        tryWeight(job, split, m, w, seen);
        printWeight(job, w, seen[w], std::max(worst(0), worst(100)));
        best = w != 50 && worst(w) < worst(best) ? w : best;
        return median(seen[w].shard[0]) == worst(w);
    };
    for (int w = 0; w <= 100; w += 10)
        low = visit(w) ? low : w;
    if (job.path != "split")
        return 50;
    say("closer to the crossing:");
    for (int w = low + 1; w < low + 10; w++)
        visit(w);
    return best;
}

// The best of many noisy figures flatters, so it must win again, taking turns
// with 0.50. Returns the timings at 0.50 and at the best weight.
ByWeight findBest(const Job& job, Split& split, const Method& m) {
    const string x = job.devices.size() > 2 ? "the rest" : shardLabel(job, 1);
    std::printf("\n%-12s%12s (o)%18s (x)  (* where they meet)\n",
                m.name.c_str(), shardLabel(job, 0).c_str(), x.c_str());
    say("weight        count       ms        count       ms  time ->");
    const int rival = searchWeights(job, split, m);
    ByWeight again;
    for (const int w : {50, rival, 50, rival, 50, rival})
        tryWeight(job, split, m, w, again);
    if (job.path != "split") {
        say("every weight is exact; no best weight was measured on this path");
        return {{50, again[50]}};
    }
    const Times even = slowest(again[50]), other = slowest(again[rival]);
    const int best = faster(other, even) ? rival : 50;
    say(format("the balance %s: timed again, %.2f is %.2fx as fast as 0.50",
               best == 50 ? "did not move" : "moved", rival / 100.0,
               median(even) / median(other)));
    say("best weight, " + m.name + format(": %.2f", best / 100.0));
    return {{50, again[50]}, {best, again[best]}};
}

void sweepLesson(Job& job) {
    announcePath(job, planShards(job, 0.5));
    requireMemory(job.n, planShards(job, 0.0));
    Split split = openSplit(job.n, planShards(job, 1.0));
    std::vector<std::pair<string, ByWeight>> results;
    for (const Method& m : {kWithCopies, kKernelOnly})
        results.emplace_back(m.name, findBest(job, split, m));
    closeSplit(split);
    printHeading("Rows to hand in", "vs weight 0.50");
    for (auto& [name, timings] : results) {
        for (const auto& [w, timing] : timings) {
            job.weight = w / 100.0;
            printSplit(name + format(", weight %.2f", w / 100.0), job, timing,
                       median(slowest(timings[50])));
        }
    }
}

// ==== 11. ownership: what may cross from one device to another? ==============
constexpr const char* kCrossings[] = {
    "launch into another device's stream", "record another device's event",
    "elapsed time across devices", "wait on another device's event",
    "kernel reads another device's memory"};

// Prints how the runtime answered the call just made, and clears the error.
void printAnswer(const char* mistake) {
    const cudaError_t answer = cudaGetLastError();
    say(mistake);
    say("  expected: an error, likely cudaErrorInvalidResourceHandle (400)");
    say("  answered: " + errorText(answer) +
        (answer == cudaErrorInvalidResourceHandle ? "" : ", a surprise"));
}

// Each is harmless: the kernel is given no elements, and no error is sticky.
void makeMistakes(const Shard& mine, const Shard& theirs) {
    runOnAll({theirs, mine}, launchPlain);  // records events; `mine` is current
    addPlain<<<1, 1, 0, theirs.stream>>>(nullptr, nullptr, nullptr, 0);
    printAnswer(kCrossings[0]);
    cudaEventRecord(theirs.handoff, mine.stream);
    printAnswer(kCrossings[1]);
    float ms = 0;
    cudaEventElapsedTime(&ms, mine.start, theirs.stop);
    printAnswer(kCrossings[2]);
}

// The owner uploads the inputs. The other device waits for the owner's event,
// then adds them: where they lie, or from copies of its own.
Work addAcross(const Shard& owner, bool inPlace) {
    return [owner, inPlace](Shard s) {
        if (s.device == owner.device)
            return upload(s);
        CUDA_CHECK(cudaStreamWaitEvent(s.stream, owner.stop));
        if (inPlace) {
            s.d_a = owner.d_a;
            s.d_b = owner.d_b;
        } else {
            queueCopy(s.d_a, owner.d_a, s);
            queueCopy(s.d_b, owner.d_b, s);
        }
        launchPlain(s);
        queueCopy(s.h_c, s.d_c, s);
    };
}

void ownershipLesson(Job& job) {
    const Shards pair = pairOf(job, job.n);
    announcePath(job, job.devices.size() > 1 ? pair : job.whole());
    say("");
    if (pair[0].device == pair[1].device) {
        for (const char* row : kCrossings)
            notRun(row, "one GPU");
        return;
    }
    Split split = openSplit(job.n, pair);
    makeMistakes(split.shards[0], split.shards[1]);
    printHeading("Legal, and checked");
    showAdd(split, {kCrossings[3], addAcross(split.shards[0], false)});
    const string why = enablePeers(job, pair[0].device, pair[1].device);
    if (!canAccess(pair[1].device, pair[0].device))
        std::swap(split.shards[0], split.shards[1]);  // the reader needs access
    const Work reading = addAcross(split.shards[0], true);
    if (why.empty())
        showAdd(split, {kCrossings[4], reading, false, kPeerFix});
    else
        notRun(kCrossings[4], why);
    closeSplit(split);
}

// ==== 12. devices: what is in this machine? ==================================
// CUDA 13 took the clocks out of cudaDeviceProp. Attributes work everywhere.
double megahertz(cudaDeviceAttr clock, int device) {
    int kHz = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&kHz, clock, device));
    return kHz / 1e3;
}

// Memory moves its bus's width, which is given in bits, twice a clock.
double peakGBs(int device) {
    const double bytes = 2.0 * cardOf(device).memoryBusWidth / 8;
    return bytes * megahertz(cudaDevAttrMemoryClockRate, device) / 1e3;
}

// No property gives an SM's FP32 cores. Returns `sms` times them, if known.
string coresText(const cudaDeviceProp& card, int sms) {
    const std::set<int> with64 = {60, 70, 72, 75, 80};
    const std::set<int> with128 = {50, 52,  53,  61,  62,  86,  87, 89,
                                   90, 100, 101, 103, 110, 120, 121};
    const int arch = card.major * 10 + card.minor;
    const size_t cores = 64 * with64.count(arch) + 128 * with128.count(arch);
    return cores > 0 ? std::to_string(cores * size_t(sms)) : "unknown";
}

void devicesLesson(Job& job) {
    Shards cards;
    for (const int id : job.devices)
        cards.push_back({id, 0, 1});
    announcePath(job, cards);
    for (const int id : std::set(job.devices.begin(), job.devices.end())) {
        const cudaDeviceProp card = cardOf(id);
        const int sms = card.multiProcessorCount;
        const double clock = megahertz(cudaDevAttrClockRate, id);
        std::printf("\ndevice %d: %s\n", id, card.name);
        say(format("  compute capability  %d.%d", card.major, card.minor));
        say(format("  SMs                 %d", sms));
        say("  cores per SM        " + coresText(card, 1));
        say("  cores in all        " + coresText(card, sms));
        say(format("  clock               %.0f MHz", clock));
        say(format("  memory free         %zu MiB", freeBytes(id) / kMiB));
        say(format("  memory total        %zu MiB", card.totalGlobalMem >> 20));
        say(format("  peak bandwidth      %.1f GB/s", peakGBs(id)));
    }
}

// ==== 13. reduce: one sum from several devices ===============================
constexpr unsigned kSpan = 8192;  // elements a block: few enough to sum exactly

// The threads stride over the grid, and each block leaves one sum.
__global__ void sumBlocks(const float* x, size_t n, float* sums) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    float mine = first < n % 4 ? x[n - 1 - first] : 0;  // past the last float4
    for (size_t i = first; i < n / 4; i += size_t(gridDim.x) * blockDim.x) {
        const float4 v = reinterpret_cast<const float4*>(x)[i];
        mine += (v.x + v.y) + (v.z + v.w);
    }
    __shared__ cub::BlockReduce<float, kThreads>::TempStorage scratch;
    const float total = cub::BlockReduce<float, kThreads>(scratch).Sum(mine);
    if (threadIdx.x == 0)  // the only thread whose total is valid
        sums[blockIdx.x] = total;
}

void launchSum(const Shard& s) {
    const unsigned blocks = blocksFor(s.count, kSpan);
    sumBlocks<<<blocks, kThreads, 0, s.stream>>>(s.d_a, s.count, s.d_c);
    CHECK_LAUNCH(sumBlocks);
}

void sumWithCopies(Shard s) {
    queueCopy(s.d_a, s.h_a, s);
    launchSum(s);
    s.count = blocksFor(s.count, kSpan);  // only the sums come back
    queueCopy(s.h_c, s.d_c, s);
}

// Sums whole numbers from 1 to 1024, times `unit`, on the GPUs and the CPU.
void checkSum(const Split& split, string text, float unit, double tolerance) {
    double want = 0, got = 0;
    for (size_t i = 0; i < split.n; i++) {
        split.a[i] = float(1 + int(valueAt(i)) % 1024) * unit;
        want += split.a[i];
    }
    runOnAll(split.shards, sumWithCopies);
    for (const Shard& s : split.shards)
        got = std::accumulate(s.h_c, s.h_c + blocksFor(s.count, kSpan), got);
    const double off = std::abs(got - want) / want;
    text += format("GPU %.2f, CPU %.2f, relative diff %.1e", got, want, off);
    require(off <= tolerance, text);
    say(text);
}

void reduceLesson(Job& job) {
    Split split = openSplit(job.n, announceShards(job), 1);
    const size_t most = blocksFor(job.n, kSpan);  // sums from one shard
    float* next = split.c = pinnedFloats(most * split.shards.size());
    for (Shard& s : split.shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaMalloc(&s.d_c, most * sizeof(float)));
        s.h_c = next;
        next += most;
    }
    // A tolerance cannot see one lost element, but whole numbers sum exactly.
    // As the inputs differ, nothing left by the first can pass for the second.
    checkSum(split, "fractions: ", 0.001F, 1e-5);
    checkSum(split, "integers: ", 1, 0);
    const Timing copies = repeat(split.shards, sumWithCopies);
    const double ms = median(slowest(copies));
    printHeading("Sum", "vs with copies");
    printSplit("sum, with copies", job, copies, ms, 4);  // a float, read once
    printSplit("sum, kernel only", job, repeat(split.shards, launchSum), ms, 4);
    closeSplit(split);
}

// ==== 14. streams: do two kernels run at once on one card? ===================
constexpr unsigned kLimit = 100000, kPrimes = 9592, kBins = 256;

__global__ void countPrimes(unsigned* primes) {
    const unsigned candidate = blockIdx.x * blockDim.x + threadIdx.x;
    bool prime = candidate >= 2 && candidate < kLimit;
    for (unsigned d = 2; prime && d * d <= candidate; d++)
        prime = candidate % d != 0;
    if (prime)
        atomicAdd(primes, 1U);
}

// A block counts in shared memory, where atomics are cheap: a thread to a bin.
__global__ void histogram(const float* x, size_t n, unsigned* bins) {
    __shared__ unsigned mine[kBins];
    mine[threadIdx.x] = 0;
    __syncthreads();  // no counting until every bin is zero
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    for (size_t i = first; i < n; i += size_t(gridDim.x) * blockDim.x)
        atomicAdd(&mine[unsigned(x[i]) % kBins], 1U);
    __syncthreads();  // no reading until every thread has counted
    atomicAdd(&bins[threadIdx.x], mine[threadIdx.x]);
}

struct Tally {
    unsigned want[1 + kBins] = {kPrimes};  // the primes, then the bins
    unsigned* d_counts = nullptr;
    cudaEvent_t gate = nullptr, opened = nullptr;
};

void launchBins(const Shard& s, const Tally& t, size_t begin, size_t n) {
    const unsigned blocks = 1 + unsigned(n / 32768);  // never 0, even if n is
    histogram<<<blocks, kBins, 0, s.stream>>>(s.d_a + begin, n, t.d_counts + 1);
    CHECK_LAUNCH(histogram);
}

// Each plan from kOneStream on runs both kernels.
enum Plan { kPrimesAlone, kBinsAlone, kOneStream, kTwoStreams, kWaiting };

// The primes wait for the gate. To give them something to wait for, half of
// the histogram can go before it, as a kernel of its own.
void queuePlan(const Shard& s, const Tally& t, Plan plan) {
    const size_t early = plan == kWaiting ? s.count / 2 : 0;
    cudaStream_t second = plan >= kTwoStreams ? s.side : s.stream;
    if (plan == kWaiting)
        launchBins(s, t, 0, early);
    handOver(s.stream, second, t.gate);
    CUDA_CHECK(cudaEventRecord(t.opened, second));
    if (plan != kBinsAlone) {
        countPrimes<<<blocksFor(kLimit), kThreads, 0, second>>>(t.d_counts);
        CHECK_LAUNCH(countPrimes);
    }
    if (plan != kPrimesAlone)
        launchBins(s, t, early, s.count - early);
    handOver(second, s.stream, s.handoff);
}

Times showPlan(const Shard& s, const Tally& t, Plan plan, const string& name) {
    const Work work = [&](const Shard& on) { queuePlan(on, t, plan); };
    unsigned got[1 + kBins];
    CUDA_CHECK(cudaMemsetAsync(t.d_counts, 0, sizeof got, s.stream));
    runOnAll({s}, work);
    CUDA_CHECK(cudaMemcpy(got, t.d_counts, sizeof got, cudaMemcpyDefault));
    for (unsigned k = 0; k <= kBins; k++) {
        const bool ran = plan != (k > 0 ? kPrimesAlone : kBinsAlone);
        const string what = k > 0 ? format(": bin %u", k - 1) : ": primes";
        require(got[k] == (ran ? t.want[k] : 0),
                name + what + format(": got %u, want %u", got[k], t.want[k]));
    }
    Times times = slowest(repeat({s}, work));
    printRow(name, times, plan == kBinsAlone ? 4 * double(s.count) : 0);
    return times;
}

void comparePlans(const Shard& s, const Tally& t) {
    printHeading("Two kernels");
    showPlan(s, t, kPrimesAlone, "primes alone");
    showPlan(s, t, kBinsAlone, "histogram alone");
    const Times one = showPlan(s, t, kOneStream, "both, one stream");
    const Times two = showPlan(s, t, kTwoStreams, "both, two streams");
    showPlan(s, t, kWaiting, "both, second stream waits");
    say(format("check: %u primes, and every bin matches exactly", kPrimes));
    const double gate = msBetween(s.start, t.gate);
    const double opened = msBetween(s.start, t.opened);
    const string at = format("event %.4f ms, second stream %.4f", gate, opened);
    require(opened > gate - 0.001, "the wait was ignored: " + at + " ms");
    say("the wait was honoured: " + at + " ms");
    const string saved = msText(median(one) - median(two)) + " ms saved";
    say("overlap on two streams: " + (faster(two, one) ? saved : "none"));
}

void streamsLesson(Job& job) {
    Split split = openSplit(job.n, announcePath(job, job.whole()), 1);
    const Shard s = split.shards[0];
    Tally t;
    for (size_t i = 0; i < job.n; i++)
        t.want[1 + unsigned(split.a[i]) % kBins]++;
    CUDA_CHECK(cudaMalloc(&t.d_counts, sizeof t.want));
    CUDA_CHECK(cudaEventCreate(&t.gate));
    CUDA_CHECK(cudaEventCreate(&t.opened));
    queueCopy(s.d_a, s.h_a, s);
    comparePlans(s, t);
    CUDA_CHECK(cudaEventDestroy(t.gate));
    CUDA_CHECK(cudaEventDestroy(t.opened));
    CUDA_CHECK(cudaFree(t.d_counts));
    closeSplit(split);
}

// ==== 15. memory: pageable, pinned and shared ================================
// Shared memory pays when a block uses a value more than once. Here it does
// not, so the tile is one more stop on the same trip.
__global__ void addTiled(const float* a, const float* b, float* c, size_t n) {
    __shared__ float tileA[kThreads], tileB[kThreads];
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    tileA[threadIdx.x] = i < n ? a[i] : 0;
    tileB[threadIdx.x] = i < n ? b[i] : 0;
    __syncthreads();  // outside any `if`: the whole block must arrive
    if (i < n)
        c[i] = tileA[threadIdx.x] + tileB[threadIdx.x];
}

void launchTiled(const Shard& s) {
    const unsigned blocks = blocksFor(s.count);
    addTiled<<<blocks, kThreads, 0, s.stream>>>(s.d_a, s.d_b, s.d_c, s.count);
    CHECK_LAUNCH(addTiled);
}

// How long the calls that upload keep the host, against how long copying takes.
void showHold(const Split& split) {
    Times held;
    const Timing copy = repeat(split.shards, [&](const Shard& s) {
        const double began = hostMs();
        upload(s);
        held.push_back(hostMs() - began);
    });
    const double part = median(held), all = median(copy.wall);
    say("  cudaMemcpyAsync holds the host " + msText(part) + " ms of " +
        msText(all) + format(" ms: %.1f%%", 100 * part / all));
}

void memoryLesson(Job& job) {
    requireMemory(job.n, announcePath(job, job.whole()));
    printHeading("The same add");
    {  // these vectors are freed at the brace, before as much again is pinned
        std::vector<float> a(job.n), b(job.n), c(job.n);
        Split pageable = {job.n, a.data(), b.data(), c.data()};
        fillInputs(pageable);
        replaceShards(pageable, job.whole());
        showAdd(pageable, {"pageable, with copies", kWithCopies.work});
        showHold(pageable);
        replaceShards(pageable, {});
    }
    Split pinned = openSplit(job.n, job.whole());
    showAdd(pinned, {"pinned, with copies", kWithCopies.work});
    showHold(pinned);
    showAdd(pinned, {"plain, kernel only", launchPlain, true});
    showAdd(pinned, {"shared-memory tile, kernel only", launchTiled, true});
    say("(a tile buys nothing here: it serves reuse, and nothing is reused)");
    closeSplit(pinned);
}

// ==== 16. unified: one pointer for host and device ===========================
void addPrefetched(const Shard& s) {
    const size_t bytes = s.count * sizeof(float);
    for (const float* array : {s.d_a, s.d_b, s.d_c}) {
#if CUDART_VERSION >= 13000
        const cudaMemLocation card = {cudaMemLocationTypeDevice, s.device};
        CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, card, 0, s.stream));
#else
        CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, s.device, s.stream));
#endif
    }
    launchPlain(s);
}

// Pages move to whoever touches them. Filling the arrays brings them back to
// the host, so every run pays to move them.
void showManaged(const Shard& s, const Method& m) {
    const auto refill = [&s] {
        fillInputs({s.count, s.d_a, s.d_b});
        std::fill_n(s.d_c, s.count, kSentinel);
    };
    refill();
    m.work(s);
    CUDA_CHECK(cudaStreamSynchronize(s.stream));  // before the host reads
    requireExact(m.name, s.d_c, s.count, 3);
    Timing timing;
    for (int run = 0; run < kRuns; run++) {
        refill();
        timing = runOnAll({s}, m.work, timing);
    }
    printRow(m.name, slowest(timing), kAddBytes * double(s.count));
}

void unifiedLesson(Job& job) {
    requireMemory(job.n, announcePath(job, job.whole()));
    Split split;
    replaceShards(split, {{job.devices[0]}});  // a stream, but no arrays yet
    Shard& s = split.shards[0];
    s.count = job.n;
    for (float** array : {&s.d_a, &s.d_b, &s.d_c})
        CUDA_CHECK(cudaMallocManaged(array, job.n * sizeof(float)));
    printHeading("Managed memory, moved and added");
    showManaged(s, {"first touch", launchPlain});
    if (cardOf(s.device).concurrentManagedAccess != 0)
        showManaged(s, {"prefetched", addPrefetched});
    else
        notRun("prefetched", "no concurrent managed access");
    closeSplit(split);
}

// ==== 17. The command line ===================================================
constexpr const char* kVersion = "multi_gpu 1.0.0";
const char* const kHelp = R"(usage: multi_gpu [lesson] [flags] | --version
lessons: add (the default) sweep ownership devices reduce streams memory unified
  --n COUNT       how many elements, from 1 to 1e11
  --weight W      the fraction, from 0 to 1, that shard 0 takes
  --devices LIST  one shard per entry, up to 64, such as 1,0; by default, all
  --no-peer       never enable peer access
exit codes: 0 passed, 1 wrong result, 2 bad command line, 3 machine failed)";

struct Lesson {
    void (*run)(Job&);
    size_t n;                // by default
    std::set<string> flags;  // those that it uses, besides --devices
};

const std::map<string, Lesson> kLessons = {
    {"add", {addLesson, kDefaultN, {"--n", "--weight", "--no-peer"}}},
    {"sweep", {sweepLesson, kDefaultN, {"--n"}}},
    {"ownership", {ownershipLesson, 1 << 20, {"--n", "--no-peer"}}},
    {"devices", {devicesLesson, 0, {}}},
    {"reduce", {reduceLesson, 1 << 25, {"--n", "--weight"}}},
    {"streams", {streamsLesson, 1 << 25, {"--n"}}},
    {"memory", {memoryLesson, kDefaultN, {"--n"}}},
    {"unified", {unifiedLesson, kDefaultN, {"--n"}}}};

void accept(bool ok, const string& cause, const string& allowed) {
    require(ok, cause, "Give " + allowed + ".", kBadCommand);
}

// An unsigned decimal and nothing else, or NaN, which fails every comparison.
// strtod alone would also take "inf", hexadecimal and trailing rubbish.
double decimal(const string& text, bool digitsOnly = false) {
    const char* allowed = digitsOnly ? " 0123456789" : " 0123456789.eE+-";
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool ok = end != text.c_str() && *end == '\0' && !std::signbit(value);
    return ok && text.find_first_not_of(allowed) == string::npos ? value : NAN;
}

// Separators count only between threes: 1,5 and 1.000 could mean two things.
size_t parseCount(const string& typed) {
    string text = typed;
    const auto separates = [](char c) { return c == ',' || c == '_'; };
    for (size_t i = text.size(); i > 4 && separates(text[i - 4]); i -= 4)
        text.erase(i - 4, text[0] > '0' ? 1 : 0);  // 0,500 is no thousand
    const bool power = text == typed && std::strpbrk(text.c_str(), "eE");
    const double n = text.size() <= 16 ? decimal(text, !power) : NAN;
    accept(n >= 1 && n <= 1e11 && n == std::floor(n), "--n is '" + typed + "'",
           "a whole number from 1 to 1e11, such as 16,777,827");
    return size_t(n);
}

double parseWeight(const string& typed) {
    const bool percent = !typed.empty() && typed.back() == '%';
    string text = typed.substr(0, typed.size() - size_t(percent));
    std::replace(text.begin(), text.end(), ',', '.');
    const double weight = decimal(text) / (percent ? 100 : 1);
    accept(weight <= 1, "--weight is '" + typed + "'", "0 to 1, or 0% to 100%");
    return weight;
}

// With no GPU visible there is a better error to come, so any digit passes.
std::vector<int> parseDevices(const string& typed, int visible) {
    const int last = visible > 0 ? visible - 1 : 9;
    std::vector<int> ids;
    for (size_t at = 0, end = 0; at <= typed.size(); at = end + 1) {
        end = std::min(typed.find(',', at), typed.size());
        const double id = decimal(typed.substr(at, end - at), true);
        accept(id <= last && ids.size() < 64, "--devices is '" + typed + "'",
               format("at most 64 GPU numbers, 0 to %d, with commas", last));
        ids.push_back(int(id));
    }
    return ids;
}

// Sorts the words into flags and their values. The lesson is under "lesson".
std::map<string, string> readWords(int argc, char** argv) {
    std::map<string, string> given;
    for (int i = 1; i < argc; i++) {
        const string word = argv[i];
        string flag = word.substr(0, word.find('=')), value;
        if (flag == "--n" || flag == "--weight" || flag == "--devices") {
            if (flag != word)
                value = word.substr(flag.size() + 1);
            else if (i + 1 < argc && std::strncmp(argv[i + 1], "--", 2) != 0)
                value = argv[++i];
        } else if (word == "--help" || word == "-h" || word == "--version") {
            std::puts(word == "--version" ? kVersion : kHelp);
            std::exit(0);
        } else if (kLessons.count(word) > 0) {
            flag = "lesson";
            value = word;
        } else if (word != "--no-peer") {
            std::puts(kHelp);
            accept(false, "unknown word '" + word + "'", "one of those above");
        }
        accept(given.emplace(flag, value).second, flag + " twice", "only one");
    }
    given.emplace("lesson", "add");
    return given;
}

Job makeJob(const std::map<string, string>& given, int visible) {
    const Lesson& lesson = kLessons.at(given.at("lesson"));
    Job job = {lesson.n, visible, std::vector<int>(size_t(visible))};
    std::iota(job.devices.begin(), job.devices.end(), 0);
    Job spare = job;  // takes the values that this lesson has no use for
    for (const auto& [flag, value] : given) {
        const bool used = lesson.flags.count(flag) > 0;
        if (flag == "--n")
            (used ? job : spare).n = parseCount(value);
        if (flag == "--weight")
            (used ? job : spare).weight = parseWeight(value);
        if (flag == "--devices")
            job.devices = parseDevices(value, visible);
        else if (!used && flag != "lesson")
            say("note: " + given.at("lesson") + " does not use " + flag);
    }
    job.peerAllowed = given.count("--no-peer") == 0;
    if ((job.weight || lesson.run == sweepLesson) && job.devices.size() == 1)
        job.devices.push_back(job.devices[0]);  // rehearse on the one card
    return job;
}

void printHeader() {
    int driver = 0;
    CUDA_CHECK(cudaDriverGetVersion(&driver));
    char date[32];
    const std::time_t now = std::time(nullptr);
    std::strftime(date, sizeof date, "%F %R UTC", std::gmtime(&now));
    say(format("%s | %s | CUDA runtime ", kVersion, date) +
        cudaText(CUDART_VERSION) + ", driver " + cudaText(driver));
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"})
        if (const char* value = std::getenv(name))
            say(name + string("=") + value);
}

void printCard(int id) {
    const cudaDeviceProp c = cardOf(id);
    say(format(
        "device %d: %s at %02x:%02x, compute %d.%d, %.0f GiB, peak %.0f GB/s",
        id, c.name, c.pciBusID, c.pciDeviceID, c.major, c.minor,
        double(c.totalGlobalMem) / kMiB / 1024, peakGBs(id)));
}

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // so a hang loses no line
    std::set_new_handler(
        [] { require(false, "no host memory", kUseLess, kBadMachine); });
    const std::map<string, string> given = readWords(argc, argv);
    printHeader();
    int visible = 0;
    const cudaError_t counted = cudaGetDeviceCount(&visible);
    Job job = makeJob(given, visible);  // a typo is a typo, GPU or no GPU
    check(counted, "cudaGetDeviceCount", __LINE__);
    for (int id = 0; id < visible; id++)
        printCard(id);
    const Lesson& lesson = kLessons.at(given.at("lesson"));
    lesson.run(job);
    job.result += lesson.flags.count("--no-peer") ? " | peer " + job.peer : "";
    std::printf("\nRESULT: PASS | %s | %s | %s\n", given.at("lesson").c_str(),
                job.path.c_str(), job.result.c_str());
    return 0;
}
