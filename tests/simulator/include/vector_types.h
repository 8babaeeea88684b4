// char1 to double4, with their make_ functions, and dim3.
#pragma once

namespace sim {

// What this host thread is running: host code, or a kernel in one of two ways.
enum class Mode { kHost, kWatching, kReplaying };
extern __thread Mode mode;

void copy16(void* to, const void* from);

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types

// A host compiler would split a 16-byte copy into smaller loads, and hide a
// misaligned address. While they are watched, these copies stay a single
// access.
#define SIM_WHOLE_COPIES(Name, byMember)                    \
    Name() = default;                                       \
    [[gnu::always_inline]] Name(const Name& o) {            \
        *this = o;                                          \
    }                                                       \
    [[gnu::always_inline]] Name& operator=(const Name& o) { \
        if (sim::mode == sim::Mode::kReplaying) {           \
            (byMember);                                     \
        } else {                                            \
            sim::copy16(this, &o);                          \
        }                                                   \
        return *this;                                       \
    }

#define SIM_PLAIN2(Name, T)              \
    struct alignas(2 * sizeof(T)) Name { \
        T x, y;                          \
    };
#define SIM_PLAIN4(Name, T)                                   \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Name { \
        T x, y, z, w;                                         \
    };
#define SIM_WHOLE2(Name, T)                          \
    struct alignas(16) Name {                        \
        SIM_WHOLE_COPIES(Name, (x = o.x, y = o.y))   \
        constexpr Name(T a, T b = 0) : x(a), y(b) {} \
        T x, y;                                      \
    };
#define SIM_WHOLE4(Name, T)                                          \
    struct alignas(16) Name {                                        \
        SIM_WHOLE_COPIES(Name, (x = o.x, y = o.y, z = o.z, w = o.w)) \
        constexpr Name(T a, T b = 0, T c = 0, T d = 0)               \
            : x(a), y(b), z(c), w(d) {}                              \
        T x, y, z, w;                                                \
    };

#define SIM_VECTORS(stem, T, TWO, FOUR)                 \
    struct stem##1 {                                    \
        T x;                                            \
    };                                                  \
    TWO(stem##2, T)                                     \
    struct stem##3 {                                    \
        T x, y, z;                                      \
    };                                                  \
    FOUR(stem##4, T)                                    \
    inline stem##1 make_##stem##1(T x) {                \
        return {x};                                     \
    }                                                   \
    inline stem##2 make_##stem##2(T x, T y) {           \
        return {x, y};                                  \
    }                                                   \
    inline stem##3 make_##stem##3(T x, T y, T z) {      \
        return {x, y, z};                               \
    }                                                   \
    inline stem##4 make_##stem##4(T x, T y, T z, T w) { \
        return {x, y, z, w};                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

SIM_VECTORS(char, signed char, SIM_PLAIN2, SIM_PLAIN4)
SIM_VECTORS(uchar, unsigned char, SIM_PLAIN2, SIM_PLAIN4)
SIM_VECTORS(short, short, SIM_PLAIN2, SIM_PLAIN4)
SIM_VECTORS(ushort, unsigned short, SIM_PLAIN2, SIM_PLAIN4)
SIM_VECTORS(int, int, SIM_PLAIN2, SIM_WHOLE4)
SIM_VECTORS(uint, unsigned, SIM_PLAIN2, SIM_WHOLE4)
SIM_VECTORS(float, float, SIM_PLAIN2, SIM_WHOLE4)
SIM_VECTORS(long, long, SIM_WHOLE2, SIM_PLAIN4)
SIM_VECTORS(ulong, unsigned long, SIM_WHOLE2, SIM_PLAIN4)
SIM_VECTORS(longlong, long long, SIM_WHOLE2, SIM_PLAIN4)
SIM_VECTORS(ulonglong, unsigned long long, SIM_WHOLE2, SIM_PLAIN4)
SIM_VECTORS(double, double, SIM_WHOLE2, SIM_PLAIN4)

struct dim3 {
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
    unsigned x, y, z;
};
