// The temporary files through which the layer, inside the program, talks to `spvguard run`. Each constructor adds a
// variable to the program's environment, and throws Error if the temporary folder cannot be written.
#pragma once

#include <optional>

#include "cli/common/files.h"
#include "cli/launch/launch.h"
#include "layer/findings/recovery.h"
#include "layer/findings/status.h"

namespace spvguard::cli {

// The layer writes here that it loaded, on which devices it reports, and what it could not check.
class StatusChannel {
 public:
  explicit StatusChannel(Environment& environment);
  RunStatus read() const;

 private:
  TemporaryFolder folder_;
};

// The layer keeps its counts of failed checks in files here, so that they can be read even if the program crashes.
class RecoveryChannel {
 public:
  explicit RecoveryChannel(Environment& environment);
  Recovered read() const { return recover_findings(folder_ / ""); }

 private:
  TemporaryFolder folder_;
  std::optional<TemporaryFolder> shared_memory_;
};

}  // namespace spvguard::cli
