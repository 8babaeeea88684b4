// The benchmark's one method of timing, and its bars. It uses the lesson's
// helpers, so it is included after multi_gpu.cu.
#pragma once

#include <map>
#include <set>

struct Contender {
    string name;
    Task task;
};
using Contenders = std::vector<Contender>;
using Results = std::map<string, double>;  // median ms, by name

constexpr int kRounds = 21;

// The contenders take turns, starting one place later each round. A turn is one
// untimed run, then `batch` runs between two events. The untimed run leaves the
// cache as the contender itself would, and lets the host get ahead of the card,
// so that Python's launch overhead does not count against a peer.
inline Results race(const string& title, const Contenders& contenders,
                    double bytesEach, int batch) {
    std::map<string, Times> times;
    for (size_t round = 0; round < kRounds; round++) {
        for (size_t k = 0; k < contenders.size(); k++) {
            const Contender& each = contenders[(round + k) % contenders.size()];
            const Task& task = each.task;
            const auto work = [&](size_t count) {
                for (int run = 0; run < batch; run++) {
                    task.queueWork(count);
                }
            };
            task.queueWork(task.count);
            runOnAll({{task.lane, task.count, work}});
            times[each.name].push_back(
                msBetween(task.lane.device, task.lane.start, task.lane.stop) /
                batch);
        }
    }
    Results results;
    const size_t n = contenders[0].task.count;
    printHeading(title + format(", n %zu", n));
    for (const Contender& each : contenders) {
        printFigures(each.name, times[each.name], bytesEach * double(n));
        results[each.name] = median(times[each.name]);
    }
    return results;
}

// The best time among those of these names that ran, or NaN if none did.
inline double fastest(const Results& results, const std::set<string>& names) {
    double best = NAN;
    for (const auto& [name, ms] : results) {
        best = names.count(name) > 0 ? std::fmin(best, ms) : best;
    }
    return best;
}

struct SpeedBars {
    int missed = 0;

    void judge(const char* what, double ratio, double least) {
        if (std::isnan(ratio)) {
            printNotRun(string("bar: ") + what, "not installed");
            return;
        }
        const bool met = ratio >= least;
        missed += int(!met);
        say("bar: %-41s%11.3f  against %.2f: %s", what, ratio, least,
            met ? "met" : "MISSED");
    }
};
