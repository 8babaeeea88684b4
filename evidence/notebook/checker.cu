// Takes the place of the small program's main, and tests your createShards by
// the same rules as the whole program.

struct Attempt {
    size_t n = 0;
    std::vector<int> devices;
    std::optional<double> weight;
    std::vector<Shard> shards = {};
};

void printAttempt(const Attempt& a) {
    std::printf("With n = %zu and ", a.n);
    if (a.weight.has_value()) {
        std::printf("w = %g, you made:\n", *a.weight);
    } else {
        std::printf("no weight, you made:\n");
    }
    for (size_t k = 0; k < a.shards.size(); k++) {
        const Shard& s = a.shards[k];
        std::printf("  shard %zu on device %d: begin %zu, count %zu\n", k,
                    s.device, s.begin, s.count);
    }
}

void require(bool ok, const Attempt& a, const char* fault) {
    if (!ok) {
        printAttempt(a);
        std::printf("FAIL: %s\n", fault);
        std::exit(1);
    }
}

Attempt attempt(size_t n, const std::vector<int>& devices,
                std::optional<double> weight) {
    Attempt a = {n, devices, weight};
    try {
        a.shards = createShards(n, devices, weight);
    } catch (...) {
        require(false, a, "createShards threw an exception");
    }
    bool inOrder = a.shards.size() == devices.size();
    for (size_t k = 0; inOrder && k < devices.size(); k++) {
        inOrder = a.shards[k].device == devices[k];
    }
    require(inOrder, a, "each device must get one shard, in order");
    return a;
}

// No add may run until this has passed: it would write outside the array.
void checkRanges(const Attempt& a) {
    for (const Shard& s : a.shards) {
        require(s.begin <= a.n && s.count <= a.n - s.begin, a,
                "a shard runs past the end of the array");
    }
    for (size_t k = 0; k < a.shards.size(); k++) {
        for (size_t j = 0; j < k; j++) {
            const Shard &x = a.shards[j], &y = a.shards[k];
            const size_t end = std::min(x.begin + x.count, y.begin + y.count);
            require(std::max(x.begin, y.begin) >= end, a,
                    "two shards overlap. Where should shard 1 begin?");
        }
    }
}

// Each boundary between two shards may move to a multiple of up to 4096.
void checkShares(const Attempt& a) {
    const double n = double(a.n), others = double(a.shards.size() - 1);
    const double tolerance = std::max(1 + n / 1000, 4096 * others);
    const double first = a.weight.value_or(1 / (others + 1)) * n;
    const double error = std::abs(double(a.shards[0].count) - first);
    require(!a.weight.has_value() || error <= tolerance, a,
            "shard 0 missed the weight: its count should be near w * n");
    for (size_t k = 0; k < a.shards.size(); k++) {
        const double share = k == 0 ? first : (n - first) / others;
        require(a.shards[k].count > 0 || share <= tolerance, a,
                "a shard was left with no elements");
    }
}

void checkOnTheGpu(const Attempt& a) {
    const Mismatch mismatch = addOnEveryDevice(a.n, a.shards).mismatch;
    if (mismatch.wrong > 0) {
        printAttempt(a);
        exitIfWrong(mismatch);
    }
}

// An add takes time, so this runs one only to show what a gap does.
Attempt check(const Attempt& a) {
    checkRanges(a);
    checkShares(a);
    size_t total = 0;
    for (const Shard& s : a.shards) {
        total += s.count;
    }
    if (total < a.n) {
        checkOnTheGpu(a);
    }
    return a;
}

int main() {
    constexpr size_t kSmall = 1000003, kLarge = 16777827;
    const std::vector<int> devices = atLeastTwo();
    const std::vector<Shard> equal = equalShards(0, kSmall, devices);
    if (addOnEveryDevice(kSmall, equal).mismatch.wrong > 0) {
        std::printf("FAIL: the add is wrong even without your answer. Undo "
                    "your edits in part 1, and run its cells again.\n");
        return 1;
    }

    const Attempt low = attempt(kSmall, devices, 0.25);
    const Attempt high = attempt(kSmall, devices, 0.75);
    require(low.shards[0].count != high.shards[0].count, low,
            "the weight was ignored, so the exercise is not done yet");
    checkOnTheGpu(check(low));
    checkOnTheGpu(check(high));

    for (const size_t n : {kSmall, kLarge}) {
        check(attempt(n, devices, std::nullopt));
        check(attempt(n, {devices[0]}, std::nullopt));
        for (int hundredths = 0; hundredths <= 100; hundredths++) {
            check(attempt(n, devices, hundredths / 100.0));
        }
    }
    printAttempt(low);
    std::printf("PASS: your shards cover the array at every weight\n");
}
