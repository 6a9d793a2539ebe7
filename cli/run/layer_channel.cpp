// Creates the status file and the recovery folder that the layer writes to.
#include "cli/run/layer_channel.h"

#include "cli/common/error.h"
#include "layer/os/save_file.h"

namespace spvguard::cli {

StatusChannel::StatusChannel(Environment& environment) {
  folder_.require_room();
  write_file(folder_ / "status", "");
  environment[kStatusFileVariable] = folder_ / "status";
}

RunStatus StatusChannel::read() const { return read_status(folder_ / "status"); }

RecoveryChannel::RecoveryChannel(Environment& environment) {
  environment[kRecoveryFolderVariable] = folder_ / "";
  try {
    shared_memory_.emplace(kSharedMemoryFolder);
  } catch (const Error&) {
    return;  // The layer then counts in the driver's own memory, as it does on a driver that cannot import a file.
  }
  std::error_code ignored;
  std::filesystem::create_directory_symlink(*shared_memory_ / "", folder_ / kSharedFolderName, ignored);
}

}  // namespace spvguard::cli
