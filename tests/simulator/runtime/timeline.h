// Queued work, and the virtual clock that runs it. Nothing runs until the host
// waits, and even finished work counts as unfinished until the host has seen it
// finish.
#pragma once

#include <climits>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "links.h"

namespace sim {

struct Op;
using OpPtr = std::shared_ptr<Op>;

// A copy, a kernel, or a mark in a stream. Times are in milliseconds.
struct Op {
    std::string what;
    std::vector<OpPtr> after;    // all that must finish first
    std::optional<Lane> engine;  // a copy engine, which takes one op at a time
    double latency = 0;          // spent before its flows begin
    std::vector<Flow> flows;
    std::function<void(const OpPtr&)> onStart;  // may add flows
    std::function<void()> onFinish, onSeen;

    long stream = 0;
    long serial = 0;               // its place in the order of submission
    std::map<long, long> follows;  // by stream, the last serial that it follows
    long seenAt = LONG_MAX;  // the first serial submitted after it was seen
    double submitted = 0, finished = -1;

    bool seen() const { return seenAt != LONG_MAX; }
    bool done() const { return finished >= 0; }
};

double hostTime();
void spendHostTime(double ms);

void submit(const OpPtr& op);

// Holds the host until the op is done, without telling it so.
void holdHostFor(const OpPtr& op);
void holdHostForAll();

// Holds the host, which then knows that the op and all before it are done.
void waitFor(const OpPtr& op);

// Whether the op is done by the host's time, or within `patience` more, which
// the host then spends. If so, the host has seen it.
bool poll(const OpPtr& op, double patience);

// Runs the work that is due by the host's time, without telling the host.
void catchUp();

// Whether the program's own waits put `first` before `second`.
bool ordered(const Op& first, const Op& second);

// Whether everything queued now or later is sure to follow this op.
bool settled(const Op& op);

// How many ops the host has not yet seen finish.
extern long unseenOps;

}  // namespace sim
