// The tests in this folder run the built lesson as a user would, and read what
// it prints.
#include "../support/check.h"

int main(int argc, char** argv) {
    for (const char* name :
         {"SIM_MACHINE", "SIM_SOURCE", "CUDA_LAUNCH_BLOCKING"}) {
        unsetenv(name);
    }
    return runCases(argc, argv);
}
