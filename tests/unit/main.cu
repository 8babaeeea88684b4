// Tests that call the lesson's functions. They are headers of one program,
// since the source that they include can be compiled only once into it.
#include "figures.h"
#include "parser.h"
#include "shards.h"
#include "tuned.h"

int main(int argc, char** argv) {
    unsetenv("SIM_MACHINE");
    unsetenv("CUDA_VISIBLE_DEVICES");
    return runCases(argc, argv);
}
