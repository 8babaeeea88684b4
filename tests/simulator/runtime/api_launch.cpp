// Launching kernels and host functions.
#include <pthread.h>
#include <unistd.h>

#include "kernel.h"
#include "machine.h"
#include "runtime.h"
#include "unwaited.h"

using namespace sim;

namespace {

constexpr double kKernelLatencyMs = 0.002, kLoadMs = 0.3;
constexpr useconds_t kQuietMicroseconds = 100'000;

// This thread's. It is a stack, since working out one launch's arguments can
// launch another. A thread_local would be gone before the program's globals
// are.
std::vector<Launch>& configured() {
    static auto& byThread = *new std::map<long, std::vector<Launch>>;
    const Lock lock;
    return byThread[hostThread().id];
}

// E2: a program learns of these only from cudaGetLastError.
cudaError_t checkLaunch(const Launch& launch, int device) {
    if (device != hostThread().device && machine().runtime < 13000) {
        return fail(cudaErrorInvalidResourceHandle, "O3",
                    text("its stream belongs to device %d, so it needs "
                         "cudaSetDevice(%d) first",
                         device, device));
    }
    const dim3 g = launch.grid, b = launch.block;
    const size_t threads = size_t(b.x) * b.y * b.z;
    const cudaError_t badShape = machine().runtime >= 13000  // L3, L4
                                     ? cudaErrorInvalidValue
                                     : cudaErrorInvalidConfiguration;
    if (threads == 0 || threads > 1024 || b.z > 64) {
        return fail(badShape, "L1",
                    text("a block has 1 to 1024 threads, at most 64 in "
                         "z, and this has %u x %u x %u",
                         b.x, b.y, b.z));
    }
    if (g.x == 0 || g.y == 0 || g.z == 0 || g.x > 0x7FFFFFFF || g.y > 65535 ||
        g.z > 65535) {
        return fail(badShape, "L1",
                    text("a grid has at least 1 block, at most 65535 "
                         "in y and z, and this has %u x %u x %u",
                         g.x, g.y, g.z));
    }
    const size_t mostShared = deviceState(device).dynamicSharedBytes;
    if (launch.sharedBytes > mostShared) {
        return fail(
            cudaErrorInvalidValue, "L2",
            text("it asks for %zu bytes of shared memory, and the limit is %zu",
                 launch.sharedBytes, mostShared));
    }
    return checkCodeFor(device);
}

cudaError_t queueLaunch(const Launch& launch, Stream& stream) {
    static auto& loaded = *new std::set<std::pair<int, uintptr_t>>;
    const int device = stream.device;
    if (const cudaError_t error = checkLaunch(launch, device)) {
        return error;
    }
    if (loaded.emplace(device, uintptr_t(launch.kernel.loop)).second) {  // S12
        holdHostFor(kLoadMs);
    }
    Op op;
    op.what = text("the kernel launched on device %d at ", device) +
              launch.site.describe();
    op.latency = kKernelLatencyMs / card(device).speed;
    op.onStart = [device, launch](const OpPtr& self) {
        if (stickyError() == cudaSuccess) {
            runKernel(self, device, launch);
        }
    };
    const OpPtr queued = enqueue(stream, op);
    runtime().lastKernels[stream.id] = queued;
    noteArguments(queued, launch);
    const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking != nullptr && *blocking == '1') {  // S13
        waitFor(queued);
    }
    return cudaSuccess;
}

long hostFunctionsQueued = 0;

// Nothing runs until the host waits, but a host may wait for a host function
// without telling CUDA. So when the program falls quiet, this thread runs it.
void* runHostFunctionsWhenQuiet(void* /*unused*/) {
    for (long calls = -1;; usleep(kQuietMicroseconds)) {
        const Lock lock;
        if (hostFunctionsQueued > 0 && calls == runtime().calls) {
            holdHostForAll(unfinishedOps());
        }
        calls = runtime().calls;
    }
}

cudaError_t queueHostFunction(Stream& stream,
                              const std::function<void()>& function) {
    static pthread_t helper;
    static const int failed =
        pthread_create(&helper, nullptr, runHostFunctionsWhenQuiet, nullptr);
    if (failed != 0) {
        refuse("cannot start a thread to run host functions");
    }
    Op op;
    op.onStart = [function](const OpPtr& self) {
        const HostThread caller =
            std::exchange(hostThread(), {hostThread().id});
        hostThread().hostFunction = self.get();
        if (!runtime().exiting) {
            excuseKernelsBefore(*self);
            function();
        }
        hostThread() = caller;
        hostFunctionsQueued--;
    };
    hostFunctionsQueued++;
    enqueue(stream, op);
    return cudaSuccess;
}

}  // namespace

void sim::configure(const char* file, int line, dim3 grid, dim3 block,
                    size_t sharedBytes, CUstream_st* stream) {
    configured().push_back(
        {{file, line}, grid, block, sharedBytes, stream, {}, {}});
}

void sim::queueKernel(const Kernel& kernel, const void* arguments,
                      size_t bytes) {
    if (configured().empty()) {
        refuse(text("the kernel %s was called without <<<...>>>", kernel.name));
    }
    Launch launch = configured().back();
    configured().pop_back();
    launch.kernel = kernel;
    launch.arguments.assign(static_cast<const char*>(arguments), bytes);
    const CallFrom from(launch.site.file, launch.site.line);
    onStream("launch", launch.stream,
             [&](Stream& on) { return queueLaunch(launch, on); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function,
                               void* data) {
    return onStream(__func__, stream, [&](Stream& on) {
        return queueHostFunction(on, [=] {
            if (stickyError() == cudaSuccess) {
                function(data);
            }
        });
    });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  cudaStreamCallback_t function, void* data,
                                  unsigned /*flags*/) {
    return onStream(__func__, stream, [&](Stream& on) {
        return queueHostFunction(
            on, [=] { function(stream, stickyError(), data); });
    });
}
