// Tests that call the lesson's functions. They are headers of one program,
// since the source that they include can be compiled only once into it.
#include "checking.h"
#include "errors.h"
#include "machine.h"
#include "parser.h"
#include "predictions.h"
#include "search.h"
#include "shards.h"
#include "statistics.h"
#include "tuned.h"

int main(int argc, char** argv) {
    setenv("SIM_MACHINE", "strict=yes", 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    return runCases(argc, argv);
}
