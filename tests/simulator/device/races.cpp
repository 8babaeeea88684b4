// Threads run in turns: from their start or a meeting, to the next or their
// end. A turn's accesses are judged when it ends, by the values that it left.
// That shows a store which changed nothing, as when many threads set one flag.
// It also shows the store of `x[i] += 1`, which g++ reports as a load alone.
//
// Values can mislead both ways. A tile of shared memory that is loaded again
// too soon changes nothing if the input is constant, so there it is the source
// that counts. And a search that tests cells and marks them changes what other
// threads read, but may be right whichever value they see: see flags.h.
#include "races.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

#include "../runtime/machine.h"
#include "../runtime/runtime.h"
#include "allowance.h"
#include "flags.h"

// The linker defines this.
extern "C" char __executable_start[];

namespace sim {

bool seekingRaces = false;

namespace {

constexpr size_t kLongestTurn = 1 << 16;

struct Visit {
    uint32_t code;  // from the start of the program
    uint32_t turn;  // 0 if there has been none
    uint32_t block;
    uint16_t thread;
    bool matters;  // whether a plain read could tell that it happened
};

// The history of an aligned word, or of a byte that is used by itself.
struct Cell {
    Visit read, write, atomic;
    uint32_t storedIn;  // the last turn with a store that the compiler reported
    uint32_t source;    // of the last store
    Origin changedBy;
};

struct Page {
    uintptr_t key;
    Page* next;  // in its bucket
    Cell cells[kCellsPerPage];
};

struct Step {
    Cell* cell;
    Allocation* allocation;
    Access access;
    uint32_t part;  // how far into the whole access the cell begins
    uint32_t before;
    uint32_t source;  // the last place that its turn read, or 0
};

// Two accesses to one cell that nothing orders.
struct Race {
    const Allocation* allocation;
    uintptr_t at;
    Visit first, second;
    const char *did, *does;
};

// A race of a read and a store, which may turn out to be a flag's.
struct Suspect {
    Race race;
    uint32_t read;
    Origin store;
};

struct Search {
    std::string kernel;
    ThreadLoop loop = nullptr;
    Allowance allowance;
    size_t pages = 0;         // of the pool, that are in use
    std::vector<Step> steps;  // of this turn
    uint32_t turn = 1, block = 0;
    uint16_t thread = 0;
    // The first turns after: a barrier, a handover, and each thread's last
    // meeting with its warp.
    uint32_t barrier = 0, handover = 0, meetings[1024] = {};
    bool fenced = false;
    uint32_t lastRead[2] = {};  // this turn's last two places, the newer first
    std::vector<Suspect> suspects;  // one for each pair of instructions
};

Search& search() {
    static Search& theSearch = *new Search;
    return theSearch;
}

uint32_t codeOf(const Step& step) {
    return uint32_t(step.access.code - uintptr_t(__executable_start));
}

Visit visitOf(const Search& s, const Step& step, bool matters) {
    return {codeOf(step), s.turn, s.block, s.thread, matters};
}

bool unordered(const Search& s, const Visit& earlier, const Allocation& a) {
    if (earlier.turn == 0 || earlier.turn < s.handover) {
        return false;
    }
    if (earlier.block != s.block) {
        return a.space != Space::kShared;
    }
    const bool met = earlier.thread / 32 == s.thread / 32 &&
                     earlier.turn < std::min(s.meetings[earlier.thread],
                                             s.meetings[s.thread]);
    return earlier.thread != s.thread && earlier.turn >= s.barrier && !met;
}

std::string nameOf(const char* noun, size_t number, dim3 size) {
    const uint3 i = indexOf(number, size);
    return size.z > 1   ? text("%s (%u,%u,%u)", noun, i.x, i.y, i.z)
           : size.y > 1 ? text("%s (%u,%u)", noun, i.x, i.y)
                        : text("%s %u", noun, i.x);
}

std::string describe(const Visit& v, const char* verb) {
    return nameOf("thread", v.thread, blockDim) + " of " +
           nameOf("block", v.block, gridDim) + " " + verb + " at " +
           sourceOf({uintptr_t(__executable_start) + v.code});
}

std::string describe(const Race& r) {
    return describe(r.first, r.did) + ", and " + describe(r.second, r.does) +
           text(", both at byte %zu of ", size_t(r.at - r.allocation->begin)) +
           r.allocation->describe();
}

[[noreturn]] void stopAt(const Search& s, const Race& r) {
    const char* cure = r.first.block != r.second.block
                           ? "or two launches: no barrier orders two blocks"
                       : r.first.thread / 32 != r.second.thread / 32
                           ? "or __syncthreads() between them"
                           : "or __syncthreads() or __syncwarp() between them";
    stop("L7", "a race in " + s.kernel + ": " + describe(r) +
                   ". Use an atomic, " + cure);
}

bool races(const Search& s, const Step& step, const Visit& earlier) {
    return unordered(s, earlier, *step.allocation);
}

Race raceOf(const Search& s, const Step& step, const Visit& earlier,
            const char* did, const char* does) {
    return {step.allocation,
            step.access.at,
            earlier,
            visitOf(s, step, true),
            did,
            does};
}

void requireOrder(const Search& s, const Step& step, const Visit& earlier,
                  const char* did, const char* does) {
    if (races(s, step, earlier)) {
        stopAt(s, raceOf(s, step, earlier, did, does));
    }
}

// Only the end of the launch can show that it is a flag.
void suspect(Search& s, const Race& race, uint32_t read, Origin store) {
    if (race.allocation->space == Space::kShared || !marksFor(store, read)) {
        stopAt(s, race);
    }
    const auto same = [&](const Suspect& each) {
        return each.read == read && each.store.code == store.code &&
               each.store.part == store.part;
    };
    if (std::none_of(s.suspects.begin(), s.suspects.end(), same)) {
        s.suspects.push_back({race, read, store});
    }
}

void judgeSuspects(const Search& s) {
    static auto& warnedOf = *new std::set<ThreadLoop>;
    for (const auto& [race, read, store] : s.suspects) {
        if (!marksFor(store, read) || !isTest(read)) {
            stopAt(s, race);
        }
    }
    if (!s.suspects.empty() && warnedOf.insert(s.loop).second) {
        caution("L7",
                "threads test a cell and then set it, in " + s.kernel + ": " +
                    describe(s.suspects[0].race) +
                    ". On a GPU, several threads can pass the test at once. "
                    "That is harmless for a visited flag, where all would do "
                    "the same. For anything else it is a race: use atomicCAS "
                    "or atomicExch, so that only one thread passes");
    }
}

uint32_t valueAt(const Access& access) {
    uint32_t value = 0;
    const auto* at = reinterpret_cast<const unsigned char*>(access.at);
    if (access.bytes == 1) {
        return *at;  // NOLINT(clang-analyzer-core.NullDereference): admitted
    }
    std::memcpy(&value, at, sizeof value);
    return value;
}

// Whether a thread fills its own cell of shared memory anew, from elsewhere.
bool refills(const Search& s, const Step& step) {
    const Visit& last = step.cell->write;
    return step.allocation->space == Space::kShared && last.turn != 0 &&
           last.block == s.block && last.thread == s.thread &&
           last.turn < std::max(s.barrier, s.meetings[s.thread]) &&
           step.source != 0 && step.source != step.cell->source;
}

void judgeRead(Search& s, const Step& step) {
    Cell& cell = *step.cell;
    if (step.allocation->space != Space::kShared && step.part == 0) {
        noteFlagRead(s.thread, *step.allocation, step.access.at, codeOf(step));
    }
    if (cell.write.matters && races(s, step, cell.write)) {
        suspect(s, raceOf(s, step, cell.write, "writes", "reads"), codeOf(step),
                cell.changedBy);
    }
    if (cell.atomic.matters) {
        requireOrder(s, step, cell.atomic, "uses an atomic", "reads");
    }
    // A read that is still unordered can race with more than this one can.
    if (!unordered(s, cell.read, *step.allocation)) {
        cell.read = visitOf(s, step, true);
    }
}

void judgeWrite(Search& s, const Step& step, bool changed) {
    Cell& cell = *step.cell;
    noteAnyStore(s.thread);
    if (changed && step.allocation->space != Space::kShared) {
        cell.changedBy = {codeOf(step), step.part};
        noteFlagChange(s.thread, *step.allocation, step.access.at - step.part,
                       cell.changedBy, valueAt(step.access));
    }
    changed = changed || refills(s, step);
    cell.source = step.source;
    if (changed) {
        requireOrder(s, step, cell.write, "writes", "writes");
        if (races(s, step, cell.read)) {
            suspect(s, raceOf(s, step, cell.read, "reads", "writes"),
                    cell.read.code, cell.changedBy);
        }
        requireOrder(s, step, cell.atomic, "uses an atomic", "writes");
    }
    const bool repeats =
        cell.write.matters && (cell.write.turn == s.turn ||
                               unordered(s, cell.write, *step.allocation));
    cell.write = visitOf(s, step, changed || repeats);
}

// Pages are used again by each launch, since fresh memory is slow to touch.
std::deque<Page>& pool() {
    static auto& pages = *new std::deque<Page>;
    return pages;
}

// A standard map would allocate for each page, and take longer than the search.
Page*& bucketOf(uintptr_t key) {
    constexpr size_t kBuckets = 65'521;  // a prime
    static Page* buckets[kBuckets];
    return buckets[key % kBuckets];
}

Page& pageFor(Search& s, uintptr_t key) {
    Page*& first = bucketOf(key);
    for (Page* page = first; page != nullptr; page = page->next) {
        if (page->key == key) {
            return *page;
        }
    }
    if (pool().size() == s.pages) {
        pool().emplace_back();
    }
    Page& page = pool()[s.pages++];
    page = {key, first, {}};
    first = &page;
    return page;
}

// Calls `visit` with a step for each cell of the access.
template <class Visitor>
void forEachCell(Search& s, Allocation& a, const Access& access,
                 Visitor visit) {
    const size_t size = (access.at | access.bytes) % 4 == 0 ? 4 : 1;
    for (uintptr_t at = access.at;
         at < access.at + access.bytes && seekingRaces; at += size) {
        const uintptr_t index = size == 4 ? at / 4 : at;
        Page& page = pageFor(s, index / kCellsPerPage * 2 + size % 2);
        const Access part = {at, size, access.touch, access.code};
        // A cell that has just been read is updated, and not filled anew.
        const auto here = uint32_t(at);
        const bool updates = s.lastRead[0] == here || s.lastRead[1] == here;
        visit(Step{&page.cells[index % kCellsPerPage], &a, part,
                   uint32_t(at - access.at), valueAt(part),
                   updates ? 0 : s.lastRead[0]});
        if (access.touch == kRead) {
            s.lastRead[1] = std::exchange(s.lastRead[0], here);
        }
        seekingRaces = s.allowance.spend(s.pages);
    }
}

}  // namespace

void beginRaceCheck(const std::string& kernel, const Launch& launch) {
    Search& s = search();
    s.kernel = kernel;
    s.loop = launch.kernel.loop;
    s.allowance = Allowance(launch);
}

void beginBlock(size_t block) {
    Search& s = search();
    if (seekingRaces) {
        endBlockOfFlags();
    }
    s.block = uint32_t(block);
    s.fenced = false;
    seekingRaces = machine().races && s.allowance.admits(block);
}

void endRaceCheck() {
    seekingRaces = false;
    endBlockOfFlags();
    if (stickyError() == cudaSuccess) {  // or else the launch was cut short
        judgeSuspects(search());
        search().allowance.close();
    }
    endLaunchOfFlags();
    for (size_t k = 0; k < search().pages; k++) {
        bucketOf(pool()[k].key) = nullptr;
    }
    search() = Search();
}

void endTurn() {
    Search& s = search();
    if (s.steps.empty()) {
        return;
    }
    for (const Step& step : s.steps) {
        const bool changed = valueAt(step.access) != step.before;
        if (step.access.touch == kWrite) {
            judgeWrite(s, step, changed);
            continue;
        }
        judgeRead(s, step);
        if (changed && step.cell->storedIn != s.turn) {
            step.cell->storedIn = s.turn;
            judgeWrite(s, step, true);
        }
    }
    s.steps.clear();
    s.lastRead[0] = s.lastRead[1] = 0;
    s.turn++;
}

void noteAccess(Allocation& a, const Access& access) {
    Search& s = search();
    if (s.thread != threadNumber() || s.steps.size() >= kLongestTurn) {
        endTurn();
        s.thread = uint16_t(threadNumber());
    }
    forEachCell(s, a, access, [&s](const Step& step) {
        s.steps.push_back(step);
        if (step.access.touch == kWrite) {
            step.cell->storedIn = s.turn;
        }
    });
    if (!seekingRaces) {
        // This turn's end will not be seen, so its writes cannot be judged.
        s.steps.clear();
    }
}

void noteAtomicAccess(Allocation& a, const Access& access, Atomic kind) {
    Search& s = search();
    endTurn();
    s.thread = uint16_t(threadNumber());
    noteAnyStore(s.thread);
    // Locks and the like are taken on trust. After atomicCAS, atomicExch, or
    // any atomic that follows __threadfence, what came before is forgotten.
    if (kind == Atomic::kCompares || kind == Atomic::kExchanges || s.fenced) {
        s.handover = ++s.turn;
        return;
    }
    // Reading a maximum, to see whether an atomic is needed at all, is sound.
    const bool matters = kind == Atomic::kCounts || a.space == Space::kShared;
    forEachCell(s, a, access, [&](const Step& step) {
        requireOrder(s, step, step.cell->write, "writes", "uses an atomic");
        if (matters) {
            requireOrder(s, step, step.cell->read, "reads", "uses an atomic");
        }
        if (!unordered(s, step.cell->atomic, a)) {
            step.cell->atomic = visitOf(s, step, matters);
        }
    });
}

void noteBarrier() {
    if (seekingRaces) {
        endTurn();
        search().barrier = ++search().turn;
        noteFlagBarrier();
    }
}

void noteWarpMeeting(unsigned warp, uint32_t lanes) {
    if (!seekingRaces) {
        return;
    }
    endTurn();
    Search& s = search();
    s.turn++;
    for (unsigned lane = 0; lane < 32; lane++) {
        if ((lanes >> lane & 1) != 0) {
            s.meetings[warp * 32 + lane] = s.turn;
        }
    }
}

void noteFence() {
    search().fenced = true;
}

}  // namespace sim
