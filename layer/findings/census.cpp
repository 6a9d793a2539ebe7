// Each SeenModule is one message.
#include "layer/findings/census.h"

#include "layer/findings/messages.h"
#include "layer/os/locked_file.h"
#include "layer/os/text.h"

namespace spvguard {

SeenModule SeenModule::of(const Identity& identity) {
  const auto& entry_points = identity.entry_points;
  return {.hash = identity.hash,
          .name = identity.name,
          .stage = std::string(entry_points.empty() ? "no stage" : spvguard::name(entry_points[0].stage))};
}

std::string encode(const SeenModule& module) {
  return encode(Message{module.executable, std::to_string(module.hash), module.name, module.stage,
                        module.changed ? "changed" : "", join(module.changed_by, ","), std::to_string(module.uses)});
}

std::vector<SeenModule> decode_modules(std::string_view bytes) {
  constexpr size_t kFields = 7;
  std::vector<SeenModule> modules;
  for (Message fields; take_message(bytes, fields) == Decoded::Whole && fields.size() >= kFields;) {
    modules.push_back({fields[0], parse_number(fields[1]).value_or(0), fields[2], fields[3], !fields[4].empty(),
                       split(fields[5], ","), parse_number(fields[6]).value_or(0)});
  }
  return modules;
}

std::string census_file_of(const std::string& profile) { return profile + ".census"; }

void add_to_census(const std::string& file, const SeenModule& module) {
  const LockedFile locked(file, OpenMode::Append);
  if (locked.is_open() && !locked.write(encode(module))) locked.set_flag();
}

}  // namespace spvguard
