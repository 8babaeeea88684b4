#include "variables.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "runtime.h"
#include "symbol_values.h"

namespace sim {
namespace {

constexpr size_t kMostSharedBytes = 228 << 10;

struct Instance {
    Allocation* memory;
    off_t place;  // in the file
};

struct Window {
    const void* initial;
    std::map<int, Instance> copies = {};  // by device
    int shown = -1;
};

struct Variables {
    std::vector<Allocation*> shared;
    Allocation* dynamic = nullptr;
    int device = -1;  // of the last kernel
    size_t dynamicBytes = 0;
    std::map<const Allocation*, Window> windows;
    // The copies lie in a file in memory, since a file can be mapped twice.
    int file = -1;
    off_t fileBytes = 0;
};

Variables& variables() {
    static Variables& theVariables = *new Variables;
    return theVariables;
}

uintptr_t firstPage(const Allocation& a) {
    return a.begin >> kGranuleBits << kGranuleBits;
}

void mapFile(const Allocation& a, off_t place) {
    if (mmap(reinterpret_cast<void*>(firstPage(a)), a.end - firstPage(a),
             PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, variables().file,
             place) == MAP_FAILED) {
        refuse("cannot map " + a.describe());
    }
}

void setTo(const Allocation& a, const volatile void* initial) {
    std::memcpy(reinterpret_cast<void*>(a.begin),
                const_cast<const void*>(initial), a.end - a.begin);
}

Instance makeInstance(const Allocation& window, int device) {
    Variables& v = variables();
    Allocation* memory = allocate(Space::kDevice, device,
                                  window.end - window.begin, window.site);
    memory->variable = window.variable;
    memory->symbol = new SymbolValue(window, *memory);
    const Instance copy = {memory, v.fileBytes};
    v.file = v.file < 0 ? memfd_create("variables", MFD_CLOEXEC) : v.file;
    v.fileBytes +=
        off_t(((memory->end - firstPage(*memory)) >> kGranuleBits) + 1)
        << kGranuleBits;
    if (ftruncate(v.file, v.fileBytes) != 0) {
        refuse("cannot make room for " + memory->describe());
    }
    mapFile(*memory, copy.place);
    setTo(*memory, v.windows.at(&window).initial);
    return copy;
}

Allocation* declareShared(size_t bytes, Site site) {
    Allocation* a = allocate(Space::kShared, 0, bytes, site);
    a->partlyUnset = true;
    // No other kernel or copy can collide with it. So its reads need only be
    // counted, to find a thread that is stuck.
    a->trails[kRead] = {};
    variables().shared.push_back(a);
    return a;
}

// Every `extern __shared__` array begins at the same place.
Allocation* declareDynamicShared(Site site) {
    Variables& v = variables();
    if (v.dynamic == nullptr) {
        v.dynamic = declareShared(kMostSharedBytes, site);
        v.dynamic->end = v.dynamic->begin + v.dynamicBytes;
    }
    return v.dynamic;
}

void showCopies(int device) {
    for (auto& [address, window] : variables().windows) {
        if (window.shown != device) {
            copyOn(*address, device);
            mapFile(*address, window.copies.at(device).place);
            window.shown = device;
        }
    }
}

}  // namespace

void* declareVariable(Variable kind, const volatile void* initial, size_t bytes,
                      const char* name, const char* file, int line) {
    const AsHost unwatched;
    const Lock lock;
    const Site site = {file, line};
    Allocation* a = nullptr;
    switch (kind) {
    case Variable::kShared:
        a = declareShared(bytes, site);
        break;
    case Variable::kDynamicShared:
        return reinterpret_cast<void*>(declareDynamicShared(site)->begin);
    case Variable::kManaged:
        a = allocate(Space::kManaged, 0, bytes, site);
        setTo(*a, initial);
        break;
    case Variable::kPerDevice:
        a = allocate(Space::kSymbol, 0, bytes, site);
        variables().windows.emplace(a,
                                    Window{const_cast<const void*>(initial)});
        break;
    }
    a->variable = name;
    // A kernel's own static variable is declared while that kernel runs.
    if (kind == Variable::kPerDevice && variables().device >= 0) {
        showCopies(variables().device);
    }
    return reinterpret_cast<void*>(a->begin);
}

bool nameDynamicShared(const char* name, const char* file, int line) {
    const AsHost unwatched;
    Allocation& a = *declareDynamicShared({file, line});
    if (a.variable == nullptr) {
        a.variable = name;
        a.site = {file, line};
    }
    return true;
}

void prepareVariables(int device, const Launch& launch) {
    Variables& v = variables();
    v.device = device;
    v.dynamicBytes = launch.sharedBytes;
    if (v.dynamic != nullptr) {
        v.dynamic->end = v.dynamic->begin + v.dynamicBytes;
        v.dynamic->variable = nullptr;
        v.dynamic->site = launch.site;
    }
    showCopies(device);
}

bool isDynamicShared(const Allocation& a) {
    return &a == variables().dynamic;
}

void spoilSharedMemory() {
    for (Allocation* a : variables().shared) {
        std::memset(reinterpret_cast<void*>(a->begin), kJunk,
                    a->end - a->begin);
        if (a->admitted) {  // forget what the last block set
            a->trails[kWrite].take();
            a->trails[kAtomic].take();
        }
    }
}

Allocation& copyOn(const Allocation& window, int device) {
    std::map<int, Instance>& copies = variables().windows.at(&window).copies;
    auto found = copies.find(device);
    if (found == copies.end()) {
        found = copies.emplace(device, makeInstance(window, device)).first;
    }
    return *found->second.memory;
}

Allocation* findSymbol(Symbol symbol, int device) {
    Allocation* a = allocationAt(uintptr_t(symbol.address));
    if (a == nullptr || a->variable == nullptr ||
        a->begin != uintptr_t(symbol.address)) {
        return nullptr;
    }
    return a->space == Space::kSymbol ? &copyOn(*a, device) : a;
}

void resetVariables(int device) {
    for (const auto& [address, window] : variables().windows) {
        const Allocation& copy = copyOn(*address, device);
        setTo(copy, window.initial);
        copy.symbol->setHere = ByteSet::noneOf(copy.begin, copy.end);
    }
}

}  // namespace sim
