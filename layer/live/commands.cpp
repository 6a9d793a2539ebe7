// layer/findings/messages.h lists the requests.
#include "layer/live/commands.h"

#include <algorithm>
#include <thread>

#include "layer/findings/census.h"
#include "layer/os/process.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "layer/settings/replacements.h"

namespace spvguard::layer {
namespace {

using namespace std::chrono_literals;
using settings::Assignment;
using settings::Key;

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string name_of(Key key) { return std::string(settings::setting(key).name); }

std::vector<Assignment> parse_assignments(std::span<const std::string> arguments) {
  std::vector<Assignment> assignments;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos) throw Refusal("'" + printable(argument) + "' is not of the form key=value");
    std::vector<std::string> problems;
    const auto assignment = parse_assignment(argument.substr(0, equals), argument.substr(equals + 1),
                                             settings::Source::Live, "spvguard live", problems);
    if (!assignment || !problems.empty()) throw Refusal(join(problems, "; "));
    if (!can_change_live(assignment->key))
      throw Refusal(name_of(assignment->key) + " can change only with a new launch");
    assignments.push_back(*assignment);
  }
  return assignments;
}

std::vector<settings::Rule> parse_trial(const std::string& text) {
  std::vector<std::string> problems;
  std::vector<settings::Rule> rules = settings::parse_profile(text, "trial", problems);
  if (!problems.empty()) throw Refusal(problems.front());
  return rules;
}

void refuse_new_robustness(const settings::Settings& launch, const settings::Settings& wanted) {
  for (size_t index = 0; index < kMemoryClassNames.size(); ++index) {
    const auto memory = static_cast<MemoryClass>(index);
    if (wanted.may_use(memory, Policy::Driver) && !launch.may_use(memory, Policy::Driver))
      throw Refusal("the value driver needs a new launch, since the device is created with its robustness");
  }
}

std::string executable_of(const Device& device) {
  return device.physical.context.executables.empty() ? "" : device.physical.context.executables.front();
}

}  // namespace

Commands::Commands(LiveObjects& objects, Frames& frames, Updater& updater, const std::atomic<bool>& stopping)
    : objects_(objects),
      device_(objects.device),
      frames_(frames),
      updater_(updater),
      stopping_(stopping),
      files_(device_.instance->configuration),
      applied_stamp_(stamp()) {}

Message Commands::answer(const Message& request, const void* client) {
  try {
    if (request.size() < 2 || request[0] != kLiveProtocol)
      throw Refusal("the program's layer is another version of spvguard than this command");
    if (request[1] == "about") return about();
    if (request[1] == "list") return list();
    if (request[1] == "code" && request.size() == 3) return code(request[2]);
    return change(request[1], std::span(request).subspan(2), client);
  } catch (const Refusal& refusal) {
    return {kRefused, refusal.what()};
  }
}

Message Commands::about() const {
  uint64_t uses = 0;
  for (const auto& [set, count] : frames_.recent_uses()) uses += count;
  const std::string folder = updater_.generation()->settings.general().replace_dir;
  std::error_code ignored;
  return {kDone,
          executable_of(device_),
          std::to_string(process_id()),
          device_.physical.properties.deviceName,
          std::to_string(uses),
          folder.empty() ? folder : std::filesystem::absolute(folder, ignored).string()};
}

Message Commands::list() const {
  std::map<uint64_t, uint64_t> uses;
  for (const auto& [set, count] : frames_.recent_uses()) {
    for (const auto& shader : set->shaders) uses[shader->identity.hash] += count;
  }
  const auto now = updater_.generation();
  Message reply{kDone};
  std::set<uint64_t> listed;
  for (const auto& shader : objects_.shaders.all()) {
    if (!listed.insert(shader->identity.hash).second) continue;
    SeenModule seen = SeenModule::of(shader->identity);
    seen.executable = executable_of(device_);
    seen.uses = uses[seen.hash];
    if (seen.uses != 0) seen.changed_by = shader->effect_of(now->settings).changed_by;
    reply.push_back(encode(seen));
  }
  return reply;
}

Message Commands::code(const std::string& hash) const {
  for (const auto& shader : objects_.shaders.all()) {
    if (hash_text(shader->identity.hash) != hash) continue;
    return {kDone, std::string(reinterpret_cast<const char*>(shader->code.data()), shader->code.size() * sizeof(Word))};
  }
  throw Refusal("the program has no shader " + printable(hash));
}

Message Commands::change(const std::string& verb, std::span<const std::string> arguments, const void* client) {
  settings::LiveChanges wanted = changes_;
  const bool is_temporary = verb == "try" || verb == "trial";
  if (trying_ != nullptr && trying_ != client && (is_temporary || changes_.trial))
    throw Refusal("a hunt or a bisection of this program is under way");
  Outcome outcome;
  if (verb == "set") {
    const std::vector<Assignment> assignments = parse_assignments(arguments);
    for (const Assignment& one : assignments) {
      std::erase_if(wanted.set, [&](const Assignment& earlier) { return earlier.key == one.key; });
      wanted.set.push_back(one);
      const uint64_t size = one.key == settings::Key::SubgroupSize ? parse_number(one.value).value_or(0) : 0;
      const std::string why = size != 0 ? SubgroupSizeRequest::obstacle_on(device_, static_cast<uint32_t>(size)) : "";
      if (!why.empty()) throw Refusal("subgroup_size=" + one.value + " cannot be tried: " + why);
    }
    note_missing_shaders(assignments, outcome);
  } else if (verb == "reset") {
    wanted.set.clear();
  } else if (verb == "try") {
    wanted.tried = parse_assignments(arguments);
    wanted.trial.reset();
  } else if (verb == "trial" && arguments.size() == 1) {
    wanted.trial = parse_trial(arguments[0]);
  } else {
    throw Refusal("there is no such request as '" + printable(verb) + "'");
  }
  apply(wanted, outcome);
  const bool shows = std::exchange(has_change_to_show_, false);
  if (is_temporary) trying_ = client;
  if (shows) wait_for_screen(outcome);
  if (!shows) updater_.work_off(1s, outcome);
  if (!shows && verb == "set" && outcome.failures.empty())
    outcome.notes.insert("that changes no shader of the last frames");
  log(outcome);
  Message reply{outcome.failures.empty() ? kDone : kFailed};
  reply.insert(reply.end(), outcome.failures.begin(), outcome.failures.end());
  reply.insert(reply.end(), outcome.notes.begin(), outcome.notes.end());
  return reply;
}

void Commands::note_missing_shaders(const std::vector<Assignment>& assignments, Outcome& outcome) const {
  const auto shaders = objects_.shaders.all();
  for (const Assignment& one : assignments) {
    if (settings::setting(one.key).kind != settings::Kind::Shaders || one.value == settings::kNone) continue;
    const settings::ShaderList list{one.value};
    if (std::ranges::none_of(shaders, [&](const auto& shader) { return list.contains(shader->identity); }))
      outcome.notes.insert(name_of(one.key) + "=" + one.value + " matches no shader that the program has now");
  }
}

void Commands::read_profiles(Outcome& outcome) {
  files_ = settings::gather(device_.instance->sources);
  const std::vector<std::string>& known = device_.instance->configuration.problems;
  for (const std::string& problem : files_.problems) {
    if (std::ranges::count(known, problem) == 0) outcome.notes.insert(problem);
  }
  const settings::Settings edited{files_, device_.physical.context};
  for (const settings::Setting& described : settings::all_settings()) {
    const Assignment& now = edited[described.key];
    if (!can_change_live(now.key) && now.value != device_.settings[now.key].value)
      outcome.notes.insert(now.origin + ": " + name_of(now.key) + " can change only with a new launch");
  }
}

std::string Commands::stamp() const {
  return stamp_of_files(files_, device_.instance->sources.environment, updater_.generation()->settings);
}

void Commands::apply(const settings::LiveChanges& changes, Outcome& outcome) {
  if (std::string now = stamp(); now != applied_stamp_) {
    applied_stamp_ = std::move(now);
    read_profiles(outcome);
  }
  settings::Settings wanted =
      live_settings(device_.instance->configuration, files_.rules, changes, device_.physical.context);
  refuse_new_robustness(device_.settings, wanted);
  for (const std::string& folder : wanted.replace_dirs()) {
    for (std::string& mistake : settings::mistakes_in_replace_dir(folder)) outcome.notes.insert(std::move(mistake));
  }
  changes_ = changes;
  has_change_to_show_ |= updater_.change_to(std::move(wanted), outcome);
}

void Commands::apply_quietly(const settings::LiveChanges& changes) {
  Outcome outcome;
  try {
    apply(changes, outcome);
  } catch (const Refusal& refusal) {
    outcome.failures.insert(refusal.what());
  }
  log(outcome);
  for (const std::string& note : outcome.notes) device_.log.once(settings::Level::Warning, note);
}

void Commands::log(const Outcome& outcome) const {
  for (const std::string& failure : outcome.failures) device_.log.once(settings::Level::Warning, failure);
}

// A driver may compile in the first frame that needs a shader, so a program that was drawing gets more time.
void Commands::wait_for_screen(Outcome& outcome) {
  const auto start = Frames::Clock::now();
  const auto patience = start - frames_.last_activity() < 1s ? 5s : 1s;
  while (!stopping_ && frames_.progress() == Frames::Progress::Underway) {
    if (Frames::Clock::now() - std::max(start, frames_.last_activity()) > patience) {
      updater_.work_off(1s, outcome);
      outcome.notes.insert("the program is not drawing; the change will show when it does");
      return;
    }
    if (!updater_.work_off(10ms, outcome)) std::this_thread::sleep_for(5ms);
  }
  if (frames_.progress() != Frames::Progress::RecordedOnce) return;
  outcome.failures.insert(
      "the program submits command buffers that it recorded before the change, which shows only once it records them "
      "again; try to load the scene again");
}

void Commands::forget(const void* client) {
  if (trying_ != client) return;
  trying_ = nullptr;
  apply_quietly({.set = changes_.set});
}

// A file is read only once it has stopped changing, since an editor may save it in pieces.
bool Commands::do_chores() {
  if (const auto now = Frames::Clock::now(); now - last_look_ > 200ms) {
    last_look_ = now;
    const std::string before = std::exchange(seen_stamp_, stamp());
    if (seen_stamp_ == before && seen_stamp_ != applied_stamp_) apply_quietly(settings::LiveChanges(changes_));
  }
  Outcome outcome;
  const bool has_more = updater_.work_off(50ms, outcome);
  log(outcome);
  return has_more;
}

}  // namespace spvguard::layer
