// Asks /proc and the dynamic linker about this process.
#include "layer/os/process.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <string_view>

#include "layer/os/file_system.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"

namespace spvguard {
namespace {

constexpr std::string_view kLayerLibrary = "/libVkLayer_spvguard.so";

struct LoadedObject {
  uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments;
};

// A callback for dl_iterate_phdr, which stops at the object that holds this very function.
int find_own_object(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments{object->dlpi_phdr, object->dlpi_phnum};
  const auto own_address = reinterpret_cast<uintptr_t>(&find_own_object) - object->dlpi_addr;
  const auto holds_us = [&](const auto& segment) {
    return segment.p_type == PT_LOAD && own_address - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_us)) return 0;
  *static_cast<LoadedObject*>(result) = {object->dlpi_addr, segments};
  return 1;
}

}  // namespace

uint32_t process_id() noexcept { return static_cast<uint32_t>(getpid()); }

std::vector<std::string> command_line() {
  const std::string bytes = read_bytes("/proc/self/cmdline").contents;
  std::vector<std::string> arguments;
  for (size_t at = 0; at < bytes.size(); at += arguments.back().size() + 1) arguments.emplace_back(bytes.c_str() + at);
  return arguments;
}

std::string executable_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

std::vector<Descendant> descendants_with_layer() {
  std::multimap<uint32_t, uint32_t> children;
  std::error_code ignored;
  for (const std::string& name : names_in("/proc", ignored)) {
    const std::optional<uint64_t> id = parse_number(name);
    // The state and the parent follow the program's name, which is in parentheses and may hold anything.
    const std::string line = id ? read_bytes("/proc/" + name + "/stat").contents : "";
    const std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), " ");
    if (id && fields.size() > 1) children.emplace(parse_number(fields[1]).value_or(0), *id);
  }
  std::vector<Descendant> found, left{{process_id(), 0}};
  while (!left.empty()) {
    const Descendant parent = left.back();
    left.pop_back();
    while (const auto entry = children.extract(parent.id)) {
      const Descendant& one =
          left.emplace_back(Descendant{entry.mapped(), parent.child ? parent.child : entry.mapped()});
      if (read_bytes("/proc/" + std::to_string(one.id) + "/maps").contents.find(kLayerLibrary) != std::string::npos)
        found.push_back(one);
    }
  }
  return found;
}

// The linker's build id is one of the object's notes. Taking them all saves parsing them.
std::string build_id() {
  LoadedObject own;
  dl_iterate_phdr(find_own_object, &own);
  std::string notes;
  for (const auto& segment : own.segments) {
    if (segment.p_type == PT_NOTE)
      notes.append(reinterpret_cast<const char*>(own.base + segment.p_vaddr), segment.p_memsz);
  }
  return notes;
}

bool is_in_layer_library(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 && found.dli_fname != nullptr &&
         std::string_view{found.dli_fname}.ends_with(kLayerLibrary);
}

}  // namespace spvguard
