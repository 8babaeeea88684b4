# shellcheck shell=bash
# For tests/simulator/nvcc: turns a compiler's errors into a short message, if they
# come of using something that the simulator lacks, or that CUDA itself lacks.

# Prints, for the translator to judge, the inclusion of the header that the errors
# in $1 say is missing.
missing_header() {
    sed -nE "s/^(.*):([0-9]+):[0-9]+: fatal error: '?([^':]+)(: No such file.*|' file not found)/\
# \2 \"\1\"\n# 1 \"<missing>\/include\/\3\" 1/p" "$1"
}

# Prints what to mend, or else the errors in $1 as they are.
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
    line=${line%%$'\n'*}
    local removed=' cudaThread(Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)$'
    local ambiguous="${place}call (of overloaded|to) '(min|max)[(']"
    if [[ $line =~ $removed ]] && (($(runtime_version) >= 13000)); then
        echo "simulator: $line was removed in CUDA 13. Use cudaDevice${BASH_REMATCH[1]/Exit/Reset}"
    elif [[ -n $line ]]; then
        echo "simulator: $line is not simulated (or is misspelt)"
    elif grep -qE "$ambiguous" "$1"; then
        grep -E "$place" "$1" # without the pages of overloads that it tried
        echo "simulator: CUDA's min and max refuse most mixed types, such as a float and an int." \
            "Give both arguments the same type, as in max(x, 0.0f)"
    else
        cat "$1"
    fi
}
