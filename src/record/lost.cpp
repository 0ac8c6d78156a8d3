#include "record/lost.hpp"

#include <csignal>

#include "base/format.hpp"

namespace shakedown::record {

bool missed_its_end(const Document& document, int launcher_status) {
  if (launcher_status == 0) return false;
  if (!document.ended) return true;
  const Judgement judged = judge(document);
  // A launcher ends the other ranks with SIGTERM, and exits as the first to die did.
  const bool was_taken_along = judged.exit_status == 128 + SIGTERM && judged.exit_status != launcher_status;
  return judged.verdict != Verdict::fail && (judged.exit_status == 0 || was_taken_along);
}

Finding lost_process(int launcher_status) {
  return {
      .kind = "lost",
      .summary = text("a process crashed or was killed, and the job ended with status {}", launcher_status)};
}

}  // namespace shakedown::record
