// starter.cu: a whole program for several GPUs, for you to change. MIT licence.
//
//     nvcc -std=c++17 -O3 -arch=sm_75 -o starter starter.cu && ./starter
//
// It works on a grid of cells, in rounds. In each round, every cell gets a new
// value, from the old values of the cells near it. Heat, waves, a blur and the
// game of Life all fit. So do problems whose cells need no neighbours, such as
// the Mandelbrot set. A sum over all the cells does not fit: for a sum across
// GPUs, see the lesson `reduce` in multi_gpu.cu.
//
// The program first solves a small grid, and draws it. Then it measures the
// speed-up on a large, square grid, which the arguments describe:
//
//     ./starter CELLS ROUNDS IMAGE, such as ./starter 250000 5000 plate.pgm
//
// The side of that grid is the square root of CELLS, rounded, so it may be odd.
// If you name an image, the large grid is saved in it.
//
// To solve a problem of your own, rewrite the part between the two lines that
// say `your problem`, and keep its names. You need not change anything else.

#include <cuda_runtime.h>

#include <algorithm>
#include <cassert>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// nvcc only warns if the host uses a GPU's variable, or a GPU calls the host's
// code. The result would be wrong, so this makes errors of those warnings.
#pragma nv_diag_error 20011, 20013, 20014, 20015, 20091, 20092

// Where a cell is. Column 0 is on the left, and row 0 is at the top.
struct Place {
    int x, y;            // its column and its row
    int width, height;   // of the grid. The small one is 64 by 20
    int round;           // 0 in firstCell, 1 in the first round, and so on
    const void* d_cell;  // the program needs this, and you do not
};

// A random number from 0 to just under 1, for this cell in this round.
__host__ __device__ float randomAt(Place p);

// ---- your problem: begin ----

// This problem is a metal plate. Its top edge is kept hot, and heat spreads.

// What one cell holds: a float, an int, or a small struct of numbers. A struct
// can remember earlier rounds, as in `struct Cell { float now, before; };`.
using Cell = float;

// How many rows up or down newCell looks. Use 0 if newCell reads no other row.
constexpr int kHalo = 1;

// If this is true, the grid wraps round: the left edge is next to the right
// edge, and the top row is next to the bottom row.
constexpr bool kWraps = false;

// How many rounds the small grid gets before it is drawn. Use few rounds to see
// things that move. In Life, 200 rounds turn a glider into a still block.
constexpr int kSmallRounds = 200;

// The cell that is dx columns to the right of p and dy rows below it, as it was
// before this round. old(p, 0, 0) is the cell itself. Unless the grid wraps, a
// cell beyond its edges is Cell{}. That is all zeros, unless you gave a member
// a default value, as in `struct Cell { float heat = 20; };`.
__device__ Cell old(Place p, int dx, int dy);  // keep this line as it is

// The cell before the first round. This runs on the host, and cannot use `old`.
// If newCell needs input data, such as a photo's pixels, put that in the Cell.
Cell firstCell(Place p) {
    return p.y == 0 ? 100 : 0;
}

// The cell after one more round. This runs on a GPU, so it can call sqrtf,
// sinf, fminf and fmaxf, but not std::min or rand. For a random number, call
// randomAt(p), here or in firstCell.
//
// If it calls a function of yours, mark that function __device__, or mark it
// __host__ __device__ if firstCell calls it too. If you need a table, make it a
// const array inside the function that uses it. Mark a global number constexpr.
__device__ Cell newCell(Place p) {
    if (p.y == 0) {
        return 100;
    }
    return (old(p, -1, 0) + old(p, 1, 0) + old(p, 0, -1) + old(p, 0, 1)) / 4;
}

// The number that sets a cell's shade in the picture. The least in the grid is
// drawn blank, and the greatest as `@`. This runs on the host.
double cellValue(Cell cell) {
    return cell;
}

// ---- your problem: end ----

// The small grid. Its picture has one character for each cell, so a circle will
// look about twice as tall as it is wide.
constexpr int kSmallWidth = 64, kSmallHeight = 20;
static_assert(kHalo >= 0 && kHalo <= kSmallHeight / 2,
              "kHalo must be from 0 to half of kSmallHeight");

// This scrambles the cell's place and the round, as the generator SplitMix64
// does. So a cell gets the same number whichever GPU it is on.
__host__ __device__ float randomAt(Place p) {
    uint64_t bits = (uint64_t(p.round) * p.height + p.y) * p.width + p.x + 1;
    bits *= 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return float(bits >> 40) / (1 << 24);  // a float holds 24 bits exactly
}

// ==== The split ==============================================================

// Each GPU keeps a band of whole rows, which is its shard. A cell at the edge
// of a band needs rows that belong to the next shard. So in each round, a shard
// fetches a copy of kHalo rows from each neighbour. That copy is called a halo.
//
//     shard 0          shard 1
//     (unused)
//     row 0
//     row 1  ------->  halo
//     halo   <-------  row 2
//                      row 3
//                      (unused)
//
// If the grid wraps, the first shard and the last are neighbours too, and their
// halos fill the unused rows. A single shard is then its own neighbour.
//
// The code follows three rules for several GPUs, and a comment marks each one:
//
//   1. Select a device before you make or use anything that belongs to it.
//   2. Queue work on every device before you wait for any of them.
//   3. Before you use another device's data, wait for that device's event.

#define CUDA_CHECK(call) checkCall(call, __LINE__)
void checkCall(cudaError_t error, int line) {
    if (error != cudaSuccess) {
        printf("FAIL: line %d: %s\n", line, cudaGetErrorString(error));
        exit(3);
    }
}

// A whole grid on the host, one row after another.
struct Grid {
    int width, height;
    Cell* cells = nullptr;
};

struct Shard {
    int device;
    int width, height;  // of the whole grid
    int firstRow, rows;
    cudaStream_t stream = nullptr;
    cudaEvent_t done = nullptr;  // recorded after the work that writes its rows
    Cell *d_old = nullptr, *d_new = nullptr;  // each holds: halo, rows, halo
};

// Where row y of the grid begins in one of the shard's two buffers.
__host__ __device__ Cell* rowIn(Cell* d_buffer, const Shard& s, int y) {
    return d_buffer + (kHalo + y - s.firstRow) * s.width;
}

__device__ int alreadyComplained = 0;

__device__ Cell old(Place p, int dx, int dy) {
    if (dy < -kHalo || dy > kHalo) {
        // A failed assert ends the program. Only one thread need say why.
        if (atomicExch(&alreadyComplained, 1) == 0) {
            assert(!"newCell looks more than kHalo rows away, so raise kHalo. "
                    "To reach the opposite edge, set kWraps instead");
        }
        return Cell{};
    }
    const int x = p.x + dx, y = p.y + dy;
    const bool pastASide = x < 0 || x >= p.width;
    if (!kWraps && (pastASide || y < 0 || y >= p.height)) {
        return Cell{};
    }
    if (pastASide) {  // a row past the top or the bottom is in a halo
        dx = (x % p.width + p.width) % p.width - p.x;
    }
    return static_cast<const Cell*>(p.d_cell)[dy * p.width + dx];
}

constexpr int kThreads = 128;  // in a block, each with a column of its own

// Cells that lie above one another read the same neighbours, so it is faster
// for one thread to take four of them. But a small grid would then have too few
// threads to keep a GPU busy.
int rowsForEachThread(const Shard& s) {
    const bool large = s.width * s.height >= 4000000;
    return large && kHalo > 0 ? 4 : 1;
}

__global__ void updateCells(Shard s, int rowsEach, int round) {
    const int x = int(blockIdx.x * blockDim.x + threadIdx.x);
    const int top = s.firstRow + int(blockIdx.y) * rowsEach;
    const int end = min(top + rowsEach, s.firstRow + s.rows);
    if (x < s.width) {
        for (int y = top; y < end; y++) {
            const Cell* d_cell = rowIn(s.d_old, s, y) + x;
            const Place p = {x, y, s.width, s.height, round, d_cell};
            rowIn(s.d_new, s, y)[x] = newCell(p);
        }
    }
}

// Of `parts` shards, shard k begins at this row.
int firstRowOf(int k, int parts, const Grid& grid) {
    return grid.height * k / parts;
}

// Rule 1: memory, a stream or an event belongs to the device that is current
// when it is made. So select the device first, and again before each use.
Shard openShard(int device, const Grid& grid, int firstRow, int endRow) {
    Shard s = {device, grid.width, grid.height, firstRow, endRow - firstRow};
    const size_t bytes = sizeof(Cell) * s.width * (kHalo + s.rows + kHalo);
    CUDA_CHECK(cudaSetDevice(device));
    CUDA_CHECK(cudaStreamCreate(&s.stream));
    // This event only orders work, and an event without a time costs less.
    CUDA_CHECK(cudaEventCreateWithFlags(&s.done, cudaEventDisableTiming));
    CUDA_CHECK(cudaMalloc(&s.d_old, bytes));
    CUDA_CHECK(cudaMalloc(&s.d_new, bytes));
    return s;
}

void closeShard(const Shard& s) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaFree(s.d_new));
    CUDA_CHECK(cudaFree(s.d_old));
    CUDA_CHECK(cudaEventDestroy(s.done));
    CUDA_CHECK(cudaStreamDestroy(s.stream));
}

void queueUpload(const Shard& s, const Grid& grid) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaMemcpyAsync(
        rowIn(s.d_old, s, s.firstRow), grid.cells + s.firstRow * s.width,
        sizeof(Cell) * s.width * s.rows, cudaMemcpyHostToDevice, s.stream));
    CUDA_CHECK(cudaEventRecord(s.done, s.stream));
}

void queueDownload(const Shard& s, const Grid& grid) {
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaMemcpyAsync(
        grid.cells + s.firstRow * s.width, rowIn(s.d_old, s, s.firstRow),
        sizeof(Cell) * s.width * s.rows, cudaMemcpyDeviceToHost, s.stream));
}

// Copies kHalo rows, from row y on, out of the owner's shard and into s.
// Rule 3: the copy must wait until the owner has written those rows. It is the
// stream that waits, and not the host. The copy needs no peer access.
void fetchHalo(const Shard& s, const Shard& owner, int y) {
    const int ownersY = (y + s.height) % s.height;  // y, unless the grid wraps
    CUDA_CHECK(cudaSetDevice(s.device));
    CUDA_CHECK(cudaStreamWaitEvent(s.stream, owner.done));
    CUDA_CHECK(cudaMemcpyPeerAsync(
        rowIn(s.d_old, s, y), s.device, rowIn(owner.d_old, owner, ownersY),
        owner.device, sizeof(Cell) * s.width * kHalo, s.stream));
}

void queueRound(std::vector<Shard>& shards, int round) {
    // Fetch every halo before you launch any kernel. Otherwise a fetch would
    // wait for a neighbour's new kernel, and the GPUs would take turns.
    const size_t pairs = kWraps ? shards.size() : shards.size() - 1;
    for (size_t k = 0; kHalo > 0 && k < pairs; k++) {
        const Shard &upper = shards[k],
                    &lower = shards[(k + 1) % shards.size()];
        fetchHalo(upper, lower, upper.firstRow + upper.rows);
        fetchHalo(lower, upper, lower.firstRow - kHalo);
    }

    // Never overwrite a buffer that a neighbour may still be reading. In this
    // round the neighbours copy from our d_old, so the kernel writes to d_new.
    //
    // The two buffers swap after every round. So one round ago, the neighbours
    // copied from the buffer that is now d_new, and the kernel must wait for
    // those copies too. It does: each neighbour recorded `done` after its copy,
    // and fetchHalo has just made our stream wait for that event.
    //
    // That is why both fetches are needed, even if data flows only one way.
    for (Shard& s : shards) {
        const int rowsEach = rowsForEachThread(s);
        const dim3 blocks((s.width + kThreads - 1) / kThreads,
                          (s.rows + rowsEach - 1) / rowsEach);
        CUDA_CHECK(cudaSetDevice(s.device));
        updateCells<<<blocks, kThreads, 0, s.stream>>>(s, rowsEach, round);
        CUDA_CHECK(cudaGetLastError());
        CUDA_CHECK(cudaEventRecord(s.done, s.stream));
        std::swap(s.d_old, s.d_new);
    }
}

// Waits for every shard, and returns the host's clock, in milliseconds.
double waitForAll(const std::vector<Shard>& shards) {
    for (const Shard& s : shards) {
        CUDA_CHECK(cudaSetDevice(s.device));
        CUDA_CHECK(cudaStreamSynchronize(s.stream));
    }
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

// In milliseconds, one for each run.
struct Times {
    std::vector<double> withCopies, roundsOnly;
};

// Solves the problem in `parts` shards, and adds this run's times to `times`.
void solve(const Grid& start, const Grid& result, int rounds, int parts,
           int gpus, Times& times) {
    std::vector<Shard> shards(parts);
    for (int k = 0; k < parts; k++) {
        shards[k] = openShard(k % gpus, start, firstRowOf(k, parts, start),
                              firstRowOf(k + 1, parts, start));
    }

    // Rule 2: each step is queued on every device before the host waits. The
    // waits between the three steps are there only to time the rounds.
    const double began = waitForAll(shards);
    for (const Shard& s : shards) {
        queueUpload(s, start);
    }
    const double uploaded = waitForAll(shards);
    for (int round = 1; round <= rounds; round++) {
        queueRound(shards, round);
    }
    const double solved = waitForAll(shards);
    for (const Shard& s : shards) {
        queueDownload(s, result);
    }
    times.withCopies.push_back(waitForAll(shards) - began);
    times.roundsOnly.push_back(solved - uploaded);

    for (const Shard& s : shards) {
        closeShard(s);
    }
}

// ==== The check ==============================================================

// Whether two cells are the same, bit for bit. A struct can have unused bytes
// between its members, called padding, which may hold anything.
bool sameCell(Cell a, Cell b) {
#if __GNUC__ >= 11  // g++ can clear those bytes
    __builtin_clear_padding(&a);
    __builtin_clear_padding(&b);
#endif
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return memcmp(&a, &b, sizeof(Cell)) == 0;
}

// Both ran the same kernel, so they may not differ even by rounding.
void requireSame(const Grid& split, const Grid& whole, int parts) {
    for (int k = 0; k < parts; k++) {
        const int end = firstRowOf(k + 1, parts, split) * split.width;
        for (int i = firstRowOf(k, parts, split) * split.width; i < end; i++) {
            if (!sameCell(split.cells[i], whole.cells[i])) {
                printf("The split gives the value %.9g where one GPU gives "
                       "%.9g.\nFAIL: the first cell that differs is in column "
                       "%d, row %d, in shard %d\n",
                       cellValue(split.cells[i]), cellValue(whole.cells[i]),
                       i % split.width, i / split.width, k);
                exit(1);
            }
        }
    }
}

// The memory is pinned, so that every GPU can copy its part at the same time.
Grid openGrid(int width, int height) {
    Grid grid = {width, height};
    CUDA_CHECK(cudaMallocHost(&grid.cells, sizeof(Cell) * width * height));
    return grid;
}

// What the split gave. The caller frees the grid.
struct Answer {
    Grid grid;
    int parts;
    Times oneGpu = {}, split = {};
};

// In each run, solves the problem on one GPU and then split, and compares them.
Answer solveAndCheck(int width, int height, int rounds, int runs, int gpus) {
    // With only one GPU we still make two shards, and put both on it. A shard
    // needs at least as many rows as a halo, so a tiny grid gets fewer shards.
    const int wanted = std::max(gpus, 2);
    const int parts = std::min(height / std::max(kHalo, 1), wanted);
    printf("\nA grid of %d by %d, after %d round(s), in %d shard(s):\n", width,
           height, rounds, parts);

    const Grid start = openGrid(width, height);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const Place p = {x, y, width, height, 0, nullptr};
            start.cells[y * width + x] = firstCell(p);
        }
    }

    const Grid whole = openGrid(width, height);
    Answer answer = {openGrid(width, height), parts};
    for (int run = 0; run < runs; run++) {
        solve(start, whole, rounds, 1, gpus, answer.oneGpu);
        solve(start, answer.grid, rounds, parts, gpus, answer.split);
        requireSame(answer.grid, whole, parts);
    }
    CUDA_CHECK(cudaFreeHost(whole.cells));
    CUDA_CHECK(cudaFreeHost(start.cells));
    return answer;
}

// ==== The picture and the times ==============================================

struct Range {
    double least = HUGE_VAL, greatest = -HUGE_VAL;
};

// Prints the range of the grid's values, and returns it.
Range printRange(const Grid& grid) {
    Range range;
    int overflowed = 0;
    for (int i = 0; i < grid.width * grid.height; i++) {
        const double value = cellValue(grid.cells[i]);
        if (std::isfinite(value)) {
            range.least = fmin(range.least, value);
            range.greatest = fmax(range.greatest, value);
        } else {
            overflowed++;
        }
    }
    if (overflowed > 0) {
        printf("warning: %d values overflowed. They are infinite, or not a "
               "number.\n",
               overflowed);
    }
    if (range.least <= range.greatest) {
        printf("The least value is %g, and the greatest is %g.\n", range.least,
               range.greatest);
    }
    return range;
}

// A value's place in the range, from 0 for the least to 1 for the greatest.
double levelOf(double value, Range range) {
    const double level = (value - range.least) / (range.greatest - range.least);
    return std::isfinite(level) ? level : 0;  // 0 / 0 if all values are equal
}

// Draws each cell as one character, and a value that overflowed as a `?`.
void draw(const Grid& grid, Range range) {
    const char* shades = " .:-=+*#%@";
    printf("From the least to the greatest, they are drawn as \"%s\".\n",
           shades);
    for (int y = 0; y < grid.height; y++) {
        putchar('|');
        for (int x = 0; x < grid.width; x++) {
            const double value = cellValue(grid.cells[y * grid.width + x]);
            const char shade = shades[lround(9 * levelOf(value, range))];
            putchar(std::isfinite(value) ? shade : '?');
        }
        puts("|");
    }
}

void requireWritten(bool written, const char* name, int exitCode) {
    if (!written) {
        printf("FAIL: %s cannot be written: %s\n", name, strerror(errno));
        exit(exitCode);
    }
}

void requireImageName(const char* name) {
    const char* ending = strrchr(name, '.');
    if (ending == nullptr || strcmp(ending, ".pgm") != 0) {
        puts("FAIL: the image's name must end in .pgm, as plate.pgm does");
        exit(2);
    }
    FILE* file = fopen(name, "a");  // "a" does not erase an earlier image
    requireWritten(file != nullptr, name, 2);
    fclose(file);
}

// A PGM image is a short heading, and then one byte for each pixel. A value
// that overflowed is black.
void saveImage(const Grid& grid, Range range, const char* name) {
    FILE* file = fopen(name, "wb");
    requireWritten(file != nullptr, name, 3);
    fprintf(file, "P5\n%d %d\n255\n", grid.width, grid.height);
    for (int i = 0; i < grid.width * grid.height; i++) {
        putc(int(lround(255 * levelOf(cellValue(grid.cells[i]), range))), file);
    }
    requireWritten(ferror(file) == 0 && fclose(file) == 0, name, 3);
    printf("Saved as %s, with the least black and the greatest white.\n", name);
}

constexpr int kRuns = 5;  // how often the large grid is timed

double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

void printRow(const char* label, double oneGpuMs, double splitMs) {
    printf("%-16s %14.3f %12.3f %10.2f\n", label, oneGpuMs, splitMs,
           oneGpuMs / splitMs);
}

// `with copies` is the upload, the rounds and the download together.
void printTimes(const Times& oneGpu, const Times& split) {
    printf("\nmedian of %d runs   one GPU (ms)   split (ms)   speed-up\n",
           kRuns);
    printRow("with copies", median(oneGpu.withCopies),
             median(split.withCopies));
    printRow("rounds only", median(oneGpu.roundsOnly),
             median(split.roundsOnly));
}

// A whole number from 1 to `most`, or else 0.
int readCount(const char* text, double most) {
    char* end = nullptr;
    const double value = strtod(text, &end);
    const bool inRange = value >= 1 && value <= most;
    return *end == '\0' && inRange && value == floor(value) ? int(value) : 0;
}

int main(int argc, char** argv) {
    setvbuf(stdout, nullptr, _IONBF, 0);  // so that a crash loses no line
    const int cells = readCount(argc > 1 ? argv[1] : "16e6", 5e8);
    const int rounds = readCount(argc > 2 ? argv[2] : "20", 1e6);
    const char* image = argc > 3 ? argv[3] : nullptr;
    if (argc > 4 || cells == 0 || rounds == 0) {
        puts("FAIL: give the number of cells, from 1 to 5e8, and then the "
             "number of rounds,\nfrom 1 to 1e6. An image's name may follow. "
             "For example: ./starter 4e6 20 a.pgm");
        return 2;
    }
    if (image != nullptr) {
        requireImageName(image);
    }

    int gpus = 0;
    const cudaError_t counted = cudaGetDeviceCount(&gpus);
    if (counted != cudaSuccess) {
        puts("No GPU can be used. Switch one on, and try nvidia-smi.");
    }
    CUDA_CHECK(counted);
    for (int device = 0; device < gpus; device++) {
        cudaDeviceProp gpu{};
        CUDA_CHECK(cudaGetDeviceProperties(&gpu, device));
        printf("device %d: %s\n", device, gpu.name);
    }

    // The small grid is also the warm-up: a kernel's first launch is slow.
    const Answer small =
        solveAndCheck(kSmallWidth, kSmallHeight, kSmallRounds, 1, gpus);
    draw(small.grid, printRange(small.grid));
    CUDA_CHECK(cudaFreeHost(small.grid.cells));

    // Even a single shard needs as many rows as a halo.
    const int side = std::max(int(lround(sqrt(cells))), kHalo);
    const Answer large = solveAndCheck(side, side, rounds, kRuns, gpus);
    const Range range = printRange(large.grid);
    if (image != nullptr) {
        saveImage(large.grid, range, image);
    }
    printTimes(large.oneGpu, large.split);
    if (gpus == 1 || large.parts == 1) {
        puts("(only one GPU had work, so this shows nothing about scaling)");
    }
    CUDA_CHECK(cudaFreeHost(large.grid.cells));

    puts("\nPASS: on both grids, the split gives exactly what one GPU gives.\n"
         "That does not check your formula. Judge the formula by the picture.");
    return 0;
}
