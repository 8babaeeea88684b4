// The benchmark's one method of timing, and its bars. It uses the lesson's
// helpers, so it is included after multi_gpu.cu.
#pragma once

using Methods = std::vector<Method>;
using Results = std::map<string, double>;  // median ms, by name

constexpr int kRounds = 21;

// The methods take turns, starting one place later each round. A turn is one
// untimed run, then `batch` runs between two events. The untimed run leaves the
// cache as the method itself would, and lets the host get ahead of the card, so
// that Python's launch overhead does not count against a peer.
inline Results race(const string& title, const Shard& s, const Methods& methods,
                    double bytes, int batch) {
    std::map<string, Times> times;
    for (size_t round = 0; round < kRounds; round++) {
        for (size_t k = 0; k < methods.size(); k++) {
            const Method& method = methods[(round + k) % methods.size()];
            method.work(s);
            const Timing turn = runOnAll({s}, [&](const Shard& on) {
                for (int run = 0; run < batch; run++) {
                    method.work(on);
                }
            });
            times[method.name].push_back(slowest(turn)[0] / batch);
        }
    }
    Results results;
    printHeading(title + format(", n %zu", s.count));
    for (const Method& method : methods) {
        printRow(method.name, times[method.name], bytes);
        results[method.name] = median(times[method.name]);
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

struct Bars {
    int missed = 0;

    void judge(const char* what, double ratio, double low,
               double high = HUGE_VAL) {
        if (std::isnan(ratio)) {
            notRun(string("bar: ") + what, "not installed");
            return;
        }
        const bool met = ratio >= low && ratio <= high;
        missed += int(!met);
        std::printf("bar: %-41s%11.3f  against %.2f: %s\n", what, ratio, low,
                    met ? "met" : "MISSED");
    }
};
