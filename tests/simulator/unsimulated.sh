# shellcheck shell=bash
# For tests/simulator/nvcc: turns a compiler's errors into one line, if they come
# of using a part of CUDA that the simulator lacks.

# Prints, for the translator to judge, the inclusion of the header that the errors
# in $1 say is missing.
missing_header() {
    sed -nE "s/^(.*):([0-9]+):[0-9]+: fatal error: '?([^':]+)(: No such file.*|' file not found)/\
# \2 \"\1\"\n# 1 \"<missing>\/include\/\3\" 1/p" "$1"
}

# Prints the line, or else the errors in $1 as they are.
explain_errors() {
    local place='^(.*):([0-9]+):[0-9]+: error: ' line
    local cuda='(cuda[A-Z]|cu[A-Z]|CU[a-z]|CUDA_|tex[123CL]|surf[123]|__[a-z]|make_cuda|atomic[A-Z]|cub::)\w*'
    local name="($cuda|texture|surface|half2?|nvcuda|thrust|cooperative_groups|erfc?invf?|normcdfinvf?)"
    local unknown='was not declared|has not been declared|does not name a type'
    local member="'(struct )?(cudaDeviceProp|cudaFuncAttributes)'"
    # CUDA 13 lacks these too (D1), so the compiler's own words are right.
    local gone='clockRate|memoryClockRate|computeMode|deviceOverlap|kernelExecTimeoutEnabled|cooperativeMultiDeviceLaunch'
    line=$(sed -nE "/'($gone)'/d
        s/$place'$name' ($unknown).*/\1:\2: \3/p
        s/$place(use of undeclared identifier|unknown type name|no template named) '$name'.*/\1:\2: \4/p
        s/$place$member has no member named '(\w+)'.*/\1:\2: \4::\5/p
        s/${place}no member named '(\w+)' in $member.*/\1:\2: \5::\3/p
        s/$place'(\w+)' (is not a member of|in namespace) 'cub'.*/\1:\2: cub::\3/p
        s/${place}no (member|template) named '(\w+)' in namespace 'cub'.*/\1:\2: cub::\4/p" "$1")
    if [[ -n $line ]]; then
        echo "simulator: ${line%%$'\n'*} is not simulated (or is misspelt)"
    else
        cat "$1"
    fi
}
