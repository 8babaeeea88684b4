// multi_gpu.cu: one vector add, split across every visible GPU. MIT licence.
//
//     nvcc -std=c++17 -O3 -arch=sm_75 -o multi_gpu multi_gpu.cu && ./multi_gpu
//
// sm_75 means a T4 or any newer GPU. This program goes with the lesson "Using
// more than one GPU" in the course 100 Days of GPU. Read chapters 1 to 3, and
// do the exercise in createShards. You need not read the rest.
//
//   PART I, the lesson      PART II, the full run     PART III, short lessons
//   1 the whole idea         9 the main run           14 ownership  18 streams
//   2 timing it             10 the exercise's sweep   15 links      19 memory
//   3 GPU to GPU            11 reuse                  16 reduce     20 unified
//   4 checking the split    12 the timeline           17 devices
//   5 checking each row     13 tuning
//   6 statistics, tables                              PART IV, plumbing
//   7 the worked answer                               21 errors  22 free memory
//   8 a small main                                    23 the command line

// Part I ends with a small main, so that it can run alone. The whole file has a
// larger main at its end, and this line switches the small one off.
#define WHOLE_FILE

// #### PART I: The lesson #####################################################

// This part is a program by itself. Copy it out, from the banner above down to
// the banner of Part II, and build it with the same nvcc line.

#include <cuda_runtime.h>

// Some of these, such as <cassert>, are here for your answer to the exercise.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

// ==== 1. The whole idea ======================================================

// To compute c = a + b, cut the arrays into parts, called shards: one per GPU.
//
//     host, pinned:   a, b, c  [ 0 ... shard 0 ... | ... shard 1 ... n )
//                                   |         ^         |         ^
//                            upload v         |         v         | download
//                                +---------------+   +---------------+
//       cudaSetDevice(0) ------> | device 0      |   | device 1      |
//       makes it the current     | d_a, d_b, d_c |   | d_a, d_b, d_c |
//       device                   | stream        |   | stream        |
//                                | two events    |   | two events    |
//                                +---------------+   +---------------+
//
// The host is the CPU, and a device is a GPU. A stream is a queue of work that
// one device does in order, while the host goes on. An event is a marker in a
// stream: the device notes the time when it gets there. The current device is
// the one that cudaSetDevice selected last. There are two rules:
//
//   1. Device memory, a stream or an event belongs to the device that was
//      current when it was made. Select that device before you use it.
//   2. Queue work on every device before you wait for any of them.
//
// Devices that exchange data need a third rule, which chapter 3 gives.

// Says which call failed, and exits. It is defined further down. In a program
// of your own, it is enough to print cudaGetErrorString(error) and exit.
[[noreturn]] void cudaFailed(cudaError_t error, const char* call, int line);

// Every CUDA call returns an error code. `#call` is the call itself, as text.
#define CUDA_CHECK(call)                         \
    do {                                         \
        const cudaError_t status = (call);       \
        if (status != cudaSuccess) {             \
            cudaFailed(status, #call, __LINE__); \
        }                                        \
    } while (0)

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

// The kernel is the same as for one GPU: it adds the n elements it is given.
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

// Makes one shard for each device, from the n elements that start at `begin`.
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

// The exercise below calls our answer, in chapter 7, until you write your own.
void workedAnswer(double w, size_t n, size_t count[2], size_t begin[2]);

// One shard for each device, together covering [0, n) exactly once. With no
// weight (std::nullopt) the shares are equal. A weight is for GPUs of unequal
// speed: it is the fraction of the n elements that shard 0 takes.
//
// The exercise: between the two `worked answer` lines, set count[0], count[1]
// and begin[1] from w and n. They say how large a part is, and where it begins.
// w may be exactly 0 or 1. One shard is then empty, and that is allowed.
std::vector<Shard> createShards(size_t n, const std::vector<int>& devices,
                                std::optional<double> weight) {
    if (!weight.has_value() || devices.size() == 1) {
        return equalShards(0, n, devices);
    }

    const double w = *weight;  // the value that the optional holds
    size_t count[2] = {0, 0};
    size_t begin[2] = {0, 0};
    // ---- worked answer: begin ----
    workedAnswer(w, n, count, begin);  // replace this line with your own lines
    // ---- worked answer: end ----

    // The second device takes the rest. More devices share that part equally.
    const std::vector<int> others(devices.begin() + 1, devices.end());
    std::vector<Shard> shards = {Shard{devices[0], begin[0], count[0]}};
    for (const Shard& s : equalShards(begin[1], count[1], others)) {
        shards.push_back(s);
    }
    return shards;
}

// Makes a shard's stream and events. The caller selects the shard's device.
void openStream(Shard& s) {
    CUDA_CHECK(cudaStreamCreate(&s.stream));
    CUDA_CHECK(cudaEventCreate(&s.start));
    CUDA_CHECK(cudaEventCreate(&s.stop));
}

// Makes what a shard needs, on its own device. The device holds only this
// shard's elements, so d_a[0] will be a copy of the host's a[begin].
void openShard(Shard& s) {
    CUDA_CHECK(cudaSetDevice(s.device));  // all that follows is made there
    openStream(s);
    CUDA_CHECK(cudaMalloc(&s.d_a, s.count * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&s.d_b, s.count * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&s.d_c, s.count * sizeof(float)));
}

// Frees what openShard made. Freeing a null pointer does nothing.
void closeShard(const Shard& s) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaFree(s.d_c));
    CUDA_CHECK(cudaFree(s.d_b));
    CUDA_CHECK(cudaFree(s.d_a));
    CUDA_CHECK(cudaEventDestroy(s.stop));
    CUDA_CHECK(cudaEventDestroy(s.start));
    CUDA_CHECK(cudaStreamDestroy(s.stream));
}

std::vector<Shard> openShards(std::vector<Shard> shards) {
    for (Shard& s : shards) {
        openShard(s);
    }
    return shards;
}

void closeShards(const std::vector<Shard>& shards) {
    for (const Shard& s : shards) {
        closeShard(s);
    }
}

// The whole arrays, on the host.
struct HostArrays {
    size_t n = 0;
    float *a = nullptr, *b = nullptr, *c = nullptr;
};

// cudaMallocHost gives pinned memory: it is locked in place, so a GPU can copy
// it while the host goes on. malloc gives pageable memory, which the system may
// move, so copying it can make the host wait. CUDA ties pinned memory to the
// device that is current, but every device can then use it.
HostArrays openHostArrays(size_t n, int anyDevice) {
    HostArrays host;
    host.n = n;
    CUDA_CHECK(cudaSetDevice(anyDevice));
    CUDA_CHECK(cudaMallocHost(&host.a, n * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&host.b, n * sizeof(float)));
    CUDA_CHECK(cudaMallocHost(&host.c, n * sizeof(float)));
    return host;
}

// Pinned memory can be freed with any device current.
void closeHostArrays(const HostArrays& host) {
    CUDA_CHECK(cudaFreeHost(host.c));
    CUDA_CHECK(cudaFreeHost(host.b));
    CUDA_CHECK(cudaFreeHost(host.a));
}

// The three steps of one shard's add. The caller selects the shard's device.
// These calls are asynchronous: each adds work to the shard's stream, and
// returns before that work is done. The stream does the work in order. Each
// call copies its arguments, but not the arrays that they point to.
//
// Work that names no stream goes into the device's default stream. A plain
// cudaMemcpy to or from the host does that, and it also makes the host wait.
// The host could then not start the next GPU, so the GPUs would take turns.
void queueUpload(const Shard& s, const HostArrays& host) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(s.d_a, host.a + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
    CUDA_CHECK(cudaMemcpyAsync(s.d_b, host.b + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
}

constexpr unsigned kThreads = 256;  // in a block

// Between <<< and >>> stand the number of blocks, the threads in a block, the
// bytes of shared memory (none), and the stream. That stream must belong to the
// current device (rule 1).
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

void queueAdd(const Shard& s, const HostArrays& host) {
    queueUpload(s, host);
    queueKernel(s);
    queueDownload(s, host);
}

// A step is what to queue for one shard. It can be queueAdd, or any other
// function with the same parameters.
using Step = std::function<void(const Shard&, const HostArrays&)>;

// The heart of the lesson. All the work that this file times goes through it.
void runOnEveryDevice(const std::vector<Shard>& shards, const HostArrays& host,
                      const Step& step) {
    // Queue on every device. A wait inside this loop would still give the right
    // answer, but the devices would take turns.
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));  // before its work is queued
        CUDA_CHECK(cudaEventRecord(s.start, s.stream));
        if (s.count > 0) {  // a launch of no blocks is an error
            step(s, host);
        }
        CUDA_CHECK(cudaEventRecord(s.stop, s.stream));
    }

    // Only now wait, for each in turn. The other GPUs keep working.
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaStreamSynchronize(s.stream));  // until its work is done
    }
}

// The time between two events. Both must belong to this device, because each
// GPU has a clock of its own.
float msBetween(int device, cudaEvent_t earlier, cudaEvent_t later) {
    float ms = 0;
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaEventElapsedTime(&ms, earlier, later));
    return ms;
}

// The sentinel is put in c before the add. It is a number that our add never
// gives, so an element that still holds it afterwards was never written.
constexpr float kSentinel = -9876.54F;

// How many elements were wrong, and the first of them.
struct Mismatch {
    size_t wrong = 0;
    size_t index = 0;
    float got = 0, want = 0;
};

// A pattern is a function that gives a whole number for each index.
using Pattern = float (*)(size_t i);

// The course's pattern: 0, 1, ... 1023, and then 0 again.
float sawtooth(size_t i) {
    return float(i % 1024);
}

// Every c[i] should be factor * pattern(i). Small whole numbers add exactly in
// a float, so this needs no tolerance. `inline` saves a call for each element.
inline Mismatch compareWith(const HostArrays& host, float factor,
                            Pattern pattern) {
    Mismatch mismatch;
    for (size_t i = 0; i < host.n; i++) {
        const float want = factor * pattern(i);
        if (host.c[i] != want) {  // also true if it is NaN, "not a number"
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

// The course's inputs, and its check: x + 2x must be 3x.
void fillArrays(const HostArrays& host) {
    for (size_t i = 0; i < host.n; i++) {
        host.a[i] = sawtooth(i);
        host.b[i] = 2 * sawtooth(i);
        host.c[i] = kSentinel;
    }
}

Mismatch checkResult(const HostArrays& host) {
    return compareWith(host, 3, sawtooth);
}

struct AddResult {
    Mismatch mismatch;
    std::vector<float> ms;  // each shard's upload, kernel and download together
};

// The whole job: fill, open, run, check, read each device's time, and close.
AddResult addAndCheck(std::vector<Shard> shards, const HostArrays& host) {
    fillArrays(host);
    shards = openShards(shards);
    runOnEveryDevice(shards, host, queueAdd);

    AddResult result;
    result.mismatch = checkResult(host);
    for (const Shard& s : shards) {
        result.ms.push_back(msBetween(s.device, s.start, s.stop));
    }
    closeShards(shards);
    return result;
}

// The same, on host arrays of its own.
AddResult addOnEveryDevice(size_t n, const std::vector<Shard>& shards) {
    const HostArrays host = openHostArrays(n, shards[0].device);
    AddResult result = addAndCheck(shards, host);
    closeHostArrays(host);
    return result;
}

// That is all that an add on several GPUs needs. Its main could be this:
//
//     int main() {
//         const size_t n = 1000003;
//         const std::vector<int> devices = visibleDevices();
//         const std::vector<Shard> shards = equalShards(0, n, devices);
//         const AddResult result = addOnEveryDevice(n, shards);
//         printf("%zu elements are wrong\n", result.mismatch.wrong);
//     }

// ==== 2. Timing it ===========================================================

// What did the second GPU give? This chapter prints the course's table. It
// compares the whole array on one GPU with the split, first with the copies and
// then for the kernel only. GB/s is the bandwidth: the bytes moved in a second.
//
// Three habits make such a table worth reading:
//
//   - Check the result of each row before you time it.
//   - Do not time the first run of a kernel. That run also loads the kernel
//     onto the GPU, which can take longer than the work. It is only a warm-up.
//   - Read two clocks. A device's events give its own time, but only the host's
//     clock shows whether the devices worked at the same time.

using std::string;
using Shards = std::vector<Shard>;

// It is odd, so two shards of n / 2 elements each would lose one element.
constexpr size_t kDefaultN = 16777827;

constexpr int kRuns = 9;  // how often each row is timed. We print the median
constexpr double kAddBytes = 3 * sizeof(float);  // read a, read b, write c

using Times = std::vector<double>;  // in milliseconds, one for each run

// One row of a table.
struct Timing {
    string label;
    Shards shards;
    std::vector<Times> own = {};  // each shard's times, by its device's events
    Times wall = {};              // the whole run, by the host's clock
    double callsMs = 0;           // the host's time for making the CUDA calls
    bool eachAlone = false;       // whether the shards run one after another
};

// The same work, timed with its copies and without.
struct Rows {
    Timing copies, kernel;
};

struct Table {
    Rows whole, split;
};

// ---- Tools ----

// Chapters 4 to 6 define these. To follow the lesson, it is enough to know what
// each one does. A check that fails says what is wrong, and ends the program.

// Like printf, but it returns the text. The compiler checks its arguments.
[[gnu::format(printf, 1, 2)]] string format(const char* layout, ...);

// The gate that a split must pass to be timed: no element may be wrong.
void requireGate(const string& label, const Shards& shards,
                 const Mismatch& mismatch);
// Checks rule 1: that each shard's memory really is on that shard's device.
void requireOwnMemory(const Shards& shards);
// Fills a and b with hashes, numbers that do not repeat, for a stricter check.
void fillHashes(const HostArrays& host);
// Runs `add` twice on those numbers, and checks every element of c.
void checkAdd(const string& label, const Shards& shards, const HostArrays& host,
              const Step& add);
// For chapter 3: puts test data in the host's c, and the sentinel in each d_c.
void prepareTestData(const Shards& shards, const HostArrays& host);
// Downloads c from these GPUs, and checks that it is that test data.
void requireTestData(const string& label, const Shards& shards,
                     const HostArrays& host, const char* advice = "");

// Whether two of these shards are on the same GPU.
bool shareADevice(const Shards& shards);
// The time that the step's calls cost when there is almost no work to do.
double timeTheCalls(Shards shards, const HostArrays& host, const Step& step);

// Prints where each shard begins, and how many elements it has.
void printShards(const Shards& shards);
// Prints the course's table, with a warning if the devices took turns.
void printTable(const char* title, const Table& t, double bytesEach);
// Prints the top line of a table. `versus` can name a column of speed-ups.
void printHeading(const string& title, const string& versus = "");
// Prints one row. `bytesEach` is how many bytes it moves for each element.
void printRow(const Timing& timing, double bytesEach);
// Prints a row that is the sum of two others.
void printSum(const char* label, const Timing& one, const Timing& other);
// Prints a row that says why it has no time.
void printNotRun(const string& label, const string& why);

// ---- The two clocks ----

double hostMs() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

// Runs the step once on the timing's shards, and adds that run's times to it.
void timeOneRun(Timing& timing, const HostArrays& host, const Step& step) {
    const double began = hostMs();
    if (timing.eachAlone) {
        for (const Shard& s : timing.shards) {
            runOnEveryDevice({s}, host, step);
        }
    } else {
        runOnEveryDevice(timing.shards, host, step);
    }
    timing.wall.push_back(hostMs() - began);

    timing.own.resize(timing.shards.size());
    for (size_t k = 0; k < timing.shards.size(); k++) {
        const Shard& s = timing.shards[k];
        double ms = 0;
        if (s.count > 0) {
            // Events cannot measure under 0.0005 ms, so report at least that.
            ms = std::fmax(msBetween(s.device, s.start, s.stop), 0.0005);
        }
        timing.own[k].push_back(ms);
    }
}

// Times one row. The caller has checked the step, and that was its warm-up.
//
// If two shards ran on one GPU at the same time, one would wait for the other,
// and its time would include that wait. So such shards are each timed alone.
// With `eachAlone`, a caller can ask for that on separate GPUs too.
Timing timeStep(const string& label, const Shards& shards,
                const HostArrays& host, const Step& step,
                bool eachAlone = false) {
    requireOwnMemory(shards);
    Timing timing = {label, shards};
    timing.eachAlone = eachAlone || shareADevice(shards);
    for (int run = 0; run < kRuns; run++) {
        timeOneRun(timing, host, step);
    }
    if (shards.size() > 1 && !timing.eachAlone) {
        timing.callsMs = timeTheCalls(shards, host, step);
    }
    return timing;
}

// ---- The course's table ----

// queueKernel, with the parameters of a Step.
void queueKernelOnly(const Shard& s, const HostArrays& /*host*/) {
    queueKernel(s);
}

// The whole add includes the kernel, so one check covers both rows.
Rows timeAdd(const char* what, const Shards& plan, const HostArrays& host) {
    const Shards shards = openShards(plan);
    checkAdd(what, shards, host, queueAdd);
    Rows rows = {
        timeStep(format("%s, with copies", what), shards, host, queueAdd),
        timeStep(format("%s, kernel only", what), shards, host,
                 queueKernelOnly)};
    closeShards(shards);
    return rows;
}

// Runs the course's check, and only then times the four rows.
Table runTable(const Shards& shards, const HostArrays& host) {
    printShards(shards);
    requireGate("check", shards, addAndCheck(shards, host).mismatch);
    printf("check: all %zu elements match exactly\n", host.n);

    fillHashes(host);
    const Shards whole = {Shard{shards[0].device, 0, host.n}};
    Table t = {timeAdd("whole array", whole, host),
               timeAdd("split", shards, host)};
    printTable("Path", t, kAddBytes);
    return t;
}

// ==== 3. GPU to GPU ==========================================================

// A second GPU is not a bigger GPU. Each has its own memory, and a kernel
// cannot use the other GPU's pointer unless "peer access" has been enabled,
// which many machines do not offer. To share data, you copy it. The bytes then
// cross the PCIe bus (or NVLink, a faster connection that a T4 lacks), whose
// bandwidth is far below that of a GPU's own memory. Without peer access, the
// driver also stages the copy through the host's memory, a piece at a time.
//
// A stream does not wait for another device's stream unless you tell it to. So
// there is a third rule, after the two in chapter 1:
//
//   3. Before you use another device's data, make your stream wait for an event
//      that the other device records after the work that writes the data.
//
// That wait, and a copy between devices, are exceptions to rule 1: they may be
// given an event or a pointer that belongs to another device.

// Copies `count` floats from the owner's device to the reader's. The copy waits
// for the work that is in the owner's stream now, and whatever the reader
// queues next waits for the copy. The host does not wait, and no peer access is
// needed. Afterwards, the reader's device is the current one.
//
// If the owner will write to `d_from` again, it must first wait for the copy.
// That is rule 3 in the other direction. The example evidence/starter.cu shows
// how, in a whole program whose GPUs exchange data again and again.
void queueCopyAcross(const Shard& reader, float* d_to, const Shard& owner,
                     const float* d_from, size_t count) {
    // This overwrites the owner's `stop`, so call msBetween before it. If the
    // event is recorded again later, that does not change the wait below.
    CUDA_CHECK(cudaSetDevice(owner.device));
    CUDA_CHECK(cudaEventRecord(owner.stop, owner.stream));
    CUDA_CHECK(cudaSetDevice(reader.device));
    CUDA_CHECK(cudaStreamWaitEvent(reader.stream, owner.stop));  // rule 3
    CUDA_CHECK(cudaMemcpyPeerAsync(d_to, reader.device, d_from, owner.device,
                                   count * sizeof(float), reader.stream));
}

// The rest of this chapter moves 32 MiB from a source GPU to a destination GPU,
// and times four copies, which the course calls routes. The first two are the
// legs of a staged copy: down to pinned host memory, and up from there. The
// other two go all the way in one call, with peer access off and then on.

constexpr size_t kMiB = 1 << 20;
constexpr size_t kRouteCount = 32 * kMiB / sizeof(float);

// ---- Ask and enable ----

// Whether the machine offers `device` access to its peer's memory. Asking does
// not enable it, and the answer may be different for the other direction.
bool canAccess(int device, int peer) {
    int answer = 0;
    CUDA_CHECK(cudaDeviceCanAccessPeer(&answer, device, peer));
    return answer != 0;
}

void printPeerTable(const std::vector<int>& devices) {
    printf("\npeer access, as reported by cudaDeviceCanAccessPeer\n");
    if (devices.size() == 1) {
        printf("  not run: one GPU\n");
    }
    for (const int from : devices) {
        for (const int to : devices) {
            if (from != to) {
                printf("  device %d -> device %d: %s\n", from, to,
                       canAccess(from, to) ? "yes" : "no");
            }
        }
    }
}

// In how many directions two devices are offered peer access: 0, 1 or 2.
int waysOffered(int one, int other) {
    return int(canAccess(one, other)) + int(canAccess(other, one));
}

// Lets `device` use its peer's memory, and returns whether it now can. This is
// one direction only. The driver may refuse even where access is offered.
bool enablePeerAccess(int device, int peer) {
    if (!canAccess(device, peer)) {
        return false;
    }
    CUDA_CHECK(cudaSetDevice(device));
    const cudaError_t error = cudaDeviceEnablePeerAccess(peer, 0);
    if (error != cudaSuccess) {
        cudaGetLastError();  // clear it, or the next launch is blamed
        printf("(enabling %d -> %d failed: %s (%d))\n", device, peer,
               cudaGetErrorName(error), int(error));
    }
    return error == cudaSuccess;
}

// A copy that works does not prove that access was on. Disabling proves it,
// because that fails if access was off.
void disablePeerAccess(int device, int peer) {
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaDeviceDisablePeerAccess(peer));
}

// ---- Copy, check and time ----

// One end of a route: a shard that has only its array c.
Shard openEnd(int device, size_t begin, size_t count) {
    Shard s = {device, begin, count};
    CUDA_CHECK(cudaSetDevice(device));
    openStream(s);
    CUDA_CHECK(cudaMalloc(&s.d_c, count * sizeof(float)));
    return s;
}

// Copies the shard's part of c to its device: the opposite of queueDownload.
void queueUploadC(const Shard& s, const HostArrays& host) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(s.d_c, host.c + s.begin, bytes,
                               cudaMemcpyHostToDevice, s.stream));
}

// Uploads the test data to these GPUs and downloads it again, which checks both
// directions. The data stays on the GPUs.
void loadTestData(const string& label, const Shards& shards,
                  const HostArrays& host) {
    prepareTestData(shards, host);
    runOnEveryDevice(shards, host, queueUploadC);
    requireTestData(label, shards, host);
}

// The source must hold the test data. The host has waited for that upload, so
// this copy needs no event, and it can go in the source's own stream.
Timing timePeerCopy(const string& label, const Shard& source,
                    const Shard& destination, const HostArrays& host,
                    const char* advice = "") {
    // A lambda is a function with no name. With `[&]`, it can use the variables
    // around it, such as `destination`.
    const Step copy = [&](const Shard& s, const HostArrays&) {
        CUDA_CHECK(cudaMemcpyPeerAsync(destination.d_c, destination.device,
                                       s.d_c, s.device, s.count * sizeof(float),
                                       s.stream));
    };
    prepareTestData({destination}, host);
    runOnEveryDevice({source}, host, copy);
    requireTestData(label, {destination}, host, advice);
    return timeStep(label, {source}, host, copy);
}

constexpr const char* kPeerAdvice = "Some machines lose data with peer access "
                                    "on (IOMMU or ACS). Try --no-peer.";

// The very same copy, with peer access on in each direction that is offered.
// There is no timing if the driver refuses to enable one of them.
std::optional<Timing> timeWithPeerAccess(const string& label,
                                         const Shard& source,
                                         const Shard& destination,
                                         const HostArrays& host) {
    const int one = source.device, other = destination.device;
    const bool forward = enablePeerAccess(one, other);
    const bool backward = enablePeerAccess(other, one);
    std::optional<Timing> timing;
    if (int(forward) + int(backward) == waysOffered(one, other)) {
        timing = timePeerCopy(label, source, destination, host, kPeerAdvice);
    }
    if (forward) {
        disablePeerAccess(one, other);
    }
    if (backward) {
        disablePeerAccess(other, one);
    }
    return timing;
}

// ---- The table of routes ----

constexpr const char* kAccessOff = "cudaMemcpyPeer, access off";
constexpr const char* kAccessOn = "cudaMemcpyPeer, access on";

// On some machines the call that enables access hangs, so we print this first.
constexpr const char* kPeerNotice =
    "(if enabling peer access hangs or fails, use --no-peer)";

struct Routes {
    Timing down, up, accessOff;
    std::optional<Timing> accessOn;
};

Routes runRoutes(int from, int to, bool peerAllowed) {
    const Shard source = openEnd(from, 0, kRouteCount);
    const Shard destination = openEnd(to, 0, kRouteCount);
    HostArrays host = {kRouteCount};
    CUDA_CHECK(cudaMallocHost(&host.c, kRouteCount * sizeof(float)));

    // First, rule 3 at work. The host does not wait for the upload, so only the
    // event in queueCopyAcross keeps the copy from starting too early.
    prepareTestData({source, destination}, host);
    CUDA_CHECK(cudaSetDevice(source.device));
    queueUploadC(source, host);
    queueCopyAcross(destination, destination.d_c, source, source.d_c,
                    kRouteCount);
    CUDA_CHECK(cudaStreamSynchronize(destination.stream));  // before we reuse c
    requireTestData("the copy across", {destination}, host,
                    "The reader must wait for the owner's event (rule 3).");

    Routes routes;
    printHeading(format("Route, 32 MiB from device %d to device %d", from, to));
    const string leg1 = format("leg 1: device %d to pinned host", from);
    requireTestData(leg1, {source}, host);
    routes.down = timeStep(leg1, {source}, host, queueDownload);
    printRow(routes.down, sizeof(float));

    const string leg2 = format("leg 2: pinned host to device %d", to);
    loadTestData(leg2, {destination}, host);
    routes.up = timeStep(leg2, {destination}, host, queueUploadC);
    printRow(routes.up, sizeof(float));
    printSum("staged total", routes.down, routes.up);

    routes.accessOff = timePeerCopy(kAccessOff, source, destination, host);
    printRow(routes.accessOff, sizeof(float));

    if (from == to) {  // two shards that share one GPU
        puts("(the source and the destination are one GPU, so that copy never "
             "left it)");
        printNotRun(kAccessOn, "one GPU");
    } else if (waysOffered(from, to) == 0) {
        printNotRun(kAccessOn, "no peer access");
    } else if (!peerAllowed) {
        printNotRun(kAccessOn, "--no-peer");
    } else {
        puts(kPeerNotice);
        routes.accessOn =
            timeWithPeerAccess(kAccessOn, source, destination, host);
        if (routes.accessOn.has_value()) {
            printRow(*routes.accessOn, sizeof(float));
        } else {
            printNotRun(kAccessOn, "enabling failed");
        }
    }

    CUDA_CHECK(cudaFreeHost(host.c));
    closeShard(destination);
    closeShard(source);
    return routes;
}

// That is the whole lesson, and you can stop reading here.

// ==== 4. Checking the split ==================================================

// Two things must hold before a split is timed. The sum must be exact, and
// createShards must give the right shards at any size and any weight.

// A va_list holds the arguments for `...`.
string format(const char* layout, ...) {
    char text[1024];
    va_list values;
    va_start(values, layout);
    vsnprintf(text, sizeof text, layout, values);
    va_end(values);
    return text;
}

void printShards(const Shards& shards) {
    for (size_t k = 0; k < shards.size(); k++) {
        printf("shard %zu: device %d, begin %zu, count %zu\n", k,
               shards[k].device, shards[k].begin, shards[k].count);
    }
}

size_t totalCount(const Shards& shards) {
    size_t count = 0;
    for (const Shard& s : shards) {
        count += s.count;
    }
    return count;
}

enum class Exit { kPassed, kWrongResult, kBadCommand, kBadMachine };

// Says what is wrong and what to do, and exits. Each main has its own.
[[noreturn]] void fail(Exit code, const string& cause, const char* advice);

[[noreturn]] void resultWrong(const string& cause, const char* advice = "") {
    fail(Exit::kWrongResult, cause, advice);
}

void requireMatch(const string& label, const Mismatch& mismatch,
                  const char* advice = "") {
    if (mismatch.wrong > 0) {
        const string what =
            mismatch.got == kSentinel
                ? "it was never written"
                : format("got %.9g, want %.0f", mismatch.got, mismatch.want);
        resultWrong(
            format("%s: %zu wrong, first at index %zu: %s", label.c_str(),
                   mismatch.wrong, mismatch.index, what.c_str()),
            advice);
    }
}

void requireGate(const string& label, const Shards& shards,
                 const Mismatch& mismatch) {
    string where = "That index is in no shard.";
    for (size_t k = 0; k < shards.size(); k++) {
        const Shard& s = shards[k];
        if (mismatch.index >= s.begin && mismatch.index < s.begin + s.count) {
            where = format("That index is in shard %zu.", k);
        }
    }
    requireMatch(label, mismatch, where.c_str());
}

// ---- Tests of an answer ----

// createShards is yours to rewrite, so nothing that it returns is trusted.

// One call of createShards, and its answer.
struct Attempt {
    size_t n = 0;
    std::vector<int> devices;
    std::optional<double> weight;
    Shards shards = {};
};

string listText(const std::vector<int>& devices) {
    string text;
    for (const int device : devices) {
        text += format(text.empty() ? "%d" : ",%d", device);
    }
    return text;
}

void printAttempt(const Attempt& a) {
    const string weight =
        a.weight ? format("weight %g", *a.weight) : "no weight";
    printf("A test called createShards with n %zu, devices %s and %s:\n", a.n,
           listText(a.devices).c_str(), weight.c_str());
    printShards(a.shards);
}

[[noreturn]] void refuse(const Attempt& a, const string& fault,
                         const string& advice = "") {
    printAttempt(a);
    resultWrong("createShards " + fault, advice.c_str());
}

Attempt latestAttempt;  // for reportCrash, which cannot be given it

void reportCrash(int /*signal*/) {
    const Attempt& a = latestAttempt;
    const string w = a.weight ? format("w = %g", *a.weight) : "no weight";
    refuse(a,
           format("crashed or failed an assert, with %s and n = %zu", w.c_str(),
                  a.n),
           "Your lines must work for every w from 0 to 1. At 0 and at 1, one "
           "shard is empty.");
}

// A crash or a failed assert sends the program a signal, which ends it. While
// this is on, that signal calls reportCrash, which says what was being tried.
void catchCrashes([[maybe_unused]] bool on) {
#ifdef __linux__
    static char spare[1 << 20];  // in case the usual stack has overflowed
    const stack_t stack = {spare, 0, sizeof spare};
    sigaltstack(&stack, nullptr);

    static struct sigaction usual[NSIG];
    struct sigaction ours = {};
    ours.sa_handler = reportCrash;
    ours.sa_flags = SA_ONSTACK;
    for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        if (on) {
            sigaction(signal, &ours, &usual[signal]);
        } else {
            sigaction(signal, &usual[signal], nullptr);
        }
    }
#endif
}

// Calls createShards, and requires one shard for each device.
Attempt attempt(size_t n, const std::vector<int>& devices,
                std::optional<double> weight) {
    Attempt a = {n, devices, weight};
    latestAttempt = a;
    catchCrashes(true);
    try {
        a.shards = createShards(n, devices, weight);
    } catch (const std::exception& thrown) {
        refuse(a, format("threw an exception (%s)", thrown.what()));
    } catch (...) {
        refuse(a, "threw an exception");
    }
    catchCrashes(false);

    bool inOrder = a.shards.size() == devices.size();
    for (size_t k = 0; inOrder && k < devices.size(); k++) {
        inOrder = a.shards[k].device == devices[k];
    }
    if (!inOrder) {
        refuse(a, "must give each device one shard, in order");
    }
    return a;
}

// A shard may differ from its exact share by a thousandth of n. It may also be
// rounded, because an answer may put each boundary on a multiple of up to 4096.
double toleranceOf(const Attempt& a) {
    const double boundaries = double(a.shards.size() - 1);
    return std::max(1 + double(a.n) / 1000, 4096 * boundaries);
}

// Whether shard 0 takes this fraction of the array.
bool firstShardTakes(const Attempt& a, double fraction) {
    const double share = fraction * double(a.n);
    return std::abs(double(a.shards[0].count) - share) <= toleranceOf(a);
}

void requireShares(const Attempt& a) {
    const double n = double(a.n), others = double(a.shards.size() - 1);
    const double share = a.weight ? *a.weight * n : n / (others + 1);
    if (a.weight.has_value() && !firstShardTakes(a, *a.weight)) {
        refuse(a,
               format("missed the weight: shard 0 has %zu elements, and its "
                      "share is %.0f, with a tolerance of %.0f",
                      a.shards[0].count, share, toleranceOf(a)),
               "w is a fraction from 0 to 1, and count[0] should be that "
               "fraction of n.\nThat holds for every w, even 0 and 1, where a "
               "shard is allowed to be empty.");
    }
    for (size_t k = 0; k < a.shards.size(); k++) {
        const double want = k == 0 ? share : (n - share) / others;
        if (a.shards[k].count == 0 && want > toleranceOf(a)) {
            refuse(a, format("left a shard idle: shard %zu has no elements", k),
                   a.weight ? "count[1] must be all that count[0] leaves, for "
                              "every w, even 0 and 1."
                            : "With no weight, the shares should be equal.");
        }
    }
}

// Tells apart the answers in which count[0] does not follow the weight.
void requireWeightUsed(const std::vector<int>& devices) {
    const Attempt low = attempt(kDefaultN, devices, 0.25);
    const size_t atLow = low.shards[0].count;
    if (atLow == 0 &&
        attempt(kDefaultN, devices, 1.0).shards[0].count == kDefaultN) {
        refuse(low, "gives shard 0 nothing at weight 0.25, but everything at 1",
               "Multiply before you convert to a whole number, or 0.25 becomes "
               "0.");
    }
    if (atLow == 0 && totalCount(low.shards) == 0) {
        refuse(low, "is unfinished: the weight was ignored",
               "Write lines that set count[0], count[1] and begin[1].");
    }
    if (atLow == attempt(kDefaultN, devices, 0.75).shards[0].count) {
        refuse(low, "gives shard 0 as much at weight 0.75 as at 0.25",
               "count[0] must grow with w: it should be that fraction of n.");
    }
    if (firstShardTakes(low, 0.75)) {
        refuse(low, "missed the weight: at 0.25, shard 0 takes 0.75 of n",
               "The shares are swapped. w is the fraction that shard 0 takes, "
               "not shard 1.");
    }
    requireShares(low);
}

// Which rule is broken, if the shards do not cover the array exactly once. Many
// mistakes can break the same rule, so this does not guess at the mistake.
string brokenRule(const Attempt& a) {
    if (!a.weight.has_value()) {
        return "Each shard should begin where the one before it ends, and the "
               "last\nshould end at n.";
    }
    const size_t total = totalCount(a.shards);
    const size_t count[2] = {a.shards[0].count, total - a.shards[0].count};
    if (count[0] > a.n && count[0] == size_t(float(a.n))) {
        return "count[0] must never be more than n. This is the value that n "
               "has as a float,\nwhich cannot hold so large a number exactly. "
               "If you use a float, use a double.";
    }
    for (int k = 0; k < 2; k++) {
        if (count[k] > SIZE_MAX / 2) {
            return format("count[%d] came out as -%zu. A size_t cannot be "
                          "negative, so that became a\nhuge number. Each count "
                          "must be from 0 to n, and the two must add up to n.",
                          k, 0 - count[k]);
        }
        if (count[k] > a.n) {
            return format("count[%d] is %zu, but it must never be more than n.",
                          k, count[k]);
        }
    }
    if (total != a.n) {
        return format("The counts must add up to n, but these add up to %zu.\n"
                      "count[1] must be exactly what count[0] leaves.",
                      total);
    }
    if (a.shards[0].begin != 0) {
        return "The counts are right, so look at begin[0]. Indices start at 0, "
               "so leave it at 0.";
    }
    return "The counts are right, so look at begin[1]. Shard 1 must begin at "
           "the first\nindex that shard 0 does not have. Indices start at 0.";
}

// The check of the result finds an element that is in no shard. It cannot find
// one that is in two, because both shards write the right answer there.
void requireRanges(const Attempt& a) {
    for (size_t k = 0; k < a.shards.size(); k++) {
        const Shard& s = a.shards[k];
        if (s.begin > a.n || s.count > a.n - s.begin) {
            refuse(a, format("ran past the end, in shard %zu", k),
                   brokenRule(a));
        }
        for (size_t j = 0; j < k; j++) {
            const Shard& t = a.shards[j];
            const size_t begin = std::max(s.begin, t.begin);
            const size_t end = std::min(s.begin + s.count, t.begin + t.count);
            if (begin < end) {
                refuse(a,
                       format("made shards overlap at indices %zu to %zu",
                              begin, end - 1),
                       brokenRule(a));
            }
        }
    }
}

// Calls createShards, and tests that one answer.
Shards testedShards(size_t n, const std::vector<int>& devices,
                    std::optional<double> weight) {
    const Attempt a = attempt(n, devices, weight);
    requireRanges(a);
    requireShares(a);
    if (totalCount(a.shards) < n) {
        // We run the add, so that you see the course's check find the gap. A
        // larger array than the default might not fit in memory.
        const string fault = "createShards left a gap";
        printAttempt(a);
        if (n <= kDefaultN) {
            requireMatch(fault, addOnEveryDevice(n, a.shards).mismatch,
                         brokenRule(a).c_str());
        }
        resultWrong(fault, brokenRule(a).c_str());
    }
    return a.shards;
}

// The shards for a run. Some mistakes show only at an odd n, or at one weight.
// So a run that needs the exercise also tests it at other sizes and weights.
Shards planShards(size_t n, const std::vector<int>& devices,
                  std::optional<double> weight) {
    if (!weight.has_value()) {
        return testedShards(n, devices, weight);
    }
    requireWeightUsed(devices);
    Shards shards = testedShards(n, devices, weight);
    for (const size_t size : {size_t(100003), size_t(100000), kDefaultN}) {
        testedShards(size, devices, std::nullopt);
        testedShards(size, {devices[0]}, std::nullopt);
        for (int percent = 0; percent <= 100; percent++) {
            testedShards(size, devices, percent / 100.0);
        }
    }
    return shards;
}

// ==== 5. Checking each row ===================================================

// The gate does not catch every mistake, so each row has checks of its own.

// If cudaSetDevice is forgotten, every shard can end up on one GPU and still
// give the right answer. So ask CUDA where the memory really is.
void requireOwnMemory(const Shards& shards) {
    for (const Shard& s : shards) {
        for (const float* array : {s.d_a, s.d_b, s.d_c}) {
            if (s.count == 0 || array == nullptr) {
                continue;
            }
            cudaPointerAttributes where{};
            CUDA_CHECK(cudaPointerGetAttributes(&where, array));
            if (where.device != s.device) {
                resultWrong(
                    format("rule 1 is broken: the shard for device %d has its "
                           "memory on device %d",
                           s.device, where.device),
                    "Call cudaSetDevice before you allocate a shard's memory.");
            }
        }
    }
}

// The course's numbers repeat every 1024 elements, and b is always twice a. So
// they cannot show an offset that is wrong by 1024, or a kernel that ignores b.
// A second check therefore uses hashes: numbers that look random, but that we
// can compute again from the index. Each hash keeps only 22 bits, so that the
// sum of two is still exact in a float.
float hashA(size_t i) {
    return float(int((i * 0x9E3779B97F4A7C15) >> 42));
}

float hashB(size_t i) {
    return float(int((i * 0xC2B2AE3D27D4EB4F) >> 42));
}

float hashSum(size_t i) {
    return hashA(i) + hashB(i);
}

void fillHashes(const HostArrays& host) {
    for (size_t i = 0; i < host.n; i++) {
        host.a[i] = hashA(i);
        host.b[i] = hashB(i);
    }
}

constexpr const char* kMustAdd =
    "This second check uses inputs that do not repeat, and expects c = a + b.";

// Puts the sentinel in c, on the host and on the devices.
void poisonC(const Shards& shards, const HostArrays& host) {
    std::fill_n(host.c, host.n, kSentinel);
    runOnEveryDevice(shards, host, queueUploadC);
}

// Fills d_a and d_b with NaN ("not a number"), by setting every byte to 0xFF.
void queueNans(const Shard& s, const HostArrays& /*host*/) {
    const size_t bytes = s.count * sizeof(float);
    CUDA_CHECK(cudaMemsetAsync(s.d_a, 0xFF, bytes, s.stream));
    CUDA_CHECK(cudaMemsetAsync(s.d_b, 0xFF, bytes, s.stream));
}

// A right answer left by an earlier run would hide a missing copy or wait. So
// before a run is checked, we "poison" every array that the run must fill: we
// put values there that cannot give the right answer.
void poisonAll(const Shards& shards, const HostArrays& host) {
    runOnEveryDevice(shards, host, queueNans);
    poisonC(shards, host);
}

// The second check. The host's a and b must hold the hashes, and `add` must
// leave their sum in the host's c.
void checkAdd(const string& label, const Shards& shards, const HostArrays& host,
              const Step& add) {
    // A kernel's first launch makes the host wait while the kernel is loaded.
    // That could hide a forgotten synchronization, so we check the second run.
    runOnEveryDevice(shards, host, add);
    poisonAll(shards, host);
    runOnEveryDevice(shards, host, add);
    requireMatch(label, compareWith(host, 1, hashSum), kMustAdd);
}

void prepareTestData(const Shards& shards, const HostArrays& host) {
    poisonC(shards, host);
    for (size_t i = 0; i < host.n; i++) {
        host.c[i] = hashA(i);
    }
}

void requireTestData(const string& label, const Shards& shards,
                     const HostArrays& host, const char* advice) {
    std::fill_n(host.c, host.n, kSentinel);
    runOnEveryDevice(shards, host, queueDownload);
    requireMatch(label, compareWith(host, 1, hashA), advice);
}

// ==== 6. Statistics and tables ===============================================

// ---- Sum up the times ----

void append(Times& all, const Times& more) {
    all.insert(all.end(), more.begin(), more.end());
}

// The time that k quarters of the runs are below. The middle half of the runs
// lies between quartile 1 and quartile 3.
double quartile(Times times, size_t k) {
    std::sort(times.begin(), times.end());
    return times[k * times.size() / 4];
}

double median(const Times& times) {
    return quartile(times, 2);
}

// How much the times vary: the width of their middle half (the interquartile
// range), as a fraction of their median.
double spread(const Times& times) {
    return (quartile(times, 3) - quartile(times, 1)) / median(times);
}

// The slowest of the shards from `first` on.
size_t slowestShard(const Timing& timing, size_t first) {
    size_t worst = first;
    for (size_t k = first + 1; k < timing.own.size(); k++) {
        if (median(timing.own[k]) > median(timing.own[worst])) {
            worst = k;
        }
    }
    return worst;
}

// The times of a whole split. Shards that run together end when the slowest of
// them ends. Shards that run one after another take the sum of their times.
Times timesOf(const Timing& timing) {
    if (!timing.eachAlone) {
        return timing.own[slowestShard(timing, 0)];
    }
    // Each shard's times are sorted, so that the medians add up exactly too.
    Times sums(timing.own[0].size());
    for (Times times : timing.own) {
        std::sort(times.begin(), times.end());
        for (size_t run = 0; run < sums.size(); run++) {
            sums[run] += times[run];
        }
    }
    return sums;
}

double msOf(const Timing& timing) {
    return median(timesOf(timing));
}

// The lag is how much longer a run took by the host's clock than by events.
double lagMs(const Timing& timing) {
    return median(timing.wall) - msOf(timing);
}

// With one element in each shard, the lag is only the calls' own cost.
double timeTheCalls(Shards shards, const HostArrays& host, const Step& step) {
    for (Shard& s : shards) {
        s.count = std::min(s.count, size_t(1));
    }
    Timing timing = {"", shards};
    for (int run = 0; run < kRuns; run++) {
        timeOneRun(timing, host, step);
    }
    return lagMs(timing);
}

// A device's events show the same time whether or not the other devices worked
// meanwhile. The host's clock can tell. If the devices work at the same time,
// the run takes as long as the slowest one. If they take turns, the others'
// time is added to that. So we report turns if the lag is over half of the
// other devices' time.
bool tookTurns(const Timing& timing) {
    if (timing.eachAlone) {
        return false;  // they were not asked to work at the same time
    }
    double totalMs = 0;
    for (const Times& times : timing.own) {
        totalMs += median(times);
    }
    const double othersMs = totalMs - msOf(timing);
    const double lag = lagMs(timing) - timing.callsMs;
    const double noiseMs = std::max(0.015, 0.05 * msOf(timing));
    return othersMs > noiseMs && lag > noiseMs && lag > othersMs / 2;
}

// ---- Print ----

// Two shards can be on the same GPU. That tests the split, but it cannot show
// what a second GPU gives, so we call such a run a rehearsal.
bool shareADevice(const Shards& shards) {
    std::set<int> devices;
    for (const Shard& s : shards) {
        devices.insert(s.device);
    }
    return devices.size() < shards.size();
}

string shardLabel(const Shards& shards, size_t k) {
    return shareADevice(shards) ? format("shard %zu", k)
                                : format("device %d", shards[k].device);
}

cudaDeviceProp propertiesOf(int device) {
    cudaDeviceProp properties{};
    CUDA_CHECK(cudaGetDeviceProperties(&properties, device));
    return properties;
}

// A GPU's address on the PCIe bus, which tells apart two GPUs of one model.
string addressOf(int device) {
    const cudaDeviceProp gpu = propertiesOf(device);
    const string domain =
        gpu.pciDomainID != 0 ? format("%04x:", gpu.pciDomainID) : "";
    return domain + format("%02x:%02x", gpu.pciBusID, gpu.pciDeviceID);
}

// The device of each shard that is not empty.
std::vector<int> workingDevices(const Shards& shards) {
    std::vector<int> devices;
    for (const Shard& s : shards) {
        if (s.count > 0) {
            devices.push_back(s.device);
        }
    }
    return devices;
}

// A run is a split across GPUs, the fallback to one GPU, or a rehearsal.
string pathOf(const Shards& shards) {
    if (shareADevice(shards)) {
        return "rehearsal";
    }
    return workingDevices(shards).size() > 1 ? "split" : "fallback";
}

void printPath(const Shards& shards) {
    const std::vector<int> working = workingDevices(shards);
    if (pathOf(shards) == "rehearsal") {
        puts("path: rehearsal, shards share one GPU, so this shows nothing "
             "about scaling");
    } else if (pathOf(shards) == "split") {
        // A driver can show one GPU as several devices, at one address.
        const bool one = addressOf(working[0]) == addressOf(working.back());
        printf("path: split, %zu %s\n", working.size(),
               one ? "contexts on one card" : "GPUs");
    } else {
        const size_t visible = visibleDevices().size();
        printf("path: fallback, one GPU has work, of %zu visible%s\n", visible,
               visible == 1 ? " (Kaggle's GPU T4 x2 has two)" : "");
    }
}

// An empty shard has no time, which shows as a dash.
string msText(double ms) {
    return ms > 0 ? format("%.*f", ms < 0.1 ? 4 : 3, ms) : "-";
}

void printHeading(const string& title, const string& versus) {
    printf("\n%-39s Time (ms)    GB/s%16s spread\n", title.c_str(),
           versus.c_str());
}

void printLine(const string& label, const Times& times, double bytes,
               double baselineMs = 0) {
    const double ms = median(times);
    const string rate = bytes > 0 ? format("%.1f", bytes / ms / 1e6) : "-";
    printf("%-39s %9s %7s", label.c_str(), msText(ms).c_str(), rate.c_str());
    if (ms > 0 && times.size() > 1) {
        const string ratio =
            baselineMs > 0 ? format("%.2f", baselineMs / ms) : "";
        printf("%16s%6.0f%%", ratio.c_str(), 100 * spread(times));
    }
    printf("\n");
}

void printNotRun(const string& label, const string& why) {
    printf("%-38s not run: %s\n", label.c_str(), why.c_str());
}

int attributeOf(int device, cudaDeviceAttr attribute) {
    int value = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
    return value;
}

// The peak bandwidth of a GPU's memory. In each clock cycle the memory makes
// two transfers, and each transfer is as wide as its bus.
double peakGBs(int device) {
    const double kHz = attributeOf(device, cudaDevAttrMemoryClockRate);
    const double bits = attributeOf(device, cudaDevAttrGlobalMemoryBusWidth);
    return 2 * (bits / 8) * kHz / 1e6;
}

// A row can look faster than it really is in two ways: the devices took turns,
// or the data never had to come from the GPU's memory.
void printWarnings(const Timing& timing, double bytesEach) {
    if (tookTurns(timing)) {
        printf(
            "warning: the devices took turns in '%s',\n"
            "  so they did not run at the same time. It really took %s ms.\n",
            timing.label.c_str(), msText(median(timing.wall)).c_str());
    }
    for (size_t k = 0; k < timing.shards.size(); k++) {
        const Shard& s = timing.shards[k];
        const double bytes = bytesEach * double(s.count);
        const double ms = median(timing.own[k]);
        if (bytes > peakGBs(s.device) * ms * 1e6) {
            printf("warning: %.0f GB/s is above the peak of %.0f,\n"
                   "  in '%s' on device %d.\n"
                   "  The usual reason is that the data fits in the GPU's "
                   "cache.\n",
                   bytes / ms / 1e6, peakGBs(s.device), timing.label.c_str(),
                   s.device);
            return;
        }
    }
}

void printRow(const Timing& timing, double bytesEach) {
    const double bytes = bytesEach * double(totalCount(timing.shards));
    printLine(timing.label, timesOf(timing), bytes);
    printWarnings(timing, bytesEach);
}

void printSum(const char* label, const Timing& one, const Timing& other) {
    printLine(label, {msOf(one) + msOf(other)},
              double(totalCount(one.shards) * sizeof(float)));
}

void printEachShard(const Timing& timing, double bytesEach) {
    const Shards& shards = timing.shards;
    for (size_t k = 0; k < shards.size(); k++) {
        printLine("  " + shardLabel(shards, k), timing.own[k],
                  bytesEach * double(shards[k].count));
    }
}

// Like printRow, with a line for each shard and one for the host's clock. If
// there is a baseline, each clock is compared with the baseline's same clock.
void printSplitRow(const Timing& timing, double bytesEach,
                   const Timing* baseline, bool eachShard = true) {
    const double bytes = bytesEach * double(totalCount(timing.shards));
    printLine(timing.label, timesOf(timing), bytes,
              baseline ? msOf(*baseline) : 0);
    if (eachShard) {
        printEachShard(timing, bytesEach);
    }
    printLine("  start to finish", timing.wall, bytes,
              baseline ? median(baseline->wall) : 0);
    printWarnings(timing, bytesEach);
}

constexpr const char* kEachAlone =
    "(each shard is timed alone, so this is not a measurement on two GPUs)";

void printTable(const char* title, const Table& t, double bytesEach) {
    printHeading(title, "vs whole array");
    printSplitRow(t.whole.copies, bytesEach, &t.whole.copies, false);
    printSplitRow(t.split.copies, bytesEach, &t.whole.copies);
    printSplitRow(t.whole.kernel, bytesEach, &t.whole.kernel, false);
    printSplitRow(t.split.kernel, bytesEach, &t.whole.kernel);
    printf("(each time is the median of %d runs. A split row shows %s, and\n"
           "  'start to finish' is the same work by the host's clock.)\n",
           kRuns,
           t.split.copies.eachAlone ? "its shards' sum" : "its slowest device");
    if (t.split.copies.eachAlone) {
        puts(kEachAlone);
    }
}

// One GPU has nowhere to copy to.
void printNoRoutes(int device) {
    printHeading(format("Route, 32 MiB from device %d to another", device));
    printNotRun(format("leg 1: device %d to pinned host", device), "one GPU");
    for (const char* label : {"leg 2: pinned host to another", "staged total",
                              kAccessOff, kAccessOn}) {
        printNotRun(label, "one GPU");
    }
}

// ==== 7. The worked answer ===================================================

// Try the exercise in createShards first. If you are stuck, read one hint.
//
// Hint 1. The two counts must add up to exactly n. A conversion to size_t
// rounds down, so a separate formula for each count can lose an element.
//
// Hint 2. Shard 1 begins where shard 0 ends.

bool usedWorkedAnswer = false;

// A student who forgot to save their answer would be testing ours, so say so.
void noteWorkedAnswer() {
    if (usedWorkedAnswer) {
        puts("note: this run used the worked answer, not your own lines in "
             "createShards");
    }
}

void workedAnswer(double w, size_t n, size_t count[2], size_t begin[2]) {
    usedWorkedAnswer = true;

    count[0] = static_cast<size_t>(w * n);
    count[1] = n - count[0];  // by subtraction, so that no element is lost
    begin[1] = count[0];
}

// ==== 8. A small main ========================================================

// ---- Read a flag's value. The whole file's main uses these too ----

[[noreturn]] void refuseValue(const char* flag, const string& typed,
                              const char* advice) {
    fail(Exit::kBadCommand, format("%s is '%.200s'", flag, typed.c_str()),
         advice);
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

// Removes thousands separators, but only between groups of three digits. In 1,5
// or 0,500 the comma could be a decimal point, so those are left to be refused.
string withoutSeparators(string text) {
    size_t groupEnd = text.size();
    while (groupEnd > 4 && text[0] > '0' &&
           (text[groupEnd - 4] == ',' || text[groupEnd - 4] == '_')) {
        groupEnd -= 4;
        text.erase(groupEnd, 1);
    }
    return text;
}

// A point is allowed only with an exponent, since 1.000 could mean 1 or 1000.
size_t parseCount(const string& typed, const char* most) {
    const bool hasExponent = typed.find_first_of("eE") != string::npos;
    const string text = hasExponent ? typed : withoutSeparators(typed);
    const double n = parseNumber(text, hasExponent ? kDecimal : kDigits);
    const bool exact = text.size() <= 16;  // or a double might round it
    if (!(exact && n >= 1 && n <= parseNumber(most, kDecimal) &&
          n == std::floor(n))) {
        const string advice = format(
            "Give a whole number from 1 to %s, such as 16,777,827 or 1.5e4.",
            most);
        refuseValue("--n", typed, advice.c_str());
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
        refuseValue("--weight", typed,
                    "Give 0 to 1, or 0% to 100%, such as 0.6.");
    }
    return weight;
}

// ---- Part I alone ----

// This ending is used when Part I is copied out. To do the exercise with it,
// run it at several weights, such as `--weight 0.5` and `--weight 0.6`, and
// look for the weight at which the two devices' times meet.
#ifndef WHOLE_FILE

void cudaFailed(cudaError_t error, const char* call, int line) {
    printf("FAIL: %s (%s)\nat line %d: %s\n", cudaGetErrorString(error),
           cudaGetErrorName(error), line, call);
    exit(3);
}

void fail(Exit code, const string& cause, const char* advice) {
    printf("FAIL: %s\n%s\n", cause.c_str(), advice);
    exit(int(code));
}

int main(int argc, char** argv) {
    setvbuf(stdout, nullptr, _IONBF, 0);  // so that a hang loses no line
    size_t n = kDefaultN;
    std::optional<double> weight;
    bool peerAllowed = true;
    for (int i = 1; i < argc; i++) {
        const string word = argv[i];
        if (word == "--weight" && i + 1 < argc) {
            weight = parseWeight(argv[++i]);
        } else if (word == "--n" && i + 1 < argc) {
            n = parseCount(argv[++i], "5e8");
        } else if (word == "--no-peer") {
            peerAllowed = false;
        } else {
            refuseValue(
                "an unknown word", word,
                "Part I alone takes flags such as --weight 0.6, --n 1e6 and "
                "--no-peer.\nThe whole file has the other lessons and flags.");
        }
    }

    std::vector<int> devices = visibleDevices();
    for (const int device : devices) {
        printf("device %d: %s\n", device, propertiesOf(device).name);
    }
    if (weight.has_value() && devices.size() == 1) {
        devices = {0, 0};  // a weight needs two shards, so one GPU takes both
    }
    const Shards shards = planShards(n, devices, weight);
    printPath(shards);
    if (weight.has_value()) {
        printf("weight: %g\n", *weight);
    }

    const HostArrays host = openHostArrays(n, devices[0]);
    runTable(shards, host);
    closeHostArrays(host);

    printPeerTable(visibleDevices());
    if (devices.size() > 1) {
        runRoutes(devices[0], devices[1], peerAllowed);
    } else {
        printNoRoutes(devices[0]);
    }
    printf("\n");
    noteWorkedAnswer();
    puts("PASS: every row was checked");
    return 0;
}

#endif

// #### PART II: The full run ##################################################

#include <ctime>
#include <map>

// What the command line asked for.
struct Options {
    size_t n = 0;
    std::vector<int> devices = {};  // one for each shard, so they may repeat
    std::optional<double> weight = {};
    bool peerAllowed = true;
    std::optional<int> slow = {};
};

// These are defined further down, so that the lessons can come first.
// Chapters 12 and 13: two more views of the same add.
void runTimeline(const Table& table, const HostArrays& host);
void runTuned(const Table& table, const HostArrays& host);
// Chapter 22: before we allocate, these ask whether there is enough memory.
bool fitsOnDevice(int device, double bytes);
void requireRoom(size_t hostCount, const Shards& shards, double bytesEach);
// Also chapter 22: the path and the GPUs' names, for the RESULT line that ends
// every run. Each lesson returns the rest of that line.
string summaryOf(const Shards& shards);

string errorText(cudaError_t error) {
    return format("%s (%d)", cudaGetErrorName(error), int(error));
}

// Makes a whole add from a step that only runs a kernel.
Step withCopies(const Step& kernel) {
    return [kernel](const Shard& s, const HostArrays& host) {
        queueUpload(s, host);
        kernel(s, host);
        queueDownload(s, host);
    };
}

// ==== 9. The main run ========================================================

// This is what `./multi_gpu` does. It runs Part I, and adds a timeline and some
// tuned versions of the add. Then it compares the course's five predictions
// with what it measured. Times vary from run to run, so it gives a verdict only
// if the result is clear in spite of their spread.

// The same devices in the same order, but each only once.
std::vector<int> distinct(const std::vector<int>& devices) {
    std::vector<int> once;
    for (const int device : devices) {
        if (std::count(once.begin(), once.end(), device) == 0) {
            once.push_back(device);
        }
    }
    return once;
}

// The whole array as one shard, on the first device.
Shards wholeArray(const Options& options) {
    return {Shard{options.devices[0], 0, options.n}};
}

// Two shards that each hold the whole array, on the first two different GPUs.
// If there is only one GPU, both are on that one.
Shards firstPair(const std::vector<int>& devices, size_t n) {
    const std::vector<int> gpus = distinct(devices);
    return {Shard{gpus[0], 0, n}, Shard{gpus[gpus.size() > 1 ? 1 : 0], 0, n}};
}

bool hasEqualShares(const Shards& shards) {
    const size_t base = totalCount(shards) / shards.size();
    for (const Shard& s : shards) {
        if (s.count != base && s.count != base + 1) {
            return false;
        }
    }
    return true;
}

// The end of the RESULT line, for a lesson that splits an array.
string splitSummary(const Options& options, const Shards& shards) {
    string shares = hasEqualShares(shards) ? "equal shares" : "uneven shares";
    if (options.weight.has_value()) {
        shares = format("weight %g", *options.weight);
    }
    return format("%s | n %zu | %s", summaryOf(shards).c_str(), options.n,
                  shares.c_str());
}

// What the RESULT line says of peer access between two devices. `used` is
// whether a row ran with it on.
string peerSummary(int one, int other, bool allowed, bool used) {
    if (one == other) {
        return "not run";
    }
    if (waysOffered(one, other) == 0) {
        return "no";
    }
    if (!used) {
        return allowed ? "failed" : "disabled";
    }
    return waysOffered(one, other) == 2 ? "yes" : "one way";
}

constexpr double kLeastGain = 1.02;  // a smaller speed-up counts as none

double speedUp(const Times& before, const Times& after) {
    return median(before) / median(after);
}

// How uncertain a speed-up is, as a fraction of that speed-up.
double noiseOf(const Times& before, const Times& after) {
    return spread(before) + spread(after);
}

bool clearlyFaster(const Times& before, const Times& after) {
    return speedUp(before, after) * (1 - noiseOf(before, after)) > kLeastGain;
}

// The verdict of a run that cannot tell, with the reason on a line under it.
string pending(const string& reason) {
    return "pending\n   (" + reason + ")";
}

constexpr const char* kNeedsLargeN = "that needs the default n, or more";

// Whether a ratio lies between `low` and `high`. If the noise could put it on
// either side, the verdict is "pending".
string verdictOn(double ratio, double noise, double low, double high) {
    const double least = ratio * (1 - noise), most = ratio * (1 + noise);
    if (least >= low && most <= high) {
        return "held";
    }
    if (most < low || least > high) {
        return "did not hold";
    }
    return pending("the spread of the times allows either answer");
}

// It is fair to compare a speed-up with 2x only on two GPUs of one model, which
// have equal shares of a large enough array.
string verdictOnSplit(const Timing& whole, const Timing& split, double low,
                      double high) {
    const Shards& shards = split.shards;
    if (shards.size() != 2 || shareADevice(shards)) {
        return pending("that needs exactly two GPUs, with one shard each");
    }
    if (strcmp(propertiesOf(shards[0].device).name,
               propertiesOf(shards[1].device).name) != 0) {
        return pending("that needs two GPUs of one model");
    }
    if (!hasEqualShares(shards)) {
        return pending("that needs equal shares");
    }
    if (totalCount(shards) < kDefaultN) {
        return pending(kNeedsLargeN);
    }
    if (tookTurns(split)) {
        return "did not hold";
    }
    const Times before = timesOf(whole), after = timesOf(split);
    return verdictOn(speedUp(before, after), noiseOf(before, after), low, high);
}

// Compares the bandwidth of the staged route with that of the whole array's
// kernel. The time of a small add is mostly the cost of launching it, so a
// small n cannot show that the prediction is wrong.
string verdictOnStaging(const Timing& kernel, const Routes& routes) {
    const size_t n = totalCount(kernel.shards);
    const double kernelRate = kAddBytes * double(n) / msOf(kernel);
    const double stagedRate = 32 * kMiB / (msOf(routes.down) + msOf(routes.up));
    const double noise =
        spread(timesOf(kernel)) +
        std::max(spread(timesOf(routes.down)), spread(timesOf(routes.up)));
    if (n < kDefaultN && kernelRate < 10 * stagedRate) {
        return pending(kNeedsLargeN);
    }
    return verdictOn(kernelRate / stagedRate, noise, 10, HUGE_VAL);
}

string verdictOnPeerAccess(const Routes& routes, const string& access) {
    if (access != "yes" || !routes.accessOn.has_value()) {
        return pending("that needs peer access to be on, in both directions");
    }
    const Times off = timesOf(routes.accessOff);
    const Times on = timesOf(*routes.accessOn);
    return verdictOn(speedUp(off, on), noiseOf(off, on), kLeastGain, HUGE_VAL);
}

void printPredictions(const Table& t, const Routes& routes,
                      const string& access) {
    const char* meet = "held";  // or the check would have ended the run
    const string kernel =
        verdictOnSplit(t.whole.kernel, t.split.kernel, 1.8, 2.2);
    string copies =
        verdictOnSplit(t.whole.copies, t.split.copies, 1 / kLeastGain, 1.8);
    if (pathOf(t.split.copies.shards) == "fallback") {
        meet = "held (one GPU)";
        const double gain = msOf(t.whole.copies) / msOf(t.split.copies);
        if (gain >= 1 / kLeastGain && gain <= kLeastGain) {
            copies = "held (one GPU)";
        }
    }
    string staged = pending("that needs two GPUs");
    string peer = staged;
    if (access != "not run") {
        staged = verdictOnStaging(t.whole.kernel, routes);
        peer = verdictOnPeerAccess(routes, access);
    }
    printf("\npredictions (pending: this run cannot tell)\n"
           "1. the shards meet exactly                                   %s\n"
           "2. kernel only, the split is within 10%% of 2x                %s\n"
           "3. with copies, the split gives 1.0x to 1.8x                 %s\n"
           "4. the staged route is over 10x slower than device memory    %s\n"
           "5. peer access makes cudaMemcpyPeer faster                   %s\n",
           meet, kernel.c_str(), copies.c_str(), staged.c_str(), peer.c_str());
}

string addLesson(const Options& options) {
    const Shards shards =
        planShards(options.n, options.devices, options.weight);
    const Shards ends = firstPair(options.devices, kRouteCount);
    printPath(shards);
    if (shards.size() > 1) {
        requireRoom(kRouteCount, ends, sizeof(float));
    }
    requireRoom(options.n, wholeArray(options), kAddBytes);
    requireRoom(options.n, shards, kAddBytes);

    printf("\n");
    const HostArrays host = openHostArrays(options.n, options.devices[0]);
    const Table table = runTable(shards, host);
    const double inKernel = msOf(table.split.kernel) / msOf(table.split.copies);
    printf("Copies took %.0f%% of the split's time. The lesson 'reuse' shows "
           "what happens\n  when the kernels take longer than the copies.\n",
           100 * std::max(0.0, 1 - inKernel));
    runTimeline(table, host);
    runTuned(table, host);
    closeHostArrays(host);

    std::vector<int> gpus = distinct(options.devices);
    std::sort(gpus.begin(), gpus.end());
    printPeerTable(gpus);
    Routes routes;
    if (shards.size() > 1) {
        routes = runRoutes(ends[0].device, ends[1].device, options.peerAllowed);
    } else {
        printNoRoutes(gpus[0]);
    }
    if (gpus.size() > 2) {
        puts("(only this one pair was copied, and 'peer' in the last line is "
             "about it.\n  The lesson 'links' copies between every pair.)");
    }
    const string peer =
        peerSummary(ends[0].device, ends[1].device, options.peerAllowed,
                    routes.accessOn.has_value());
    printPredictions(table, routes, peer);
    return splitSummary(options, shards) + " | peer " + peer;
}

// ==== 10. The exercise: sweep the weight =====================================

// A slower GPU should take less of the array. The sweep calls your createShards
// with weights from 0 to 1, and checks and times each split. It does that
// twice, with the copies and for the kernel only. Each time it has two answers:
//
//   the balance point   the weight at which the devices' times meet
//   the best weight     the weight at which the whole job is fastest
//
// The course asks for the first. The two are the same unless the devices slow
// each other down. For the kernel only, two identical GPUs meet at 0.50. With
// the copies they may meet elsewhere, if they share a link to the host. To help
// you to see why, the sweep also times each device while the others are idle.
//
// `--slow K` makes the GPUs unequal on purpose. Predict the new balance point,
// and then measure it.

// One of the two sweeps.
struct Sweep {
    const char* name;
    bool timesCopies;
    std::vector<int> devices;
    double share;     // the weight that gives them equal shares
    HostArrays host;  // with the course's numbers in it
    int slow = 1;     // how often each shard after shard 0 runs its kernel
    bool eachAlone = false;  // whether the shards run one after another
};

// Two decimals, or three for an equal share that two cannot show, such as 1/8.
string weightText(double weight) {
    const bool twoAreEnough = weight == std::round(100 * weight) / 100;
    return format(twoAreEnough ? "%.2f" : "%.3f", weight);
}

// Splits the array at this weight, checks the result, and then times it.
Timing timeAtWeight(const Sweep& sweep, double weight) {
    const HostArrays& host = sweep.host;
    const string label =
        format("%s, weight %s", sweep.name, weightText(weight).c_str());
    const Shards shards =
        openShards(testedShards(host.n, sweep.devices, weight));
    const Step kernel = [&](const Shard& s, const HostArrays&) {
        const int passes = s.stream == shards[0].stream ? 1 : sweep.slow;
        for (int pass = 0; pass < passes; pass++) {
            queueKernel(s);
        }
    };
    const Step add = sweep.slow > 1 ? withCopies(kernel) : queueAdd;
    poisonAll(shards, host);
    runOnEveryDevice(shards, host, add);
    requireGate(label, shards, checkResult(host));

    const Step& step = sweep.timesCopies ? add : kernel;
    Timing timing = timeStep(label, shards, host, step, sweep.eachAlone);
    closeShards(shards);
    return timing;
}

// ---- The balance point ----

using Chart = std::map<double, Timing>;  // the timing at each weight

// Shard 0 is compared with the slowest of the others. Of two, that is shard 1.
const Times& otherTimes(const Timing& timing) {
    return timing.own[slowestShard(timing, 1)];
}

double gapMs(const Timing& timing) {
    return median(timing.own[0]) - median(otherTimes(timing));
}

// The balance point, and the range in which it lies.
struct Balance {
    double weight = 0, low = 0, high = 1;
    bool tooNoisy = false;
};

// Shard 0 is clearly the faster at low weights, and clearly the slower at high
// ones. "Clearly" means that the middle halves of the times do not overlap. The
// range is what lies between those two groups. Noise can mix the groups, so we
// count each group's weights, and move that end inwards by as many steps.
Balance findMeeting(const Chart& chart) {
    auto low = chart.begin(), high = std::prev(chart.end());
    for (const auto& [weight, timing] : chart) {
        const Times &first = timing.own[0], &other = otherTimes(timing);
        const bool inside = weight > 0 && weight < 1;
        if (inside && quartile(first, 3) < quartile(other, 1)) {
            ++low;
        } else if (inside && quartile(other, 3) < quartile(first, 1)) {
            --high;
        }
    }
    auto closest = high;
    for (auto each = low; each != high; ++each) {
        if (std::abs(gapMs(each->second)) < std::abs(gapMs(closest->second))) {
            closest = each;
        }
    }
    return {closest->first, low->first, high->first};
}

// False if one shard is the slower at every weight where both have work.
bool timesCross(const Chart& chart) {
    bool below = false, above = false;
    for (const auto& [weight, timing] : chart) {
        if (median(timing.own[0]) > 0 && median(otherTimes(timing)) > 0) {
            below = below || gapMs(timing) <= 0;
            above = above || gapMs(timing) >= 0;
        }
    }
    return below && above;
}

// A narrow range reaches no further than 0.02 from the equal share. We allow a
// little more, because in doubles 0.52 - 0.50 comes out just over 0.02.
constexpr double kNear = 0.0201;

Balance findBalance(const Chart& chart, double share) {
    Balance balance = findMeeting(chart);

    // If the range holds the equal share, we say "did not move" when the range
    // is narrow, and "too noisy to tell" when it is not.
    if (balance.low <= share && share <= balance.high) {
        balance.weight = share;
        balance.tooNoisy =
            share - balance.low > kNear || balance.high - share > kNear;
        return balance;
    }
    if (timesCross(chart)) {
        return balance;
    }

    // One shard is always the slower, so the other should take everything.
    if (balance.low > share) {
        balance.weight = balance.high = 1;
    } else {
        balance.weight = balance.low = 0;
    }
    return balance;
}

// A line for each shard after shard 0, which gives its time beside shard 0's.
string timesText(const string& when, const Timing& t) {
    string text;
    for (size_t k = 1; k < t.shards.size(); k++) {
        text += format(
            "  %s, %s took %s ms and %s took %s ms.\n", when.c_str(),
            shardLabel(t.shards, 0).c_str(), msText(median(t.own[0])).c_str(),
            shardLabel(t.shards, k).c_str(), msText(median(t.own[k])).c_str());
    }
    return text;
}

// Between one weight and the next, two times can jump past each other. We say
// that they meet only if they come within a tenth of each other.
bool timesMeet(const Chart& chart) {
    const Timing& closest = chart.at(findMeeting(chart).weight);
    const double fasterMs =
        std::min(median(closest.own[0]), median(otherTimes(closest)));
    return std::abs(gapMs(closest)) <= fasterMs / 10;
}

string balanceText(const Sweep& sweep, const Chart& chart,
                   const Balance& balance) {
    const auto heading = [&](const char* verdict) {
        return format("balance point, %s: %s (%s)\n", sweep.name,
                      weightText(balance.weight).c_str(), verdict);
    };
    const auto timesAt = [&](double weight) {
        return timesText("At weight " + weightText(weight), chart.at(weight));
    };
    if (balance.weight == 0 || balance.weight == 1) {
        const double last = balance.weight == 0 ? balance.high : balance.low;
        const Timing& t = chart.at(last);
        return heading("the times do not meet") +
               "  Wherever both have work, " +
               shardLabel(t.shards, slowestShard(t, 0)) +
               " is the slower. Try a larger --n.\n" + timesAt(last);
    }

    string range = "  It lies between " + weightText(balance.low) + " and " +
                   weightText(balance.high) + ".\n";
    if (balance.tooNoisy) {
        return heading("too noisy to tell if it moved") + range +
               "  For a narrower range, use a larger --n, or run it again.\n";
    }
    if (!timesMeet(chart)) {
        range += "  The times cross there without meeting: they stay over 10% "
                 "apart.\n";
    }
    if (balance.weight == sweep.share) {
        return heading("it did not move from the equal share") + range;
    }
    return heading("it moved from the equal share") + range +
           timesAt(balance.weight);
}

// The equal shards' times, together and then alone. If the times alone differ,
// one device or its link is slower. If a device is faster alone than together,
// the devices share something.
string togetherAndAlone(Sweep sweep, const Timing& atShare) {
    const string at = " at " + weightText(sweep.share);
    if (sweep.eachAlone) {
        return timesText("Timed alone" + at, atShare);
    }
    sweep.eachAlone = true;
    return timesText("Timed together" + at, atShare) +
           timesText("Timed alone" + at, timeAtWeight(sweep, sweep.share));
}

// ---- The best weight ----

double fastestWeight(const Chart& chart) {
    double best = chart.begin()->first;
    for (const auto& [weight, timing] : chart) {
        if (msOf(timing) < msOf(chart.at(best))) {
            best = weight;
        }
    }
    return best;
}

// The best weight is the equal share, unless another is clearly faster. Returns
// it, and adds its lines to the report.
double findBest(const Sweep& sweep, const Chart& chart, double balance,
                string& report) {
    const Times atShare = timesOf(chart.at(sweep.share));
    const Times atFastest = timesOf(chart.at(fastestWeight(chart)));
    const bool gains = clearlyFaster(atShare, atFastest);
    const double best = gains ? fastestWeight(chart) : sweep.share;
    report +=
        format("best weight, %s: %s\n", sweep.name, weightText(best).c_str());
    report += gains ? format("  It is %.2fx as fast as the equal share.\n",
                             speedUp(atShare, atFastest))
                    : "  No other weight was clearly faster.\n";
    if (clearlyFaster(timesOf(chart.at(balance)), timesOf(chart.at(best)))) {
        report += "  It can differ from the balance point if the devices slow "
                  "each other down.\n  On a shared link, unequal shards let "
                  "one download while the other uploads.\n";
    } else if (best != balance) {
        report += "  The balance point differs, but is not clearly slower.\n";
    }
    return best;
}

// ---- The chart ----

// Measures every tenth, and then the hundredths that are near an answer.
Chart measureChart(const Sweep& sweep) {
    Chart chart;
    for (int percent = 0; percent <= 100; percent += 10) {
        chart[percent / 100.0] = timeAtWeight(sweep, percent / 100.0);
    }
    const double meeting = findMeeting(chart).weight;
    const double fastest = sweep.eachAlone ? meeting : fastestWeight(chart);
    for (int percent = 0; percent <= 100; percent++) {
        const double w = percent / 100.0;
        if (percent % 10 != 0 &&
            (std::abs(w - meeting) < 0.1 || std::abs(w - fastest) < 0.1)) {
            chart[w] = timeAtWeight(sweep, w);
        }
    }
    return chart;
}

// One weight's times can be luck. So the weights on which an answer rests are
// timed again, in turn, for three rounds. These times replace the chart's.
Chart timeAgain(const Sweep& sweep, const std::set<double>& weights) {
    Chart again;
    for (int round = 0; round < 3; round++) {
        for (const double weight : weights) {
            Timing timing = timeAtWeight(sweep, weight);
            const Timing& before = again[weight];  // empty in the first round
            append(timing.wall, before.wall);
            for (size_t k = 0; k < before.own.size(); k++) {
                append(timing.own[k], before.own[k]);
            }
            again[weight] = timing;
        }
    }
    return again;
}

// Prints shard 0 beside each other shard in turn, and draws the two times.
void printWeight(const Chart& chart, double weight) {
    const Timing& timing = chart.at(weight);
    const Shards& shards = timing.shards;
    const bool named = shards.size() > 2;
    const double columns = named ? 15 : 25;
    const double fullMs = std::max(msOf(chart.at(0)), msOf(chart.at(1)));
    for (size_t k = 1; k < shards.size(); k++) {
        const double firstMs = median(timing.own[0]);
        const double otherMs = median(timing.own[k]);
        const size_t o = size_t(columns * std::min(firstMs / fullMs, 1.0));
        const size_t x = size_t(columns * std::min(otherMs / fullMs, 1.0));
        string marks(std::max(o, x) + 1, ' ');
        marks[o] = 'o';
        marks[x] = x == o ? '*' : 'x';
        printf("%6.2f%13zu%9s%13zu%9s  %-*s|%s\n", weight, shards[0].count,
               msText(firstMs).c_str(), shards[k].count,
               msText(otherMs).c_str(), named ? 10 : 0,
               named ? shardLabel(shards, k).c_str() : "", marks.c_str());
    }
}

// Prints every tenth, the balance point's range and the best weight.
void printChart(const Sweep& sweep, const Chart& chart, const Balance& balance,
                double best) {
    const Shards& shards = chart.at(0).shards;
    printf("\n%-12s%12s (o)%18s (x)  (* is both)\n", sweep.name,
           shardLabel(shards, 0).c_str(),
           shards.size() > 2 ? "the rest" : shardLabel(shards, 1).c_str());
    printf("weight        count       ms        count       ms  time ->\n");
    for (int percent = 0; percent <= 100; percent++) {
        const double w = percent / 100.0;
        const bool inRange = w >= balance.low && w <= balance.high;
        if (chart.count(w) > 0 && (percent % 10 == 0 || inRange || w == best)) {
            printWeight(chart, w);
        }
    }
}

// ---- The lesson ----

// What one sweep found.
struct Findings {
    Balance balance;
    string best = "none";
    string report = {};             // the lines that give those two
    std::vector<Timing> rows = {};  // to hand in. The equal share is first
};

// The weights on which the answers rest, as far as one chart can tell.
std::set<double> weightsThatDecide(const Sweep& sweep, const Chart& chart) {
    const Balance balance = findBalance(chart, sweep.share);
    std::set<double> weights = {sweep.share, balance.weight};

    // If the range leaves out the equal share, then the verdict "it moved"
    // rests on the end of the range that is nearer to that share.
    weights.insert(std::clamp(sweep.share, balance.low, balance.high));

    if (!sweep.eachAlone) {
        weights.insert(fastestWeight(chart));
    }
    return weights;
}

Findings runSweep(const Sweep& sweep) {
    // Time many weights, and then time those that decide more carefully.
    Chart chart = measureChart(sweep);
    Chart finalists = timeAgain(sweep, weightsThatDecide(sweep, chart));
    for (const auto& [weight, timing] : finalists) {
        chart[weight] = timing;
    }

    Findings found;
    found.balance = findBalance(chart, sweep.share);
    found.report = balanceText(sweep, chart, found.balance) +
                   togetherAndAlone(sweep, chart.at(sweep.share));

    // The new times may have put the balance point at another weight. Its rows
    // are handed in, so it must be among the finalists.
    const double balancePoint = found.balance.weight;
    finalists[balancePoint] = chart.at(balancePoint);

    // A best weight needs devices that worked at the same time.
    double best = sweep.share;
    if (!sweep.eachAlone && tookTurns(chart.at(sweep.share))) {
        found.report +=
            format("no best weight, %s: the devices took turns\n", sweep.name);
    } else if (!sweep.eachAlone) {
        best = findBest(sweep, finalists, balancePoint, found.report);
        found.best = weightText(best);
    }
    printChart(sweep, chart, found.balance, best);
    fputs(found.report.c_str(), stdout);

    // These three weights are often the same, and each is handed in once.
    found.rows = {chart.at(sweep.share)};
    for (const double weight : std::set{best, balancePoint}) {
        if (weight != sweep.share) {
            found.rows.push_back(chart.at(weight));
        }
    }
    return found;
}

// Shards that were each timed alone have no figure for the two together.
void printRowsToHandIn(const std::vector<Timing>& rows, bool eachAlone) {
    for (const Timing& row : rows) {
        if (eachAlone) {
            puts(row.label.c_str());
            printEachShard(row, kAddBytes);
        } else {
            printSplitRow(row, kAddBytes, &rows[0]);
        }
    }
}

void printNotices(int slow, bool eachAlone) {
    if (slow > 1) {
        printf("(slowed on purpose, with --slow %d: every shard but shard 0 "
               "runs its kernel %d\n  times, to stand for a slower GPU. The "
               "GB/s still count one add.)\n",
               slow, slow);
    }
    if (eachAlone) {
        puts(kEachAlone);
    }
}

string sweepLesson(const Options& options) {
    const size_t n = options.n;
    const std::vector<int>& devices = options.devices;
    const int slow = options.slow.value_or(1);
    const double share = 1.0 / double(devices.size());
    const Shards equal = planShards(n, devices, share);
    const bool eachAlone = pathOf(equal) != "split";
    printPath(equal);
    requireRoom(n, testedShards(n, devices, 0.0), kAddBytes);
    requireRoom(n, wholeArray(options), kAddBytes);
    printNotices(slow, eachAlone);
    if (devices.size() > 2) {
        puts("(a weight sets only the first device's share. To sweep "
             "another's, put it\n  first in --devices.)");
    }

    const HostArrays host = openHostArrays(n, devices[0]);
    fillArrays(host);
    const Findings copies =
        runSweep({"with copies", true, devices, share, host, slow, eachAlone});
    const Findings kernel =
        runSweep({"kernel only", false, devices, share, host, slow, eachAlone});

    fillHashes(host);  // for what the course's numbers cannot show
    const Shards shards = openShards(equal);
    checkAdd(copies.rows[0].label, shards, host, queueAdd);
    closeShards(shards);
    closeHostArrays(host);
    printf("\ncheck: the result was exact at every weight\n");

    printHeading("Rows to hand in",
                 eachAlone ? "" : "vs weight " + weightText(share));
    noteWorkedAnswer();
    printNotices(slow, eachAlone);
    printRowsToHandIn(copies.rows, eachAlone);
    printRowsToHandIn(kernel.rows, eachAlone);
    printf("\n%s%s", copies.report.c_str(), kernel.report.c_str());
    if (eachAlone) {
        puts("no best weight: that needs a GPU for each shard");
    }
    return format("%s | n %zu | best with copies %s | best kernel only %s | "
                  "balance with copies %s | balance kernel only %s%s%s%s",
                  summaryOf(equal).c_str(), n, copies.best.c_str(),
                  kernel.best.c_str(),
                  weightText(copies.balance.weight).c_str(),
                  weightText(kernel.balance.weight).c_str(),
                  options.slow ? format(" | slow %d", slow).c_str() : "",
                  copies.balance.tooNoisy ? " | too noisy with copies" : "",
                  kernel.balance.tooNoisy ? " | too noisy kernel only" : "");
}

// ==== 11. reuse: when does a second GPU pay? =================================

// One add uses each byte once, so nearly all of its time goes into copies. A
// second GPU may not speed those up, because it may share its PCIe link to the
// host with the first. Most real programs keep their data on the GPUs and work
// on it many times. This lesson does the same: it uploads once, runs the kernel
// K times, and downloads once.

Timing timeReuse(const char* what, const Shards& plan, const HostArrays& host,
                 int passes) {
    // Each pass adds a to the answer of the pass before, so the check notices a
    // pass that is skipped. b starts as 2a, so K passes leave (K + 2) * a.
    const Step reuse = [&](const Shard& s, const HostArrays&) {
        Shard pass = s;
        queueUpload(pass, host);
        queueKernel(pass);
        for (int done = 1; done < passes; done++) {
            std::swap(pass.d_b, pass.d_c);
            queueKernel(pass);
        }
        queueDownload(pass, host);
    };
    const string label = format("%s, kernel x%d", what, passes);
    const Shards shards = openShards(plan);
    poisonAll(shards, host);
    runOnEveryDevice(shards, host, reuse);
    requireMatch(label, compareWith(host, float(passes + 2), sawtooth),
                 "This lesson counts on vectorAdd to compute a + b.");
    Timing timing = timeStep(label, shards, host, reuse);
    closeShards(shards);
    return timing;
}

string reuseLesson(const Options& options) {
    const Shards shards =
        planShards(options.n, options.devices, options.weight);
    printPath(shards);
    requireRoom(options.n, wholeArray(options), kAddBytes);
    requireRoom(options.n, shards, kAddBytes);
    printf("\n");
    printShards(shards);

    const HostArrays host = openHostArrays(options.n, options.devices[0]);
    requireGate("check", shards, addAndCheck(shards, host).mismatch);
    printHeading("Copy once, add K times", "vs whole array");
    for (const int passes : {1, 10, 100}) {
        const Timing whole =
            timeReuse("whole array", wholeArray(options), host, passes);
        printSplitRow(whole, passes * kAddBytes, &whole, false);
        printSplitRow(timeReuse("split", shards, host, passes),
                      passes * kAddBytes, &whole, false);
    }
    closeHostArrays(host);

    if (pathOf(shards) != "split") {
        puts("(the shards did not have a GPU each, so no row shows what a "
             "second GPU gives)");
    }
    puts("\nA second GPU pays when the kernels take longer than the copies, or "
         "when the\ndata does not fit on one GPU.");
    return splitSummary(options, shards);
}

// ==== 12. The timeline =======================================================

// Where did the time go? Two more events in each stream cut an add into its
// three steps, and a bar for each device shows them side by side.

// One shard's add, in milliseconds. A device's events say how long each step
// took, but not when it began. So a bar starts at the moment, by the host's
// clock, when the host began to queue that shard's work.
struct Bar {
    cudaEvent_t uploaded = nullptr, added = nullptr;
    double start = 0, upload = 0, kernel = 0, download = 0;
};
using Bars = std::vector<Bar>;

// The position of `s` among these open shards. A step uses it to find the extra
// things that its shard needs, such as its Bar.
size_t indexOf(const Shards& shards, const Shard& s) {
    size_t k = 0;
    while (shards[k].stream != s.stream) {
        k++;
    }
    return k;
}

double endOf(const Bars& bars) {
    double end = 0;
    for (const Bar& bar : bars) {
        end = std::max(end, bar.start + bar.upload + bar.kernel + bar.download);
    }
    return end;
}

Bars traceOneRun(const Shards& shards, const HostArrays& host) {
    Bars bars(shards.size());
    for (size_t k = 0; k < shards.size(); k++) {
        CUDA_CHECK(cudaSetDevice(shards[k].device));
        CUDA_CHECK(cudaEventCreate(&bars[k].uploaded));
        CUDA_CHECK(cudaEventCreate(&bars[k].added));
    }
    Timing timing = {"", shards};
    timing.eachAlone = shareADevice(shards);  // as in the table
    const double began = hostMs();
    timeOneRun(timing, host, [&](const Shard& s, const HostArrays&) {
        Bar& bar = bars[indexOf(shards, s)];
        bar.start = hostMs() - began;
        queueUpload(s, host);
        CUDA_CHECK(cudaEventRecord(bar.uploaded, s.stream));
        queueKernel(s);
        CUDA_CHECK(cudaEventRecord(bar.added, s.stream));
        queueDownload(s, host);
    });
    for (size_t k = 0; k < shards.size(); k++) {
        const Shard& s = shards[k];
        Bar& bar = bars[k];
        if (s.count > 0) {
            bar.upload = msBetween(s.device, s.start, bar.uploaded);
            bar.kernel = msBetween(s.device, bar.uploaded, bar.added);
            bar.download = msBetween(s.device, bar.added, s.stop);
        }
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaEventDestroy(bar.added));
        CUDA_CHECK(cudaEventDestroy(bar.uploaded));
    }
    return bars;
}

// Keeps the faster of two runs, so that one chance delay is not what we draw.
Bars traceAdd(const Shards& plan, const HostArrays& host) {
    const Shards shards = openShards(plan);
    const Bars first = traceOneRun(shards, host);
    const Bars second = traceOneRun(shards, host);
    closeShards(shards);
    return endOf(first) < endOf(second) ? first : second;
}

// Repeats the letter up to the column where the step ends, and at least once.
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
    printf("%-9s|%-37s %7s %7s %7s %8s\n", label.c_str(), drawing.c_str(),
           msText(bar.start).c_str(), msText(bar.upload).c_str(),
           msText(bar.kernel).c_str(), msText(bar.download).c_str());
}

// The top bar is the whole array on one GPU. GPUs that work at the same time
// show shorter bars under it. GPUs that share a link show bars almost as long.
// If the shards take turns, each bar begins where the one above it ends.
void runTimeline(const Table& table, const HostArrays& host) {
    const Shards& shards = table.split.copies.shards;
    const Bars whole = traceAdd(table.whole.copies.shards, host);
    const Bars split = traceAdd(shards, host);
    const double axisMs = std::max(endOf(whole), endOf(split));
    printf("\n%-47s   start  upload  kernel download\n",
           "Timeline, with copies (ms)");
    printBar("one card", whole[0], axisMs);
    for (size_t k = 0; k < split.size(); k++) {
        printBar(shardLabel(shards, k), split[k], axisMs);
    }
    puts("(u upload, K kernel, d download; 'one card' adds the whole array. "
         "Devices share\n  no clock, so each bar is placed by the host's "
         "clock.)");
    if (pathOf(shards) == "split" && shards[0].count > 0) {
        constexpr double kGBEach = 2 * sizeof(float) / 1e9;  // a and b
        printf("Device %d uploaded at %.1f GB/s alone, and at %.1f GB/s in the "
               "split.\n",
               shards[0].device,
               kGBEach * double(host.n) / (whole[0].upload / 1000),
               kGBEach * double(shards[0].count) / (split[0].upload / 1000));
    }
}

// ==== 13. Tuning: the same split, one idea at a time =========================

// Before you reach for another GPU, see what the ones you have can do. These
// three ideas help one GPU as much as two.

// Each idea is checked before it is timed.
Timing timeWithCopies(const char* label, const Shards& shards,
                      const HostArrays& host, const Step& add) {
    checkAdd(label, shards, host, add);
    return timeStep(label, shards, host, add);
}

// The kernel is timed alone, but its check needs the copies too.
Timing timeKernelOnly(const char* label, const Shards& shards,
                      const HostArrays& host, const Step& kernel) {
    checkAdd(label, shards, host, withCopies(kernel));
    return timeStep(label, shards, host, kernel);
}

unsigned blocksFor(size_t count, size_t perBlock) {
    return unsigned((count + perBlock - 1) / perBlock);
}

// Idea 1: move 16 bytes with each instruction, as a float4. Its address must be
// a multiple of 16, but a shard can begin anywhere. So a few elements at the
// start (the head) and at the end (the tail) are added one at a time. The head
// reaches to the next multiple of 128 bytes, because transfers are fastest from
// there. a, b and c must all be the same distance from such a multiple.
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

// Two blocks of this size fill one of the GPU's multiprocessors (SMs).
unsigned wideThreads(int device) {
    return attributeOf(device, cudaDevAttrMaxThreadsPerMultiProcessor) / 2;
}

void queueWide(const float* a, const float* b, float* c, size_t count,
               unsigned threads, cudaStream_t stream) {
    const unsigned blocks = blocksFor(count, 4 * threads);
    addWide<<<blocks, threads, 0, stream>>>(a, b, c, count);
    CUDA_CHECK(cudaGetLastError());
}

// Idea 2: PCIe carries data in both directions at once. So cut the shard into
// chunks, and download one chunk in a second stream while the next is uploaded.
// We keep that second stream in a "side" shard, which has no arrays.
Shard openSide(int device) {
    Shard side = {device};
    CUDA_CHECK(cudaSetDevice(device));
    openStream(side);
    return side;
}

// Rule 3 also holds between two streams that you made on one device. Work that
// is queued in `later` from now on waits for the work that is now in `earlier`.
void handOver(const Shard& earlier, const Shard& later, cudaEvent_t event) {
    CUDA_CHECK(cudaEventRecord(event, earlier.stream));
    CUDA_CHECK(cudaStreamWaitEvent(later.stream, event));
}

// Every copy has a fixed cost, so there should be few chunks. But nothing can
// overlap the last chunk's download, so that chunk should be small. The chunks
// therefore shrink: each is two fifths of what is left, and never under 1 MiB.
size_t nextChunk(size_t left) {
    constexpr size_t kSmallest = kMiB / sizeof(float);
    const size_t twoFifths = left * 2 / 5 / 1024 * 1024;  // keeps it aligned
    return left < 2 * kSmallest ? left : std::max(twoFifths, kSmallest);
}

void queueOverlapped(const Shard& s, const Shard& side, const HostArrays& host,
                     unsigned threads) {
    for (size_t done = 0; done < s.count;) {
        Shard chunk = s;
        chunk.begin += done;
        chunk.count = nextChunk(s.count - done);
        chunk.d_a += done;
        chunk.d_b += done;
        chunk.d_c += done;
        queueUpload(chunk, host);
        handOver(s, side, side.start);
        chunk.stream = side.stream;
        queueWide(chunk.d_a, chunk.d_b, chunk.d_c, chunk.count, threads,
                  chunk.stream);
        queueDownload(chunk, host);
        done += chunk.count;
    }
    // Without this, the shard's `stop` would come before the last download.
    handOver(side, s, side.stop);
}

// Idea 3: each element is used once, so why store it on the GPU? A kernel on
// any device can read and write pinned host memory itself, across PCIe. This is
// called zero copy.
void queueZeroCopy(const Shard& s, const HostArrays& host, unsigned threads) {
    queueWide(host.a + s.begin, host.b + s.begin, host.c + s.begin, s.count,
              threads, s.stream);
}

void runTuned(const Table& table, const HostArrays& host) {
    const Shards shards = openShards(table.split.copies.shards);
    const unsigned threads = wideThreads(shards[0].device);
    Shards sides = shards;
    for (Shard& side : sides) {
        side = openSide(side.device);
    }
    const Step wide = [&](const Shard& s, const HostArrays&) {
        queueWide(s.d_a, s.d_b, s.d_c, s.count, threads, s.stream);
    };
    const Step overlapped = [&](const Shard& s, const HostArrays&) {
        queueOverlapped(s, sides[indexOf(shards, s)], host, threads);
    };
    const Step zeroCopy = [&](const Shard& s, const HostArrays&) {
        queueZeroCopy(s, host, threads);
    };

    printHeading("The same split, tuned", "vs plain split");
    printSplitRow(timeKernelOnly("tuned, kernel only", shards, host, wide),
                  kAddBytes, &table.split.kernel, false);
    printSplitRow(
        timeWithCopies("tuned, overlapped copies", shards, host, overlapped),
        kAddBytes, &table.split.copies, false);
    printSplitRow(timeWithCopies("tuned, zero copy", shards, host, zeroCopy),
                  kAddBytes, &table.split.copies, false);
    puts("(these rows have a kernel of their own, not vectorAdd. Their gains "
         "come from\n  that kernel and from how the data is moved, not from a "
         "second GPU.)");
    closeShards(sides);
    closeShards(shards);
}

// #### PART III: Short lessons ################################################

// ==== 14. ownership: what may cross from one device to another? ==============

// Rule 1 says that streams, events and memory belong to one device. This lesson
// breaks the rule three times, to show what CUDA answers. Then it shows the two
// ways to use another device's data: copy it, or read it with peer access.

constexpr const char* kLaunchAcross = "launch into another device's stream";
constexpr const char* kRecordAcross = "record another device's event";
constexpr const char* kTimeAcross = "elapsed time across devices";
constexpr const char* kWaitAcross = "wait on another device's event";
constexpr const char* kReadAcross = "kernel reads another device's memory";

// NVIDIA's documents say that each of these mistakes is an error.
void printAnswer(const char* mistake, cudaError_t answer) {
    puts(mistake);
    printf("  expected: an error, likely %s\n",
           errorText(cudaErrorInvalidResourceHandle).c_str());
    printf("  answered: %s\n", errorText(answer).c_str());
}

// These three mistakes do no harm: the kernel is given no elements, and reading
// an error of this kind clears it. Both shards' events must have been recorded
// already, so that the wrong owner is the only thing wrong with each call.
void makeMistakes(const Shard& mine, const Shard& theirs) {
    CUDA_CHECK(cudaSetDevice(mine.device));
    vectorAdd<<<1, 1, 0, theirs.stream>>>(nullptr, nullptr, nullptr, 0);
    const cudaError_t launched = cudaGetLastError();
    printAnswer(kLaunchAcross, launched);
    if (launched == cudaSuccess) {
        puts("  (CUDA accepted the launch in this run. NVIDIA's documents say "
             "that it fails,\n  so do not rely on that.)");
    }

    cudaEventRecord(theirs.start, mine.stream);
    printAnswer(kRecordAcross, cudaGetLastError());

    float ms = 0;
    cudaEventElapsedTime(&ms, mine.start, theirs.stop);
    printAnswer(kTimeAcross, cudaGetLastError());

    CUDA_CHECK(cudaSetDevice(theirs.device));
    CUDA_CHECK(cudaStreamSynchronize(theirs.stream));  // if the launch ran
}

// In `step`, the owner uploads the inputs and the reader adds them. Both are
// poisoned before the check, because the data from the first run would hide a
// missing wait.
Timing timeCrossing(const char* label, const Shard& owner, const Shard& reader,
                    const HostArrays& host, const Step& step,
                    const char* advice) {
    runOnEveryDevice({reader}, host, step);
    poisonAll({owner, reader}, host);
    runOnEveryDevice({reader}, host, step);
    requireMatch(label, compareWith(host, 1, hashSum), advice);
    return timeStep(label, {reader}, host, step);
}

// The reader copies the owner's inputs, which needs no peer access.
Timing timeCopyAcross(const Shard& owner, const Shard& reader,
                      const HostArrays& host) {
    const Step step = [&](const Shard&, const HostArrays&) {
        CUDA_CHECK(cudaSetDevice(owner.device));
        queueUpload(owner, host);
        queueCopyAcross(reader, reader.d_a, owner, owner.d_a, owner.count);
        // The wait in that call covered both uploads, so b needs no second one.
        CUDA_CHECK(cudaMemcpyPeerAsync(
            reader.d_b, reader.device, owner.d_b, owner.device,
            owner.count * sizeof(float), reader.stream));
        queueKernel(reader);
        queueDownload(reader, host);
    };
    return timeCrossing(
        kWaitAcross, owner, reader, host, step,
        "The reader must wait for the owner's event (rule 3), and then add.");
}

// The reader's kernel is given the owner's pointers, which needs peer access.
// Rule 3 still holds: the reader must wait for the owner's upload.
Timing timeReadAcross(const Shard& owner, const Shard& reader,
                      const HostArrays& host) {
    const Step step = [&](const Shard&, const HostArrays&) {
        CUDA_CHECK(cudaSetDevice(owner.device));
        queueUpload(owner, host);
        CUDA_CHECK(cudaEventRecord(owner.stop, owner.stream));
        CUDA_CHECK(cudaSetDevice(reader.device));
        CUDA_CHECK(cudaStreamWaitEvent(reader.stream, owner.stop));
        Shard borrower = reader;
        borrower.d_a = owner.d_a;
        borrower.d_b = owner.d_b;
        queueKernel(borrower);
        queueDownload(reader, host);
    };
    return timeCrossing(kReadAcross, owner, reader, host, step, kPeerAdvice);
}

string ownershipLesson(const Options& options) {
    const Shards pair = options.devices.size() > 1
                            ? firstPair(options.devices, options.n)
                            : wholeArray(options);
    const string summary = summaryOf(pair) + format(" | n %zu", options.n);
    printPath(pair);
    printf("\n");
    if (pathOf(pair) != "split") {
        for (const char* label : {kLaunchAcross, kRecordAcross, kTimeAcross,
                                  kWaitAcross, kReadAcross}) {
            printNotRun(label, "one GPU");
        }
        return summary + " | peer not run";
    }

    requireRoom(options.n, pair, kAddBytes);
    const HostArrays host = openHostArrays(options.n, pair[0].device);
    fillHashes(host);
    const Shards both = openShards(pair);
    Shard owner = both[0], reader = both[1];
    const Timing copied = timeCopyAcross(owner, reader, host);
    makeMistakes(owner, reader);
    printHeading("Legal, and checked");
    printRow(copied, kAddBytes);

    if (!canAccess(reader.device, owner.device)) {
        std::swap(owner, reader);  // access may be offered the other way
    }
    bool enabled = false;
    if (!canAccess(reader.device, owner.device)) {
        printNotRun(kReadAcross, "no peer access");
    } else if (!options.peerAllowed) {
        printNotRun(kReadAcross, "--no-peer");
    } else {
        puts(kPeerNotice);
        enabled = enablePeerAccess(reader.device, owner.device);
        if (enabled) {
            printRow(timeReadAcross(owner, reader, host), kAddBytes);
            disablePeerAccess(reader.device, owner.device);
        } else {
            printNotRun(kReadAcross, "enabling failed");
        }
    }
    closeShards(both);
    closeHostArrays(host);
    return summary + " | peer " +
           peerSummary(owner.device, reader.device, options.peerAllowed,
                       enabled);
}

// ==== 15. links: how fast is each way into and out of each GPU? ==============

// This lesson times chapter 3's routes for the whole machine: each GPU alone,
// all GPUs at once, and every pair. If all at once is no faster than one after
// another, the GPUs share something, such as a PCIe link to the host.

// Prints a row for one GPU's copy, and adds its times to those in `inTurns`.
void runAlone(const char* what, const Shard& s, const HostArrays& host,
              const Step& copy, Timing& inTurns) {
    const Timing alone =
        timeStep(format("%s, device %d", what, s.device), {s}, host, copy);
    printSplitRow(alone, sizeof(float), nullptr, false);
    inTurns.own[0][0] += msOf(alone);
    inTurns.wall[0] += median(alone.wall);
}

// Prints a row for each GPU's upload and download, and then for all at once.
// Each GPU has its own part of `host`, so that they can all copy together.
void runHostLinks(const Shards& ends, const HostArrays& host) {
    Timing up = {"if the GPUs took turns", ends, {Times{0}}, Times{0}};
    Timing down = up;
    loadTestData("all cards at once", ends, host);
    printHeading("Each card alone");
    for (const Shard& s : ends) {
        runAlone("upload", s, host, queueUploadC, up);
        runAlone("download", s, host, queueDownload, down);
    }
    if (ends.size() > 1) {
        printHeading("All cards at once", "vs in turns");
        printSplitRow(timeStep("upload, all cards", ends, host, queueUploadC),
                      sizeof(float), &up);
        printSplitRow(
            timeStep("download, all cards", ends, host, queueDownload),
            sizeof(float), &down);
    }
}

// Times a copy from each GPU to each other GPU, and prints them as a matrix.
// Access is on for one pair at a time, because a GPU can have only a few peers.
// Returns the access that every pair had, or "mixed" if they differed.
string runMatrix(const Shards& ends, const HostArrays& host, bool withAccess) {
    const char* title = withAccess ? kAccessOn : kAccessOff;
    printf("\n%s (GB/s)\nfrom \\ to", title);
    for (const Shard& to : ends) {
        printf("%8d", to.device);
    }
    printf("\n");

    string common;
    for (const Shard& from : ends) {
        string line = format("%9d", from.device);
        loadTestData(title, {from}, host);
        for (const Shard& to : ends) {
            if (to.device == from.device) {
                line += "       -";
                continue;
            }
            const string label =
                format("%s, device %d to %d", title, from.device, to.device);
            std::optional<Timing> copy;
            if (!withAccess) {
                copy = timePeerCopy(label, from, to, host);
            } else if (waysOffered(from.device, to.device) > 0) {
                copy = timeWithPeerAccess(label, from, to, host);
            }
            const string access =
                peerSummary(from.device, to.device, withAccess,
                            withAccess && copy.has_value());
            string cell = access;
            if (copy.has_value()) {
                const double bytes = double(host.n * sizeof(float));
                cell = format("%.1f%s", bytes / msOf(*copy) / 1e6,
                              access == "one way" ? "*" : "");
            }
            line += format(" %7s", cell.c_str());
            common = common.empty() || common == access ? access : "mixed";
        }
        puts(line.c_str());
    }
    return common;
}

string linksLesson(const Options& options) {
    const std::vector<int> gpus = distinct(options.devices);
    HostArrays host = {options.n * gpus.size()};
    Shards ends = equalShards(0, host.n, gpus);
    printPath(ends);
    requireRoom(host.n, ends, sizeof(float));
    for (Shard& s : ends) {
        s = openEnd(s.device, s.begin, s.count);
    }
    CUDA_CHECK(cudaMallocHost(&host.c, host.n * sizeof(float)));
    runHostLinks(ends, host);

    // For the copies between GPUs, they all hold the first part of the array.
    host.n = options.n;
    for (Shard& s : ends) {
        s.begin = 0;
    }
    string peer = "not run";
    if (gpus.size() == 1) {
        for (const char* label : {"all cards at once", kAccessOff, kAccessOn}) {
            printNotRun(label, "one GPU");
        }
    } else if (options.peerAllowed) {
        runMatrix(ends, host, false);
        puts(kPeerNotice);
        peer = runMatrix(ends, host, true);
        puts("(no: not offered. failed: offered, but not enabled. *: one way "
             "only.)");
    } else {
        runMatrix(ends, host, false);
        printf("\n");
        printNotRun(kAccessOn, "--no-peer");
        peer = "disabled";
    }
    CUDA_CHECK(cudaFreeHost(host.c));
    closeShards(ends);
    return format("%s | n %zu | peer %s", summaryOf(ends).c_str(), options.n,
                  peer.c_str());
}

// ==== 16. reduce: one sum from several devices ===============================

// In the add, no shard needs anything from another. A sum of the whole array (a
// reduction) needs them all. Each device reduces its shard of `a` to a few
// partial sums, and the host adds those up. So there is little to download.

constexpr unsigned kSumThreads = 256;  // a power of two, for the halving
// The elements for each block. They are few enough for a float to sum exactly.
constexpr size_t kSpan = 8192;

// Each block leaves one sum. First each thread adds up its own elements, in a
// grid-stride loop. Then the block's threads add their sums in pairs, in shared
// memory, until one sum is left.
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

    __shared__ float partial[kSumThreads];
    partial[threadIdx.x] = mine;
    for (unsigned half = kSumThreads / 2; half > 0; half /= 2) {
        __syncthreads();  // the last step's sums must all be written
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = partial[0];
    }
}

// A shard that has only its array a.
Shard openInput(Shard s) {
    CUDA_CHECK(cudaSetDevice(s.device));
    openStream(s);
    CUDA_CHECK(cudaMalloc(&s.d_a, s.count * sizeof(float)));
    return s;
}

void queueUploadA(const Shard& s, const HostArrays& host) {
    CUDA_CHECK(cudaMemcpyAsync(s.d_a, host.a + s.begin, s.count * sizeof(float),
                               cudaMemcpyHostToDevice, s.stream));
}

// The extra buffers that one shard needs: its blocks' sums, on the device and
// on the host.
struct Sums {
    float *d_sums = nullptr, *h_sums = nullptr;
};

Sums openSums(const Shard& s) {
    Sums sums;
    const size_t bytes = (1 + s.count / kSpan) * sizeof(float);
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaMalloc(&sums.d_sums, bytes));
    CUDA_CHECK(cudaMallocHost(&sums.h_sums, bytes));
    return sums;
}

void closeSums(const Shard& s, const Sums& sums) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaFreeHost(sums.h_sums));
    CUDA_CHECK(cudaFree(sums.d_sums));
}

void queueSumKernel(const Shard& s, const Sums& sums) {
    const unsigned blocks = blocksFor(s.count, kSpan);
    sumBlocks<<<blocks, kSumThreads, 0, s.stream>>>(s.d_a, s.count,
                                                    sums.d_sums);
    CUDA_CHECK(cudaGetLastError());
}

void queueSum(const Shard& s, const Sums& sums, const HostArrays& host) {
    queueUploadA(s, host);
    queueSumKernel(s, sums);
    CUDA_CHECK(cudaMemcpyAsync(sums.h_sums, sums.d_sums,
                               blocksFor(s.count, kSpan) * sizeof(float),
                               cudaMemcpyDeviceToHost, s.stream));
}

// Fails unless the two sums agree. Returns a line that shows both.
string requireSum(const char* label, double gpu, double cpu, double tolerance) {
    const double difference = std::abs(gpu - cpu) / cpu;
    string line = format("%s: GPU %.2f, CPU %.2f, relative diff %.1e", label,
                         gpu, cpu, difference);
    if (std::isnan(difference) || difference > tolerance) {
        resultWrong(line);
    }
    return line;
}

// Fills `a` with whole numbers from 1 to 1024, times `unit`, and sums it on the
// CPU and on the GPUs.
string checkSum(const char* label, const Shards& shards,
                const std::vector<Sums>& sums, const HostArrays& host,
                float unit) {
    double cpu = 0, gpu = 0;
    for (size_t i = 0; i < host.n; i++) {
        host.a[i] = float(1 + int(hashA(i)) % 1024) * unit;
        cpu += host.a[i];
    }
    runOnEveryDevice(shards, host, [&](const Shard& s, const HostArrays&) {
        queueSum(s, sums[indexOf(shards, s)], host);
    });
    for (size_t k = 0; k < shards.size(); k++) {
        for (size_t b = 0; b < blocksFor(shards[k].count, kSpan); b++) {
            gpu += sums[k].h_sums[b];
        }
    }
    // A tolerance would let one lost element pass. Whole numbers need none.
    return requireSum(label, gpu, cpu, unit == 1 ? 0 : 1e-5);
}

// Checks the sum on these shards, and times it. The lines that report the
// checks are put in `checks`.
Rows timeSum(const char* what, Shards shards, const HostArrays& host,
             string& checks) {
    std::vector<Sums> sums(shards.size());
    for (size_t k = 0; k < shards.size(); k++) {
        shards[k] = openInput(shards[k]);
        sums[k] = openSums(shards[k]);
    }
    // The inputs differ, so the first check's sums cannot pass the second.
    checks = checkSum("fractions", shards, sums, host, 0.001F) + "\n";
    checks += checkSum("integers", shards, sums, host, 1);

    const Step copies = [&](const Shard& s, const HostArrays&) {
        queueSum(s, sums[indexOf(shards, s)], host);
    };
    const Step kernel = [&](const Shard& s, const HostArrays&) {
        queueSumKernel(s, sums[indexOf(shards, s)]);
    };
    Rows rows = {
        timeStep(format("%s, with copies", what), shards, host, copies),
        timeStep(format("%s, kernel only", what), shards, host, kernel)};
    for (size_t k = 0; k < shards.size(); k++) {
        closeSums(shards[k], sums[k]);
    }
    closeShards(shards);
    return rows;
}

string reduceLesson(const Options& options) {
    const Shards shards =
        planShards(options.n, options.devices, options.weight);
    printPath(shards);
    printf("\n");
    printShards(shards);
    requireRoom(options.n, shards, sizeof(float));
    HostArrays host = {options.n};
    CUDA_CHECK(cudaSetDevice(options.devices[0]));
    CUDA_CHECK(cudaMallocHost(&host.a, host.n * sizeof(float)));

    string checks;
    const Rows split = timeSum("sum", shards, host, checks);
    puts(checks.c_str());
    if (fitsOnDevice(options.devices[0], double(host.n) * sizeof(float))) {
        const Rows whole =
            timeSum("whole array", wholeArray(options), host, checks);
        printTable("Sum", {whole, split}, sizeof(float));
    } else {
        printHeading("Sum");
        printNotRun("whole array", "it does not fit on one GPU");
        printSplitRow(split.copies, sizeof(float), nullptr);
        printSplitRow(split.kernel, sizeof(float), nullptr);
    }
    CUDA_CHECK(cudaFreeHost(host.a));
    return splitSummary(options, shards);
}

// ==== 17. devices: what is in this machine? ==================================

// Before you split work, find out what you have. A device's properties and
// attributes can be read without selecting it. Its free memory cannot.

// No property says how many FP32 cores a multiprocessor (SM) has, so this looks
// it up by compute capability. Returns 0 if the number is not known.
int coresPerSm(const cudaDeviceProp& gpu) {
    const int arch = gpu.major * 10 + gpu.minor;
    const std::set with64 = {60, 70, 72, 75, 80};
    const std::set with128 = {50, 52,  53,  61,  62,  86,  87, 89,
                              90, 100, 101, 103, 110, 120, 121};
    if (with64.count(arch) > 0) {
        return 64;
    }
    return with128.count(arch) > 0 ? 128 : 0;
}

string coresText(int cores) {
    return cores > 0 ? format("%d", cores) : "unknown";
}

void printDevice(int device) {
    const cudaDeviceProp gpu = propertiesOf(device);
    const int sms = gpu.multiProcessorCount;
    printf("\ndevice %d: %s\n", device, gpu.name);
    printf("  compute capability  %d.%d\n", gpu.major, gpu.minor);
    printf("  SMs                 %d\n", sms);
    printf("  cores per SM        %s\n", coresText(coresPerSm(gpu)).c_str());
    printf("  cores in all        %s\n",
           coresText(coresPerSm(gpu) * sms).c_str());
    // CUDA 13 took the clocks out of the properties.
    printf("  clock               %.0f MHz\n",
           attributeOf(device, cudaDevAttrClockRate) / 1e3);

    const cudaError_t selected = cudaSetDevice(device);
    if (selected == cudaSuccess) {
        size_t free = 0, total = 0;
        CUDA_CHECK(cudaMemGetInfo(&free, &total));
        printf("  memory free         %zu MiB\n", free / kMiB);
    } else {
        cudaGetLastError();  // another program may hold it: go on to the next
        printf("  memory free         unknown: %s\n",
               errorText(selected).c_str());
    }
    printf("  memory total        %zu MiB\n", gpu.totalGlobalMem / kMiB);
    printf("  peak bandwidth      %.1f GB/s\n", peakGBs(device));
}

string devicesLesson(const Options& options) {
    const Shards oneEach =
        equalShards(0, options.devices.size(), options.devices);
    printPath(oneEach);
    for (const int device : distinct(options.devices)) {
        printDevice(device);
    }
    return summaryOf(oneEach);
}

// ==== 18. streams: do two kernels run at once on one GPU? ====================

// Two streams on one GPU can run at the same time, as two GPUs can, but they
// share its cores and its memory. This lesson has one kernel that mostly
// computes and one that mostly reads. It runs them in one stream, then in two.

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

// Each block counts in its shared memory, where atomic adds are cheap. Then
// each of its threads adds one bin to the totals.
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

void queuePrimes(const Shard& s, Counts* d_counts) {
    const unsigned blocks = blocksFor(kPrimesBelow, kThreads);
    countPrimes<<<blocks, kThreads, 0, s.stream>>>(d_counts);
    CUDA_CHECK(cudaGetLastError());
}

// Counts the shard's elements from `begin` up to `end`.
void queueHistogram(const Shard& s, size_t begin, size_t end,
                    Counts* d_counts) {
    const size_t count = end - begin;
    const unsigned blocks = 2 + unsigned(count / 32768);  // two, even if tiny
    histogram<<<blocks, kBins, 0, s.stream>>>(s.d_a + begin, count, d_counts);
    CUDA_CHECK(cudaGetLastError());
}

void requireCount(const string& what, unsigned got, unsigned want) {
    if (got != want) {
        resultWrong(format("%s: got %u, want %u", what.c_str(), got, want));
    }
}

// Checks that the step counts what is in `want`, and then times it.
Timing timeCounts(const char* label, const Shard& s, Counts* d_counts,
                  const Counts& want, const Step& step) {
    Counts got = {};
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaMemsetAsync(d_counts, 0, sizeof got, s.stream));
    runOnEveryDevice({s}, {}, step);
    CUDA_CHECK(cudaMemcpy(&got, d_counts, sizeof got, cudaMemcpyDeviceToHost));
    requireCount(format("%s: primes", label), got.primes, want.primes);
    for (unsigned bin = 0; bin < kBins; bin++) {
        requireCount(format("%s: bin %u", label, bin), got.bins[bin],
                     want.bins[bin]);
    }
    return timeStep(label, {s}, {}, step);
}

// The second stream waits until half of the histogram is done, and then counts
// the primes while the other half runs. One event before the wait and one after
// it show that the stream really waited.
void runWaitingStream(const Shard& s, const Shard& side, Counts* d_counts,
                      const Counts& both) {
    cudaEvent_t opened = nullptr;
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaEventCreate(&opened));
    const Step waiting = [&](const Shard&, const HostArrays&) {
        queueHistogram(s, 0, s.count / 2, d_counts);
        handOver(s, side, side.start);
        CUDA_CHECK(cudaEventRecord(opened, side.stream));
        queuePrimes(side, d_counts);
        queueHistogram(s, s.count / 2, s.count, d_counts);
        handOver(side, s, side.stop);
    };
    printRow(
        timeCounts("both, second stream waits", s, d_counts, both, waiting), 0);
    printf("check: %u primes, and every bin matches exactly\n", kPrimes);

    const double gateMs = msBetween(s.device, s.start, side.start);
    const double openedMs = msBetween(s.device, s.start, opened);
    const string times =
        format("event %.4f ms, second stream %.4f ms", gateMs, openedMs);
    if (openedMs < gateMs - 0.001) {
        resultWrong("the wait was ignored: " + times);
    }
    printf("the wait was honoured: %s\n", times.c_str());
    CUDA_CHECK(cudaEventDestroy(opened));
}

// `bins` is what the histogram should count.
void runTwoKernels(const Shard& s, const Shard& side, Counts* d_counts,
                   const Counts& bins) {
    const Step primesAlone = [&](const Shard&, const HostArrays&) {
        queuePrimes(s, d_counts);
    };
    const Step binsAlone = [&](const Shard&, const HostArrays&) {
        queueHistogram(s, 0, s.count, d_counts);
    };
    const Step oneStream = [&](const Shard&, const HostArrays&) {
        queuePrimes(s, d_counts);
        queueHistogram(s, 0, s.count, d_counts);
    };
    // The timing events are in the first stream, so begin and end there.
    const Step twoStreams = [&](const Shard&, const HostArrays&) {
        handOver(s, side, side.start);
        queuePrimes(side, d_counts);
        queueHistogram(s, 0, s.count, d_counts);
        handOver(side, s, side.stop);
    };

    const Counts primes = {kPrimes, {}};
    Counts both = bins;
    both.primes = kPrimes;
    printHeading("Two kernels");
    printRow(timeCounts("primes alone", s, d_counts, primes, primesAlone), 0);
    printRow(timeCounts("histogram alone", s, d_counts, bins, binsAlone),
             sizeof(float));
    const Timing one =
        timeCounts("both, one stream", s, d_counts, both, oneStream);
    printRow(one, 0);
    const Timing two =
        timeCounts("both, two streams", s, d_counts, both, twoStreams);
    printRow(two, 0);
    runWaitingStream(s, side, d_counts, both);
    if (clearlyFaster(timesOf(one), timesOf(two))) {
        printf("overlap on two streams: %s ms saved\n",
               msText(msOf(one) - msOf(two)).c_str());
    } else {
        puts("overlap on two streams: none");
    }
}

string streamsLesson(const Options& options) {
    const Shards whole = wholeArray(options);
    printPath(whole);
    requireRoom(options.n, whole, sizeof(float));
    const Shard s = openInput(whole[0]), side = openSide(s.device);
    HostArrays host = {options.n};
    Counts* d_counts = nullptr;
    CUDA_CHECK(cudaMallocHost(&host.a, host.n * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&d_counts, sizeof(Counts)));

    Counts bins = {};
    for (size_t i = 0; i < host.n; i++) {
        host.a[i] = hashA(i);
        bins.bins[unsigned(host.a[i]) % kBins]++;
    }
    runOnEveryDevice({s}, host, queueUploadA);
    runTwoKernels(s, side, d_counts, bins);

    CUDA_CHECK(cudaFree(d_counts));
    CUDA_CHECK(cudaFreeHost(host.a));
    closeShards({s, side});
    return summaryOf(whole) + format(" | n %zu", options.n);
}

// ==== 19. memory: pageable, pinned and shared ================================

// Why does chapter 1 pin its host arrays? Rule 2 needs asynchronous calls. With
// ordinary, pageable memory, even cudaMemcpyAsync may make the host wait. This
// lesson measures that, and then tries the GPU's shared memory on the same add.

// Shared memory helps when a block uses a value more than once. The add uses
// each value once, so copying it to a tile in shared memory saves nothing.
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

// Times the add, and then how long the host is held inside the upload's calls.
void runWithCopies(const char* label, const Shards& whole,
                   const HostArrays& host) {
    fillHashes(host);
    printRow(timeWithCopies(label, whole, host, queueAdd), kAddBytes);

    Times calls, upload;
    timeStep(label, whole, host, [&](const Shard& s, const HostArrays&) {
        const double began = hostMs();
        queueUpload(s, host);
        calls.push_back(hostMs() - began);
        CUDA_CHECK(cudaStreamSynchronize(s.stream));
        upload.push_back(hostMs() - began);
    });
    printf("  cudaMemcpyAsync holds the host %s ms of %s ms: %.1f%%\n",
           msText(median(calls)).c_str(), msText(median(upload)).c_str(),
           100 * median(calls) / median(upload));
}

string memoryLesson(const Options& options) {
    printPath(wholeArray(options));
    requireRoom(options.n, wholeArray(options), kAddBytes);
    const Shards whole = openShards(wholeArray(options));
    printHeading("The same add");
    {  // A vector's memory is pageable. These are freed at the closing brace.
        std::vector<float> a(options.n), b(options.n), c(options.n);
        runWithCopies("pageable, with copies", whole,
                      {options.n, a.data(), b.data(), c.data()});
    }

    const HostArrays host = openHostArrays(options.n, whole[0].device);
    runWithCopies("pinned, with copies", whole, host);
    const Timing plain =
        timeKernelOnly("plain, kernel only", whole, host, queueKernelOnly);
    printRow(plain, kAddBytes);
    const Timing tiled = timeKernelOnly("shared-memory tile, kernel only",
                                        whole, host, queueTiled);
    printRow(tiled, kAddBytes);
    printf("(the tile was %.2fx as fast. It is meant for values that are used "
           "twice.)\n",
           msOf(plain) / msOf(tiled));
    closeHostArrays(host);
    closeShards(whole);
    return summaryOf(whole) + format(" | n %zu", options.n);
}

// ==== 20. unified: one pointer for host and device ===========================

// Managed (or "unified") memory needs no cudaMemcpy, but its bytes still cross
// PCIe. A page of it moves to the GPU when a kernel first touches that page,
// unless a prefetch has sent it there already.

void queuePrefetched(const Shard& s, const HostArrays& /*host*/) {
    const size_t bytes = s.count * sizeof(float);
    for (const float* array : {s.d_a, s.d_b, s.d_c}) {
#if CUDART_VERSION >= 13000
        const cudaMemLocation gpu = {cudaMemLocationTypeDevice, s.device};
        CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, gpu, 0, s.stream));
#else
        CUDA_CHECK(cudaMemPrefetchAsync(array, bytes, s.device, s.stream));
#endif
    }
    queueKernel(s);
}

// Filling the arrays brings their pages back to the host, so every timed run
// has to move them to the GPU again.
Timing timeManaged(const char* label, const Shard& s, const Step& step) {
    const HostArrays host = {s.count, s.d_a, s.d_b, s.d_c};  // the same memory
    fillHashes(host);
    std::fill_n(host.c, host.n, kSentinel);
    runOnEveryDevice({s}, host, step);  // which waits, before the host reads
    requireMatch(label, compareWith(host, 1, hashSum), kMustAdd);

    Timing timing = {label, {s}};
    for (int run = 0; run < kRuns; run++) {
        fillArrays(host);
        timeOneRun(timing, host, step);
    }
    return timing;
}

string unifiedLesson(const Options& options) {
    const Shards whole = wholeArray(options);
    printPath(whole);
    requireRoom(options.n, whole, kAddBytes);
    Shard s = whole[0];
    CUDA_CHECK(cudaSetDevice(s.device));
    openStream(s);
    CUDA_CHECK(cudaMallocManaged(&s.d_a, s.count * sizeof(float)));
    CUDA_CHECK(cudaMallocManaged(&s.d_b, s.count * sizeof(float)));
    CUDA_CHECK(cudaMallocManaged(&s.d_c, s.count * sizeof(float)));

    printHeading("Managed memory, moved and added");
    printRow(timeManaged("first touch", s, queueKernelOnly), kAddBytes);
    if (propertiesOf(s.device).concurrentManagedAccess != 0) {
        printRow(timeManaged("prefetched", s, queuePrefetched), kAddBytes);
    } else {
        printNotRun("prefetched", "no concurrent managed access");
    }
    closeShard(s);
    return summaryOf(whole) + format(" | n %zu", options.n);
}

// #### PART IV: Plumbing ######################################################

// Nothing from here on is about using two GPUs. It is what makes the program
// safe to hand to a class: advice on errors, and the command line.

// ==== 21. Errors =============================================================

// Every run ends here. If its output could not be written, the run has failed.
[[noreturn]] void finish(Exit code) {
    if (ferror(stdout) != 0) {
        fputs("error: the output cannot be written\n", stderr);
        code = Exit::kBadMachine;
    }
    std::exit(int(code));
}

// A notebook hides exit codes, so the last line says how the run ended.
[[noreturn]] void finishWithResult(Exit code, const string& fields) {
    noteWorkedAnswer();
    printf("RESULT: %s | %s%s\n", code == Exit::kPassed ? "PASS" : "FAIL",
           fields.c_str(), usedWorkedAnswer ? " | worked answer" : "");
    finish(code);
}

void fail(Exit code, const string& cause, const char* advice) {
    printf("error: %s.\n", cause.c_str());
    if (advice[0] != '\0') {
        puts(advice);
    }
    finishWithResult(code, cause);
}

string versionText(int version) {
    return version == 0 ? "none"
                        : format("%d.%d", version / 1000, version % 1000 / 10);
}

// What the errors that students meet really mean, and what to do about each.
struct KnownError {
    cudaError_t error;
    const char* cause;
    const char* advice;
};

constexpr const char* kShowTheGpus =
    "Unset CUDA_VISIBLE_DEVICES, and see what nvidia-smi lists.\n"
    "Start a container with --gpus all.";
constexpr const char* kFindTheKernel =
    "The fault was noticed at that line, but an earlier kernel caused it. Set\n"
    "CUDA_LAUNCH_BLOCKING=1 to have it reported at that kernel's launch.\n"
    "Check the kernel's bounds, and that each pointer is from cudaMalloc on\n"
    "this device, or from cudaMallocHost.";
constexpr const char* kCheckTheDriver =
    "Restart the notebook or the container, and see whether nvidia-smi works.\n"
    "If it does not, the machine needs a reboot.";

constexpr KnownError kKnownErrors[] = {
    {cudaErrorStubLibrary, "the toolkit's stub was loaded, not the driver",
     "Take the folder that ends in stubs off LD_LIBRARY_PATH."},
    {cudaErrorSystemDriverMismatch,
     "the driver's library and its kernel module are different versions",
     "After a driver update, reboot. In a container, take any compat folder\n"
     "off LD_LIBRARY_PATH, so that the host's libcuda is used."},
    {cudaErrorCompatNotSupportedOnDevice,
     "a compatibility libcuda was loaded, which this GPU cannot use",
     "Take the compat folder off LD_LIBRARY_PATH (or remove the cuda-compat\n"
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
     "Virtual GPUs often lack managed memory, which only the lesson 'unified'\n"
     "needs. Run the other lessons, or use another machine."},
    {cudaErrorInvalidResourceHandle, "a stream or an event was refused",
     "Check that it has been created, that an event is recorded before it is\n"
     "timed, and that cudaSetDevice has selected the device that owns it."},
    {cudaErrorNotReady, "the work has not finished", "Wait for it first."},
    {cudaErrorPeerAccessNotEnabled, "peer access was not on",
     "Enable it with the reading device current, or use --no-peer."},
    {cudaErrorIllegalAddress,
     "a kernel used an address that its device cannot reach", kFindTheKernel},
    {cudaErrorMisalignedAddress, "a kernel used a misaligned address",
     kFindTheKernel},
    {cudaErrorLaunchFailure, "a kernel crashed", kFindTheKernel},
};

// `device` is -1 if it is not known. The CUDA calls here are unchecked, since
// something has failed already.
[[noreturn]] void failOnDevice(cudaError_t error, const string& function,
                               int line, int device) {
    string cause = cudaGetErrorString(error);
    string advice =
        "If you changed the program, check that call's arguments. If not,\n"
        "restart the notebook, and see whether nvidia-smi works.";
    for (const KnownError& known : kKnownErrors) {
        if (known.error == error) {
            cause = known.cause;
            advice = known.advice;
        }
    }

    // The advice for these depends on the machine.
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (error == cudaErrorInsufficientDriver && driver == 0) {
        cause = "there is no NVIDIA driver";
        advice = "Switch on the notebook's GPU accelerator, start the "
                 "container with\n--gpus all, or install a driver.";
    } else if (error == cudaErrorInsufficientDriver) {
        cause = format("the driver supports CUDA %s, and this build needs %s",
                       versionText(driver).c_str(),
                       versionText(CUDART_VERSION).c_str());
        advice = "Update the driver, or build with an older toolkit.";
    } else if (error == cudaErrorNoKernelImageForDevice ||
               error == cudaErrorUnsupportedPtxVersion ||
               error == cudaErrorJitCompilerNotFound) {
        cudaDeviceProp gpu{};
        cudaGetDeviceProperties(&gpu, device);
        const int arch = gpu.major * 10 + gpu.minor;
        cause = format("this build cannot run on the %s, compute %d.%d",
                       gpu.name, gpu.major, gpu.minor);
        advice = format("Build with -arch=sm_%d%s.", arch,
                        arch < 75 ? " and CUDA 12; CUDA 13 cannot" : "");
    } else if (error == cudaErrorMemoryAllocation) {
        const bool pinned = function == "cudaMallocHost";
        cause = pinned ? "no pinned host memory" : "no GPU memory";
        advice = "Restart the notebook to free it. If --n is large, lower it.";
    }

    const string where = device < 0 ? "" : format(" on device %d", device);
    fail(Exit::kBadMachine,
         format("%s: %s gave %s%s at line %d", cause.c_str(), function.c_str(),
                errorText(error).c_str(), where.c_str(), line),
         advice.c_str());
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

// ==== 22. Free memory, and the GPUs' names ===================================

// The number on the first line of a file that fits this scanf layout.
double numberInFile(const char* path, const char* layout) {
    double number = HUGE_VAL;  // where the system does not say, no limit
    if (FILE* file = fopen(path, "r")) {
        char line[256];
        while (number == HUGE_VAL && fgets(line, sizeof line, file)) {
            sscanf(line, layout, &number);
        }
        fclose(file);
    }
    return number;
}

// What Linux says is free, within a container's limit, with a tenth kept spare.
double hostFreeBytes() {
    return 0.9 *
           std::min({1024 * numberInFile("/proc/meminfo", "MemAvailable: %lf"),
                     numberInFile("/sys/fs/cgroup/memory.max", "%lf"),
                     numberInFile("/sys/fs/cgroup/memory/memory.limit_in_bytes",
                                  "%lf")});
}

// A device's first cudaSetDevice sets it up, so a busy GPU fails here.
double deviceFreeBytes(int device) {
    const cudaError_t selected = cudaSetDevice(device);
    if (selected != cudaSuccess) {
        failOnDevice(selected, "cudaSetDevice", __LINE__, device);
    }
    size_t free = 0, total = 0;
    CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return double(free);
}

// Leaves a little room for the extra buffers that a shard needs.
bool fitsOnDevice(int device, double bytes) {
    return 1.01 * bytes + 4 * kMiB <= deviceFreeBytes(device);
}

void requireBytes(const string& who, double bytes, double free) {
    if (bytes > free) {
        fail(Exit::kBadMachine,
             format("%s needs %.0f MiB, and has %.0f MiB free", who.c_str(),
                    std::ceil(bytes / kMiB), std::floor(free / kMiB)),
             "Restart the notebook, or leave out a full GPU with --devices. A "
             "smaller --n\nneeds less, but the main run's routes always need "
             "32 MiB at each end.");
    }
}

// We ask before we allocate. When the host runs out of memory there is no error
// code to check: the system simply kills the notebook.
void requireRoom(size_t hostCount, const Shards& shards, double bytesEach) {
    requireBytes("the host", bytesEach * double(hostCount), hostFreeBytes());
    std::map<int, double> bytesOn;  // each device
    for (const Shard& s : shards) {
        bytesOn[s.device] += bytesEach * double(s.count);
    }
    for (const auto& [device, bytes] : bytesOn) {
        requireBytes(format("device %d", device), bytes,
                     deviceFreeBytes(device));
    }
}

// The path, and the GPUs by name, such as "split | 2 x Tesla T4".
string summaryOf(const Shards& shards) {
    std::map<string, int> counts;
    for (const int device : distinct(workingDevices(shards))) {
        counts[propertiesOf(device).name]++;
    }
    string summary = pathOf(shards);
    const char* joint = "|";
    for (const auto& [name, count] : counts) {
        summary += format(" %s %d x %s", joint, count, name.c_str());
        joint = "+";
    }
    return summary;
}

// ==== 23. The command line ===================================================

constexpr const char* kVersion = "multi_gpu 1.6.0";

constexpr const char* kHelp =
    "usage: multi_gpu [lesson] [flags] | --version\n"
    "lessons: add (the default) sweep reuse\n"
    "         ownership links reduce devices streams memory unified\n"
    "  --n COUNT       how many elements, from 1 to 1e11\n"
    "  --weight W      the fraction, from 0 to 1, that shard 0 takes\n"
    "  --devices LIST  one shard per entry, up to 64, such as 1,0; by default, "
    "all\n"
    "  --no-peer       never enable peer access\n"
    "  --slow K        for sweep: each shard but shard 0 runs its kernel K "
    "times\n"
    "exit codes: 0 passed, 1 wrong result, 2 bad command line, 3 machine "
    "failed";

struct Lesson {
    const char* name;
    string (*run)(const Options&);
    size_t n;           // by default
    const char* flags;  // those that it uses, besides --devices
};

constexpr Lesson kLessons[] = {
    {"add", addLesson, kDefaultN, "--n --weight --no-peer"},
    {"sweep", sweepLesson, kDefaultN, "--n --slow"},
    {"reuse", reuseLesson, kDefaultN, "--n --weight"},
    {"ownership", ownershipLesson, 1 << 20, "--n --no-peer"},
    {"links", linksLesson, kRouteCount, "--n --no-peer"},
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

int parseSlow(const string& typed) {
    const double passes = parseNumber(typed, kDigits);
    if (std::isnan(passes) || passes < 1 || passes > 9) {
        refuseValue("--slow", typed, "Give a whole number from 1 to 9.");
    }
    return int(passes);
}

std::vector<int> parseDevices(const string& typed) {
    std::vector<int> devices;
    for (size_t begin = 0; begin <= typed.size();) {
        const size_t end = std::min(typed.find(',', begin), typed.size());
        const double id =
            parseNumber(typed.substr(begin, end - begin), kDigits);
        if (std::isnan(id) || id > 9999 || devices.size() == 64) {
            refuseValue(
                "--devices", typed,
                "Give at most 64 GPU numbers, with commas, such as 1,0.");
        }
        devices.push_back(int(id));
        begin = end + 1;
    }
    return devices;
}

// A web page changes dashes, quotes and spaces into others that look the same.
// A Windows editor adds a carriage return to each line, which is dropped here.
string plainWord(string word) {
    if (!word.empty() && word.back() == '\r') {
        word.pop_back();
    }
    string shown = word;
    for (char& c : shown) {
        c = c >= ' ' && c <= '~' ? c : '?';
    }
    if (shown != word) {
        fail(Exit::kBadCommand,
             format("'%.200s' is not plain ASCII", shown.c_str()),
             "It may have been pasted, so type it again by hand.");
    }
    return word;
}

// Each flag's value, still as text. The lesson's name is under "lesson".
using Words = std::map<string, string>;

void setOnce(Words& words, const string& name, const string& value) {
    if (!words.insert({name, value}).second) {
        fail(Exit::kBadCommand, name + " twice", "Give only one.");
    }
}

// A value may follow its flag after a space, or after an equals sign.
Words readWords(int argc, char** argv) {
    Words words;
    for (int i = 1; i < argc; i++) {
        const string word = plainWord(argv[i]);
        const string flag = word.substr(0, word.find('='));
        if (flag == "--n" || flag == "--weight" || flag == "--slow" ||
            flag == "--devices") {
            string value;
            if (flag != word) {
                value = word.substr(flag.size() + 1);
            } else if (i + 1 < argc &&
                       std::strncmp(argv[i + 1], "--", 2) != 0) {
                value = plainWord(argv[++i]);
            }
            setOnce(words, flag, value);
        } else if (word == "--no-peer") {
            setOnce(words, word, "");
        } else if (findLesson(word) != nullptr) {
            setOnce(words, "lesson", word);
        } else if (word == "--version" || word == "--help" || word == "-h") {
            puts(word == "--version" ? kVersion : kHelp);
            finish(Exit::kPassed);
        } else if (std::strcmp(argv[i], "\r") != 0) {
            puts(kHelp);
            fail(Exit::kBadCommand,
                 format("unknown word '%.200s'", word.c_str()),
                 "Give one of those above.");
        }
    }
    words.insert({"lesson", "add"});  // unless one was named
    return words;
}

// This makes no CUDA call, so a typing mistake is reported even with no GPU. A
// flag that the lesson does not use is checked too, and then ignored.
Options readOptions(const Words& words, const Lesson& lesson) {
    Options options = {lesson.n}, ignored;
    for (const auto& [flag, value] : words) {
        const bool used = flag == "lesson" || flag == "--devices" ||
                          std::strstr(lesson.flags, flag.c_str()) != nullptr;
        Options& asked = used ? options : ignored;
        if (flag == "--devices") {
            asked.devices = parseDevices(value);
        } else if (flag == "--n") {
            asked.n = parseCount(value, "1e11");
        } else if (flag == "--weight") {
            asked.weight = parseWeight(value);
        } else if (flag == "--slow") {
            asked.slow = parseSlow(value);
        } else if (flag == "--no-peer") {
            asked.peerAllowed = false;
        }
        if (!used) {
            printf("note: %s does not use %s\n", lesson.name, flag.c_str());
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
        const string advice = format(
            "Give GPU numbers, 0 to %d. CUDA_VISIBLE_DEVICES, if set, can hide "
            "GPUs.\nTo put two shards on one GPU, try --devices 0,0.",
            visible.back());
        refuseValue("--devices", listText(devices), advice.c_str());
    }
    // A weight needs two shards, so a single GPU takes both.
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
    printf("%s | %s | CUDA runtime %s, driver %s\n", kVersion, date,
           versionText(CUDART_VERSION).c_str(), versionText(driver).c_str());
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"}) {
        if (const char* value = std::getenv(name)) {
            printf("%s=%s\n", name, value);
        }
    }
}

void printDeviceLine(int device) {
    const cudaDeviceProp gpu = propertiesOf(device);
    const double gib = double(gpu.totalGlobalMem) / kMiB / 1024;
    printf("device %d: %s at %s, compute %d.%d, %.0f GiB, peak %.0f GB/s\n",
           device, gpu.name, addressOf(device).c_str(), gpu.major, gpu.minor,
           gib, peakGBs(device));
}

void outOfHostMemory() {
    fail(Exit::kBadMachine, "no host memory",
         "Restart the notebook, or use a smaller --n.");
}

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // so that a hang loses no line
    std::set_new_handler(outOfHostMemory);

    const Words words = readWords(argc, argv);
    const Lesson& lesson = *findLesson(words.at("lesson"));
    printHeader();
    Options options = readOptions(words, lesson);

    const std::vector<int> visible = visibleDevices();
    options.devices = chooseDevices(options, lesson, visible);
    for (const int device : visible) {
        printDeviceLine(device);
    }

    const string summary = lesson.run(options);
    printf("\n");
    finishWithResult(Exit::kPassed, lesson.name + (" | " + summary));
}
