#pragma once

// A crash that only the launcher saw. MPICH's kills all ranks as soon as one dies, so none can tell of it.

#include "record/document.hpp"

namespace shakedown::record {

/// Whether a shell's exit status stands for a signal that no user or batch system ends a job with.
bool died_of_a_crash(int status);

/// Whether the launcher, left to itself, failed for a cause that the job's record does not know.
bool missed_its_end(const Document& document, int launcher_status);

Finding lost_process(int launcher_status);

}  // namespace shakedown::record
