// The CUDA of a first course, written as a student would. The same source
// builds with nvcc against the real runtime, and against the simulator.
#include "calls.h"
#include "classics.h"
#include "flags.h"
#include "host.h"
#include "innocent.h"
#include "intrinsics.h"
#include "language.h"
#include "whole_tiles.h"
#ifdef SIMULATED_CUDA
#include "failed_calls.h"
#include "managed.h"
#include "mistakes.h"
#include "out_of_range.h"
#include "overruns.h"
#include "ownership.h"
#include "partial_search.h"
#include "silent.h"
#include "symbols.h"
#include "times.h"
#include "unset_shared.h"
#include "unwaited.h"
#endif

int main(int argc, char** argv) {
    return runCudaCases(argc, argv);
}
