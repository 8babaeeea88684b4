void cudaFailed(cudaError_t error, const char* call, int line) {
    std::printf("FAIL: %s, at line %d: %s\n", cudaGetErrorString(error), line,
                call);
    std::exit(3);
}

// Every visible GPU. If there is only one, it takes two shards.
std::vector<int> atLeastTwo() {
    const std::vector<int> devices = visibleDevices();
    return devices.size() > 1 ? devices : std::vector<int>{0, 0};
}

void exitIfWrong(const Mismatch& m) {
    if (m.wrong == 0) {
        return;
    }
    std::printf("FAIL: %zu wrong, first at index %zu: ", m.wrong, m.index);
    if (m.got == kSentinel) {
        std::printf("never written\n");
    } else {
        std::printf("got %g, want %g\n", m.got, m.want);
    }
    std::exit(1);
}

int main() {
    const size_t n = 16777827;  // odd, so the two shards differ by one
    const std::vector<Shard> shards = equalShards(0, n, atLeastTwo());
    const AddResult result = addOnEveryDevice(n, shards);

    for (size_t k = 0; k < shards.size(); k++) {
        const Shard& s = shards[k];
        cudaDeviceProp card{};
        CUDA_CHECK(cudaGetDeviceProperties(&card, s.device));
        std::printf("shard %zu on device %d (%s): ", k, s.device, card.name);
        std::printf("begin %zu, count %zu, %.1f ms\n", s.begin, s.count,
                    result.ms[k]);
    }
    if (shards[0].device == shards[1].device) {
        std::printf("(one GPU ran both shards: these are not two-GPU times)\n");
    }
    exitIfWrong(result.mismatch);
    std::printf("PASS: all %zu elements are right\n", n);
}
