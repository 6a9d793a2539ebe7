// Decides what is rebuilt at once, what in the background, and what on the application's thread.
#include "layer/live/updater.h"

namespace spvguard::layer {
namespace {

void note_barriers(const LiveProgram& program, bool& before, bool& after) {
  if ((program.recipe().stages & kGraphicsStages) == 0) return;
  before |= program.fixes().barrier_before;
  after |= program.fixes().barrier_after;
}

}  // namespace

Updater::Updater(LiveObjects& objects, Frames& frames, const std::atomic<bool>& stopping)
    : objects_(objects),
      frames_(frames),
      stopping_(stopping),
      generation_(std::make_shared<Generation>(Generation{0, objects.device.settings})) {}

std::shared_ptr<const Generation> Updater::generation() const {
  const std::lock_guard lock(mutex_);
  return generation_;
}

// A library is rebuilt when a pipeline that links it is.
std::vector<std::shared_ptr<LiveProgram>> Updater::programs() const {
  std::vector<std::shared_ptr<LiveProgram>> all = objects_.pipelines.all();
  std::ranges::move(objects_.shader_objects.all(), std::back_inserter(all));
  std::erase_if(all, [](const auto& program) { return program->recipe().is_library; });
  return all;
}

// An application that compiles expects to wait, and may use the result at once and never again. One that only links
// must not be kept waiting, unless its first bind is also its last.
void Updater::catch_up(LiveProgram& program) {
  const auto now = generation();
  if (now->number == 0 || program.recipe().is_library) return;
  program.publish_fixes(*now);
  bool before = false, after = false;
  note_barriers(program, before, after);
  if (before) objects_.device.fixed->draws_need_barrier_before = true;
  if (after) objects_.device.fixed->draws_need_barrier_after = true;
  if (program.recipe().is_quick && !frames_.records_once()) {
    has_stragglers_ = true;
    return;
  }
  Outcome outcome;
  program.publish(*now, program.version_for(*now, outcome));
  for (const std::string& failure : outcome.failures) objects_.device.log.once(settings::Level::Warning, failure);
}

bool Updater::change_to(settings::Settings settings, Outcome& outcome) {
  const auto now = std::make_shared<const Generation>(Generation{generation()->number + 1, std::move(settings)});
  {
    const std::lock_guard lock(mutex_);
    generation_ = now;
  }
  const Frames::Uses recent = frames_.recent_uses();
  std::vector<std::pair<std::shared_ptr<LiveProgram>, uint64_t>> built;
  for (const auto& program : programs()) {
    if (!stopping_ && recent.contains(program->set())) built.emplace_back(program, program->version_for(*now, outcome));
  }
  // They change together, since one stage may rely on the same fix in another.
  bool shows = false, before = false, after = false;
  for (const auto& [program, version] : built) shows |= program->publish(*now, version);
  for (const auto& program : programs()) {
    shows |= program->publish_fixes(*now) && recent.contains(program->set());
    note_barriers(*program, before, after);
  }
  objects_.device.fixed->draws_need_barrier_before = before;
  objects_.device.fixed->draws_need_barrier_after = after;
  frames_.changed();
  backlog_.clear();
  has_stragglers_ = true;
  return shows;
}

bool Updater::work_off(std::chrono::milliseconds limit, Outcome& outcome) {
  const auto now = generation();
  if (backlog_.empty() && has_stragglers_.exchange(false)) {
    for (const auto& program : programs()) {
      if (!program->is_as_of(*now)) backlog_.push_back(program);
    }
  }
  const auto end = Frames::Clock::now() + limit;
  for (; !backlog_.empty() && !stopping_ && Frames::Clock::now() < end; backlog_.pop_front()) {
    const auto program = backlog_.front().lock();
    if (program && !program->is_as_of(*now)) program->publish(*now, program->version_for(*now, outcome));
  }
  return !stopping_ && (!backlog_.empty() || has_stragglers_);
}

}  // namespace spvguard::layer
