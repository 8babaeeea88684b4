# Names your GPUs, or says why none can be used.
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

# It prints nothing if there is no driver or no GPU.
PROGRAM = r"""#include <cstdio>
int main() {
    int count = 0, driver = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    if (error != cudaSuccess && error != cudaErrorNoDevice && driver > 0) {
        puts(cudaGetErrorString(error));
    }
    for (int device = 0; device < count; device++) {
        cudaDeviceProp gpu{};
        cudaGetDeviceProperties(&gpu, device);
        printf("GPU %d: %s\n", device, gpu.name);
    }
}"""
SWITCH_ON = """\
Switch on the GPU:
  on Kaggle: Settings, Accelerator, GPU T4 x2
  on Colab: Runtime, Change runtime type, T4 GPU
  on your own machine: check that nvcc and nvidia-smi work"""
ADVICE = """\
No GPU can be used, so the notebook has stopped. {}
Run all erases any hand-in on this page. If yours is still here, download a copy
of the notebook now. If it has gone, do not save over your last copy.
When a GPU can be used, choose Run all again."""


class NoGpu(Exception):
    """An error ends Run all. This one is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def ask_for_gpus() -> str:
    """The GPUs' names, or the error from nvcc or CUDA, or nothing."""
    if not shutil.which("nvcc"):
        return ""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        Path(folder, "gpus.cu").write_text(PROGRAM)
        build = "nvcc -o gpus gpus.cu >log 2>&1 || { tail log; exit; }"
        return subprocess.getoutput(f"cd {folder}; {build}; ./gpus")


os.environ["PATH"] += ":/usr/local/cuda/bin"
said, advice = ask_for_gpus(), ""
if not said.startswith("GPU"):
    advice = ADVICE.format(f"The cause:\n\n{said}\n" if said else SWITCH_ON)

# A host may run the later cells even after an error. They repeat this advice.
Path(".multi_gpu-no_gpu.txt").write_text(advice, encoding="utf-8")
if advice:
    time.sleep(3)  # an error drops only those cells that have already been sent
    raise NoGpu(advice)
print(said)
