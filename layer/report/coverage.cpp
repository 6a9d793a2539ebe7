// Turns a shader's summary into an event for the status file.
#include "layer/report/coverage.h"

#include <algorithm>

#include "layer/findings/status.h"
#include "layer/routes/shader.h"

namespace spvguard::layer {
namespace {

using State = ShaderCoverage::State;

constexpr Policies kAllOff{Policy::Off};

State state_of(const Shader& shader) {
  if (!shader.selected) return State::LeftOut;
  if (shader.unguarded) return State::NotRewritten;
  const Summary& summary = shader.summary;
  // The checks of its descriptors have slots too, and do not make up for its bounds checks.
  if ((shader.slots && summary.descriptors == 0) || summary.guarded + summary.left_to_driver != 0)
    return State::Checked;
  const bool lost_checks = std::ranges::count(summary.reasons, "bounds_off", &Tally::id) != 0;
  return lost_checks || shader.policies == kAllOff ? State::BoundsOff : State::Checked;
}

}  // namespace

void post_coverage(const Device& device, const Shader& shader) noexcept {
  if (!device.reporter || !status_is_wanted()) return;
  device.ignore_out_of_memory([&] {
    const Summary& summary = shader.summary;
    const uint32_t covered = summary.proven + summary.guarded + summary.left_to_driver;
    device.post_once(StatusEvent::Shader, to_text({shader.identity.hash, state_of(shader), covered, summary.reasons}));
  });
}

void post_coverage(const Device& device) {
  using settings::Key;
  if (device.settings.general().options.bounds == kAllOff) post_status(StatusEvent::BoundsOff);
  if (device.settings[Key::Only].value == settings::kNone || device.settings[Key::Skip].value == "all") {
    post_status(StatusEvent::AllLeftOut);
  }
}

}  // namespace spvguard::layer
