// Bugs planted in a copy of the source. Each must be caught, for the right
// reason. The bugs of one batch are in different lessons, so they share a
// build.
#include "built.h"
#include "source_text.h"
#include "transcript.h"

namespace {

struct Bug {
    Edit edit;
    const char* arguments;
    int code;
    const char* prints;
    const char* machine = "peer=yes";
};

struct Batch {
    const char* name;
    std::vector<Bug> bugs;
    const char* flags = "-O0";
};

const Batch kBatches[] = {
    {"missingWaits",
     {{{"handOver(s, side, side.start);\n        chunk", "chunk"},
       "--n 40001",
       4,
       "a wait is missing: nothing orders"},
      {{"CUDA_CHECK(cudaStreamWaitEvent(reader.stream, owner.stop));\n        "
        "Shard borrower",
        "Shard borrower"},
       "ownership --n 1001",
       4,
       "a wait is missing: nothing orders"},
      {{"runOnEveryDevice({s}, host, step);  // which", "step(s, host);  //"},
       "unified --n 1001",
       4,
       "a wait is missing: the host touched managed memory"},
      {{"__syncthreads();  // no counting", "//"},
       "streams --n 1001",
       4,
       "race"},
      {{"__syncthreads();  // the last step's", "//"},
       "reduce --n 9001",
       4,
       "race"},
      {{"__syncthreads();  // outside", "if (i < n) __syncthreads(); //"},
       "memory --n 1001",
       4,
       "only part of a block reached the barrier"}}},
    {"lastWaitAndTails",
     {{{"download.\n    handOver(side, s, side.stop);", "download."},
       "--n 40001",
       4,
       "a wait is missing"},
      // One element in so many is within the tolerance of the first sum.
      {{"if (first < n % 4) {", "if (false) {"},
       "reduce --n 300001",
       1,
       "FAIL | integers:"},
      {{"atomicAdd(&counts->primes, 1U);", "counts->primes++;"},
       "streams --n 1001",
       4,
       "race"},
      {{"cudaDeviceEnablePeerAccess(peer, 0);", "cudaSuccess;"},
       "links --n 1001",
       3,
       "peer access was not on"}}},
    {"skippedWork",
     {{{"        queueUpload(chunk, host);\n", ""},
       "--n 40001",
       1,
       "overlapped copies: 40001 wrong, first at index 0: got"},
      {{"s.d_c, s.device,", "s.d_c, s.device, 0 *"},
       "links --n 1001",
       1,
       "device 0 to 1: 1001 wrong, first at index 0: it was never written"},
      {{"atomicAdd(&mine[unsigned(x[i]) % kBins], 1U);",
        "mine[unsigned(x[i]) % kBins]++;"},
       "streams --n 1001",
       4,
       "race"},
      {{"for (int done = 1; done < passes", "for (int done = 2; done < passes"},
       "reuse --n 1001",
       1,
       "kernel x10: 1000 wrong, first at index 1: got 11, want 12"},
      {{"    CUDA_CHECK(cudaFree(sums.d_sums));\n", ""},
       "reduce --n 9",
       4,
       "a leak: device 0's memory"}}},
    {"wrongPlaces",
     {{{"toBoundary < n ? toBoundary : n", "0"},
       "--n 40001",
       3,
       "cudaErrorMisalignedAddress"},
      {{"atomicAdd(&counts->bins[threadIdx.x], mine[threadIdx.x]);",
        "counts->bins[threadIdx.x] += mine[threadIdx.x];"},
       "streams --n 1001",
       4,
       "race"},
      {{"c[i] = tileA[threadIdx.x] + tileB[threadIdx.x];", ""},
       "memory --n 1001",
       1,
       "tile, kernel only: 1001 wrong, first at index 0: it was never "
       "written"}}},
    // Chapter 1's check passes both of these, and the next row must not.
    {"aKernelThatIgnoresB",
     {{{"    if (i < n) {\n        c[i] = a[i] + b[i];",
        "    if (i < n) {\n        c[i] = 3 * a[i];"},
       "--n 40001",
       1,
       "FAIL | whole array: 40000 wrong"},
      {{"kThreads = 256", "kThreads = 96"}, "reduce --n 100003", 0, "PASS"},
      {{"handOver(s, side, side.start);\n        "
        "CUDA_CHECK(cudaEventRecord(opened",
        "cudaEventRecord(side.start, s.stream); "
        "cudaStreamWaitEvent(side.stream, s.start); "
        "CUDA_CHECK(cudaEventRecord(opened"},
       "streams --n 1e6",
       1,
       "the wait was ignored"}},
     "-O1"},
    {"anOffsetThatIsWrongBy1024",
     {{{"s.d_b, host.b + s.begin, bytes", "s.d_b, host.b, bytes"},
       "--n 4096",
       1,
       "FAIL | split: 2048 wrong, first at index 2048"},
      {{"prime = candidate % d != 0;", "prime = candidate % d != 1;"},
       "streams --n 9",
       1,
       "primes alone: primes: got"}}},
    {"anOffsetInTheTimedAddItself",
     {{{"    queueUpload(s, host);\n    queueKernel(s);\n    queueDownload(s, "
        "host);",
        "Shard up = s; up.begin %= 1024; queueUpload(up, host); "
        "queueKernel(s); queueDownload(s, host);"},
       "--n 4096",
       1,
       "FAIL | split: 2048 wrong"}}},
    // The advice must not name a cause that these do not have.
    {"anEventThatWasNeverMade",
     {{{"    CUDA_CHECK(cudaEventCreate(&s.stop));\n", ""},
       "--n 9",
       3,
       "a stream or an event was refused"}}},
    {"hostArraysFromMalloc",
     {{{"CUDA_CHECK(cudaMallocHost(&host.a, n * sizeof(float)));",
        "host.a = (float*)malloc(n * sizeof(float));"},
       "--n 1001",
       3,
       "an address that its device cannot reach"}}},
    {"offByOne",
     {{{"    if (i < n) {\n        c[i] = a[i] + b[i];",
        "    if (i <= n) {\n        c[i] = a[i] + b[i];"},
       "--n 40001",
       4,
       "went out of bounds"}}},
};

const bool kBatchesAdded = [] {
    for (const Batch& batch : kBatches) {
        addCase(__FILE__, batch.name, [&batch] {
            std::string source = lessonSource();
            for (const Bug& bug : batch.bugs) {
                source = edited({bug.edit}, source);
            }
            const Built mutant(source, batch.flags);
            for (const Bug& bug : batch.bugs) {
                const Transcript t =
                    run(bug.machine, bug.arguments, mutant.program);
                CHECK(t.code == bug.code);
                verify(t.result().find(bug.prints) != std::string::npos,
                       std::string("it prints ") + bug.prints, __FILE__,
                       __LINE__);
            }
        });
    }
    return true;
}();

}  // namespace
