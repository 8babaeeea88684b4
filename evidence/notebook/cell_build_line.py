BUILD = "nvcc -std=c++17 -O3 -arch=sm_75"  # sm_75 runs on a T4, and on newer GPUs
