// Runs a command if this machine has exactly one GPU, and otherwise tells ctest
// to skip it. With none there is nothing to show, and with two there is no
// need.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
    int count = 0;
    if (argc < 2) {
        std::puts("usage: if_one_gpu COMMAND [ARGUMENTS]");
        return 2;
    }
    if (cudaGetDeviceCount(&count) != cudaSuccess || count != 1) {
        std::printf("skipping: two contexts need exactly one GPU, not %d\n",
                    count);
        return 77;
    }
    execv(argv[1], argv + 1);
    std::perror(argv[1]);
    return 1;
}
