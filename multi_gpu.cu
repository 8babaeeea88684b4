// multi_gpu.cu: one vector add, split across every visible GPU. MIT licence.
//
//     nvcc -std=c++17 -O3 -arch=sm_75 -o multi_gpu multi_gpu.cu && ./multi_gpu
//
// sm_75 means a T4 or any newer card. Chapter 1 is the whole idea: start there.
//
//     1 the whole idea     7 card to card        short lessons:
//     2 errors             8 tuning              12 ownership   16 streams
//     3 timing             9 the machine         13 links       17 memory
//     4 checking          10 the main lesson     14 reduce      18 unified
//     5 tables            11 the exercise        15 devices
//     6 the timeline                             19 the command line

// Chapter 1 needs none of these. They are for the later chapters, and for a
// createShards that you rewrite.
#include <cassert>
#include <chrono>
#include <cstdarg>
#include <cstring>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

// ==== 1. The whole idea ======================================================

// Cut the array into parts, called shards, and give one shard to each GPU.
//
//     host, pinned:   a, b, c  [ 0 ... shard 0 ... | ... shard 1 ... n )
//                                   |         ^         |         ^
//                            upload v         |         v         | download
//                                +---------------+   +---------------+
//       cudaSetDevice(0) ------> | device 0      |   | device 1      |
//       makes it the current     | d_a, d_b, d_c |   | d_a, d_b, d_c |
//       device                   | stream        |   | stream        |
//                                | start, stop   |   | start, stop   |
//                                +---------------+   +---------------+
//
// The host is the CPU, and a device is a GPU. A stream is a queue of work that
// one device does in order, while the host goes on. An event is a marker in a
// stream: the device notes the time when it gets there. Two rules make it work:
//
//   1. Device memory, a stream or an event belongs to the device that was
//      current when it was made. Select that device before you use it.
//   2. Queue work on every device before you wait for any of them.

#include <cuda_runtime.h>

#include <algorithm>  // these three are here for your own createShards
#include <cmath>
#include <numeric>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <vector>

// Says which call failed, and exits. It is defined further down. In a program
// of your own, it is enough to print cudaGetErrorString(error) and call
// exit(1).
[[noreturn]] void cudaFailed(cudaError_t error, const char* call, int line);

// Every CUDA call returns an error code. `#call` is the call itself, as text.
#define CUDA_CHECK(call)                         \
    do {                                         \
        const cudaError_t status = (call);       \
        if (status != cudaSuccess) {             \
            cudaFailed(status, #call, __LINE__); \
        }                                        \
    } while (0)

// The kernel knows nothing of GPUs or shards: it adds the n that it is given.
// __restrict__ promises the compiler that the three arrays do not overlap.
__global__ void vectorAdd(const float* __restrict__ a,
                          const float* __restrict__ b, float* __restrict__ c,
                          size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) {
        c[i] = a[i] + b[i];
    }
}

// One device's part of the array, and what that device needs to add it.
struct Shard {
    int device = 0;
    size_t begin = 0;  // where the part begins in the host's arrays
    size_t count = 0;  // how many elements it has
    cudaStream_t stream = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr;
    float *d_a = nullptr, *d_b = nullptr, *d_c = nullptr;  // d_: on the device
};

// The numbers of the GPUs that this program can use: 0, 1, and so on.
std::vector<int> visibleDevices() {
    int deviceCount = 0;
    CUDA_CHECK(cudaGetDeviceCount(&deviceCount));
    std::vector<int> devices(deviceCount);
    for (int device = 0; device < deviceCount; device++) {
        devices[device] = device;
    }
    return devices;
}

// Shares out the n elements from index `begin` on, a shard for each device.
// The division leaves `rem` elements over, so `rem` shards take one more.
std::vector<Shard> equalShards(size_t begin, size_t n,
                               const std::vector<int>& devices) {
    const size_t base = n / devices.size();
    const size_t rem = n % devices.size();
    std::vector<Shard> shards(devices.size());
    for (size_t k = 0; k < devices.size(); k++) {
        shards[k].device = devices[k];
        shards[k].begin = begin;
        shards[k].count = k < rem ? base + 1 : base;
        begin += shards[k].count;  // the next one begins where this one ends
    }
    return shards;
}

// One shard for each device, together covering [0, n) exactly once. With no
// weight (std::nullopt) the shares are equal, and on a first reading that is
// all you need. A weight is for GPUs of unequal speed: shard 0 takes that
// fraction of n. The exercise is to write the lines between the two markers.
std::vector<Shard> createShards(size_t n, const std::vector<int>& devices,
                                std::optional<double> weight) {
    if (!weight.has_value() || devices.size() == 1) {
        return equalShards(0, n, devices);
    }

    const double w = *weight;  // the value that the optional holds
    size_t count[2] = {0, 0};
    size_t begin[2] = {0, 0};
    // ---- worked answer: begin ----
    count[0] = static_cast<size_t>(w * n);
    count[1] = n - count[0];  // by subtraction, so that no element is lost
    begin[1] = count[0];
    // ---- worked answer: end ----

    // Part 1 goes to the second device. If there are more, they share it.
    const std::vector<int> others(devices.begin() + 1, devices.end());
    std::vector<Shard> shards = {Shard{devices[0], begin[0], count[0]}};
    for (const Shard& s : equalShards(begin[1], count[1], others)) {
        shards.push_back(s);
    }
    return shards;
}

// Makes what a shard needs, on its own device. The device holds only this
// shard's elements, so d_a[0] will be a copy of the host's a[begin].
void openShard(Shard& s) {
    CUDA_CHECK(cudaSetDevice(s.device));  // all that follows is made there
    CUDA_CHECK(cudaStreamCreate(&s.stream));
    CUDA_CHECK(cudaEventCreate(&s.start));
    CUDA_CHECK(cudaEventCreate(&s.stop));
    CUDA_CHECK(cudaMalloc(&s.d_a, s.count * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&s.d_b, s.count * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&s.d_c, s.count * sizeof(float)));
}

void closeShard(const Shard& s) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaFree(s.d_c));
    CUDA_CHECK(cudaFree(s.d_b));
    CUDA_CHECK(cudaFree(s.d_a));
    CUDA_CHECK(cudaEventDestroy(s.stop));
    CUDA_CHECK(cudaEventDestroy(s.start));
    CUDA_CHECK(cudaStreamDestroy(s.stream));
}

// The whole arrays, on the host.
struct HostArrays {
    size_t n = 0;
    float *a = nullptr, *b = nullptr, *c = nullptr;
};

// cudaMallocHost gives pinned memory: it is locked in place, so a GPU can copy
// it while the host goes on. With malloc, each copy would make the host wait.
// Some device must be current to pin it, but every device can then use it.
HostArrays openHostArrays(size_t n, int anyDevice) {
    HostArrays host;
    host.n = n;
    CUDA_CHECK(cudaSetDevice(anyDevice));
    CUDA_CHECK(cudaMallocHost(&host.a, n * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&host.b, n * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&host.c, n * sizeof(float)));
    return host;
}

// It belongs to no device, so any may be current.
void closeHostArrays(const HostArrays& host) {
    CUDA_CHECK(cudaFreeHost(host.c));
    CUDA_CHECK(cudaFreeHost(host.b));
    CUDA_CHECK(cudaFreeHost(host.a));
}

// The three steps of one shard's add. Each puts work in the shard's stream and
// returns at once, and the stream does that work in order. The caller selects
// the shard's device.
void queueUpload(const Shard& s, const HostArrays& host) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(s.d_a, host.a + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
    CUDA_CHECK(cudaMemcpyAsync(s.d_b, host.b + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
}

constexpr unsigned kThreads = 256;  // in a block

// Between <<< and >>> stand the blocks, the threads, the bytes of shared memory
// (none), and the stream. If the stream is not the current device's, CUDA 12
// gives error 400, and CUDA 13 runs the kernel on the stream's device.
void queueKernel(const Shard& s) {
    const unsigned blocks = unsigned((s.count + kThreads - 1) / kThreads);
    vectorAdd<<<blocks, kThreads, 0, s.stream>>>(s.d_a, s.d_b, s.d_c, s.count);
    CUDA_CHECK(cudaGetLastError());  // a launch returns no code, so ask
}

void queueDownload(const Shard& s, const HostArrays& host) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(host.c + s.begin, s.d_c, bytes,
                               cudaMemcpyDeviceToHost, s.stream));
}

// No right answer is negative, so an element that still holds this after the
// add was never written.
constexpr float kSentinel = -1;

// How many elements were wrong, and the first of them.
struct Mismatch {
    size_t wrong = 0;
    size_t index = 0;
    float got = 0, want = 0;
};

// a[i] is i % 1024, and b[i] is twice that. Small whole numbers add exactly in
// a float, so this needs no tolerance.
Mismatch checkResult(const HostArrays& host) {
    Mismatch mismatch;
    for (size_t i = 0; i < host.n; i++) {
        const float want = float(3 * (i % 1024));
        if (host.c[i] != want) {
            if (mismatch.wrong == 0) {
                mismatch.index = i;
                mismatch.got = host.c[i];
                mismatch.want = want;
            }
            mismatch.wrong++;
        }
    }
    return mismatch;
}

struct AddResult {
    Mismatch mismatch;
    std::vector<float> ms;  // each shard's upload, kernel and download together
};

// The whole job. With cudaFailed, these lines in `main` make it a program:
//
//     const size_t n = 1000003;
//     const AddResult result =
//         addOnEveryDevice(n, createShards(n, visibleDevices(), std::nullopt));
//     printf("%zu wrong, in %.3f ms\n", result.mismatch.wrong, result.ms[0]);
AddResult addOnEveryDevice(size_t n, std::vector<Shard> shards) {
    const HostArrays host = openHostArrays(n, shards[0].device);
    for (size_t i = 0; i < n; i++) {
        host.a[i] = float(i % 1024);
        host.b[i] = float(2 * (i % 1024));
        host.c[i] = kSentinel;
    }
    for (Shard& s : shards) {
        openShard(s);
    }

    // Queue on every device. A wait inside this loop would still give the right
    // answer, but the devices would take turns.
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));  // before its work is queued
        CUDA_CHECK(cudaEventRecord(s.start, s.stream));
        if (s.count > 0) {  // a launch of no blocks is an error
            queueUpload(s, host);
            queueKernel(s);
            queueDownload(s, host);
        }
        CUDA_CHECK(cudaEventRecord(s.stop, s.stream));
    }

    // Only now wait, for each in turn. The others work on meanwhile.
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaStreamSynchronize(s.stream));  // until its work is done
    }

    AddResult result;
    result.mismatch = checkResult(host);
    for (const Shard& s : shards) {
        float ms = 0;  // both events must be one device's: each has its clock
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaEventElapsedTime(&ms, s.start, s.stop));
        result.ms.push_back(ms);
    }
    for (const Shard& s : shards) {
        closeShard(s);
    }
    closeHostArrays(host);
    return result;
}

// ==== 2. Errors ==============================================================

using std::string;
using Shards = std::vector<Shard>;

enum class Exit { kWrongResult = 1, kBadCommand = 2, kBadMachine = 3 };

string formatList(const char* pattern, va_list values) {
    char text[2048];
    std::vsnprintf(text, sizeof text, pattern, values);
    return text;
}

// Like printf, but it returns the text.
[[gnu::format(printf, 1, 2)]] string format(const char* pattern, ...) {
    va_list values;
    va_start(values, pattern);
    string text = formatList(pattern, values);
    va_end(values);
    return text;
}

// Prints one line as plain ASCII. A transcript that was lost is no pass.
void printLine(string line) {
    for (char& c : line) {
        c = c >= ' ' && c <= '~' ? c : '?';
    }
    line += '\n';
    if (std::fputs(line.c_str(), stdout) == EOF) {
        std::perror("error: the output cannot be written");
        std::exit(int(Exit::kBadMachine));
    }
}

// Like printf, for one line. A long line is wrapped between words.
[[gnu::format(printf, 1, 2)]] void say(const char* pattern, ...) {
    constexpr size_t kWidth = 80;
    va_list values;
    va_start(values, pattern);
    string text = formatList(pattern, values);
    va_end(values);

    while (text.size() > kWidth) {
        const size_t space = text.rfind(' ', kWidth);
        const bool atSpace = space != string::npos && space > 2;
        printLine(text.substr(0, atSpace ? space : kWidth));
        text.replace(0, atSpace ? space + 1 : kWidth, "  ");
    }
    printLine(text);
}

void blankLine() {
    printLine("");
}

// Ends the run. A notebook hides exit codes, so the last line says it too.
[[noreturn]] void fail(Exit code, const string& cause, const string& fix = "") {
    say("error: %s%s%s", cause.c_str(), fix.empty() ? "" : ". ", fix.c_str());
    printLine("RESULT: FAIL | " + cause);
    std::exit(int(code));
}

string versionText(int version) {
    if (version == 0) {
        return "none";
    }
    return format("%d.%d", version / 1000, version % 1000 / 10);
}

string errorText(cudaError_t error) {
    return format("%s (%d)", cudaGetErrorName(error), int(error));
}

// What the errors that students meet really mean, and what to do about each.
struct KnownError {
    cudaError_t error;
    const char* cause;
    const char* fix;
};

constexpr const char* kShowTheGpus =
    "Unset CUDA_VISIBLE_DEVICES, and see what nvidia-smi lists. Start a "
    "container with --gpus all.";
constexpr const char* kFindTheKernel =
    "The line is where it was noticed. Set CUDA_LAUNCH_BLOCKING=1 to move that "
    "next to the launch, and check the kernel's pointers and bounds.";
constexpr const char* kCheckTheDriver =
    "Restart the notebook or the container, and see whether nvidia-smi works. "
    "If it does not, the machine needs a reboot.";

constexpr KnownError kKnownErrors[] = {
    {cudaErrorStubLibrary, "the toolkit's stub was loaded, not the driver",
     "Take the folder that ends in stubs off LD_LIBRARY_PATH."},
    {cudaErrorSystemDriverMismatch,
     "the driver's library and its kernel module are different versions",
     "After a driver update, reboot. In a container, take any compat folder "
     "off LD_LIBRARY_PATH, so that the host's libcuda is used."},
    {cudaErrorCompatNotSupportedOnDevice,
     "a compatibility libcuda was loaded, which this GPU cannot use",
     "Take the compat folder off LD_LIBRARY_PATH (or remove the cuda-compat "
     "package), or update the host's driver."},
    {cudaErrorSystemNotReady, "a service that the GPUs need is not running",
     "Ask the machine's owner to start nvidia-fabricmanager."},
    {cudaErrorOperatingSystem, "the system refused a call by the driver",
     "Start the container with --gpus all, or run outside the sandbox."},
    {cudaErrorInitializationError, "the driver did not start", kCheckTheDriver},
    {cudaErrorUnknown, "the driver failed", kCheckTheDriver},
    {cudaErrorNoDevice, "no usable GPU is visible", kShowTheGpus},
    {cudaErrorInvalidDevice, "no usable GPU is visible", kShowTheGpus},
    {cudaErrorDevicesUnavailable, "the GPU is busy",
     "Free it (nvidia-smi shows who has it), or choose others with --devices."},
    {cudaErrorECCUncorrectable, "the GPU's memory is faulty",
     "Choose other GPUs with --devices, or another machine."},
    {cudaErrorNotSupported, "this GPU or its driver lacks a feature",
     "Virtual GPUs often lack managed memory, which only the lesson 'unified' "
     "needs. Run the other lessons, or use another machine."},
    {cudaErrorInvalidResourceHandle,
     "a stream or an event was used with the wrong device",
     "Look for a missing cudaSetDevice, or another shard's stream or event."},
    {cudaErrorNotReady, "the work has not finished", "Wait for it first."},
    {cudaErrorPeerAccessNotEnabled, "peer access was not on",
     "Enable it with the reading device current, or use --no-peer."},
    {cudaErrorIllegalAddress,
     "a kernel used another device's memory, or went out of bounds",
     kFindTheKernel},
    {cudaErrorMisalignedAddress, "a kernel used a misaligned address",
     kFindTheKernel},
    {cudaErrorLaunchFailure, "a kernel crashed", kFindTheKernel},
};

struct Advice {
    string cause, fix;
};

// The calls here are unchecked, since something has failed already.
Advice adviceFor(cudaError_t error, const string& function, int device) {
    if (error == cudaErrorInsufficientDriver) {
        int driver = 0;
        cudaDriverGetVersion(&driver);
        if (driver == 0) {
            return {"there is no NVIDIA driver",
                    "Switch on the notebook's GPU accelerator, start the "
                    "container with --gpus all, or install a driver."};
        }
        return {format("the driver supports CUDA %s, and this build needs %s",
                       versionText(driver).c_str(),
                       versionText(CUDART_VERSION).c_str()),
                "Update the driver, or build with an older toolkit."};
    }
    if (error == cudaErrorNoKernelImageForDevice ||
        error == cudaErrorUnsupportedPtxVersion ||
        error == cudaErrorJitCompilerNotFound) {
        cudaDeviceProp card{};
        cudaGetDeviceProperties(&card, device);
        const int arch = card.major * 10 + card.minor;
        return {format("this build cannot run on the %s, compute %d.%d",
                       card.name, card.major, card.minor),
                format("Build with -arch=sm_%d%s.", arch,
                       arch < 75 ? " and CUDA 12; CUDA 13 cannot" : "")};
    }
    if (error == cudaErrorMemoryAllocation) {
        const bool pinned = function == "cudaMallocHost";
        return {pinned ? "no pinned host memory" : "no GPU memory",
                "Restart the notebook to free it. If --n is large, lower it."};
    }
    for (const KnownError& known : kKnownErrors) {
        if (known.error == error) {
            return {known.cause, known.fix};
        }
    }
    return {cudaGetErrorString(error),
            "If you changed the program, check that call's arguments. If not, "
            "restart the notebook, and see whether nvidia-smi works."};
}

// `device` is -1 if it is not known.
[[noreturn]] void failOnDevice(cudaError_t error, const string& function,
                               int line, int device) {
    const Advice advice = adviceFor(error, function, device);
    const string where = device < 0 ? "" : format(" on device %d", device);
    fail(
        Exit::kBadMachine,
        format("%s: %s gave %s%s at line %d", advice.cause.c_str(),
               function.c_str(), errorText(error).c_str(), where.c_str(), line),
        advice.fix);
}

void cudaFailed(cudaError_t error, const char* call, int line) {
    string function(call, std::strcspn(call, "("));
    if (function == "cudaGetLastError") {
        function = "launch";
    }
    // After a failed cudaSetDevice, the current device is not the one at fault.
    int device = -1;
    if (function != "cudaSetDevice") {
        cudaGetDevice(&device);
    }
    failOnDevice(error, function, line, device);
}

// ==== 3. Timing ==============================================================

// A stream on one device, and the two events that time it.
struct Lane {
    int device = 0;
    cudaStream_t stream = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr;
};

Lane openLane(int device) {
    Lane lane = {device};
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaStreamCreate(&lane.stream));
    CUDA_CHECK(cudaEventCreate(&lane.start));
    CUDA_CHECK(cudaEventCreate(&lane.stop));
    return lane;
}

void closeLane(const Lane& lane) {
    CUDA_CHECK(cudaSetDevice(lane.device));
    CUDA_CHECK(cudaEventDestroy(lane.stop));
    CUDA_CHECK(cudaEventDestroy(lane.start));
    CUDA_CHECK(cudaStreamDestroy(lane.stream));
}

Lane laneOf(const Shard& s) {
    return {s.device, s.stream, s.start, s.stop};
}

// One device's part of a run: a function that queues work on `count` elements.
// It is called with the lane's device current. Later chapters write it as a
// lambda, `[s](size_t count) {...}`: a function that keeps its own copy of s.
struct Task {
    Lane lane;
    size_t count = 0;
    std::function<void(size_t count)> queueWork;
};
using Tasks = std::vector<Task>;

// Chapter 1's two loops, for any work: queue on every device, then wait.
void runOnAll(const Tasks& tasks) {
    for (const Task& task : tasks) {
        CUDA_CHECK(cudaSetDevice(task.lane.device));
        CUDA_CHECK(cudaEventRecord(task.lane.start, task.lane.stream));
        if (task.count > 0) {
            task.queueWork(task.count);
        }
        CUDA_CHECK(cudaEventRecord(task.lane.stop, task.lane.stream));
    }
    for (const Task& task : tasks) {
        CUDA_CHECK(cudaSetDevice(task.lane.device));  // so a fault names it
        CUDA_CHECK(cudaEventSynchronize(task.lane.stop));
    }
}

double hostMs() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

// Both events must be on one device: two devices share no clock.
double msBetween(int device, cudaEvent_t start, cudaEvent_t stop) {
    float ms = 0;
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
    return std::max(double(ms), 0.0005);  // events resolve half a microsecond
}

constexpr int kRuns = 9;  // of each row, after the run that is checked
using Times = std::vector<double>;  // in milliseconds, one for each run

Times sorted(Times times) {
    std::sort(times.begin(), times.end());
    return times;
}

double median(const Times& times) {
    return sorted(times)[times.size() / 2];
}

// The width of the middle half of the times, as a fraction of their median.
double spread(const Times& times) {
    const Times inOrder = sorted(times);
    const size_t quarter = times.size() / 4;
    const double width = inOrder[times.size() - 1 - quarter] - inOrder[quarter];
    return width / median(times);
}

constexpr double kLeastGain = 0.02;

double gainOf(const Times& these, const Times& those) {
    return median(those) / median(these) - 1;
}

// A gain counts only if 2% of it is left after taking away both spreads.
bool faster(const Times& these, const Times& those) {
    const double noise = spread(these) + spread(those);
    return gainOf(these, those) > kLeastGain + noise;
}

struct TaskTiming {
    int device = 0;
    size_t count = 0;
    Times times;  // by the device's own events; all 0 if the task is empty
};

struct Timing {
    std::vector<TaskTiming> tasks;
    Times wall;              // by the host's clock, around them all
    Times lag;               // how much longer that was than the slowest task
    double launchLagMs = 0;  // the lag that queueing alone would cause
};

// Runs the tasks once, and adds that run's times to `timing`.
void timeOneRun(const Tasks& tasks, Timing& timing) {
    const double began = hostMs();
    runOnAll(tasks);
    const double wall = hostMs() - began;

    double longest = 0;
    timing.tasks.resize(tasks.size());
    for (size_t k = 0; k < tasks.size(); k++) {
        const Lane& lane = tasks[k].lane;
        const bool empty = tasks[k].count == 0;
        const double ms =
            empty ? 0 : msBetween(lane.device, lane.start, lane.stop);
        timing.tasks[k].device = lane.device;
        timing.tasks[k].count = tasks[k].count;
        timing.tasks[k].times.push_back(ms);
        longest = std::max(longest, ms);
    }
    timing.wall.push_back(wall);
    timing.lag.push_back(wall - longest);
}

// Adds kRuns runs to those that are in `timing` already.
Timing timeTasks(const Tasks& tasks, Timing timing = {}) {
    for (int run = 0; run < kRuns; run++) {
        timeOneRun(tasks, timing);
    }
    if (tasks.size() > 1) {
        // The same calls on one element each show what the calls cost.
        Tasks tiny = tasks;
        for (Task& task : tiny) {
            task.count = std::min(task.count, size_t(1));
        }
        Timing calls;
        for (int run = 0; run < kRuns; run++) {
            timeOneRun(tiny, calls);
        }
        timing.launchLagMs = median(calls.lag);
    }
    return timing;
}

// Times each task with the machine to itself.
std::vector<TaskTiming> timeEachAlone(const Tasks& tasks) {
    std::vector<TaskTiming> alone(tasks.size());
    for (size_t k = 0; k < tasks.size(); k++) {
        alone[k] = timeTasks({tasks[k]}).tasks[0];
    }
    return alone;
}

// Which task took longest, of those from `first` on.
size_t slowestTask(const Timing& timing, size_t first = 0) {
    size_t worst = first;
    for (size_t k = first; k < timing.tasks.size(); k++) {
        if (median(timing.tasks[k].times) > median(timing.tasks[worst].times)) {
            worst = k;
        }
    }
    return worst;
}

// A split is finished when its slowest task is, so these are its times.
Times slowest(const Timing& timing) {
    return timing.tasks[slowestTask(timing)].times;
}

double msOf(const Timing& timing) {
    return median(slowest(timing));
}

// Each device's events show the same time whether or not the devices worked
// together. The host's clock can tell: together they take as long as the
// slowest, and in turns the others' time comes on top.
bool tookTurns(const Timing& timing) {
    double totalMs = 0;
    for (const TaskTiming& task : timing.tasks) {
        totalMs += median(task.times);
    }
    const double othersMs = totalMs - msOf(timing);
    const double lagMs = median(timing.lag) - timing.launchLagMs;
    const double noiseMs = std::max(0.015, 0.05 * msOf(timing));
    return othersMs > noiseMs && lagMs > noiseMs && lagMs > othersMs / 2;
}

// ==== 4. Checking ============================================================

// createShards is yours to rewrite, so nothing that it returns is trusted.

constexpr size_t kDefaultN = 16777827;  // odd, so that n / 2 twice loses one

// The arguments of one call of createShards.
struct Request {
    size_t n = 0;
    std::vector<int> devices;
    std::optional<double> weight;
};

string listText(const std::vector<int>& devices) {
    string text;
    for (const int device : devices) {
        text += format(text.empty() ? "%d" : ",%d", device);
    }
    return text;
}

string requestText(const Request& request) {
    const string weight =
        request.weight ? format("weight %g", *request.weight) : "no weight";
    return format("n %zu, devices %s and %s", request.n,
                  listText(request.devices).c_str(), weight.c_str());
}

void printShards(const char* indent, const Shards& shards) {
    for (size_t k = 0; k < shards.size(); k++) {
        say("%sshard %zu: device %d, begin %zu, count %zu", indent, k,
            shards[k].device, shards[k].begin, shards[k].count);
    }
}

[[noreturn]] void refuseShards(const Request& request, const Shards& shards,
                               const string& fault) {
    say("createShards was given %s, and returned %zu:",
        requestText(request).c_str(), shards.size());
    printShards("  ", shards);
    fail(Exit::kWrongResult, "createShards " + fault);
}

// Calls createShards, and requires one shard for each device.
Shards callCreateShards(const Request& request) {
    Shards shards;
    try {
        shards = createShards(request.n, request.devices, request.weight);
    } catch (const std::exception& thrown) {
        fail(Exit::kWrongResult,
             format("createShards threw an exception (%s), given %s",
                    thrown.what(), requestText(request).c_str()));
    } catch (...) {
        fail(Exit::kWrongResult,
             "createShards threw an exception, given " + requestText(request));
    }

    bool inOrder = shards.size() == request.devices.size();
    for (size_t k = 0; inOrder && k < shards.size(); k++) {
        inOrder = shards[k].device == request.devices[k];
    }
    if (!inOrder) {
        refuseShards(request, shards,
                     "must give each device one shard, in order");
    }
    return shards;
}

// Overlapping shards would both write the right answer, so no add could show
// them.
void requireRanges(const Request& request, const Shards& shards) {
    for (const Shard& s : shards) {
        if (s.begin > request.n || s.count > request.n - s.begin) {
            refuseShards(request, shards,
                         format("ran past the end, to index %zu",
                                s.begin + s.count - 1));
        }
    }
    for (size_t k = 0; k < shards.size(); k++) {
        for (size_t j = 0; j < k; j++) {
            const Shard &one = shards[j], &other = shards[k];
            const size_t begin = std::max(one.begin, other.begin);
            const size_t end =
                std::min(one.begin + one.count, other.begin + other.count);
            if (begin < end) {
                refuseShards(request, shards,
                             format("made shards overlap at indices %zu to %zu",
                                    begin, end - 1));
            }
        }
    }
}

// A share may be off by a thousandth of n, or by rounding: each boundary
// between two shards may move to a multiple of up to 4096.
void requireShares(const Request& request, const Shards& shards) {
    const double n = double(request.n);
    const double others = double(shards.size() - 1);
    const double tolerance = std::max(1 + n / 1000, 4096 * others);
    const double firstShare =
        request.weight ? *request.weight * n : n / double(shards.size());

    for (size_t k = 0; k < shards.size(); k++) {
        const double want = k == 0 ? firstShare : (n - firstShare) / others;
        const double got = double(shards[k].count);
        const bool weighted = k == 0 && request.weight.has_value();
        const bool idle = shards[k].count == 0;
        if ((weighted || idle) && std::abs(got - want) > tolerance) {
            refuseShards(
                request, shards,
                format(
                    "%s: shard %zu has %.0f elements, and its share is %.0f, "
                    "with a tolerance of %.0f",
                    weighted ? "missed the weight" : "left a shard idle", k,
                    got, want, tolerance));
        }
    }
}

void requireWeightUsed(const Request& request) {
    const Shards low = callCreateShards({kDefaultN, request.devices, 0.25});
    const Shards high = callCreateShards({kDefaultN, request.devices, 0.75});
    if (low[0].count == high[0].count) {
        refuseShards(request, callCreateShards(request),
                     "is unfinished: the weight was ignored, since shard 0 "
                     "gets as much at 0.25 as at 0.75");
    }
}

// A gap is only pointed out here. The add then fails, as it would for you.
void printFirstGap(size_t n, const Shards& shards) {
    // The shards may be in any order, so look through them again for each one.
    size_t covered = 0;  // every index below this one is in some shard
    for (size_t pass = 0; pass < shards.size(); pass++) {
        for (const Shard& s : shards) {
            if (s.begin == covered) {
                covered += s.count;
            }
        }
    }
    size_t next = n;
    for (const Shard& s : shards) {
        if (s.count > 0 && s.begin > covered) {
            next = std::min(next, s.begin);
        }
    }
    if (covered < n) {
        say("gap at indices %zu to %zu: createShards put them in no shard",
            covered, next - 1);
    }
}

// createShards's answer, once it has passed every test.
Shards planShards(const Request& request) {
    if (request.weight.has_value()) {
        requireWeightUsed(request);
    }
    Shards shards = callCreateShards(request);
    requireRanges(request, shards);
    requireShares(request, shards);

    // At a small n, any answer is within the tolerance. So try a large one too.
    const Request large = {kDefaultN, request.devices, request.weight};
    requireShares(large, callCreateShards(large));

    printFirstGap(request.n, shards);
    return shards;
}

// Chapter 1's values repeat every 1024 elements, and its b is always twice a.
// So they cannot show an offset that is wrong by 1024, or a kernel that ignores
// b. Two hashes of the index can. Each has 22 bits, so their sum is exact.
float valueOfA(size_t i) {
    return float(int((i * 0x9E3779B97F4A7C15) >> 42));
}

float valueOfB(size_t i) {
    return float(int((i * 0xC2B2AE3D27D4EB4F) >> 42));
}

void fillLikeA(float* array, size_t n) {
    for (size_t i = 0; i < n; i++) {
        array[i] = valueOfA(i);
    }
}

void fillInputs(const HostArrays& host) {
    fillLikeA(host.a, host.n);
    for (size_t i = 0; i < host.n; i++) {
        host.b[i] = valueOfB(i);
    }
}

enum class Expect { kCopyOfA, kSum };

Mismatch compare(const float* got, size_t n, Expect expect) {
    Mismatch mismatch;
    for (size_t i = 0; i < n; i++) {
        const float b = expect == Expect::kSum ? valueOfB(i) : 0;
        const float want = valueOfA(i) + b;
        if (got[i] != want) {  // which is true of a NaN too
            if (mismatch.wrong == 0) {
                mismatch.index = i;
                mismatch.got = got[i];
                mismatch.want = want;
            }
            mismatch.wrong++;
        }
    }
    return mismatch;
}

void requireMatch(const string& name, const Mismatch& mismatch,
                  const char* fix = "") {
    if (mismatch.wrong == 0) {
        return;
    }
    const string got = mismatch.got == kSentinel ? "never written"
                                                 : format("%.9g", mismatch.got);
    fail(Exit::kWrongResult,
         format("%s: %zu wrong, first at index %zu: got %s, want %.0f",
                name.c_str(), mismatch.wrong, mismatch.index, got.c_str(),
                mismatch.want),
         fix);
}

// The host's arrays, and open shards that work on them.
struct Split {
    HostArrays host;
    Shards shards;
};

Split openSplit(const HostArrays& host, const Shards& shards) {
    Split split = {host, shards};
    for (Shard& s : split.shards) {
        openShard(s);
    }
    return split;
}

void closeSplit(const Split& split) {
    for (const Shard& s : split.shards) {
        closeShard(s);
    }
}

// Something to queue for one shard, such as queueUpload.
using Step = void (*)(const Shard&, const HostArrays&);

Tasks tasksFor(const Split& split, Step step) {
    const HostArrays host = split.host;
    Tasks tasks;
    for (const Shard& s : split.shards) {
        const auto work = [s, step, host](size_t count) {
            Shard resized = s;
            resized.count = count;
            step(resized, host);
        };
        tasks.push_back({laneOf(s), s.count, work});
    }
    return tasks;
}

void queueAdd(const Shard& s, const HostArrays& host) {
    queueUpload(s, host);
    queueKernel(s);
    queueDownload(s, host);
}

void queueKernelOnly(const Shard& s, const HostArrays& /*host*/) {
    queueKernel(s);
}

// Fills the inputs with NaNs (every byte 0xFF), and the output from host.c.
void queuePoison(const Shard& s, const HostArrays& host) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemsetAsync(s.d_a, 0xFF, bytes, s.stream));
    CUDA_CHECK(cudaMemsetAsync(s.d_b, 0xFF, bytes, s.stream));
    CUDA_CHECK(cudaMemcpyAsync(s.d_c, host.c + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
}

// What the tasks do: the whole add from host to host, or the kernel alone.
enum class Scope { kWithCopies, kKernelOnly };

// A right answer left by an earlier run would hide a missing copy or wait. So
// the run that is checked starts with poison in every array that it must fill.
void checkAdd(const string& name, const Split& split, const Tasks& tasks,
              Scope scope, const char* fix = "") {
    std::fill_n(split.host.c, split.host.n, kSentinel);
    runOnAll(tasksFor(split, queuePoison));
    if (scope == Scope::kKernelOnly) {
        runOnAll(tasksFor(split, queueUpload));
        runOnAll(tasks);
        runOnAll(tasksFor(split, queueDownload));
    } else {
        runOnAll(tasks);
    }
    requireMatch(name, compare(split.host.c, split.host.n, Expect::kSum), fix);
}

constexpr double kAddBytes = 3 * sizeof(float);  // read a, read b, write c

// A timing that has been checked, with what a table needs to show it.
struct Row {
    string label;
    Timing timing;
    double bytesEach = kAddBytes;  // that it moves, for each element
};

Row measureAdd(const string& label, const Split& split, const Tasks& tasks,
               Scope scope, const char* fix = "") {
    runOnAll(tasks);  // a first launch loads its kernel, which can hide a race
    checkAdd(label, split, tasks, scope, fix);
    return {label, timeTasks(tasks)};
}

const char* scopeText(Scope scope) {
    return scope == Scope::kWithCopies ? "with copies" : "kernel only";
}

// Chapter 1's add, or its kernel alone.
Tasks plainTasks(const Split& split, Scope scope) {
    return tasksFor(split,
                    scope == Scope::kWithCopies ? queueAdd : queueKernelOnly);
}

Row measurePlain(const char* what, const Split& split, Scope scope) {
    const string label = format("%s, %s", what, scopeText(scope));
    return measureAdd(label, split, plainTasks(split, scope), scope);
}

// ==== 5. Tables ==============================================================

constexpr size_t kMiB = 1 << 20;

cudaDeviceProp cardOf(int device) {
    cudaDeviceProp card{};
    CUDA_CHECK(cudaGetDeviceProperties(&card, device));
    return card;
}

// CUDA 13 took the clocks out of cudaDeviceProp. Attributes work everywhere.
int attributeOf(int device, cudaDeviceAttr attribute) {
    int value = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
    return value;
}

// Memory moves its bus's width, which is given in bits, twice in each clock.
double peakGBs(int device) {
    const double kHz = attributeOf(device, cudaDevAttrMemoryClockRate);
    const double bits = attributeOf(device, cudaDevAttrGlobalMemoryBusWidth);
    return 2 * (bits / 8) * kHz / 1e6;
}

// The same devices in the same order, but each only once.
std::vector<int> distinct(const std::vector<int>& devices) {
    std::vector<int> cards;
    for (const int device : devices) {
        if (std::count(cards.begin(), cards.end(), device) == 0) {
            cards.push_back(device);
        }
    }
    return cards;
}

bool sharesACard(const std::vector<int>& devices) {
    return distinct(devices).size() < devices.size();
}

std::vector<int> devicesOf(const Timing& timing) {
    std::vector<int> devices(timing.tasks.size());
    for (size_t k = 0; k < devices.size(); k++) {
        devices[k] = timing.tasks[k].device;
    }
    return devices;
}

string shardLabel(const std::vector<int>& devices, size_t k) {
    if (sharesACard(devices)) {
        return format("shard %zu", k);
    }
    return format("device %d", devices[k]);
}

double bytesOf(const Row& row) {
    size_t count = 0;
    for (const TaskTiming& task : row.timing.tasks) {
        count += task.count;
    }
    return row.bytesEach * double(count);
}

double rateGBs(double bytes, const Times& times) {
    return bytes > 0 ? bytes / median(times) / 1e6 : 0;
}

double rateOf(const Row& row) {
    return rateGBs(bytesOf(row), slowest(row.timing));
}

string msText(double ms) {
    return ms > 0 ? format("%.*f", ms < 0.1 ? 4 : 3, ms) : "-";
}

void printPeakWarning(const Row& row, double rate, double peak) {
    say("warning: %.0f GB/s is above the peak of %.0f, in '%s'. Most likely "
        "%s.",
        rate, peak, row.label.c_str(),
        sharesACard(devicesOf(row.timing))
            ? "the shards share a card, and the slowest one's time leaves out "
              "some of the others' work"
            : "much of the data stayed in the card's cache, so try a larger "
              "--n");
}

// Nothing can be faster than its cards' memory: not a row, and not one card.
void warnAbovePeak(const Row& row) {
    double totalPeak = 0;
    for (const int device : distinct(devicesOf(row.timing))) {
        totalPeak += peakGBs(device);
    }
    if (rateOf(row) > totalPeak) {
        printPeakWarning(row, rateOf(row), totalPeak);
        return;
    }
    for (const TaskTiming& task : row.timing.tasks) {
        const double rate =
            rateGBs(row.bytesEach * double(task.count), task.times);
        if (rate > peakGBs(task.device)) {
            printPeakWarning(row, rate, peakGBs(task.device));
            return;
        }
    }
}

void warnAbout(const Row& row) {
    if (tookTurns(row.timing)) {
        say("warning: the %s took turns in '%s', so it really took %s ms. The "
            "cause can be a blocking call, CUDA_LAUNCH_BLOCKING=1, or one card "
            "that runs both.",
            sharesACard(devicesOf(row.timing)) ? "shards" : "devices",
            row.label.c_str(), msText(median(row.timing.wall)).c_str());
    }
    warnAbovePeak(row);
}

void printHeading(const string& title) {
    blankLine();
    say("%-46s  Time (ms)      GB/s  spread", title.c_str());
}

// For a table that compares each row's time with a baseline.
void printRatioHeading(const char* title, const string& versus) {
    blankLine();
    say("%-30s  Time (ms)      GB/s%16s  spread", title, versus.c_str());
}

// The time and the GB/s. A figure that there is none of shows as a dash.
string figuresText(const Times& times, double bytes) {
    const string rate = bytes > 0 ? format("%.1f", rateGBs(bytes, times)) : "-";
    return format("%11s%10s", msText(median(times)).c_str(), rate.c_str());
}

void printFigures(const string& label, const Times& times, double bytes) {
    say("%-46s%s%7.0f%%", label.c_str(), figuresText(times, bytes).c_str(),
        100 * spread(times));
}

void printRatioFigures(const string& label, const Times& times, double bytes,
                       std::optional<double> baselineMs) {
    string line = format("%-30s", label.c_str());
    line += figuresText(times, bytes);
    if (median(times) > 0) {
        const string ratio =
            baselineMs ? format("%.2f", *baselineMs / median(times)) : "";
        line += format("%16s%7.0f%%", ratio.c_str(), 100 * spread(times));
    }
    say("%s", line.c_str());
}

void printRow(const Row& row) {
    printFigures(row.label, slowest(row.timing), bytesOf(row));
    warnAbovePeak(row);
}

void printNotRun(const string& label, const string& why) {
    say("%-38s not run: %s", label.c_str(), why.c_str());
}

// What stands under a row: nothing, the host's time, or each shard's as well.
enum class Detail { kNone, kStartToFinish, kEveryShard };

void printRatioRow(const Row& row, double baselineMs, Detail detail) {
    const Timing& timing = row.timing;
    printRatioFigures(row.label, slowest(timing), bytesOf(row), baselineMs);
    if (detail == Detail::kEveryShard) {
        for (size_t k = 0; k < timing.tasks.size(); k++) {
            const TaskTiming& task = timing.tasks[k];
            printRatioFigures("  " + shardLabel(devicesOf(timing), k),
                              task.times, row.bytesEach * double(task.count),
                              std::nullopt);
        }
    }
    if (detail != Detail::kNone) {
        printRatioFigures("  start to finish", timing.wall, bytesOf(row),
                          baselineMs);
    }
    warnAbout(row);
}

// ==== 6. The timeline ========================================================

// One shard's add, in milliseconds. A device's events can give only lengths.
// Where the bar starts is the host's time at which it began to queue the work.
struct Bar {
    double start = 0, upload = 0, kernel = 0, download = 0;
};
using Bars = std::vector<Bar>;

double endOf(const Bars& bars) {
    double end = 0;
    for (const Bar& bar : bars) {
        end = std::max(end, bar.start + bar.upload + bar.kernel + bar.download);
    }
    return end;
}

// Two more events for a shard, to go between the three steps of its add.
struct Marks {
    cudaEvent_t uploaded = nullptr, added = nullptr;
};

Bars traceOneRun(const Split& split, const std::vector<Marks>& marks) {
    Bars bars(split.shards.size());
    const double began = hostMs();
    for (size_t k = 0; k < bars.size(); k++) {
        const Shard& s = split.shards[k];
        if (s.count > 0) {
            CUDA_CHECK(cudaSetDevice(s.device));
            CUDA_CHECK(cudaEventRecord(s.start, s.stream));
            bars[k].start = hostMs() - began;
            queueUpload(s, split.host);
            CUDA_CHECK(cudaEventRecord(marks[k].uploaded, s.stream));
            queueKernel(s);
            CUDA_CHECK(cudaEventRecord(marks[k].added, s.stream));
            queueDownload(s, split.host);
            CUDA_CHECK(cudaEventRecord(s.stop, s.stream));
        }
    }
    for (size_t k = 0; k < bars.size(); k++) {
        const Shard& s = split.shards[k];
        if (s.count > 0) {
            CUDA_CHECK(cudaSetDevice(s.device));
            CUDA_CHECK(cudaEventSynchronize(s.stop));
            bars[k].upload = msBetween(s.device, s.start, marks[k].uploaded);
            bars[k].kernel =
                msBetween(s.device, marks[k].uploaded, marks[k].added);
            bars[k].download = msBetween(s.device, marks[k].added, s.stop);
        }
    }
    return bars;
}

// The quicker of two runs, so that one hiccup does not become the picture.
Bars traceAdd(const Split& split) {
    std::vector<Marks> marks(split.shards.size());
    for (size_t k = 0; k < marks.size(); k++) {
        CUDA_CHECK(cudaSetDevice(split.shards[k].device));
        CUDA_CHECK(cudaEventCreate(&marks[k].uploaded));
        CUDA_CHECK(cudaEventCreate(&marks[k].added));
    }
    const Bars first = traceOneRun(split, marks);
    const Bars second = traceOneRun(split, marks);
    for (size_t k = 0; k < marks.size(); k++) {
        CUDA_CHECK(cudaSetDevice(split.shards[k].device));
        CUDA_CHECK(cudaEventDestroy(marks[k].added));
        CUDA_CHECK(cudaEventDestroy(marks[k].uploaded));
    }
    return endOf(first) < endOf(second) ? first : second;
}

// Draws a step up to its end, and with one letter at least.
void drawStep(string& drawing, char letter, double endColumn) {
    do {
        drawing += letter;
    } while (double(drawing.size()) + 0.5 < endColumn);
}

void printBar(const string& label, const Bar& bar, double axisMs) {
    const double columnsPerMs = 35 / axisMs;
    const double uploaded = bar.start + bar.upload;
    const double added = uploaded + bar.kernel;
    string drawing(size_t(bar.start * columnsPerMs), ' ');
    if (bar.upload > 0) {
        drawStep(drawing, 'u', uploaded * columnsPerMs);
        drawStep(drawing, 'K', added * columnsPerMs);
        drawStep(drawing, 'd', (added + bar.download) * columnsPerMs);
    }
    say("%-9s|%-37s %7s %7s %7s %8s", label.c_str(), drawing.c_str(),
        msText(bar.start).c_str(), msText(bar.upload).c_str(),
        msText(bar.kernel).c_str(), msText(bar.download).c_str());
}

// The whole array sets the scale. Under it, cards that overlap show short bars,
// cards that share a link show long ones, and cards in turns show a staircase.
void printTimeline(const Bars& whole, const Bars& split,
                   const std::vector<int>& devices) {
    const double axisMs = std::max(endOf(whole), endOf(split));
    blankLine();
    say("%-47s   start  upload  kernel download", "Timeline, with copies (ms)");
    printBar("one card", whole[0], axisMs);
    for (size_t k = 0; k < split.size(); k++) {
        printBar(shardLabel(devices, k), split[k], axisMs);
    }
    say("(u upload, K kernel, d download; 'one card' adds the whole array. "
        "Devices share no clock, so each bar is placed by the host's clock.)");
}

// The same copies, each card by itself and then every card at once.
struct Sharing {
    std::vector<TaskTiming> alone, together;
};

Sharing measureSharing(const Tasks& copies) {
    return {timeEachAlone(copies), timeTasks(copies).tasks};
}

// Says so if every card with work lost over a tenth of its speed to the others.
void printSharing(const Sharing& sharing, double bytesEach) {
    double aloneGBs = 0, togetherGBs = 0, cards = 0;
    for (size_t k = 0; k < sharing.alone.size(); k++) {
        const Times& alone = sharing.alone[k].times;
        const Times& together = sharing.together[k].times;
        const double bytes = bytesEach * double(sharing.alone[k].count);
        if (bytes == 0) {
            continue;
        }
        if (!faster(alone, together) || gainOf(alone, together) < 0.1) {
            return;
        }
        aloneGBs += rateGBs(bytes, alone);
        togetherGBs += rateGBs(bytes, together);
        cards++;
    }
    say("Each card moved its bytes more slowly together than alone (%.1f "
        "against %.1f GB/s, on average): the cards share a link to the host.",
        togetherGBs / cards, aloneGBs / cards);
}

// ==== 7. Card to card ========================================================

// Asking enables nothing, and the answer may differ between the two ways.
bool canAccess(int device, int peer) {
    int answer = 0;
    CUDA_CHECK(cudaDeviceCanAccessPeer(&answer, device, peer));
    return answer != 0;
}

void printPeerTable(std::vector<int> cards) {
    std::sort(cards.begin(), cards.end());
    blankLine();
    say("peer access, as reported by cudaDeviceCanAccessPeer");
    if (cards.size() == 1) {
        say("  not run: one GPU");
    }
    for (const int from : cards) {
        for (const int to : cards) {
            if (from != to) {
                say("  device %d -> device %d: %s", from, to,
                    canAccess(from, to) ? "yes" : "no");
            }
        }
    }
}

enum class PeerPolicy { kAllowed, kNever };
enum class Peer { kNotRun, kNo, kDisabled, kFailed, kOneWay, kYes, kMixed };

const char* peerText(Peer peer) {
    constexpr const char* kNames[] = {"not run", "no",  "disabled", "failed",
                                      "one way", "yes", "mixed"};
    return kNames[int(peer)];
}

// What the machine and the command line allow between two devices.
Peer peerOffer(int one, int other, PeerPolicy policy) {
    if (one == other) {
        return Peer::kNotRun;
    }
    const bool there = canAccess(one, other), back = canAccess(other, one);
    if (!there && !back) {
        return Peer::kNo;
    }
    if (policy == PeerPolicy::kNever) {
        return Peer::kDisabled;
    }
    return there && back ? Peer::kYes : Peer::kOneWay;
}

bool isOn(Peer peer) {
    return peer == Peer::kYes || peer == Peer::kOneWay;
}

// Printed first, because on some hosts the next call never returns.
void printPeerNotice(Peer offer) {
    if (isOn(offer)) {
        say("(enabling peer access %s; if it hangs or fails, use --no-peer)",
            offer == Peer::kYes ? "both ways" : "one way only");
    }
}

// Access goes one way: from a device to its peer's memory.
struct Way {
    int device, peer;
};

struct PeerAccess {
    Peer state = Peer::kNotRun;
    cudaError_t error = cudaSuccess;  // why it failed, if it did
    std::vector<Way> enabled = {};
};

// Enables each way that is on offer. That can still fail, and the run goes on.
PeerAccess openPeerAccess(int one, int other, Peer offer) {
    PeerAccess access = {offer};
    for (const Way way : {Way{one, other}, Way{other, one}}) {
        if (isOn(access.state) && canAccess(way.device, way.peer)) {
            CUDA_CHECK(cudaSetDevice(way.device));
            access.error = cudaDeviceEnablePeerAccess(way.peer, 0);
            if (access.error == cudaSuccess) {
                access.enabled.push_back(way);
            } else {
                cudaGetLastError();  // clear it, or the next launch is blamed
                access.state = Peer::kFailed;
            }
        }
    }
    return access;
}

// Disabling fails unless access really was on. So call this before printing a
// row as "access on": a copy works either way, and would never tell.
void closePeerAccess(const PeerAccess& access) {
    for (const Way& way : access.enabled) {
        CUDA_CHECK(cudaSetDevice(way.device));
        CUDA_CHECK(cudaDeviceDisablePeerAccess(way.peer));
    }
}

string whyNotOn(const PeerAccess& access) {
    switch (access.state) {
    case Peer::kNo:
        return "no peer access";
    case Peer::kDisabled:
        return "--no-peer";
    case Peer::kFailed:
        return errorText(access.error);
    default:
        return "one GPU";
    }
}

constexpr const char* kPeerFix =
    "The usual cause is IOMMU or ACS. Use --no-peer.";

// One end of a route: a buffer on a device, and a pinned one on the host.
struct Port {
    Lane lane;
    size_t count = 0;
    float *d_data = nullptr, *h_data = nullptr;
};

Task uploadTask(const Port& to, const float* h_from) {
    const auto work = [to, h_from](size_t count) {
        CUDA_CHECK(cudaMemcpyAsync(to.d_data, h_from, count * sizeof(float),
                                   cudaMemcpyHostToDevice, to.lane.stream));
    };
    return {to.lane, to.count, work};
}

Task downloadTask(const Port& from) {
    const auto work = [from](size_t count) {
        CUDA_CHECK(cudaMemcpyAsync(from.h_data, from.d_data,
                                   count * sizeof(float),
                                   cudaMemcpyDeviceToHost, from.lane.stream));
    };
    return {from.lane, from.count, work};
}

// The call is the same with access off or on. With it off, the driver stages
// the data through the host.
Task peerCopyTask(const Port& from, const Port& to) {
    const auto work = [from, to](size_t count) {
        const size_t bytes = count * sizeof(float);
        CUDA_CHECK(cudaMemcpyPeerAsync(to.d_data, to.lane.device, from.d_data,
                                       from.lane.device, bytes,
                                       from.lane.stream));
    };
    return {from.lane, from.count, work};
}

Port openPort(int device, size_t count) {
    Port port = {openLane(device), count};
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaMalloc(&port.d_data, count * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&port.h_data, count * sizeof(float)));
    return port;
}

void closePort(const Port& port) {
    CUDA_CHECK(cudaSetDevice(port.lane.device));
    CUDA_CHECK(cudaFreeHost(port.h_data));
    CUDA_CHECK(cudaFree(port.d_data));
    closeLane(port.lane);
}

// Puts the values of `a` in both of the port's buffers.
void loadPort(const Port& port) {
    fillLikeA(port.h_data, port.count);
    runOnAll({uploadTask(port, port.h_data)});
}

// Puts sentinels in both, so that a copy which does nothing is seen.
void blankPort(const Port& port) {
    std::fill_n(port.h_data, port.count, kSentinel);
    runOnAll({uploadTask(port, port.h_data)});
}

// Checks and times the download of a loaded port.
Row measureDownload(const string& label, const Port& from) {
    std::fill_n(from.h_data, from.count, kSentinel);
    runOnAll({downloadTask(from)});
    requireMatch(label, compare(from.h_data, from.count, Expect::kCopyOfA));
    return {label, timeTasks({downloadTask(from)}), sizeof(float)};
}

// Checks and times a copy that ends on the device of `to`, and so loads it.
Row measureArrival(const string& label, const Task& copy, const Port& to,
                   const char* fix = "") {
    blankPort(to);
    runOnAll({copy});
    runOnAll({downloadTask(to)});
    requireMatch(label, compare(to.h_data, to.count, Expect::kCopyOfA), fix);
    return {label, timeTasks({copy}), sizeof(float)};
}

constexpr size_t kRouteBytes = 32 * kMiB;
constexpr size_t kRouteFloats = kRouteBytes / sizeof(float);
constexpr const char* kStagedLabel = "staged total";
constexpr const char* kAccessOffLabel = "cudaMemcpyPeer, access off";
constexpr const char* kAccessOnLabel = "cudaMemcpyPeer, access on";

// What the predictions need to know of the routes.
struct Routes {
    Peer peer = Peer::kNotRun;
    double stagedMs = 0;
    Times accessOff = {}, accessOn = {};
};

void printNoRoutes(int device) {
    printHeading(format("Route, 32 MiB from device %d to another", device));
    printNotRun(format("leg 1: device %d to pinned host", device), "one GPU");
    printNotRun("leg 2: pinned host to another", "one GPU");
    printNotRun(kStagedLabel, "one GPU");
    printNotRun(kAccessOffLabel, "one GPU");
    printNotRun(kAccessOnLabel, "one GPU");
}

// The route table. Its first rows are printed before access is enabled, so that
// a hang there loses nothing.
Routes runRoutes(int fromDevice, int toDevice, PeerPolicy policy) {
    const Port from = openPort(fromDevice, kRouteFloats);
    const Port to = openPort(toDevice, kRouteFloats);
    loadPort(from);
    const Row down = measureDownload(
        format("leg 1: device %d to pinned host", fromDevice), from);
    const Row up =
        measureArrival(format("leg 2: pinned host to device %d", toDevice),
                       uploadTask(to, from.h_data), to);
    const Row off = measureArrival(kAccessOffLabel, peerCopyTask(from, to), to);
    const double stagedMs = msOf(down.timing) + msOf(up.timing);

    printHeading(format("Route, 32 MiB from device %d to device %d", fromDevice,
                        toDevice));
    printRow(down);
    printRow(up);
    say("%-46s%s", kStagedLabel, figuresText({stagedMs}, kRouteBytes).c_str());
    printRow(off);
    if (fromDevice == toDevice) {
        say("(both ends are one card, so that copy never left it)");
    }

    const Peer offer = peerOffer(fromDevice, toDevice, policy);
    printPeerNotice(offer);
    const PeerAccess access = openPeerAccess(fromDevice, toDevice, offer);
    Routes routes = {access.state, stagedMs, slowest(off.timing)};
    if (isOn(access.state)) {
        const Row on = measureArrival(kAccessOnLabel, peerCopyTask(from, to),
                                      to, kPeerFix);
        closePeerAccess(access);
        printRow(on);
        routes.accessOn = slowest(on.timing);
    } else {
        closePeerAccess(access);
        printNotRun(kAccessOnLabel, whyNotOn(access));
    }
    closePort(to);
    closePort(from);
    return routes;
}

// ==== 8. Tuning: the same split, one idea at a time ==========================

unsigned blocksFor(size_t count, size_t perBlock) {
    return unsigned((count + perBlock - 1) / perBlock);
}

// Idea 1: move 16 bytes with each instruction. A float4 must be aligned, and a
// shard can begin anywhere, so a few elements at each end go singly. The head
// runs to a 128-byte boundary, which the bus prefers. a, b and c must all be
// the same distance from one.
__global__ void addWide(const float* a, const float* b, float* c, size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t toBoundary = (128 - size_t(c) % 128) % 128 / sizeof(float);
    const size_t head = toBoundary < n ? toBoundary : n;
    const size_t quads = (n - head) / 4;
    const size_t tail = head + 4 * quads;

    if (i < quads) {
        const float4 x = reinterpret_cast<const float4*>(a + head)[i];
        const float4 y = reinterpret_cast<const float4*>(b + head)[i];
        reinterpret_cast<float4*>(c + head)[i] =
            make_float4(x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w);
    }
    if (i < head) {
        c[i] = a[i] + b[i];
    }
    if (tail + i < n) {
        c[tail + i] = a[tail + i] + b[tail + i];
    }
}

// Two blocks of this size fill one of the card's multiprocessors (SMs).
unsigned wideThreads(int device) {
    return attributeOf(device, cudaDevAttrMaxThreadsPerMultiProcessor) / 2;
}

void queueWide(const float* a, const float* b, float* c, size_t count,
               unsigned threads, cudaStream_t stream) {
    const unsigned blocks = blocksFor(count, 4 * threads);
    addWide<<<blocks, threads, 0, stream>>>(a, b, c, count);
    CUDA_CHECK(cudaGetLastError());
}

Task wideTask(const Shard& s) {
    const unsigned threads = wideThreads(s.device);
    const auto work = [s, threads](size_t count) {
        queueWide(s.d_a, s.d_b, s.d_c, count, threads, s.stream);
    };
    return {laneOf(s), s.count, work};
}

// Idea 2: the link carries data both ways at once. So work in chunks: one chunk
// comes down on a second stream while the next goes up.
struct SideStream {
    int device = 0;
    cudaStream_t stream = nullptr;
    cudaEvent_t handoff = nullptr;
};

SideStream openSideStream(int device) {
    SideStream side = {device};
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaStreamCreate(&side.stream));
    CUDA_CHECK(cudaEventCreateWithFlags(&side.handoff, cudaEventDisableTiming));
    return side;
}

void closeSideStream(const SideStream& side) {
    CUDA_CHECK(cudaSetDevice(side.device));
    CUDA_CHECK(cudaEventDestroy(side.handoff));
    CUDA_CHECK(cudaStreamDestroy(side.stream));
}

// What `later` is given from now on waits for what `earlier` holds now.
void handOver(cudaStream_t earlier, cudaStream_t later, cudaEvent_t event) {
    CUDA_CHECK(cudaEventRecord(event, earlier));
    CUDA_CHECK(cudaStreamWaitEvent(later, event));
}

// Every copy has a fixed cost, so chunks should be few. But nothing overlaps
// the last chunk's download, so that chunk should be small. So they shrink:
// each is two fifths of what is left, and never under 1 MiB.
size_t nextChunk(size_t left) {
    constexpr size_t kSmallest = kMiB / sizeof(float);
    const size_t twoFifths = left * 2 / 5 / 1024 * 1024;  // keeps it aligned
    return left < 2 * kSmallest ? left : std::max(twoFifths, kSmallest);
}

Task overlappedTask(const Shard& s, const HostArrays& host,
                    const SideStream& side) {
    const unsigned threads = wideThreads(s.device);
    const auto work = [s, host, side, threads](size_t count) {
        for (size_t done = 0; done < count;) {
            const size_t chunk = nextChunk(count - done);
            const size_t bytes = chunk * sizeof(float);
            const size_t onHost = s.begin + done;
            CUDA_CHECK(cudaMemcpyAsync(s.d_a + done, host.a + onHost, bytes,
                                       cudaMemcpyHostToDevice, s.stream));
            CUDA_CHECK(cudaMemcpyAsync(s.d_b + done, host.b + onHost, bytes,
                                       cudaMemcpyHostToDevice, s.stream));
            handOver(s.stream, side.stream, side.handoff);
            queueWide(s.d_a + done, s.d_b + done, s.d_c + done, chunk, threads,
                      side.stream);
            CUDA_CHECK(cudaMemcpyAsync(host.c + onHost, s.d_c + done, bytes,
                                       cudaMemcpyDeviceToHost, side.stream));
            done += chunk;
        }
        // Without this, the shard's `stop` would come before the last download.
        handOver(side.stream, s.stream, side.handoff);
    };
    return {laneOf(s), s.count, work};
}

// Idea 3: each element is used once, so why store it on the card? A kernel on
// any device can read and write pinned host memory itself.
Task zeroCopyTask(const Shard& s, const HostArrays& host) {
    const unsigned threads = wideThreads(s.device);
    const auto work = [s, host, threads](size_t count) {
        queueWide(host.a + s.begin, host.b + s.begin, host.c + s.begin, count,
                  threads, s.stream);
    };
    return {laneOf(s), s.count, work};
}

struct TunedRows {
    Row kernel, overlapped, zeroCopy;
};

TunedRows measureTuned(const Split& split) {
    std::vector<SideStream> sides;
    Tasks wide, overlapped, zeroCopy;
    for (const Shard& s : split.shards) {
        sides.push_back(openSideStream(s.device));
        wide.push_back(wideTask(s));
        overlapped.push_back(overlappedTask(s, split.host, sides.back()));
        zeroCopy.push_back(zeroCopyTask(s, split.host));
    }
    TunedRows rows = {
        measureAdd("tuned, kernel only", split, wide, Scope::kKernelOnly),
        measureAdd("tuned, overlapped copies", split, overlapped,
                   Scope::kWithCopies),
        measureAdd("tuned, zero copy", split, zeroCopy, Scope::kWithCopies)};
    for (const SideStream& side : sides) {
        closeSideStream(side);
    }
    return rows;
}

// ==== 9. The machine: is there room, and which cards have work? ==============

// The number that a file begins with, or the one that follows the word `key`.
std::optional<double> numberInFile(const string& path, const string& key = "") {
    std::ifstream file(path);
    string word;
    while (file && word != key) {
        file >> word;
    }
    double number = 0;
    if (file >> number) {
        return number;
    }
    return std::nullopt;
}

// Linux limits a container's memory through its "cgroup", a folder of files.
// The two versions of that system name things differently.
struct CgroupNames {
    const char *controller, *subfolder, *limit, *used, *oldCache, *newCache;
};

constexpr CgroupNames kCgroupVersions[] = {
    {":memory:", "/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
     "total_inactive_file", "total_active_file"},
    {"::", "", "/memory.max", "/memory.current", "inactive_file",
     "active_file"}};

// What is left under one cgroup's limit. Cached files give way, so they count.
double cgroupRoom(const string& folder, const CgroupNames& names) {
    const string stat = folder + "/memory.stat";
    const double limit = numberInFile(folder + names.limit).value_or(HUGE_VAL);
    const double used = numberInFile(folder + names.used).value_or(0);
    const double cached = numberInFile(stat, names.oldCache).value_or(0) +
                          numberInFile(stat, names.newCache).value_or(0);
    return std::max(0.0, limit - used + cached);
}

// The least room in any cgroup that the file lists, or in any above those.
double containerRoom(const char* listFile, const string& root) {
    double room = HUGE_VAL;
    std::ifstream list(listFile);
    for (string line; std::getline(list, line);) {
        for (const CgroupNames& names : kCgroupVersions) {
            const size_t at = line.find(names.controller);
            if (at == string::npos) {
                continue;
            }
            string path = line.substr(at + std::strlen(names.controller)) + "/";
            while (path.find('/') != string::npos) {
                path.erase(path.rfind('/'));  // go up one folder
                const string folder = root + names.subfolder + path;
                room = std::min(room, cgroupRoom(folder, names));
            }
        }
    }
    return room;
}

// With a tenth kept spare. Where the system does not say, there is no limit.
double hostFreeBytes() {
    const double kiB =
        numberInFile("/proc/meminfo", "MemAvailable:").value_or(HUGE_VAL);
    const double room = containerRoom("/proc/self/cgroup", "/sys/fs/cgroup");
    return 0.9 * std::min(kiB * 1024, room);
}

// A device's first cudaSetDevice sets it up, so a busy card fails here.
size_t deviceFreeBytes(int device) {
    const cudaError_t selected = cudaSetDevice(device);
    if (selected != cudaSuccess) {
        failOnDevice(selected, "cudaSetDevice", __LINE__, device);
    }
    size_t free = 0, total = 0;
    CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return free;
}

constexpr const char* kUseLess = "Restart the notebook, or use a smaller --n.";
constexpr const char* kFreeSome =
    "No choice of n avoids this. Restart the notebook, stop what else holds "
    "the memory, or leave out a full card with --devices.";

void requireRoom(const string& who, double bytes, double free,
                 const char* fix) {
    if (bytes > free) {
        fail(Exit::kBadMachine,
             format("%s needs %.0f MiB, and has %.0f MiB free", who.c_str(),
                    std::ceil(bytes / kMiB), std::floor(free / kMiB)),
             free < kMiB ? kFreeSome : fix);
    }
}

// Ask before taking any: a host that runs out gives no error to check, but
// kills the notebook.
void requireHostRoom(double bytes, const char* fix = kUseLess) {
    requireRoom("the host", bytes, hostFreeBytes(), fix);
}

void requireDeviceRoom(int device, double bytes, const char* fix = kUseLess) {
    requireRoom(format("device %d", device), bytes,
                double(deviceFreeBytes(device)), fix);
}

void requireRoomForShards(size_t n, const Shards& shards, double bytesEach) {
    requireHostRoom(bytesEach * double(n));
    for (const Shard& s : shards) {
        size_t onItsCard = 0;
        for (const Shard& other : shards) {
            onItsCard += other.device == s.device ? other.count : 0;
        }
        requireDeviceRoom(s.device, bytesEach * double(onItsCard));
    }
}

// What the command line asked for.
struct Options {
    size_t n = 0;
    std::vector<int> devices = {};  // one for each shard, so they may repeat
    std::optional<double> weight = {};
    PeerPolicy peerPolicy = PeerPolicy::kAllowed;
};

// The whole array as one shard, on the first device.
Shards wholeArray(const Options& options) {
    return {Shard{options.devices[0], 0, options.n}};
}

// The first device that differs from the first, if any does.
int secondDevice(const Options& options) {
    const std::vector<int> cards = distinct(options.devices);
    return cards.size() > 1 ? cards[1] : cards[0];
}

enum class Path { kSplit, kFallback, kRehearsal };

const char* pathText(Path path) {
    constexpr const char* kNames[] = {"split", "fallback", "rehearsal"};
    return kNames[int(path)];
}

// Where a lesson's work goes.
struct Placement {
    std::vector<int> chosen;   // the device of each shard
    std::vector<int> working;  // the cards that have some of the work
};

Placement placeOn(const std::vector<int>& devices) {
    return {devices, distinct(devices)};
}

Placement placeShards(const Shards& shards) {
    Placement placement;
    for (const Shard& s : shards) {
        placement.chosen.push_back(s.device);
        if (s.count > 0) {
            placement.working.push_back(s.device);
        }
    }
    placement.working = distinct(placement.working);
    return placement;
}

Path pathOf(const Placement& placement) {
    if (sharesACard(placement.chosen)) {
        return Path::kRehearsal;
    }
    return placement.working.size() > 1 ? Path::kSplit : Path::kFallback;
}

// The PCI address, which tells apart two cards of one model.
string addressOf(int device) {
    const cudaDeviceProp card = cardOf(device);
    const string domain =
        card.pciDomainID != 0 ? format("%04x:", card.pciDomainID) : "";
    return domain + format("%02x:%02x", card.pciBusID, card.pciDeviceID);
}

string whyThatPath(const Options& options, const Placement& placement) {
    if (pathOf(placement) == Path::kRehearsal) {
        return "shards share a card, so ratios say nothing about scaling";
    }
    if (pathOf(placement) == Path::kSplit) {
        // A driver can show one card as several devices, at one address.
        const bool oneCard = addressOf(placement.working[0]) ==
                             addressOf(placement.working.back());
        return format(oneCard ? "%zu contexts on one card" : "%zu GPUs",
                      placement.working.size());
    }
    if (placement.chosen.size() > 1) {
        return "the other shards are empty (change --n or --weight)";
    }
    if (options.devices.size() > 1) {
        return "this lesson uses one GPU";
    }
    if (visibleDevices().size() > 1) {
        return "one GPU was chosen (leave out --devices to use them all)";
    }
    const bool listed = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
    return format("one GPU is visible (for two, choose GPU T4 x2 on Kaggle)%s",
                  listed ? "; CUDA_VISIBLE_DEVICES may hide others" : "");
}

void printPath(const Options& options, const Placement& placement) {
    say("path: %s, %s", pathText(pathOf(placement)),
        whyThatPath(options, placement).c_str());
}

// The cards by name, in alphabetical order, such as "2 x Tesla T4".
string cardsText(const std::vector<int>& cards) {
    std::vector<string> names;
    for (const int device : cards) {
        const string name = cardOf(device).name;
        names.insert(std::lower_bound(names.begin(), names.end(), name), name);
    }
    string text;
    for (size_t k = 0; k < names.size();) {
        const size_t alike = std::count(names.begin(), names.end(), names[k]);
        text +=
            format("%s%zu x %s", k > 0 ? " + " : "", alike, names[k].c_str());
        k += alike;
    }
    return text;
}

// What a lesson leaves for the RESULT line.
struct Summary {
    Placement placement;
    string fields = {};  // each begins with " | "
};

bool hasEqualShares(size_t n, const Shards& shards) {
    const size_t base = n / shards.size();
    for (const Shard& s : shards) {
        if (s.count != base && s.count != base + 1) {
            return false;
        }
    }
    return true;
}

string sizeField(const Options& options) {
    return format(" | n %zu", options.n);
}

string sharesField(const Options& options, const Shards& shards) {
    if (options.weight.has_value()) {
        return format(" | weight %g", *options.weight);
    }
    return hasEqualShares(options.n, shards) ? " | equal shares"
                                             : " | uneven shares";
}

string peerField(Peer peer) {
    return format(" | peer %s", peerText(peer));
}

// ==== 10. The main lesson ====================================================

// Chapter 1's add, measured on one set of shards.
struct PlainRows {
    Row copies, kernel;
    Bars bars;
};

PlainRows measurePlainRows(const char* what, const Split& split) {
    return {measurePlain(what, split, Scope::kWithCopies),
            measurePlain(what, split, Scope::kKernelOnly), traceAdd(split)};
}

void printPlainRows(const PlainRows& whole, const PlainRows& split) {
    const double copiesMs = msOf(whole.copies.timing);
    const double kernelMs = msOf(whole.kernel.timing);
    printRatioHeading("Path", "vs whole array");
    printRatioRow(whole.copies, copiesMs, Detail::kNone);
    printRatioRow(split.copies, copiesMs, Detail::kEveryShard);
    printRatioRow(whole.kernel, kernelMs, Detail::kNone);
    printRatioRow(split.kernel, kernelMs, Detail::kEveryShard);
    say("(medians of %d runs. A split row is its slowest device, a lower "
        "bound: start to finish is the time that the host saw.)",
        kRuns);
}

void printTunedRows(const TunedRows& tuned, const PlainRows& plain) {
    const double copiesMs = msOf(plain.copies.timing);
    const double kernelMs = msOf(plain.kernel.timing);
    printRatioHeading("The same split, tuned", "vs plain split");
    printRatioRow(tuned.kernel, kernelMs, Detail::kStartToFinish);
    printRatioRow(tuned.overlapped, copiesMs, Detail::kStartToFinish);
    printRatioRow(tuned.zeroCopy, copiesMs, Detail::kStartToFinish);
}

enum class Verdict { kPending, kHeld, kHeldOnOneGpu, kDidNotHold };

Verdict heldIf(bool held) {
    return held ? Verdict::kHeld : Verdict::kDidNotHold;
}

struct Predictions {
    Verdict meet = Verdict::kHeld;  // or the check would have ended the run
    Verdict kernel = Verdict::kPending, copies = Verdict::kPending;
    Verdict staged = Verdict::kPending, peer = Verdict::kPending;
};

double speedUp(const Row& whole, const Row& split) {
    return msOf(whole.timing) / msOf(split.timing);
}

// Whether a speed-up can be held against 2x: two cards of one model, with equal
// shares of an array that is large enough.
bool isFairTest(size_t n, const Shards& shards) {
    if (n < kDefaultN || shards.size() != 2 || !hasEqualShares(n, shards)) {
        return false;
    }
    const int one = shards[0].device, other = shards[1].device;
    return one != other &&
           std::strcmp(cardOf(one).name, cardOf(other).name) == 0;
}

Predictions judge(size_t n, const Shards& shards, const PlainRows& whole,
                  const PlainRows& split, const Routes& routes) {
    Predictions verdicts;
    const double kernel = speedUp(whole.kernel, split.kernel);
    const double copies = speedUp(whole.copies, split.copies);
    if (pathOf(placeShards(shards)) == Path::kFallback) {
        verdicts.meet = Verdict::kHeldOnOneGpu;
        if (std::abs(copies - 1) < 0.05) {
            verdicts.copies = Verdict::kHeldOnOneGpu;
        }
    }
    if (isFairTest(n, shards)) {
        verdicts.kernel = heldIf(kernel >= 1.8 && kernel <= 2.2 &&
                                 !tookTurns(split.kernel.timing));
        // A shared link gives about 1.0x, so noise must not decide this one.
        const bool lost =
            faster(slowest(whole.copies.timing), slowest(split.copies.timing));
        verdicts.copies =
            heldIf(!lost && copies <= 1.8 && !tookTurns(split.copies.timing));
    }
    if (routes.peer != Peer::kNotRun) {
        const double stagedGBs = rateGBs(kRouteBytes, {routes.stagedMs});
        const bool held = rateOf(whole.kernel) > 10 * stagedGBs;
        // A small add is mostly launch overhead, so it cannot refute this one.
        if (held || n >= kDefaultN) {
            verdicts.staged = heldIf(held);
        }
    }
    if (routes.peer == Peer::kYes) {
        verdicts.peer = heldIf(faster(routes.accessOn, routes.accessOff));
    }
    return verdicts;
}

void printPrediction(const char* claim, Verdict verdict) {
    constexpr const char* kNames[] = {"pending", "held", "held (one GPU)",
                                      "did not hold"};
    say("%-61s%s", claim, kNames[int(verdict)]);
}

void printPredictions(const Predictions& verdicts) {
    blankLine();
    say("predictions (pending: this run cannot tell)");
    printPrediction("1. the shards meet exactly", verdicts.meet);
    printPrediction("2. kernel only, the split is within 10% of 2x",
                    verdicts.kernel);
    printPrediction("3. with copies, the split gives 1.0x to 1.8x",
                    verdicts.copies);
    printPrediction("4. the staged route is over 10x slower than device memory",
                    verdicts.staged);
    printPrediction("5. peer access makes cudaMemcpyPeer faster",
                    verdicts.peer);
}

void requireRoomForRoutes(int from, int to) {
    const double bytesOnACard = from == to ? 2 * kRouteBytes : kRouteBytes;
    requireHostRoom(2 * kRouteBytes, kFreeSome);
    requireDeviceRoom(from, bytesOnACard, kFreeSome);
    requireDeviceRoom(to, bytesOnACard, kFreeSome);
}

Routes runPeerTables(const Options& options) {
    const std::vector<int> cards = distinct(options.devices);
    printPeerTable(cards);
    if (options.devices.size() == 1) {
        printNoRoutes(cards[0]);
        return {};
    }
    Routes routes =
        runRoutes(cards[0], secondDevice(options), options.peerPolicy);
    if (cards.size() > 2) {
        say("(only this one pair was copied, and 'peer' in the last line is "
            "about it. For every pair, run ./multi_gpu links)");
    }
    return routes;
}

Summary addLesson(const Options& options) {
    const size_t n = options.n;
    const Shards shards = planShards({n, options.devices, options.weight});
    const Placement placement = placeShards(shards);
    printPath(options, placement);
    blankLine();
    printShards("", shards);
    if (options.devices.size() > 1) {
        requireRoomForRoutes(options.devices[0], secondDevice(options));
    }
    requireRoomForShards(n, wholeArray(options), kAddBytes);
    requireRoomForShards(n, shards, kAddBytes);

    requireMatch("check", addOnEveryDevice(n, shards).mismatch);
    say("check: all %zu elements match exactly", n);

    const HostArrays host = openHostArrays(n, options.devices[0]);
    fillInputs(host);
    const Split oneCard = openSplit(host, wholeArray(options));
    const PlainRows whole = measurePlainRows("whole array", oneCard);
    closeSplit(oneCard);

    const Split split = openSplit(host, shards);
    const PlainRows plain = measurePlainRows("split", split);
    printPlainRows(whole, plain);
    printTimeline(whole.bars, plain.bars, options.devices);
    if (pathOf(placement) == Path::kSplit && !tookTurns(plain.copies.timing)) {
        const Sharing uploads = measureSharing(tasksFor(split, queueUpload));
        printSharing(uploads, 2 * sizeof(float));  // a and b
    }
    const TunedRows tuned = measureTuned(split);
    printTunedRows(tuned, plain);
    closeSplit(split);
    closeHostArrays(host);

    const Routes routes = runPeerTables(options);
    printPredictions(judge(n, shards, whole, plain, routes));
    return {placement, sizeField(options) + sharesField(options, shards) +
                           peerField(routes.peer)};
}

// ==== 11. The exercise: sweep the weight =====================================

// One of the two searches: with copies, or the kernel only.
struct Sweep {
    HostArrays host;
    std::vector<int> devices;
    Scope scope = Scope::kWithCopies;
};

// Whether two weights are the same to two decimals, as 1/3 and 0.33 are.
bool sameWeight(double one, double other) {
    return std::abs(one - other) < 0.004;
}

// Two decimals, unless that would hide a difference, as it would for 1/8.
string weightText(double weight) {
    const double rounded = std::round(100 * weight) / 100;
    return format(sameWeight(weight, rounded) ? "%.2f" : "%.3f", weight);
}

string weightLabel(Scope scope, double weight) {
    return format("%s, weight %s", scopeText(scope),
                  weightText(weight).c_str());
}

// Splits the array at this weight, and checks the add. The caller closes it.
Split openAtWeight(const Sweep& sweep, double weight) {
    Split split = openSplit(sweep.host,
                            planShards({sweep.host.n, sweep.devices, weight}));
    checkAdd(weightLabel(sweep.scope, weight), split,
             plainTasks(split, sweep.scope), sweep.scope);
    return split;
}

Timing timeAtWeight(const Sweep& sweep, double weight,
                    const Timing& soFar = {}) {
    const Split split = openAtWeight(sweep, weight);
    Timing timing = timeTasks(plainTasks(split, sweep.scope), soFar);
    closeSplit(split);
    return timing;
}

// The timings by weight, in percent from 0 to 100. One that has not been
// measured has no tasks.
using Chart = std::vector<Timing>;

bool isMeasured(const Chart& chart, int percent) {
    return !chart[percent].tasks.empty();
}

// Adds a weight to the chart if it is new, and returns its time.
double visit(const Sweep& sweep, Chart& chart, int percent) {
    if (!isMeasured(chart, percent)) {
        if (sharesACard(sweep.devices)) {
            // Together, one shard would wait for the other, and seem slower.
            const Split split = openAtWeight(sweep, percent / 100.0);
            chart[percent].tasks =
                timeEachAlone(plainTasks(split, sweep.scope));
            closeSplit(split);
        } else {
            chart[percent] = timeAtWeight(sweep, percent / 100.0);
        }
    }
    return msOf(chart[percent]);
}

Chart measureTenths(const Sweep& sweep) {
    Chart chart(101);
    for (int percent = 0; percent <= 100; percent += 10) {
        visit(sweep, chart, percent);
    }
    return chart;
}

// Steps from one weight by 0.01, each way, for as long as that makes it faster.
void descendFrom(const Sweep& sweep, Chart& chart, int from) {
    for (const int step : {-1, 1}) {
        int percent = from;
        while (percent + step >= 0 && percent + step <= 100 &&
               visit(sweep, chart, percent + step) < msOf(chart[percent])) {
            percent += step;
        }
    }
}

// The best weight is often where the times cross, but it need not be. So look
// there, and also in every dip of the chart that is nearly as low as the
// lowest.
void measureHundredths(const Sweep& sweep, Chart& chart) {
    int belowCrossing = 0;
    double fastestMs = HUGE_VAL;
    for (int percent = 0; percent <= 100; percent += 10) {
        fastestMs = std::min(fastestMs, msOf(chart[percent]));
        if (slowestTask(chart[percent]) != 0) {
            belowCrossing = percent;
        }
    }
    for (int percent = belowCrossing;
         percent < std::min(belowCrossing + 10, 100); percent++) {
        visit(sweep, chart, percent);
    }
    for (int percent = 0; percent <= 100; percent += 10) {
        const double leftMs = msOf(chart[std::max(percent - 10, 0)]);
        const double rightMs = msOf(chart[std::min(percent + 10, 100)]);
        if (msOf(chart[percent]) <=
            std::min({leftMs, rightMs, 1.1 * fastestMs})) {
            descendFrom(sweep, chart, percent);
        }
    }
}

// The fastest weight but for the equal share.
double fastestRival(const Chart& chart, double equalShare) {
    int best = 0;
    for (int percent = 0; percent <= 100; percent++) {
        const bool isEqual = sameWeight(percent / 100.0, equalShare);
        if (isMeasured(chart, percent) && !isEqual &&
            msOf(chart[percent]) < msOf(chart[best])) {
            best = percent;
        }
    }
    return best / 100.0;
}

// The weight at which shard 0's time is closest to the slowest other's.
double meetingWeight(const Chart& chart) {
    int best = 0;
    double leastMs = HUGE_VAL;
    for (int percent = 0; percent <= 100; percent++) {
        if (isMeasured(chart, percent)) {
            const Timing& timing = chart[percent];
            const double apartMs =
                std::abs(median(timing.tasks[0].times) -
                         median(timing.tasks[slowestTask(timing, 1)].times));
            if (apartMs < leastMs) {
                leastMs = apartMs;
                best = percent;
            }
        }
    }
    return best / 100.0;
}

enum class Balance { kMoved, kDidNotMove, kTooNoisy, kNotMeasured };

// The equal share against its fastest rival.
struct Contest {
    Scope scope = Scope::kWithCopies;
    double equalWeight = 0, rivalWeight = 0;
    Timing equal = {}, rival = {};
    Balance balance = Balance::kNotMeasured;
};

// "Did not move" is a finding too, and noisy times cannot support it.
Balance decide(const Times& equal, const Times& rival) {
    if (faster(rival, equal)) {
        return Balance::kMoved;
    }
    const bool steady = std::max(spread(equal), spread(rival)) <= 0.05;
    if (steady && gainOf(rival, equal) <= kLeastGain) {
        return Balance::kDidNotMove;
    }
    return Balance::kTooNoisy;
}

// The best of many noisy times is partly luck. So the rival must win again,
// taking turns with the equal share.
Contest holdContest(const Sweep& sweep, const Chart& chart, Path path) {
    Contest contest = {sweep.scope, 1.0 / double(sweep.devices.size())};
    if (path != Path::kSplit) {
        contest.equal = timeAtWeight(sweep, contest.equalWeight);
        return contest;
    }
    contest.rivalWeight = fastestRival(chart, contest.equalWeight);
    for (int round = 0; round < 3; round++) {
        contest.equal = timeAtWeight(sweep, contest.equalWeight, contest.equal);
        contest.rival = timeAtWeight(sweep, contest.rivalWeight, contest.rival);
    }
    // Devices that take turns need the sum of their times, whatever the weight.
    if (!tookTurns(contest.equal)) {
        contest.balance =
            decide(slowest(contest.equal), slowest(contest.rival));
    }
    return contest;
}

string bestWeightText(const Contest& contest) {
    if (contest.balance == Balance::kNotMeasured) {
        return "none";
    }
    const bool moved = contest.balance == Balance::kMoved;
    return weightText(moved ? contest.rivalWeight : contest.equalWeight);
}

void printChartHeading(const Sweep& sweep) {
    const string other =
        sweep.devices.size() > 2 ? "the rest" : shardLabel(sweep.devices, 1);
    blankLine();
    say("%-12s%12s (o)%18s (x)  (* where they meet)", scopeText(sweep.scope),
        shardLabel(sweep.devices, 0).c_str(), other.c_str());
    say("weight        count       ms        count       ms  time ->");
}

// Shard 0 beside each other shard in turn, with the two times as marks.
void printWeight(const Chart& chart, int percent) {
    const std::vector<TaskTiming>& tasks = chart[percent].tasks;
    const bool named = tasks.size() > 2;
    const double columns = named ? 15 : 25;
    const double fullMs = std::max(msOf(chart[0]), msOf(chart[100]));
    for (size_t k = 1; k < tasks.size(); k++) {
        const double firstMs = median(tasks[0].times);
        const double otherMs = median(tasks[k].times);
        const size_t o = size_t(columns * std::min(firstMs / fullMs, 1.0));
        const size_t x = size_t(columns * std::min(otherMs / fullMs, 1.0));
        string marks(std::max(o, x) + 1, ' ');
        marks[o] = 'o';
        marks[x] = x == o ? '*' : 'x';
        const string name =
            named ? shardLabel(devicesOf(chart[percent]), k) : "";
        say("%6.2f%13zu%9s%13zu%9s  %-*s|%s", percent / 100.0, tasks[0].count,
            msText(firstMs).c_str(), tasks[k].count, msText(otherMs).c_str(),
            named ? 10 : 0, name.c_str(), marks.c_str());
    }
}

void printTenths(const Chart& chart) {
    for (int percent = 0; percent <= 100; percent += 10) {
        printWeight(chart, percent);
    }
}

void printHundredths(const Chart& chart) {
    say("closer to the crossing, and to the fastest:");
    for (int percent = 0; percent <= 100; percent++) {
        if (percent % 10 != 0 && isMeasured(chart, percent)) {
            printWeight(chart, percent);
        }
    }
}

// A weight sets shard 0's share alone, so it cannot help a slow card elsewhere.
void printSlowCard(const Timing& equal) {
    const size_t slow = slowestTask(equal);
    bool standsOut = false;
    for (size_t k = 1; k < equal.tasks.size(); k++) {
        const Times& times = equal.tasks[k].times;
        standsOut = standsOut || (faster(times, slowest(equal)) &&
                                  gainOf(times, slowest(equal)) > 0.1);
    }
    if (slow != 0 && standsOut) {
        std::vector<int> order = devicesOf(equal);
        std::swap(order[0], order[slow]);
        say("device %d is the slow card, and a weight sets only the first "
            "card's share. Put it first: ./multi_gpu sweep --devices %s",
            order[0], listText(order).c_str());
    }
}

void printBalance(const Contest& contest, const Chart& chart) {
    constexpr const char* kNames[] = {"moved", "did not move",
                                      "is too noisy to tell"};
    const Times equal = slowest(contest.equal), rival = slowest(contest.rival);
    say("the balance %s: timed again, %s is %.2fx as fast as %s",
        kNames[int(contest.balance)], weightText(contest.rivalWeight).c_str(),
        1 + gainOf(rival, equal), weightText(contest.equalWeight).c_str());
    if (contest.balance == Balance::kTooNoisy) {
        say("(their spreads are %.0f%% and %.0f%%, so the equal share stands. "
            "Run it again, or with a larger --n.)",
            100 * spread(rival), 100 * spread(equal));
    }

    const double meeting = meetingWeight(chart);
    if (contest.balance == Balance::kMoved &&
        std::abs(contest.rivalWeight - meeting) > 0.015) {
        say("The times meet at %.2f, which is not the fastest weight. %s",
            meeting,
            contest.scope == Scope::kWithCopies
                ? "That can be when the cards share a link to the host: with "
                  "uneven shares, one card downloads while another still "
                  "uploads."
                : "That can be when the times are noisy, or when a smaller "
                  "share fits in its card's cache.");
    }
    printSlowCard(contest.equal);
    say("best weight, %s: %s", scopeText(contest.scope),
        bestWeightText(contest).c_str());
}

Contest runSweep(const Sweep& sweep, Path path) {
    printChartHeading(sweep);
    Chart chart = measureTenths(sweep);
    printTenths(chart);
    if (path == Path::kSplit) {
        measureHundredths(sweep, chart);
        printHundredths(chart);
    }

    Contest contest = holdContest(sweep, chart, path);
    if (path == Path::kRehearsal) {
        say("(the shards share a card, so each shard was timed alone. The rows "
            "to hand in time them together, so there one waits for the "
            "other.)");
    }
    if (contest.balance != Balance::kNotMeasured) {
        printBalance(contest, chart);
    } else if (path == Path::kSplit) {
        say("every weight is exact; no best weight was measured, because the "
            "devices took turns");
    } else {
        say("every weight is exact; no best weight was measured on this path");
    }
    return contest;
}

void printRowsToHandIn(const Contest& contest) {
    const double equalMs = msOf(contest.equal);
    printRatioRow(
        {weightLabel(contest.scope, contest.equalWeight), contest.equal},
        equalMs, Detail::kEveryShard);
    if (contest.balance == Balance::kMoved) {
        printRatioRow(
            {weightLabel(contest.scope, contest.rivalWeight), contest.rival},
            equalMs, Detail::kEveryShard);
    }
}

// The main lesson calls createShards with no weight, and maybe with one device.
void checkWithoutWeight(const HostArrays& host,
                        const std::vector<int>& devices) {
    const Request request = {host.n, devices, std::nullopt};
    const Shards shards = planShards(request);
    requireRoomForShards(0, shards, kAddBytes);  // the host has its arrays
    const Split split = openSplit(host, shards);
    checkAdd("createShards, given " + requestText(request), split,
             tasksFor(split, queueAdd), Scope::kWithCopies);
    closeSplit(split);
}

Summary sweepLesson(const Options& options) {
    const size_t n = options.n;
    const std::vector<int>& devices = options.devices;
    const double equalShare = 1.0 / double(devices.size());
    const Placement placement =
        placeShards(planShards({n, devices, equalShare}));
    printPath(options, placement);
    requireRoomForShards(n, planShards({n, devices, 0.0}), kAddBytes);
    requireRoomForShards(n, wholeArray(options), kAddBytes);

    const HostArrays host = openHostArrays(n, devices[0]);
    fillInputs(host);
    checkWithoutWeight(host, devices);
    checkWithoutWeight(host, {devices[0]});
    const Path path = pathOf(placement);
    const Contest copies = runSweep({host, devices, Scope::kWithCopies}, path);
    const Contest kernel = runSweep({host, devices, Scope::kKernelOnly}, path);
    closeHostArrays(host);

    printRatioHeading("Rows to hand in", "vs weight " + weightText(equalShare));
    printRowsToHandIn(copies);
    printRowsToHandIn(kernel);
    return {
        placement,
        format(" | n %zu | best with copies %s | best kernel only %s", n,
               bestWeightText(copies).c_str(), bestWeightText(kernel).c_str())};
}

// ==== 12. ownership: what may cross from one device to another? ==============

constexpr const char* kLaunchAcross = "launch into another device's stream";
constexpr const char* kRecordAcross = "record another device's event";
constexpr const char* kTimeAcross = "elapsed time across devices";
constexpr const char* kWaitAcross = "wait on another device's event";
constexpr const char* kReadAcross = "kernel reads another device's memory";

// How the runtime answered three calls that break the rule of ownership.
struct Answers {
    cudaError_t launch, record, elapsed;
};

// All three are harmless: the kernel is given no elements, and reading an error
// of this kind clears it.
Answers makeMistakes(const Shard& mine, const Shard& theirs) {
    Answers answers = {};
    CUDA_CHECK(cudaSetDevice(mine.device));
    vectorAdd<<<1, 1, 0, theirs.stream>>>(nullptr, nullptr, nullptr, 0);
    answers.launch = cudaGetLastError();

    cudaEventRecord(theirs.start, mine.stream);
    answers.record = cudaGetLastError();

    float ms = 0;
    cudaEventElapsedTime(&ms, mine.start, theirs.stop);
    answers.elapsed = cudaGetLastError();
    return answers;
}

void printAnswer(const char* mistake, cudaError_t expected,
                 cudaError_t answer) {
    say("%s", mistake);
    if (expected == cudaSuccess) {
        say("  expected: CUDA 13 runs it on the stream's device; CUDA 12 gives "
            "error 400");
    } else {
        say("  expected: an error, likely %s", errorText(expected).c_str());
    }
    say("  answered: %s%s", errorText(answer).c_str(),
        answer == expected ? "" : ", a surprise");
}

void printAnswers(const Answers& answers) {
    constexpr cudaError_t kRefused = cudaErrorInvalidResourceHandle;
    // It is the toolkit that built the program that decides, not the driver.
    constexpr bool kCuda13 = CUDART_VERSION >= 13000;
    printAnswer(kLaunchAcross, kCuda13 ? cudaSuccess : kRefused,
                answers.launch);
    printAnswer(kRecordAcross, kRefused, answers.record);
    printAnswer(kTimeAcross, kRefused, answers.elapsed);
}

// The owner uploads the inputs, and the reader's stream waits for that. Any
// stream may wait on any device's event: that is how one GPU waits for another.
void queueUploadAndWait(const Shard& owner, const Shard& reader,
                        const HostArrays& host) {
    CUDA_CHECK(cudaSetDevice(owner.device));
    queueUpload(owner, host);
    CUDA_CHECK(cudaEventRecord(owner.stop, owner.stream));
    CUDA_CHECK(cudaSetDevice(reader.device));
    CUDA_CHECK(cudaStreamWaitEvent(reader.stream, owner.stop));
}

// The reader copies the owner's inputs, which needs no peer access.
Task copyAcrossTask(const Shard& owner, const Shard& reader,
                    const HostArrays& host) {
    const auto work = [owner, reader, host](size_t count) {
        const size_t bytes = count * sizeof(float);
        queueUploadAndWait(owner, reader, host);
        CUDA_CHECK(cudaMemcpyPeerAsync(reader.d_a, reader.device, owner.d_a,
                                       owner.device, bytes, reader.stream));
        CUDA_CHECK(cudaMemcpyPeerAsync(reader.d_b, reader.device, owner.d_b,
                                       owner.device, bytes, reader.stream));
        queueKernel(reader);
        queueDownload(reader, host);
    };
    return {laneOf(reader), reader.count, work};
}

// The reader's kernel is given the owner's pointers, which needs peer access.
Task readAcrossTask(const Shard& owner, const Shard& reader,
                    const HostArrays& host) {
    const auto work = [owner, reader, host](size_t count) {
        queueUploadAndWait(owner, reader, host);
        vectorAdd<<<blocksFor(count, kThreads), kThreads, 0, reader.stream>>>(
            owner.d_a, owner.d_b, reader.d_c, count);
        CUDA_CHECK(cudaGetLastError());
        queueDownload(reader, host);
    };
    return {laneOf(reader), reader.count, work};
}

// `both` holds the whole array twice, once on each of two devices.
Peer runCrossings(const Split& both, PeerPolicy policy) {
    Shard owner = both.shards[0], reader = both.shards[1];
    const Row waiting = measureAdd(kWaitAcross, both,
                                   {copyAcrossTask(owner, reader, both.host)},
                                   Scope::kWithCopies);
    // That run recorded the events, so ownership is all that is wrong here.
    const Answers answers = makeMistakes(owner, reader);
    CUDA_CHECK(cudaSetDevice(reader.device));
    CUDA_CHECK(cudaStreamSynchronize(reader.stream));  // if the launch ran
    printAnswers(answers);
    printHeading("Legal, and checked");
    printRow(waiting);

    if (!canAccess(reader.device, owner.device)) {
        std::swap(owner, reader);  // access may be offered the other way
    }
    const Peer offer = peerOffer(owner.device, reader.device, policy);
    printPeerNotice(offer);
    const PeerAccess access =
        openPeerAccess(owner.device, reader.device, offer);
    if (isOn(access
                 .state)) {  // if it were not really on, the kernel would fault
        printRow(measureAdd(kReadAcross, both,
                            {readAcrossTask(owner, reader, both.host)},
                            Scope::kWithCopies, kPeerFix));
    } else {
        printNotRun(kReadAcross, whyNotOn(access));
    }
    closePeerAccess(access);
    return access.state;
}

Summary ownershipLesson(const Options& options) {
    const size_t n = options.n;
    const int first = options.devices[0], second = secondDevice(options);
    const Placement placement = options.devices.size() > 1
                                    ? placeOn({first, second})
                                    : placeOn({first});
    printPath(options, placement);
    blankLine();
    if (first == second) {
        for (const char* label : {kLaunchAcross, kRecordAcross, kTimeAcross,
                                  kWaitAcross, kReadAcross}) {
            printNotRun(label, "one GPU");
        }
        return {placement, sizeField(options) + peerField(Peer::kNotRun)};
    }

    const Shards twice = {Shard{first, 0, n}, Shard{second, 0, n}};
    requireRoomForShards(n, twice, kAddBytes);
    const HostArrays host = openHostArrays(n, first);
    fillInputs(host);
    const Split both = openSplit(host, twice);
    const Peer peer = runCrossings(both, options.peerPolicy);
    closeSplit(both);
    closeHostArrays(host);
    return {placement, sizeField(options) + peerField(peer)};
}

// ==== 13. links: how fast is each way into and out of each card? =============

// One row for each card, uploads and downloads. It leaves every port loaded.
void runEachCardAlone(const std::vector<Port>& ports, const float* h_source) {
    printHeading("Each card alone");
    for (const Port& port : ports) {
        const int device = port.lane.device;
        printRow(measureArrival(format("upload, device %d", device),
                                uploadTask(port, h_source), port));
        printRow(measureDownload(format("download, device %d", device), port));
    }
}

void runAtOnce(const char* label, const Tasks& copies) {
    const Row row = {label, timeTasks(copies), sizeof(float)};
    const Sharing sharing = {timeEachAlone(copies), row.timing.tasks};
    double inTurnsMs = 0;
    for (const TaskTiming& alone : sharing.alone) {
        inTurnsMs += median(alone.times);
    }
    printRatioRow(row, inTurnsMs, Detail::kEveryShard);
    printSharing(sharing, sizeof(float));
}

// One round trip on every card together checks both directions.
void runAllCardsAtOnce(const std::vector<Port>& ports, const float* h_source) {
    Tasks uploads, downloads;
    for (const Port& port : ports) {
        blankPort(port);
        uploads.push_back(uploadTask(port, h_source));
        downloads.push_back(downloadTask(port));
    }
    runOnAll(uploads);
    runOnAll(downloads);
    for (const Port& port : ports) {
        requireMatch(format("all cards at once, device %d", port.lane.device),
                     compare(port.h_data, port.count, Expect::kCopyOfA));
    }
    printRatioHeading("All cards at once", "vs in turns");
    runAtOnce("upload, all cards", uploads);
    runAtOnce("download, all cards", downloads);
}

// One checked copy between two cards. With no figure, `access` says why.
struct Cell {
    Peer access = Peer::kNotRun;
    double rate = 0;  // GB/s
};
using Matrix = std::vector<std::vector<Cell>>;  // by source, then destination

enum class Access { kOff, kOn };

// Access is on for one pair at a time: a card can have only a few peers.
Cell measureCell(const Port& from, const Port& to, Access wanted) {
    const int one = from.lane.device, other = to.lane.device;
    const string pair = format(", device %d to %d", one, other);
    const Task copy = peerCopyTask(from, to);
    if (wanted == Access::kOff) {
        const Row row = measureArrival(kAccessOffLabel + pair, copy, to);
        return {Peer::kNotRun, rateOf(row)};
    }
    const Peer offer = peerOffer(one, other, PeerPolicy::kAllowed);
    const PeerAccess access = openPeerAccess(one, other, offer);
    Cell cell = {access.state};
    if (isOn(access.state)) {
        cell.rate =
            rateOf(measureArrival(kAccessOnLabel + pair, copy, to, kPeerFix));
    }
    closePeerAccess(access);
    return cell;
}

Matrix measureMatrix(const std::vector<Port>& ports, Access wanted) {
    Matrix cells(ports.size(), std::vector<Cell>(ports.size()));
    for (size_t from = 0; from < ports.size(); from++) {
        for (size_t to = 0; to < ports.size(); to++) {
            if (from != to) {
                cells[from][to] = measureCell(ports[from], ports[to], wanted);
            }
        }
    }
    return cells;
}

string cellText(const Cell& cell) {
    if (cell.rate > 0) {
        return format(cell.access == Peer::kOneWay ? "%.1f*" : "%.1f",
                      cell.rate);
    }
    return cell.access == Peer::kNotRun ? "-" : peerText(cell.access);
}

void printMatrix(const char* label, const std::vector<int>& cards,
                 const Matrix& cells) {
    string heading = "from \\ to";
    for (const int to : cards) {
        heading += format("%8d", to);
    }
    blankLine();
    say("%s (GB/s)", label);
    say("%s", heading.c_str());
    for (size_t from = 0; from < cards.size(); from++) {
        string line = format("%9d", cards[from]);
        for (const Cell& cell : cells[from]) {
            line += format(" %7s", cellText(cell).c_str());
        }
        say("%s", line.c_str());
    }
}

// The access that every pair had, or kMixed if they differ.
Peer commonAccess(const Matrix& cells) {
    const Peer first = cells[0][1].access;
    for (const std::vector<Cell>& row : cells) {
        for (const Cell& cell : row) {
            if (cell.access != Peer::kNotRun && cell.access != first) {
                return Peer::kMixed;
            }
        }
    }
    return first;
}

Peer runMatrices(const std::vector<Port>& ports, const std::vector<int>& cards,
                 PeerPolicy policy) {
    printMatrix(kAccessOffLabel, cards, measureMatrix(ports, Access::kOff));
    if (policy == PeerPolicy::kNever) {
        blankLine();
        printNotRun(kAccessOnLabel, "--no-peer");
        return Peer::kDisabled;
    }
    say("(if enabling peer access hangs or fails, use --no-peer)");
    const Matrix on = measureMatrix(ports, Access::kOn);
    printMatrix(kAccessOnLabel, cards, on);
    say("(no: not offered. failed: offered, but not enabled. *: one way "
        "only.)");
    return commonAccess(on);
}

Summary linksLesson(const Options& options) {
    const std::vector<int> cards = distinct(options.devices);
    const size_t bytes = options.n * sizeof(float);
    printPath({options.n, cards}, placeOn(cards));
    requireHostRoom(double(bytes) * double(cards.size() + 1));
    for (const int device : cards) {
        requireDeviceRoom(device, double(bytes));
    }

    std::vector<Port> ports(cards.size());
    for (size_t k = 0; k < cards.size(); k++) {
        ports[k] = openPort(cards[k], options.n);
    }
    float* h_source = nullptr;
    CUDA_CHECK(cudaSetDevice(cards[0]));
    CUDA_CHECK(cudaMallocHost(&h_source, bytes));
    fillLikeA(h_source, options.n);

    Peer peer = Peer::kNotRun;
    runEachCardAlone(ports, h_source);
    if (cards.size() > 1) {
        runAllCardsAtOnce(ports, h_source);
        peer = runMatrices(ports, cards, options.peerPolicy);
    } else {
        for (const char* label :
             {"all cards at once", kAccessOffLabel, kAccessOnLabel}) {
            printNotRun(label, "one GPU");
        }
    }

    CUDA_CHECK(cudaFreeHost(h_source));
    for (const Port& port : ports) {
        closePort(port);
    }
    return {placeOn(cards), sizeField(options) + peerField(peer)};
}

// ==== 14. reduce: one sum from several devices ===============================

constexpr size_t kSpan = 8192;  // elements a block: few enough to sum exactly

// Each block leaves one sum. Its threads stride over the array, and then add
// their own sums in pairs, in shared memory, until one is left.
__global__ void sumBlocks(const float* x, size_t n, float* sums) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    float mine = 0;
    for (size_t i = first; i < n / 4; i += size_t(gridDim.x) * blockDim.x) {
        const float4 v = reinterpret_cast<const float4*>(x)[i];
        mine += (v.x + v.y) + (v.z + v.w);
    }
    if (first < n % 4) {
        mine += x[n - 1 - first];  // the tail, after the last whole float4
    }

    __shared__ float partial[kThreads];
    partial[threadIdx.x] = mine;
    for (unsigned half = kThreads / 2; half > 0; half /= 2) {
        __syncthreads();  // the last step's sums must all be written
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = partial[0];
    }
}

// One device's part of the sum. Only its blocks' sums come back to the host.
struct SumPart {
    Lane lane;
    size_t count = 0;
    const float* h_x = nullptr;  // where its elements begin
    float *d_x = nullptr, *d_sums = nullptr, *h_sums = nullptr;
};

SumPart openSumPart(int device, const float* h_x, size_t count) {
    SumPart part = {openLane(device), count, h_x};
    const size_t sums = 1 + count / kSpan;
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaMalloc(&part.d_x, count * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&part.d_sums, sums * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&part.h_sums, sums * sizeof(float)));
    return part;
}

void closeSumPart(const SumPart& part) {
    CUDA_CHECK(cudaSetDevice(part.lane.device));
    CUDA_CHECK(cudaFreeHost(part.h_sums));
    CUDA_CHECK(cudaFree(part.d_sums));
    CUDA_CHECK(cudaFree(part.d_x));
    closeLane(part.lane);
}

void queueSum(const SumPart& part, size_t count, Scope scope) {
    cudaStream_t stream = part.lane.stream;
    const unsigned blocks = blocksFor(count, kSpan);
    if (scope == Scope::kWithCopies) {
        CUDA_CHECK(cudaMemcpyAsync(part.d_x, part.h_x, count * sizeof(float),
                                   cudaMemcpyHostToDevice, stream));
    }
    sumBlocks<<<blocks, kThreads, 0, stream>>>(part.d_x, count, part.d_sums);
    CUDA_CHECK(cudaGetLastError());
    if (scope == Scope::kWithCopies) {
        CUDA_CHECK(cudaMemcpyAsync(part.h_sums, part.d_sums,
                                   blocks * sizeof(float),
                                   cudaMemcpyDeviceToHost, stream));
    }
}

Tasks sumTasks(const std::vector<SumPart>& parts, Scope scope) {
    Tasks tasks;
    for (const SumPart& part : parts) {
        const auto work = [part, scope](size_t count) {
            queueSum(part, count, scope);
        };
        tasks.push_back({part.lane, part.count, work});
    }
    return tasks;
}

struct Sums {
    double gpu = 0, cpu = 0;
};

// Fills h_x with whole numbers from 1 to 1024, times `unit`, and sums it twice.
Sums sumBothWays(const std::vector<SumPart>& parts, float* h_x, size_t n,
                 float unit) {
    Sums sums;
    for (size_t i = 0; i < n; i++) {
        h_x[i] = float(1 + int(valueOfA(i)) % 1024) * unit;
        sums.cpu += h_x[i];
    }
    runOnAll(sumTasks(parts, Scope::kWithCopies));
    for (const SumPart& part : parts) {
        for (size_t block = 0; block < blocksFor(part.count, kSpan); block++) {
            sums.gpu += part.h_sums[block];
        }
    }
    return sums;
}

void requireSum(const char* label, const Sums& sums, double tolerance) {
    const double difference = std::abs(sums.gpu - sums.cpu) / sums.cpu;
    const string text = format("%s: GPU %.2f, CPU %.2f, relative diff %.1e",
                               label, sums.gpu, sums.cpu, difference);
    if (std::isnan(difference) || difference > tolerance) {
        fail(Exit::kWrongResult, text);
    }
    say("%s", text.c_str());
}

Summary reduceLesson(const Options& options) {
    const size_t n = options.n;
    const Shards shards = planShards({n, options.devices, options.weight});
    printPath(options, placeShards(shards));
    blankLine();
    printShards("", shards);
    requireRoomForShards(n, shards, sizeof(float));

    float* h_x = nullptr;
    CUDA_CHECK(cudaSetDevice(options.devices[0]));
    CUDA_CHECK(cudaMallocHost(&h_x, n * sizeof(float)));
    std::vector<SumPart> parts;
    for (const Shard& s : shards) {
        parts.push_back(openSumPart(s.device, h_x + s.begin, s.count));
    }

    // A tolerance cannot see one lost element, but whole numbers sum exactly.
    // As the inputs differ, nothing left by the first can pass for the second.
    requireSum("fractions", sumBothWays(parts, h_x, n, 0.001F), 1e-5);
    requireSum("integers", sumBothWays(parts, h_x, n, 1), 0);

    const Row copies = {"sum, with copies",
                        timeTasks(sumTasks(parts, Scope::kWithCopies)),
                        sizeof(float)};
    const Row kernel = {"sum, kernel only",
                        timeTasks(sumTasks(parts, Scope::kKernelOnly)),
                        sizeof(float)};
    printRatioHeading("Sum", "vs with copies");
    printRatioRow(copies, msOf(copies.timing), Detail::kEveryShard);
    printRatioRow(kernel, msOf(copies.timing), Detail::kEveryShard);

    for (const SumPart& part : parts) {
        closeSumPart(part);
    }
    CUDA_CHECK(cudaFreeHost(h_x));
    return {placeShards(shards),
            sizeField(options) + sharesField(options, shards)};
}

// ==== 15. devices: what is in this machine? ==================================

// No property gives the FP32 cores of an SM. Returns 0 if they are not known.
int coresPerSm(const cudaDeviceProp& card) {
    const int arch = card.major * 10 + card.minor;
    for (const int with64 : {60, 70, 72, 75, 80}) {
        if (arch == with64) {
            return 64;
        }
    }
    for (const int with128 :
         {50, 52, 53, 61, 62, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121}) {
        if (arch == with128) {
            return 128;
        }
    }
    return 0;
}

string coresText(int cores) {
    return cores > 0 ? format("%d", cores) : "unknown";
}

void printDevice(int device) {
    const cudaDeviceProp card = cardOf(device);
    const int sms = card.multiProcessorCount;
    const int kHz = attributeOf(device, cudaDevAttrClockRate);
    blankLine();
    say("device %d: %s", device, card.name);
    say("  compute capability  %d.%d", card.major, card.minor);
    say("  SMs                 %d", sms);
    say("  cores per SM        %s", coresText(coresPerSm(card)).c_str());
    say("  cores in all        %s", coresText(coresPerSm(card) * sms).c_str());
    say("  clock               %.0f MHz", kHz / 1e3);
    say("  memory free         %zu MiB", deviceFreeBytes(device) / kMiB);
    say("  memory total        %zu MiB", card.totalGlobalMem / kMiB);
    say("  peak bandwidth      %.1f GB/s", peakGBs(device));
}

Summary devicesLesson(const Options& options) {
    printPath(options, placeOn(options.devices));
    for (const int device : distinct(options.devices)) {
        printDevice(device);
    }
    return {placeOn(options.devices)};
}

// ==== 16. streams: do two kernels run at once on one card? ===================

constexpr unsigned kPrimesBelow = 100000;
constexpr unsigned kPrimes = 9592;  // how many primes there are below that
constexpr unsigned kBins = 256;

struct Counts {
    unsigned primes;
    unsigned bins[kBins];
};

__global__ void countPrimes(Counts* counts) {
    const unsigned candidate = blockIdx.x * blockDim.x + threadIdx.x;
    bool prime = candidate >= 2 && candidate < kPrimesBelow;
    for (unsigned d = 2; prime && d * d <= candidate; d++) {
        prime = candidate % d != 0;
    }
    if (prime) {
        atomicAdd(&counts->primes, 1U);
    }
}

// A block counts in shared memory, where atomics are cheap: a thread to a bin.
__global__ void histogram(const float* x, size_t n, Counts* counts) {
    __shared__ unsigned mine[kBins];
    mine[threadIdx.x] = 0;
    __syncthreads();  // no counting until every bin is zero

    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    for (size_t i = first; i < n; i += size_t(gridDim.x) * blockDim.x) {
        atomicAdd(&mine[unsigned(x[i]) % kBins], 1U);
    }
    __syncthreads();  // no reading until every thread has counted
    atomicAdd(&counts->bins[threadIdx.x], mine[threadIdx.x]);
}

// All that the two kernels need, on one device.
struct Tally {
    Port input;
    SideStream side;
    Counts* d_counts = nullptr;
    cudaEvent_t gate = nullptr, opened = nullptr;  // before a wait, and after
};

Tally openTally(int device, size_t n) {
    Tally tally = {openPort(device, n), openSideStream(device)};
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaMalloc(&tally.d_counts, sizeof(Counts)));
    CUDA_CHECK(cudaEventCreate(&tally.gate));
    CUDA_CHECK(cudaEventCreate(&tally.opened));
    return tally;
}

void closeTally(const Tally& tally) {
    CUDA_CHECK(cudaSetDevice(tally.input.lane.device));
    CUDA_CHECK(cudaEventDestroy(tally.opened));
    CUDA_CHECK(cudaEventDestroy(tally.gate));
    CUDA_CHECK(cudaFree(tally.d_counts));
    closeSideStream(tally.side);
    closePort(tally.input);
}

void queuePrimes(const Tally& tally, cudaStream_t stream) {
    const unsigned blocks = blocksFor(kPrimesBelow, kThreads);
    countPrimes<<<blocks, kThreads, 0, stream>>>(tally.d_counts);
    CUDA_CHECK(cudaGetLastError());
}

void queueHistogram(const Tally& tally, size_t begin, size_t count) {
    const unsigned blocks = 2 + unsigned(count / 32768);  // two, even if tiny
    histogram<<<blocks, kBins, 0, tally.input.lane.stream>>>(
        tally.input.d_data + begin, count, tally.d_counts);
    CUDA_CHECK(cudaGetLastError());
}

enum class Plan { kPrimesAlone, kBinsAlone, kOneStream, kTwoStreams, kWaiting };

void queuePlan(const Tally& tally, Plan plan, size_t count) {
    cudaStream_t first = tally.input.lane.stream, second = tally.side.stream;
    switch (plan) {
    case Plan::kPrimesAlone:
        queuePrimes(tally, first);
        break;
    case Plan::kBinsAlone:
        queueHistogram(tally, 0, count);
        break;
    case Plan::kOneStream:
        queuePrimes(tally, first);
        queueHistogram(tally, 0, count);
        break;
    case Plan::kTwoStreams:
        // The timing events are in the first stream, so begin and end there.
        handOver(first, second, tally.side.handoff);
        queuePrimes(tally, second);
        queueHistogram(tally, 0, count);
        handOver(second, first, tally.side.handoff);
        break;
    case Plan::kWaiting:
        // The primes wait for half of the histogram, and run beside the rest.
        queueHistogram(tally, 0, count / 2);
        handOver(first, second, tally.gate);
        CUDA_CHECK(cudaEventRecord(tally.opened, second));
        queuePrimes(tally, second);
        queueHistogram(tally, count / 2, count - count / 2);
        handOver(second, first, tally.side.handoff);
        break;
    }
}

void requireCount(const string& what, unsigned got, unsigned want) {
    if (got != want) {
        fail(Exit::kWrongResult,
             format("%s: got %u, want %u", what.c_str(), got, want));
    }
}

// `both` is what the two kernels should count between them.
Row measurePlan(const char* label, const Tally& tally, Plan plan,
                const Counts& both) {
    const Lane& lane = tally.input.lane;
    const auto work = [tally, plan](size_t count) {
        queuePlan(tally, plan, count);
    };
    const Tasks tasks = {{lane, tally.input.count, work}};

    Counts got = {};
    CUDA_CHECK(cudaSetDevice(lane.device));
    CUDA_CHECK(cudaMemsetAsync(tally.d_counts, 0, sizeof got, lane.stream));
    runOnAll(tasks);
    CUDA_CHECK(cudaSetDevice(lane.device));
    CUDA_CHECK(
        cudaMemcpy(&got, tally.d_counts, sizeof got, cudaMemcpyDeviceToHost));
    requireCount(format("%s: primes", label), got.primes,
                 plan == Plan::kBinsAlone ? 0 : both.primes);
    for (unsigned bin = 0; bin < kBins; bin++) {
        requireCount(format("%s: bin %u", label, bin), got.bins[bin],
                     plan == Plan::kPrimesAlone ? 0 : both.bins[bin]);
    }
    const double bytesEach = plan == Plan::kBinsAlone ? sizeof(float) : 0;
    return {label, timeTasks(tasks), bytesEach};
}

// After a run of kWaiting, the second stream must have begun after the gate.
void requireWaitHonoured(const Tally& tally) {
    const Lane& lane = tally.input.lane;
    const double gateMs = msBetween(lane.device, lane.start, tally.gate);
    const double openedMs = msBetween(lane.device, lane.start, tally.opened);
    const string times =
        format("event %.4f ms, second stream %.4f ms", gateMs, openedMs);
    if (openedMs < gateMs - 0.001) {
        fail(Exit::kWrongResult, "the wait was ignored: " + times);
    }
    say("the wait was honoured: %s", times.c_str());
}

Summary streamsLesson(const Options& options) {
    const int device = options.devices[0];
    printPath(options, placeOn({device}));
    requireRoomForShards(options.n, wholeArray(options), sizeof(float));
    const Tally tally = openTally(device, options.n);
    loadPort(tally.input);
    Counts both = {kPrimes, {}};
    for (size_t i = 0; i < options.n; i++) {
        both.bins[unsigned(valueOfA(i)) % kBins]++;
    }

    printHeading("Two kernels");
    printRow(measurePlan("primes alone", tally, Plan::kPrimesAlone, both));
    printRow(measurePlan("histogram alone", tally, Plan::kBinsAlone, both));
    const Row one =
        measurePlan("both, one stream", tally, Plan::kOneStream, both);
    const Row two =
        measurePlan("both, two streams", tally, Plan::kTwoStreams, both);
    printRow(one);
    printRow(two);
    printRow(
        measurePlan("both, second stream waits", tally, Plan::kWaiting, both));
    say("check: %u primes, and every bin matches exactly", kPrimes);
    requireWaitHonoured(tally);
    if (faster(slowest(two.timing), slowest(one.timing))) {
        say("overlap on two streams: %s ms saved",
            msText(msOf(one.timing) - msOf(two.timing)).c_str());
    } else {
        say("overlap on two streams: none");
    }

    closeTally(tally);
    return {placeOn({device}), sizeField(options)};
}

// ==== 17. memory: pageable, pinned and shared ================================

// Shared memory helps when a block uses a value more than once. Here it does
// not, so the tile is one more stop on the same trip.
__global__ void addTiled(const float* a, const float* b, float* c, size_t n) {
    __shared__ float tileA[kThreads], tileB[kThreads];
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    tileA[threadIdx.x] = i < n ? a[i] : 0;
    tileB[threadIdx.x] = i < n ? b[i] : 0;
    __syncthreads();  // outside any `if`: the whole block must arrive
    if (i < n) {
        c[i] = tileA[threadIdx.x] + tileB[threadIdx.x];
    }
}

void queueTiled(const Shard& s, const HostArrays& /*host*/) {
    const unsigned blocks = blocksFor(s.count, kThreads);
    addTiled<<<blocks, kThreads, 0, s.stream>>>(s.d_a, s.d_b, s.d_c, s.count);
    CUDA_CHECK(cudaGetLastError());
}

// How long the calls that upload keep the host, and how long the upload takes.
struct Hold {
    Times calls, upload;
};

Hold measureHold(const Shard& s, const HostArrays& host) {
    Hold hold;
    CUDA_CHECK(cudaSetDevice(s.device));
    for (int run = 0; run < kRuns; run++) {
        const double began = hostMs();
        queueUpload(s, host);
        hold.calls.push_back(hostMs() - began);
        CUDA_CHECK(cudaStreamSynchronize(s.stream));
        hold.upload.push_back(hostMs() - began);
    }
    return hold;
}

void printHold(const Hold& hold) {
    const double callsMs = median(hold.calls), uploadMs = median(hold.upload);
    say("  cudaMemcpyAsync holds the host %s ms of %s ms: %.1f%%",
        msText(callsMs).c_str(), msText(uploadMs).c_str(),
        100 * callsMs / uploadMs);
}

void printTileVerdict(const Times& tiled, const Times& plain) {
    if (faster(tiled, plain)) {
        say("(the tile was %.0f%% faster here, though no value is used twice)",
            100 * gainOf(tiled, plain));
    } else if (faster(plain, tiled)) {
        say("(the tile was %.0f%% slower: it helps only when a value is used "
            "twice)",
            100 * gainOf(plain, tiled));
    } else {
        say("(the tile made no clear difference: it helps only when a value is "
            "used twice)");
    }
}

void runWithCopies(const char* kind, const Split& split) {
    fillInputs(split.host);
    printRow(measurePlain(kind, split, Scope::kWithCopies));
    printHold(measureHold(split.shards[0], split.host));
}

// Ordinary memory, which the system may move, so a GPU cannot read it directly.
void runPageable(const Options& options) {
    std::vector<float> a(options.n), b(options.n), c(options.n);
    const HostArrays host = {options.n, a.data(), b.data(), c.data()};
    const Split split = openSplit(host, wholeArray(options));
    runWithCopies("pageable", split);
    closeSplit(split);
}

void runPinned(const Options& options) {
    const HostArrays host = openHostArrays(options.n, options.devices[0]);
    const Split split = openSplit(host, wholeArray(options));
    runWithCopies("pinned", split);
    const Row plain = measurePlain("plain", split, Scope::kKernelOnly);
    const Row tiled =
        measureAdd("shared-memory tile, kernel only", split,
                   tasksFor(split, queueTiled), Scope::kKernelOnly);
    printRow(plain);
    printRow(tiled);
    printTileVerdict(slowest(tiled.timing), slowest(plain.timing));
    closeSplit(split);
    closeHostArrays(host);
}

Summary memoryLesson(const Options& options) {
    const Placement placement = placeOn({options.devices[0]});
    printPath(options, placement);
    requireRoomForShards(options.n, wholeArray(options), kAddBytes);
    printHeading("The same add");
    runPageable(options);
    runPinned(options);
    return {placement, sizeField(options)};
}

// ==== 18. unified: one pointer for host and device ===========================

// The host can use these pointers, and so can a kernel.
HostArrays openManagedArrays(size_t n, int device) {
    HostArrays managed = {n};
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaMallocManaged(&managed.a, n * sizeof(float)));
    CUDA_CHECK(cudaMallocManaged(&managed.b, n * sizeof(float)));
    CUDA_CHECK(cudaMallocManaged(&managed.c, n * sizeof(float)));
    return managed;
}

void closeManagedArrays(const HostArrays& managed, int device) {
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaFree(managed.c));
    CUDA_CHECK(cudaFree(managed.b));
    CUDA_CHECK(cudaFree(managed.a));
}

void queuePrefetch(const float* array, size_t count, const Lane& to) {
    const size_t bytes = count * sizeof(float);
#if CUDART_VERSION >= 13000
    const cudaMemLocation card = {cudaMemLocationTypeDevice, to.device};
    CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, card, 0, to.stream));
#else
    CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, to.device, to.stream));
#endif
}

// A page moves to the card when the kernel first touches it, or is sent ahead.
enum class Paging { kFirstTouch, kPrefetched };

Row measureManaged(const char* label, const HostArrays& managed,
                   const Lane& lane, Paging paging) {
    const auto work = [managed, lane, paging](size_t count) {
        if (paging == Paging::kPrefetched) {
            queuePrefetch(managed.a, count, lane);
            queuePrefetch(managed.b, count, lane);
            queuePrefetch(managed.c, count, lane);
        }
        vectorAdd<<<blocksFor(count, kThreads), kThreads, 0, lane.stream>>>(
            managed.a, managed.b, managed.c, count);
        CUDA_CHECK(cudaGetLastError());
    };

    // Filling the arrays brings their pages back, so every run must move them.
    fillInputs(managed);
    std::fill_n(managed.c, managed.n, kSentinel);
    CUDA_CHECK(cudaSetDevice(lane.device));
    work(managed.n);
    CUDA_CHECK(cudaStreamSynchronize(lane.stream));  // before the host reads
    requireMatch(label, compare(managed.c, managed.n, Expect::kSum));

    Timing timing;
    for (int run = 0; run < kRuns; run++) {
        fillInputs(managed);
        std::fill_n(managed.c, managed.n, kSentinel);
        timeOneRun({{lane, managed.n, work}}, timing);
    }
    return {label, timing};
}

Summary unifiedLesson(const Options& options) {
    const int device = options.devices[0];
    printPath(options, placeOn({device}));
    requireRoomForShards(options.n, wholeArray(options), kAddBytes);
    const Lane lane = openLane(device);
    const HostArrays managed = openManagedArrays(options.n, device);

    printHeading("Managed memory, moved and added");
    printRow(measureManaged("first touch", managed, lane, Paging::kFirstTouch));
    if (cardOf(device).concurrentManagedAccess != 0) {
        printRow(
            measureManaged("prefetched", managed, lane, Paging::kPrefetched));
    } else {
        printNotRun("prefetched", "no concurrent managed access");
    }

    closeManagedArrays(managed, device);
    closeLane(lane);
    return {placeOn({device}), sizeField(options)};
}

// ==== 19. The command line ===================================================

constexpr const char* kVersion = "multi_gpu 1.1.0";

void printHelp() {
    say("usage: multi_gpu [lesson] [flags] | --version");
    say("lessons: add (the default) sweep ownership devices reduce streams "
        "memory unified links");
    say("  --n COUNT       how many elements, from 1 to 1e11");
    say("  --weight W      the fraction, from 0 to 1, that shard 0 takes");
    say("  --devices LIST  one shard per entry, up to 64, such as 1,0; by "
        "default, all");
    say("  --no-peer       never enable peer access");
    say("exit codes: 0 passed, 1 wrong result, 2 bad command line, 3 machine "
        "failed");
}

struct Lesson {
    const char* name;
    Summary (*run)(const Options&);
    size_t n;           // by default
    const char* flags;  // those that it uses, besides --devices
};

constexpr Lesson kLessons[] = {
    {"add", addLesson, kDefaultN, "--n --weight --no-peer"},
    {"sweep", sweepLesson, kDefaultN, "--n"},
    {"ownership", ownershipLesson, 1 << 20, "--n --no-peer"},
    {"links", linksLesson, kRouteFloats, "--n --no-peer"},
    {"reduce", reduceLesson, (1 << 25) + 3, "--n --weight"},  // with a tail
    {"devices", devicesLesson, 0, ""},
    {"streams", streamsLesson, 1 << 25, "--n"},
    {"memory", memoryLesson, kDefaultN, "--n"},
    {"unified", unifiedLesson, kDefaultN, "--n"}};

const Lesson* findLesson(const string& name) {
    for (const Lesson& lesson : kLessons) {
        if (name == lesson.name) {
            return &lesson;
        }
    }
    return nullptr;
}

[[noreturn]] void refuseValue(const char* flag, const string& typed,
                              const char* allowed) {
    fail(Exit::kBadCommand, format("%s is '%.200s'", flag, typed.c_str()),
         format("Give %s.", allowed));
}

// An unsigned number and nothing else, or NaN, which fails every comparison.
// strtod alone would also take "inf", hexadecimal and trailing rubbish.
double parseNumber(const string& text, const char* allowed) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool whollyRead = end != text.c_str() && *end == '\0';
    const bool plain = text.find_first_not_of(allowed) == string::npos;
    return whollyRead && plain && !std::signbit(value) ? value : NAN;
}

constexpr const char* kDigits = " 0123456789";
constexpr const char* kDecimal = " 0123456789.eE+-";

// Separators count only between groups of three: 1,5 could mean two things, and
// so could 0,500.
string withoutSeparators(string text) {
    size_t groupEnd = text.size();
    while (groupEnd > 4 && text[0] > '0' &&
           (text[groupEnd - 4] == ',' || text[groupEnd - 4] == '_')) {
        groupEnd -= 4;
        text.erase(groupEnd, 1);
    }
    return text;
}

// A point is allowed only with an exponent: 1.000 could mean two things too.
size_t parseCount(const string& typed) {
    const bool hasExponent = typed.find_first_of("eE") != string::npos;
    const string text = hasExponent ? typed : withoutSeparators(typed);
    const double n = parseNumber(text, hasExponent ? kDecimal : kDigits);
    const bool exact = text.size() <= 16;  // or a double might round it
    if (!(exact && n >= 1 && n <= 1e11 && n == std::floor(n))) {
        refuseValue("--n", typed,
                    "a whole number from 1 to 1e11, such as 16,777,827");
    }
    return size_t(n);
}

double parseWeight(const string& typed) {
    string text = typed;
    const bool percent = !text.empty() && text.back() == '%';
    if (percent) {
        text.pop_back();
    }
    std::replace(text.begin(), text.end(), ',', '.');
    const double weight = parseNumber(text, kDecimal) / (percent ? 100 : 1);
    if (std::isnan(weight) || weight > 1) {
        refuseValue("--weight", typed, "0 to 1, or 0% to 100%");
    }
    return weight;
}

std::vector<int> parseDevices(const string& typed) {
    std::vector<int> devices;
    for (size_t begin = 0; begin <= typed.size();) {
        const size_t end = std::min(typed.find(',', begin), typed.size());
        const double id =
            parseNumber(typed.substr(begin, end - begin), kDigits);
        if (std::isnan(id) || id > 9999 || devices.size() == 64) {
            refuseValue("--devices", typed,
                        "at most 64 GPU numbers, with commas, such as 1,0");
        }
        devices.push_back(int(id));
        begin = end + 1;
    }
    return devices;
}

// The Unicode number of the UTF-8 character that begins at `text`.
unsigned characterAt(const char* text) {
    unsigned code = static_cast<unsigned char>(text[0]);
    if (code < 0xC0) {
        return code;
    }
    // The first byte says how many follow, and each of those adds six bits.
    const int following = 1 + int(code >= 0xE0) + int(code >= 0xF0);
    code &= 0x3FU >> following;
    for (int k = 1; k <= following && text[k] != '\0'; k++) {
        code = code * 64 + (text[k] & 0x3F);
    }
    return code;
}

const char* characterName(unsigned code) {
    if ((code >= 0x2010 && code <= 0x2015) || code == 0x2212) {
        return "a typographic dash";
    }
    if (code >= 0x2018 && code <= 0x201F) {
        return "a curly quote";
    }
    if (code == 0xA0 || (code >= 0x2000 && code <= 0x200D) || code == 0x202F) {
        return "a special space";
    }
    return "a character that is not plain text";
}

// A web page changes dashes, quotes and spaces into others that look the same.
// A Windows editor adds a carriage return to each line, which is dropped here.
string plainWord(string word) {
    if (!word.empty() && word.back() == '\r') {
        word.pop_back();
    }
    for (const char& c : word) {
        if (c < ' ' || c > '~') {
            const unsigned code = characterAt(&c);
            fail(Exit::kBadCommand,
                 format("'%.200s' has %s (U+%04X)", word.c_str(),
                        characterName(code), code),
                 "It may have been pasted. Type the command by hand, with two "
                 "plain hyphens before each flag.");
        }
    }
    return word;
}

// The command line, sorted but not yet understood.
struct Words {
    std::optional<string> lesson, n, weight, devices, noPeer;
};

void setOnce(std::optional<string>& slot, const string& name,
             const string& value) {
    if (slot.has_value()) {
        fail(Exit::kBadCommand, name + " twice", "Give only one.");
    }
    slot = value;
}

std::optional<string>* slotForValue(Words& words, const string& flag) {
    if (flag == "--n") {
        return &words.n;
    }
    if (flag == "--weight") {
        return &words.weight;
    }
    return flag == "--devices" ? &words.devices : nullptr;
}

// A value may follow its flag after a space, or after an equals sign.
Words readWords(int argc, char** argv) {
    Words words;
    for (int i = 1; i < argc; i++) {
        const string word = plainWord(argv[i]);
        const string flag = word.substr(0, word.find('='));
        if (std::optional<string>* slot = slotForValue(words, flag)) {
            string value;
            if (flag != word) {
                value = word.substr(flag.size() + 1);
            } else if (i + 1 < argc &&
                       std::strncmp(argv[i + 1], "--", 2) != 0) {
                value = plainWord(argv[++i]);
            }
            setOnce(*slot, flag, value);
        } else if (word == "--no-peer") {
            setOnce(words.noPeer, word, "");
        } else if (findLesson(word) != nullptr) {
            setOnce(words.lesson, "lesson", word);
        } else if (word == "--version") {
            say("%s", kVersion);
            std::exit(0);
        } else if (word == "--help" || word == "-h") {
            printHelp();
            std::exit(0);
        } else if (std::strcmp(argv[i], "\r") != 0) {
            printHelp();
            fail(Exit::kBadCommand,
                 format("unknown word '%.200s'", word.c_str()),
                 "Give one of those above.");
        }
    }
    return words;
}

// Whether the lesson uses a flag that was given. If it does not, it says so.
bool acceptsFlag(const Lesson& lesson, const char* flag) {
    const bool used = std::strstr(lesson.flags, flag) != nullptr;
    if (!used) {
        say("note: %s does not use %s", lesson.name, flag);
    }
    return used;
}

// Needs no GPU: a typo is a typo on any machine.
Options readOptions(const Words& words, const Lesson& lesson) {
    Options options = {lesson.n};
    if (words.devices.has_value()) {
        options.devices = parseDevices(*words.devices);
    }
    if (words.n.has_value()) {
        const size_t n = parseCount(*words.n);
        options.n = acceptsFlag(lesson, "--n") ? n : lesson.n;
    }
    if (words.noPeer.has_value() && acceptsFlag(lesson, "--no-peer")) {
        options.peerPolicy = PeerPolicy::kNever;
    }
    if (words.weight.has_value()) {
        const double weight = parseWeight(*words.weight);
        if (acceptsFlag(lesson, "--weight")) {
            options.weight = weight;
        }
    }
    return options;
}

// The devices that were asked for, or all that are visible.
std::vector<int> chooseDevices(const Options& options, const Lesson& lesson,
                               const std::vector<int>& visible) {
    std::vector<int> devices =
        options.devices.empty() ? visible : options.devices;
    const int highest = *std::max_element(devices.begin(), devices.end());
    if (highest > visible.back()) {
        string fix = format("Give GPU numbers, 0 to %d.", visible.back());
        if (visible.size() == 1) {
            fix = "Only one GPU is visible, and its number is 0. To rehearse "
                  "two shards on it, try --devices 0,0.";
        }
        if (std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
            fix += " Or unset CUDA_VISIBLE_DEVICES, which may hide others.";
        }
        fail(Exit::kBadCommand,
             format("--devices is '%s'", listText(devices).c_str()), fix);
    }
    // A weight needs two shards, so one card rehearses both.
    const bool weighted = options.weight || lesson.run == sweepLesson;
    if (weighted && devices.size() == 1) {
        devices = {highest, highest};
    }
    return devices;
}

void printHeader() {
    int driver = 0;
    CUDA_CHECK(cudaDriverGetVersion(&driver));
    char date[32];
    const std::time_t now = std::time(nullptr);
    std::strftime(date, sizeof date, "%F %R UTC", std::gmtime(&now));
    say("%s | %s | CUDA runtime %s, driver %s", kVersion, date,
        versionText(CUDART_VERSION).c_str(), versionText(driver).c_str());
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"}) {
        if (const char* value = std::getenv(name)) {
            say("%s=%s", name, value);
        }
    }
}

void printCard(int device) {
    const cudaDeviceProp card = cardOf(device);
    const double gib = double(card.totalGlobalMem) / kMiB / 1024;
    say("device %d: %s at %s, compute %d.%d, %.0f GiB, peak %.0f GB/s", device,
        card.name, addressOf(device).c_str(), card.major, card.minor, gib,
        peakGBs(device));
}

void printResult(const Lesson& lesson, const Summary& summary) {
    blankLine();
    printLine(format("RESULT: PASS | %s | %s | %s%s", lesson.name,
                     pathText(pathOf(summary.placement)),
                     cardsText(summary.placement.working).c_str(),
                     summary.fields.c_str()));
}

void outOfHostMemory() {
    fail(Exit::kBadMachine, "no host memory", kUseLess);
}

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // so that a hang loses no line
    std::set_new_handler(outOfHostMemory);

    const Words words = readWords(argc, argv);
    const Lesson& lesson = *findLesson(words.lesson.value_or("add"));
    printHeader();
    Options options = readOptions(words, lesson);

    const std::vector<int> visible = visibleDevices();
    options.devices = chooseDevices(options, lesson, visible);
    for (const int device : visible) {
        printCard(device);
    }

    printResult(lesson, lesson.run(options));
    return 0;
}
