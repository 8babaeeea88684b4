// The clocks that a program can read, on the host and in a kernel. All follow
// the virtual one.
#pragma once

namespace sim {

// The most cycles that any thread of the last kernel spent watching its clock.
double takeIdleCycles();

}  // namespace sim
