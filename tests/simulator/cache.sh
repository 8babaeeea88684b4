# shellcheck shell=bash
# Shared by tests/simulate and tests/simulator/nvcc, which set $sim to this folder.
# Builds are kept under a hash of all that went into them, so none goes stale.
: "${sim:?}" "${CXX:=g++}"
compiler=$("$CXX" --version)

runtime_version() {
    [[ " ${SIM_MACHINE:-} " == *" runtime=13.0 "* ]] && echo 13000 || echo 12080
}

# What nvcc would define. The one pass here serves both host and device.
version=$(runtime_version)
# shellcheck disable=SC2034 # the two scripts use it
cuda_flags=(-fopenmp -DCUDART_VERSION="$version" -D__CUDACC__ -D__NVCC__
    -D__CUDACC_VER_MAJOR__=$((version / 1000)) -D__CUDACC_VER_MINOR__=$((version % 1000 / 10))
    -D__CUDA_ARCH__=750)

# Prints the path for a build of this kind, from standard input and the simulator.
cache_path() {
    local folder=${SIM_CACHE:-$sim/../../.build/sim} hash
    if ! mkdir -p "$folder" 2>/dev/null || [[ ! -w $folder ]]; then
        folder=${XDG_CACHE_HOME:-$HOME/.cache}/multi_gpu-sim
        mkdir -p "$folder"
    fi
    hash=$({
        echo "$1 $compiler"
        cat
        find "$sim" -type f -print0 | sort -z | xargs -0 cat
    } | sha256sum)
    echo "$folder/${hash:0:24}"
}

# build_once PATH COMMAND: unless PATH exists, has COMMAND write it, whole or
# not at all. A second caller waits for the first.
build_once() (
    flock 9
    if [[ ! -e $1 ]]; then
        "$2" "$1.part" 9>&-
        mv "$1.part" "$1"
    fi
) 9>"$1.lock"
