#include "transcript.h"

#include <algorithm>
#include <numeric>
#include <sstream>

const std::string kRoot = ROOT_DIR;
const std::string kChecked = BUILD_DIR "/lesson_checked";
const std::string kCuda13 = BUILD_DIR "/lesson_cuda13";
const std::string kFast = BUILD_DIR "/lesson_fast";

namespace {

// How far a time may be from what was printed, as a fraction of it.
double rounding(double ms) {
    return (ms < 0.1 ? 0.00005 : 0.0005) / ms * 1.05;
}

}  // namespace

bool Transcript::says(const std::string& words) const {
    std::string joined;
    for (const std::string& line : lines) {
        std::istringstream all(line);
        for (std::string word; all >> word;) {
            joined += word + " ";
        }
    }
    return joined.find(words) != std::string::npos;
}

size_t Transcript::find(const std::string& label, size_t from) const {
    size_t at = from;
    while (at < lines.size() && lines[at].rfind(label, 0) != 0) {
        at++;
    }
    verify(at < lines.size(), "a line begins '" + label + "'", __FILE__,
           __LINE__);
    return at;
}

std::string Transcript::after(const std::string& label, size_t from) const {
    const std::string rest = lines[find(label, from)].substr(label.size());
    return rest.substr(std::min(rest.find_first_not_of(' '), rest.size()));
}

std::vector<double> Transcript::numbers(const std::string& label,
                                        size_t from) const {
    std::istringstream words(after(label, from));
    std::vector<double> found;
    for (std::string word; words >> word;) {
        if (word[0] >= '0' && word[0] <= '9') {
            found.push_back(std::stod(word));
        }
    }
    return found;
}

Clocks Transcript::clocks(const std::string& label) const {
    return {ms(label), ms("  start to finish", find(label))};
}

std::string Transcript::prediction(int number) const {
    const std::string line = after(std::to_string(number) + ". ");
    return line.substr(line.rfind("  ") + 2);
}

std::string Transcript::bar(const std::string& label) const {
    const std::string drawing =
        lines[find(label + " |", find("Timeline"))].substr(10, 37);
    return drawing.substr(0, drawing.find_last_not_of(' ') + 1);
}

long Transcript::warnings() const {
    return std::count_if(lines.begin(), lines.end(), [](const auto& line) {
        return line.rfind("warning: ", 0) == 0;
    });
}

Outcome runCommand(const std::string& command) {
    const Outcome outcome = shell(command);
    context() = command + "\nexit " + std::to_string(outcome.code) + "\n" +
                outcome.text;
    return outcome;
}

Transcript readTranscript(const Outcome& outcome) {
    Transcript t = {outcome, {}};
    std::istringstream all(t.text);
    for (std::string line; std::getline(all, line);) {
        if (line.rfind("simulator: ", 0) != 0) {
            t.lines.push_back(line);
        }
    }
    CHECK(!t.lines.empty() && t.code <= 4);
    CHECK(t.result().rfind(t.code == 0 ? "RESULT: PASS | " : "RESULT: FAIL | ",
                           0) == 0);
    for (size_t k = 0; k + 1 < t.lines.size(); k++) {
        const std::string& line = t.lines[k];
        CHECK(std::all_of(line.begin(), line.end(),
                          [](char c) { return c >= ' ' && c <= '~'; }));
        // The simulator can overrule a pass, as it does for a leak.
        CHECK(line.rfind("RESULT", 0) != 0 || t.code == 4);
        // These hold a name or a cause, of any length.
        const bool open = line.rfind("error: ", 0) == 0 ||
                          line.rfind("RESULT", 0) == 0 ||
                          line.rfind("device ", 0) == 0;
        CHECK(open || line.size() <= 80);
    }
    return t;
}

Outcome runStrictly(const std::string& machine, const std::string& arguments,
                    const std::string& program,
                    const std::string& environment) {
    return runCommand("exec env -u CUDA_VISIBLE_DEVICES " + environment +
                      " SIM_MACHINE=" + quoted("strict=yes " + machine) + " " +
                      quoted(program) + " " + arguments);
}

Transcript run(const std::string& machine, const std::string& arguments,
               const std::string& program, const std::string& environment) {
    return readTranscript(
        runStrictly(machine, arguments, program, environment));
}

Transcript pass(const std::string& machine, const std::string& arguments,
                const std::string& program, const std::string& environment) {
    Transcript t = run(machine, arguments, program, environment);
    CHECK(t.code == 0);
    return t;
}

std::string slowerLinks(double factor, double hostGBs) {
    std::string links = std::to_string(12.6 / factor);
    for (int doubling = 0; doubling < 3; doubling++) {
        links += "," + links;
    }
    return " link=" + links + " host=" + std::to_string(hostGBs / factor);
}

void checkRate(const std::vector<double>& row, double bytes) {
    const double rate = bytes / row.at(0) / 1e6;
    CHECK_NEAR(row.at(1), rate, 0.051 + rate * rounding(row[0]));
}

void checkRatio(const std::vector<double>& row, double baselineMs) {
    const double ratio = baselineMs / row.at(0);
    CHECK_NEAR(row.at(2), ratio,
               0.0051 + ratio * (rounding(row[0]) + rounding(baselineMs)));
}

void checkSplitRows(const Transcript& t, const std::string& label,
                    const std::vector<double>& counts, Clocks baseline,
                    double bytesEach) {
    const size_t top = t.find(label);
    const double bytes =
        bytesEach * std::accumulate(counts.begin(), counts.end(), 0.0);
    double slowest = 0, sum = 0;
    for (size_t k = 0; k < counts.size(); k++) {
        const std::string name = t.lines[top + 1 + k].substr(0, 12);
        const std::vector<double> row = t.numbers(name, top + 1 + k);
        CHECK(row.size() == (counts[k] > 0 ? 3 : 0));
        if (counts[k] > 0) {
            checkRate(row, bytesEach * counts[k]);
            slowest = std::max(slowest, row[0]);
            sum += row[0];
        }
    }
    if (t.says("path: rehearsal")) {
        CHECK_NEAR(t.ms(label), sum,
                   double(1 + counts.size()) * sum * rounding(sum));
    } else {
        CHECK(t.ms(label) == slowest);
    }
    CHECK(t.find("  start to finish", top) == top + 1 + counts.size());
    CHECK(t.ms("  start to finish", top) >= t.ms(label));
    checkRate(t.numbers(label), bytes);
    checkRatio(t.numbers(label), baseline.ms);
    checkRate(t.numbers("  start to finish", top), bytes);
    checkRatio(t.numbers("  start to finish", top), baseline.wallMs);
}

std::vector<double> shardCounts(const Transcript& t) {
    std::vector<double> counts;
    double next = 0;
    while (t.has("\nshard " + std::to_string(counts.size()) + ":")) {
        const std::vector<double> shard =
            t.numbers("shard " + std::to_string(counts.size()) + ":");
        CHECK(shard.at(1) == next);
        counts.push_back(shard.at(2));
        next += shard[2];
    }
    return counts;
}
