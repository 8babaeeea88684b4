// Tells whether a read of shared memory that nothing has set does harm (M1).
// Right programs make such reads too: they copy a whole tile, or work on all of
// it, and then use only the part that they set. So the rest of the block is
// tried several times, each in a child process and with different junk. The
// read does harm if the trials give different results.
#pragma once

#include "access.h"

namespace sim {

// Whether this process is such a child.
extern bool inTrial;

// Before each read of shared memory that nothing has set. It is false for a
// block that is not tried, and in a trial, where it puts the trial's junk in.
bool junkChangesResults(const Launch& launch, Allocation& shared,
                        const Access& read);

// Before each access in a trial.
void noteTrialAccess(const Allocation& a, const Access& access);

// After each block. A trial ends here.
void endBlockOfTrials();

}  // namespace sim
