// Creates the recovery files in the layer, and reads them in the command.
#include "layer/findings/recovery.h"

#include <atomic>
#include <cstring>
#include <new>
#include <system_error>

#include "layer/os/environment.h"
#include "layer/os/file_system.h"
#include "layer/os/last_error.h"
#include "layer/os/locked_file.h"
#include "layer/os/memory.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

constexpr size_t kBytesPerSlot = sizeof(FindingSlot) + sizeof(uint32_t);

// Building the path can run out of memory. The file then stays until `spvguard run` removes the folder.
template <typename Path>
void try_to_remove(Path path) noexcept {
  try {
    remove_file(path());
  } catch (const std::bad_alloc&) {
    return;
  }
}

template <typename Value>
std::optional<Value> read_value(const LockedFile& file, uint64_t offset) {
  const std::optional<std::string> bytes = file.read_at(offset, sizeof(Value));
  if (!bytes || bytes->size() != sizeof(Value)) return std::nullopt;
  Value value{};
  std::memcpy(&value, bytes->data(), sizeof value);
  return value;
}

void recover_shader(const std::string& sites_path, const std::string& slots_path, uint64_t first,
                    std::vector<Finding>& findings) {
  const LockedFile slots(slots_path, OpenMode::Read);
  const uint64_t reported_start = slots.size().value_or(0) / kBytesPerSlot * sizeof(FindingSlot);
  const std::string lines = LockedFile(sites_path, OpenMode::Read).read().value_or("");
  for (uint64_t next = first; const std::string_view line : split_lines(lines)) {
    const uint64_t number = next++;
    const auto slot = read_value<FindingSlot>(slots, number * sizeof(FindingSlot));
    if (!slot || slot->hits == 0) continue;
    const auto reported = read_value<uint32_t>(slots, reported_start + number * sizeof(uint32_t));
    const std::optional<Finding> blank = from_json_line(line);
    if (!reported || !blank) continue;
    if (auto finding = make_finding({blank->shader, blank->shader_name}, blank->site, *slot, *reported)) {
      findings.push_back(std::move(*finding));
    }
  }
}

}  // namespace

bool RecoveryFiles::wanted() { return current_variable(kRecoveryFolderVariable) != nullptr; }

RecoveryFiles::RecoveryFiles(uint64_t id) {
  const char* folder = current_variable(kRecoveryFolderVariable);
  if (folder == nullptr) return;
  folder_ = folder;
  id_ = hash_text(id);
  state_path_ = folder_ + "/" + id_ + ".unread";
  unread_ = static_cast<uint32_t*>(map_new_file(state_path_, sizeof *unread_));
  if (unread_ != nullptr) return;
  const std::string cause = last_error();
  error_ = "cannot write in the temporary folder " + folder_ + ": " + cause;
}

void RecoveryFiles::set_unread(bool unread) const noexcept {
  if (unread_ != nullptr) std::atomic_ref{*unread_}.store(unread ? 1 : 0);
}

SharedSlots RecoveryFiles::share_slots(uint32_t buffer, uint32_t count) const {
  if (unread_ == nullptr) return {};
  auto* slots = static_cast<FindingSlot*>(map_new_file(slots_path(buffer), count * kBytesPerSlot));
  if (slots == nullptr) return {};
  return {{slots, count}, {reinterpret_cast<uint32_t*>(slots + count), count}};
}

void RecoveryFiles::remove_slots(uint32_t buffer, SharedSlots shared) const noexcept {
  if (shared.slots.empty()) return;
  unmap_file(shared.slots.data(), shared.slots.size() * kBytesPerSlot);
  try_to_remove([&] { return slots_path(buffer); });
}

bool RecoveryFiles::write_sites(uint32_t buffer, uint32_t first, const Identity& shader,
                                std::span<const Site> sites) const {
  std::string lines;
  // JSON records that an index is signed only by its being negative, so each line gets the index with all bits set.
  for (const Site& site : sites) lines += to_json_line({shader.hash, shader.name, site, UINT64_MAX}) + '\n';
  if (LockedFile(sites_path(buffer, first), OpenMode::Replace).write(lines)) return true;
  remove_sites(buffer, first);
  return false;
}

void RecoveryFiles::remove_sites(uint32_t buffer, uint32_t first) const noexcept {
  try_to_remove([&] { return sites_path(buffer, first); });
}

void RecoveryFiles::remove_state() noexcept {
  if (unread_ == nullptr) return;
  unmap_file(unread_, sizeof *unread_);
  unread_ = nullptr;
  remove_file(state_path_);
}

std::string RecoveryFiles::slots_path(uint32_t buffer) const {
  return folder_ + "/" + kSharedFolderName + "/" + id_ + "-" + std::to_string(buffer);
}

std::string RecoveryFiles::sites_path(uint32_t buffer, uint32_t first) const {
  return folder_ + "/" + id_ + "-" + std::to_string(buffer) + "." + std::to_string(first) + ".sites";
}

Recovered recover_findings(const std::string& folder) {
  Recovered recovered;
  std::error_code error;

  const std::string own = folder + "/", shared = own + kSharedFolderName + "/";
  for (const std::string& name : names_in(folder, error)) {
    const std::vector<std::string> parts = split(name, ".");
    if (name.ends_with(".unread")) {
      recovered.has_unread_work |= read_value<uint32_t>(LockedFile(own + name, OpenMode::Read), 0).value_or(0) != 0;
    } else if (parts.size() == 3 && parts[2] == "sites") {
      recover_shader(own + name, shared + parts[0], parse_number(parts[1]).value_or(0), recovered.findings);
    }
  }
  if (error) recovered.has_unread_work = true;
  return recovered;
}

}  // namespace spvguard
