# Makes a hidden folder for the notebook's own files, and names your GPUs.
import os
import subprocess
import time
from pathlib import Path

PROGRAM = r"""#include <cstdio>
int main() {
    int count = 0;
    cudaGetDeviceCount(&count);
    for (int device = 0; device < count; device++) {
        cudaDeviceProp gpu{};
        cudaGetDeviceProperties(&gpu, device);
        printf("GPU %d: %s\n", device, gpu.name);
    }
}"""
ADVICE = """\
No GPU can be used, so the notebook has stopped. Switch on the GPU:
  on Kaggle: Settings, Accelerator, GPU T4 x2
  on Colab: Runtime, Change runtime type, T4 GPU
  on your own machine: check that nvcc and nvidia-smi work
Then choose Run all again."""


class NoGpu(Exception):
    """An error ends Run all. This one is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return ADVICE.splitlines()


hidden = Path(".multi_gpu").resolve()
hidden.mkdir(exist_ok=True)

# A host may run the later cells even after an error. If there is no real nvcc, they
# find this one, which only gives the advice.
(hidden / "nvcc").write_text(f"#!/bin/sh\necho '{ADVICE}'\nexit 1\n")
(hidden / "nvcc").chmod(0o755)
(hidden / "no_gpu.txt").write_text(ADVICE)
os.environ["PATH"] += f":/usr/local/cuda/bin:{hidden}"

(hidden / "gpus.cu").write_text(PROGRAM)
command = "nvcc -o gpus gpus.cu && ./gpus"
gpus = subprocess.run(command, shell=True, cwd=hidden, capture_output=True, text=True)
if not gpus.stdout.startswith("GPU"):
    time.sleep(3)  # an error drops only those cells that have already been sent
    raise NoGpu(ADVICE)
print(gpus.stdout, end="")
