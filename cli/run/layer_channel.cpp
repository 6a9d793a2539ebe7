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
    return;  // The layer then keeps its slots in the driver's memory, as it does where the driver cannot share them.
  }
  std::error_code same_result;
  std::filesystem::create_directory_symlink(*shared_memory_ / "", folder_ / kSharedFolderName, same_result);
}

}  // namespace spvguard::cli
