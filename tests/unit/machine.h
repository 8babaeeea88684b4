// What the lesson finds out about its machine.
#pragma once

#include "lesson.h"

TEST(anUnlistedCapabilityHasUnknownCores) {
    cudaDeviceProp card{};
    card.major = 13;
    CHECK(coresText(coresPerSm(card)) == "unknown");
}

// The room that these files describe. `list` stands for /proc/self/cgroup.
inline double roomWith(const string& list,
                       const std::map<string, string>& files) {
    string root = "/tmp/multi_gpu-XXXXXX";
    CHECK(mkdtemp(root.data()) != nullptr);
    string script = "cd " + root + "; printf " + quoted(list) + " >list";
    for (const auto& [path, text] : files) {
        script += "; mkdir -p $(dirname " + path + "); printf " + quoted(text) +
                  " >" + path;
    }
    CHECK(shell(script).code == 0);
    const double room = containerRoom((root + "/list").c_str(), root);
    shell("rm -r " + root);
    return room;
}

TEST(aContainersLimitIsReadFromCgroupV2) {
    CHECK(roomWith("0::/\n", {{"memory.max", "max\n"}}) == HUGE_VAL);
    CHECK(roomWith("0::/\n",
                   {{"memory.max", "1000\n"},
                    {"memory.current", "900\n"},
                    {"memory.stat",
                     "anon 5\ninactive_file 200\nactive_file 30\n"}}) == 330);
    // The tightest limit may be an ancestor's.
    CHECK(roomWith("0::/a/b\n", {{"a/b/memory.max", "800\n"},
                                 {"a/memory.max", "1000\n"},
                                 {"a/memory.current", "700\n"}}) == 300);
    CHECK(roomWith("0::/a/b\n", {{"a/b/memory.max", "80\n"}}) == 80);
}

TEST(aContainersLimitIsReadFromCgroupV1) {
    // A container sees its own folder as the root, whatever its path says.
    CHECK(roomWith("5:cpu,cpuacct:/x\n4:memory:/docker/abc\n0::/\n",
                   {{"memory/memory.limit_in_bytes", "1000\n"},
                    {"memory/memory.usage_in_bytes", "400\n"},
                    {"memory/memory.stat",
                     "inactive_file 1\ntotal_inactive_file 50\n"}}) == 650);
    CHECK(containerRoom("/no/such/file", "/") == HUGE_VAL);
}
