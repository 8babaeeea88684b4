// Runs a build of the lesson, and reads its transcript.
#pragma once

#include <string>
#include <vector>

#include "../support/check.h"

// A row's time by its devices' events, and by the host's clock.
struct Clocks {
    double ms, wallMs;
};

struct Transcript : Outcome {
    std::vector<std::string> lines;

    // Whether these words appear, wherever the lines were wrapped.
    bool says(const std::string& words) const;
    // The index of the first line from `from` on that begins so. It must exist.
    size_t find(const std::string& label, size_t from = 0) const;
    // What follows the label on that line, and the numbers in that.
    std::string after(const std::string& label, size_t from = 0) const;
    std::vector<double> numbers(const std::string& label,
                                size_t from = 0) const;
    double ms(const std::string& label, size_t from = 0) const {
        return numbers(label, from).at(0);
    }
    Clocks clocks(const std::string& label) const;
    std::string prediction(int number) const;
    // A bar of the timeline, with the spaces before it but none after.
    std::string bar(const std::string& label) const;
    long warnings() const;
    const std::string& result() const { return lines.back(); }
};

// The builds that CMake makes. kChecked has the sanitizers and gcov.
extern const std::string kRoot, kChecked, kCuda13, kFast;

// A check that fails afterwards shows the command, and what it printed.
Outcome runCommand(const std::string& command);

// Checks that the run ends on one RESULT line that agrees with its exit code,
// and that all before it is ASCII, with its tables and prose in 80 columns.
Transcript readTranscript(const Outcome& outcome);

// On a strict machine. `arguments` and `environment` are shell words.
// The first is for a program that has no RESULT line.
Outcome runStrictly(const std::string& machine, const std::string& arguments,
                    const std::string& program,
                    const std::string& environment = "");
Transcript run(const std::string& machine, const std::string& arguments,
               const std::string& program = kChecked,
               const std::string& environment = "");
Transcript pass(const std::string& machine, const std::string& arguments,
                const std::string& program = kChecked,
                const std::string& environment = "");

// Keys that make the links of up to eight T4s so many times slower. An array
// that much smaller then takes as long to copy, and is quicker to simulate.
std::string slowerLinks(double factor, double hostGBs = 20);

// Checks the arithmetic of a split row and of the rows under it.
void checkSplitRows(const Transcript& t, const std::string& label,
                    const std::vector<double>& counts, Clocks baseline,
                    double bytesEach = 12);
void checkRate(const std::vector<double>& row, double bytes);
void checkRatio(const std::vector<double>& row, double baselineMs);

// The counts on the `shard K:` lines.
std::vector<double> shardCounts(const Transcript& t);
