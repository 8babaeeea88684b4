// What CUDA adds to <math.h>. The fast intrinsics are exact here, so the last
// digits of a result can differ from a GPU's.
#pragma once

#include <math.h>

#include <type_traits>

namespace sim {

// A GPU's conversions saturate. They take a float's NaN to 0, and a double's to
// the lowest value.
template <class Whole, class Real>
Whole saturate(Real x, double low, double high) {
    if (__builtin_isnan(x)) {
        return Whole(std::is_same_v<Real, float> ? 0 : low);
    }
    return Whole(fmin(fmax(double(x), low), high));
}

// Like fmin and fmax, these pass over a NaN.
template <class T>
T lesser(T a, T b) {
    return b < a || __builtin_isnan(double(a)) ? b : a;
}
template <class T>
T greater(T a, T b) {
    return b > a || __builtin_isnan(double(a)) ? b : a;
}

}  // namespace sim

// CUDA's overloads and no others, so that a call such as max(1.5F, 0) is
// ambiguous here too.
#define SIM_MIN_MAX(Result, A, B)          \
    inline Result min(A a, B b) {          \
        return sim::lesser<Result>(a, b);  \
    }                                      \
    inline Result max(A a, B b) {          \
        return sim::greater<Result>(a, b); \
    }
#define SIM_MIN_MAX_OF_PAIR(Lower, Higher) \
    SIM_MIN_MAX(Lower, Lower, Lower)       \
    SIM_MIN_MAX(Higher, Lower, Higher)     \
    SIM_MIN_MAX(Higher, Higher, Lower)     \
    SIM_MIN_MAX(Higher, Higher, Higher)
SIM_MIN_MAX_OF_PAIR(int, unsigned)
SIM_MIN_MAX_OF_PAIR(long, unsigned long)
SIM_MIN_MAX_OF_PAIR(long long, unsigned long long)
SIM_MIN_MAX_OF_PAIR(float, double)

inline unsigned umin(unsigned a, unsigned b) {
    return min(a, b);
}
inline unsigned umax(unsigned a, unsigned b) {
    return max(a, b);
}
inline long long llmin(long long a, long long b) {
    return min(a, b);
}
inline long long llmax(long long a, long long b) {
    return max(a, b);
}

// Newer C libraries have these themselves.
#define SIM_BOTH_PRECISIONS(name, formula) \
    inline double name(double x) {         \
        return formula;                    \
    }                                      \
    inline float name##f(float x) {        \
        return float(name(double(x)));     \
    }
#if !__GLIBC_PREREQ(2, 41)
SIM_BOTH_PRECISIONS(sinpi, sin(M_PI* fmod(x, 2)))
SIM_BOTH_PRECISIONS(cospi, cos(M_PI* fmod(x, 2)))
#endif
#if !__GLIBC_PREREQ(2, 42)
SIM_BOTH_PRECISIONS(rsqrt, 1 / sqrt(x))
#endif
SIM_BOTH_PRECISIONS(rcbrt, 1 / cbrt(x))
SIM_BOTH_PRECISIONS(normcdf, erfc(-x / M_SQRT2) / 2)

inline void sincospi(double x, double* s, double* c) {
    *s = sinpi(x);
    *c = cospi(x);
}
inline void sincospif(float x, float* s, float* c) {
    *s = sinpif(x);
    *c = cospif(x);
}
inline double rhypot(double x, double y) {
    return 1 / hypot(x, y);
}
inline float rhypotf(float x, float y) {
    return 1 / hypotf(x, y);
}
inline double norm3d(double x, double y, double z) {
    return hypot(hypot(x, y), z);
}
inline float norm3df(float x, float y, float z) {
    return float(norm3d(x, y, z));
}
inline float rnorm3df(float x, float y, float z) {
    return 1 / norm3df(x, y, z);
}
inline float fdividef(float x, float y) {
    return x / y;
}

// Macros, because the C library declares these names and does not define them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

inline float __fdividef(float x, float y) {
    return x / y;
}
inline float __saturatef(float x) {
    return fminf(fmaxf(x, 0), 1);
}
inline float __fadd_rn(float x, float y) {
    return x + y;
}
inline float __fsub_rn(float x, float y) {
    return x - y;
}
inline float __fmul_rn(float x, float y) {
    return x * y;
}
inline float __fdiv_rn(float x, float y) {
    return x / y;
}
inline float __fmaf_rn(float x, float y, float z) {
    return fmaf(x, y, z);
}
inline float __frcp_rn(float x) {
    return 1 / x;
}
inline float __fsqrt_rn(float x) {
    return sqrtf(x);
}
inline float __frsqrt_rn(float x) {
    return rsqrtf(x);
}
inline double __dadd_rn(double x, double y) {
    return x + y;
}
inline double __dsub_rn(double x, double y) {
    return x - y;
}
inline double __dmul_rn(double x, double y) {
    return x * y;
}
inline double __ddiv_rn(double x, double y) {
    return x / y;
}
inline double __fma_rn(double x, double y, double z) {
    return fma(x, y, z);
}
inline double __dsqrt_rn(double x) {
    return sqrt(x);
}
inline float __int2float_rn(int x) {
    return float(x);
}
inline float __uint2float_rn(unsigned x) {
    return float(x);
}
inline double __int2double_rn(int x) {
    return x;
}
inline float __double2float_rn(double x) {
    return float(x);
}

#define SIM_TO_WHOLE(mode, round)                                    \
    inline int __double2int_##mode(double x) {                       \
        return sim::saturate<int>(round(x), -0x1p31, 0x1p31 - 1);    \
    }                                                                \
    inline int __float2int_##mode(float x) {                         \
        return sim::saturate<int>(round##f(x), -0x1p31, 0x1p31 - 1); \
    }                                                                \
    inline unsigned __float2uint_##mode(float x) {                   \
        return sim::saturate<unsigned>(round##f(x), 0, 0x1p32 - 1);  \
    }
SIM_TO_WHOLE(rn, rint)
SIM_TO_WHOLE(rz, trunc)
SIM_TO_WHOLE(ru, ceil)
SIM_TO_WHOLE(rd, floor)
