// tests/simulate, and the description of its machine.
#include <fstream>

#include "built.h"
#include "files.h"
#include "source_text.h"
#include "transcript.h"

TEST(aBadMachineIsRefused) {
    for (const std::string word :
         {"colour=red",  "gpus=T5",       "gpus",        "speed=0",
          "link=fast",   "peer=0-2",      "peer=maybe",  "busy=9",
          "driver=13",   "runtime=11.8",  "noise=2",     "peer_copy=odd",
          "fail=launch", "fail=malloc:2", "like=laptop", "strict=1",
          "domain=-1",   "peer_speed=9",  "races=no",    "timing=real",
          "race_note=1"}) {
        const Transcript t = run(word, "devices", kFast);
        CHECK(t.code == 2 && t.says("SIM_MACHINE has '" + word));
    }
    pass("gpus=T4 speed=1,1 free=all busy=none fail=none  seed=7", "devices",
         kFast);
}

TEST(itRebuildsWhenTheSourceChangesAndOnlyThen) {
    const Scratch scratch;
    const std::string source = scratch.path + "/a copy.cu";
    const auto simulate = [&](const std::string& redirect) {
        return runCommand("cd /; SIM_SOURCE=" + quoted(source) + " " +
                          quoted(kRoot + "/tests/simulate") + redirect);
    };
    const auto write = [&](const std::string& statement) {
        std::ofstream(source)
            << "#include <cstdio>\n// " << scratch.path
            << "\n__global__ void k(int) {}\n"
            << "int main() {\nk<<<1,\n2 >> 1>>>(0); cudaDeviceSynchronize();\n"
            << statement << "}";
    };
    CHECK(simulate("").code == 2);
    write("std::printf(\"line %d\", __builtin_LINE());");
    CHECK(simulate(" 2>/dev/null").text == "line 7");
    CHECK(simulate("").text == "line 7");
    write("return 5;");
    CHECK(simulate("").code == 5);
    write("broken");
    const Outcome broken = simulate("");
    CHECK(broken.code != 0 && broken.code != 5 && broken.has("a copy.cu:7"));
}

namespace {

// A folder for a student's own files.
struct Homework : Scratch {
    void write(const std::string& name, const std::string& text) const {
        std::ofstream(path + "/" + name) << text;
    }

    Outcome simulate(const std::string& environment = "") const {
        return runCommand("cd " + quoted(path) + "; " + environment +
                          " SIM_SOURCE=mine.cu " +
                          quoted(kRoot + "/tests/simulate"));
    }
};

}  // namespace

TEST(anEditToAHeaderRebuilds) {
    const Homework folder;
    CHECK(shell("mkdir " + quoted(folder.path + "/on path")).code == 0);
    folder.write("mine.cu", "#include <cuda_runtime.h>\n#include "
                            "\"beside.cuh\"\n#include <far.h>\nint "
                            "main() { return kTens + kOnes; } // " +
                                folder.path);
    const auto result = [&](const char* name, const std::string& text) {
        folder.write(name, text);
        return folder.simulate("CPATH='on path'").code;
    };
    folder.write("on path/far.h", "const int kOnes = 1;");
    CHECK(result("beside.cuh", "const int kTens = 10;") == 11);
    CHECK(result("beside.cuh", "const int kTens = 20;") == 21);
    CHECK(result("on path/far.h", "const int kOnes = 2;") == 22);
    const std::string needsSystem =
        "#include <climits>\n#if INT_MAX < 9\n#error\n#endif\n";
    CHECK(result("beside.cuh", needsSystem + "const int kTens = 30;") == 32);
    CHECK(result("on path/far.h", "const int kOnes = 3;") == 33);
}

TEST(itSuppliesTheHeadersThatNvccDoes) {
    const Homework folder;
    folder.write("mine.cu", R"(int main() {
        int sum = 0;
        for (int k : {1, 2}) sum += std::move(k) + (isdigit('x') ? 9 : 0);
        return sum + std::numeric_limits<unsigned char>::digits;
    })");
    CHECK(folder.simulate().code == 11);
}

TEST(aProgramOfYourOwnIsToldOnceWhatItsTimesLeaveOut) {
    const Homework folder;
    const std::string program = R"(int main() {
        if (getenv("TIMED")) return clock() < 0 || clock() < 0;
    })";
    const auto notes = [&](const std::string& environment) {
        const std::string text = folder.simulate(environment).text;
        const std::string note = "simulator: note: these times";
        return int(text.find(note) != std::string::npos) +
               int(text.find(note) != text.rfind(note));
    };
    folder.write("mine.cu", program);
    CHECK(notes("") == 0 && notes("TIMED=1") == 1);
    CHECK(notes("exec 2>/dev/null; TIMED=1") == 0);
    CHECK(notes("TIMED=1 SIM_MACHINE=timing=bytes") == 0);
    folder.write("mine.cu", "// ---- worked answer: begin ----\n" + program);
    CHECK(notes("TIMED=1") == 0);
}

TEST(onlyAProgramOfYourOwnIsToldOfAPartialSearchForRaces) {
    const Homework folder;
    const std::string program = R"(__global__ void k() {}
    int main() { k<<<1024, 1>>>(); cudaDeviceSynchronize(); })";
    const std::string note = "note: only part of the kernel k was searched";
    folder.write("mine.cu", program);
    CHECK(folder.simulate("SIM_MACHINE=timing=bytes").has(note));
    CHECK(folder.simulate("SIM_MACHINE=race_note=no").text.empty());
    folder.write("mine.cu", "// ---- worked answer: begin ----\n" + program);
    const Outcome copy = folder.simulate();
    CHECK(copy.code == 0 && !copy.has(note));
}

// Through the simulator's nvcc alone, as the notebook builds it.
TEST(aHeavierKernelCostsMoreInACopyOfTheLesson) {
    const auto msOn = [](const std::string& machine,
                         const std::string& program) {
        return pass("gpus=T4 " + machine, "add --n 40001", program)
            .ms("split, kernel only");
    };
    const double plain = msOn("", kFast);
    CHECK(plain == msOn("timing=bytes", kFast));
    const std::string sum = "    if (i < n) {\n        c[i] = a[i] + b[i];";
    const Built heavy(edited({{sum, R"(if (i < n) {
            float x = a[i];
            for (int step = 0; step < 500; step++) { x = (x + 1) - 1; }
            c[i] = x + b[i];)"}}),
                      "-O1");
    const double heavier = msOn("", heavy.program);
    CHECK(heavier > 1.5 * plain);
    CHECK(msOn("timing=gpu", heavy.program) == heavier);
    CHECK(msOn("timing=bytes", heavy.program) == plain);
}

TEST(aKernelInAnIncludedFileCostsItsMaths) {
    const Homework folder;
    folder.write("kernel.cu", R"(__global__ void wave(float* x, int turns) {
        float mine = threadIdx.x;
        for (int k = 0; k < turns; k++) mine = sinf(mine);
        x[blockIdx.x * 256 + threadIdx.x] = mine;
    })");
    const Built program(R"(#include "kernel.cu"
    int main() {
        float *x, ms[3];
        cudaEvent_t start, stop;
        cudaMalloc(&x, 64 * 256 * sizeof(float));
        cudaEventCreate(&start);
        cudaEventCreate(&stop);
        for (int k = 0; k < 3; k++) {
            cudaEventRecord(start);
            wave<<<64, 256>>>(x, k == 2 ? 200 : 0);
            cudaEventRecord(stop);
            cudaEventSynchronize(stop);
            cudaEventElapsedTime(&ms[k], start, stop);
        }
        printf("%f", ms[2] / ms[1]);
        cudaDeviceReset();
    })",
                        "-I " + quoted(folder.path));
    CHECK(std::stod(runStrictly("", "", program.program).text) > 3);
    CHECK(std::stod(runStrictly("timing=bytes", "", program.program).text) <
          1.01);
}

TEST(aLongRunSaysOnceThatASmallerSizeWillDo) {
    const Homework folder;
    folder.write("mine.cu", R"(#include <unistd.h>
    int main() {
        const char* seconds = getenv("SIM_SLOW_AFTER");
        printf("after %s\n", seconds ? seconds : "never");
        if (seconds && atoi(seconds) == 1) usleep(2'200'000);
    })");
    CHECK(folder.simulate().has("after 10\n"));
    CHECK(folder.simulate("SIM_MACHINE=strict=yes").text == "after never\n");
    const Outcome slow = folder.simulate("SIM_SLOW_AFTER=1");
    CHECK(slow.code == 0 && slow.has("a smaller array is enough") &&
          slow.text.find("simulator: ") == slow.text.rfind("simulator: "));
}

TEST(whatIsNotSimulatedGetsOneLine) {
    const Homework folder;
    const std::pair<std::string, std::string> cases[] = {
        {"#include <cooperative_groups.h>", "<cooperative_groups.h>"},
        {"#include <thrust/device_vector.h>", "<thrust/device_vector.h>"},
        {"#include <curand_kernel.h>", "<curand_kernel.h>"},
        {"#include <cuComplex.h>", "<cuComplex.h>"},
        {"void f() { cudaGraph_t g; cudaGraphCreate(&g, 0); }", "cudaGraph_t"},
        {"__global__ void k(float* x) { *x = tex2D<float>(0, 1, 2); }",
         "tex2D"},
        {"int f(cudaDeviceProp p) { return p.maxSurface1D; }",
         "cudaDeviceProp::maxSurface1D"},
        {"__device__ void f() { asm(\"exit;\"); }", "inline PTX"},
        {"__global__ void k() { k<<<1, 1>>>(); }",
         "a launch from device code"}};
    for (const auto& [line, name] : cases) {
        folder.write("mine.cu",
                     "#include <cstdio>\n" + line + "\nint main() {}\n");
        const Outcome outcome = folder.simulate();
        const std::string said =
            outcome.text.substr(outcome.text.find('\n') + 1);
        CHECK(outcome.code != 0 && said.find('\n') + 1 == said.size());
        CHECK(said.rfind("simulator: mine.cu:2: " + name + " is not simulated",
                         0) == 0);
    }
    folder.write("mine.cu", "#include \"forgotten.h\"\n");
    CHECK(folder.simulate().has("forgotten.h") &&
          context().find("not simulated") == std::string::npos);
}

TEST(whatNvccRefusesIsRefusedWithItsMend) {
    const Homework folder;
    const auto refusal = [&](const std::string& statement,
                             const std::string& runtime) {
        folder.write("mine.cu",
                     "void f(float x) { " + statement + "; }\nint main() {}\n");
        const Outcome outcome =
            folder.simulate("SIM_MACHINE=runtime=" + runtime);
        CHECK(outcome.code == 1);
        return outcome;
    };
    const Outcome clamp = refusal("max(x - 1, 0)", "12.8");
    CHECK(clamp.has("mine.cu:1:") &&
          clamp.has("both arguments the same type") && !clamp.has("candidate"));
    CHECK(refusal("cudaThreadSynchronize()", "13.0")
              .has("mine.cu:1: cudaThreadSynchronize was removed in CUDA 13. "
                   "Use cudaDeviceSynchronize\n"));
    CHECK(refusal("cudaThreadExit()", "13.0").has("Use cudaDeviceReset\n"));
    CHECK(refusal("cudaThreadSetLimit(cudaLimitStackSize, 1)", "12.8")
              .has("is not simulated"));
}

// SIMULATOR.md lists these among its limits: neither call works on a GPU.
TEST(aKernelCanCallThroughAnAddressFromTheHost) {
    const Homework folder;
    folder.write("mine.cu", R"(__managed__ int sum;
    struct Shape { __host__ __device__ virtual int sides() { return 3; } };
    __device__ int ten() { return 10; }
    __global__ void k(Shape* shape, int (*f)()) { sum = shape->sides() + f(); }
    int main() {
        void* memory;
        cudaMallocManaged(&memory, sizeof(Shape));
        k<<<1, 1>>>(new (memory) Shape, ten);
        cudaDeviceSynchronize();
        cudaFree(memory);
        return sum;
    })");
    CHECK(folder.simulate("SIM_MACHINE=strict=yes").code == 13);
}

TEST(everyRunSaysOnceThatOpenMpNeedsItsFlag) {
    const Homework folder;
    const std::string note = "give nvcc -Xcompiler -fopenmp";
    folder.write("mine.cu", R"(int main() {
        int threads = 0;
        #pragma omp parallel num_threads(2) reduction(+ : threads)
        threads++;
        return threads;
    } // )" + folder.path);
    for (const bool builds : {true, false}) {
        const Outcome outcome = folder.simulate();
        CHECK(outcome.code == 2 && outcome.has("building") == builds);
        CHECK(outcome.has(note) &&
              outcome.text.find(note) == outcome.text.rfind(note));
    }
    const Built withTheFlag(
        R"(#include "mine.cu")",
        "-Xcompiler -Wall,-fopenmp -I " + quoted(folder.path));
    CHECK(context().empty());
}
