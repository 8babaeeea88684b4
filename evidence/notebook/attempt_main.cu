// The small program behind the first run and the check of your answer.
#include "beginning.cu"
#include "rules.cu"

void cudaFailed(cudaError_t error, const char* call, int line) {
    const string function(call, std::strcspn(call, "("));
    printf("FAIL: %s gave %s at line %d: %s\n", function.c_str(),
           cudaGetErrorName(error), line, cudaGetErrorString(error));
    exit(3);
}

void fail(Exit code, const string& cause, const char* advice) {
    printf("FAIL: %s.\n%s\n", cause.c_str(), advice);
    exit(int(code));
}

constexpr size_t kSmall = 1000003;

// One GPU takes two shards, so that there is a split to get right.
std::vector<int> devicesForASplit() {
    const std::vector<int> devices = visibleDevices();
    return devices.size() == 1 ? std::vector<int>{0, 0} : devices;
}

AddResult showAndAdd(const string& label, size_t n, const Shards& shards) {
    printf("n %zu, %s:\n", n, label.c_str());
    printShards(shards);
    const AddResult result = addOnEveryDevice(n, shards);
    requireGate(label, shards, result.mismatch);
    return result;
}

#ifdef EQUAL_SHARDS

void tryTheCells() {
    const Shards shards = equalShards(0, kSmall, devicesForASplit());
    addOnEveryDevice(kSmall, shards);  // the first launch loads the kernel
    const AddResult result = showAndAdd("equal shards", kSmall, shards);
    if (visibleDevices().size() == 1) {
        // No times here: a shard's time would include its wait for the other.
        puts("(there is one GPU, so it took both shards)");
    } else {
        for (size_t k = 0; k < shards.size(); k++) {
            printf("shard %zu took %.3f ms on device %d\n", k, result.ms[k],
                   shards[k].device);
        }
    }
    puts("PASS: every element is right");
}

#else

void tryTheCells() {
    const std::vector<int> devices = devicesForASplit();
    const Shards equal = equalShards(0, kSmall, devices);
    requireMatch("equal shards", addOnEveryDevice(kSmall, equal).mismatch,
                 "The add is wrong even without your answer. Undo your edit "
                 "to the cells above the exercise, and run that cell again.");

    showAndAdd("weight 0.25", kSmall, planShards(kSmall, devices, 0.25));
    puts("PASS: your shards cover the array at every weight from 0 to 1");
}

#endif

int main() {
    setvbuf(stdout, nullptr, _IONBF, 0);  // so that a crash loses no line
    tryTheCells();
}
