// Finds the layer's sockets, and sends requests to each device of a program.
#include "cli/live/running_program.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/common/console.h"
#include "cli/modules/module_file.h"
#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/local_socket.h"
#include "layer/os/text.h"
#include "layer/settings/shader_list.h"

namespace spvguard::cli {
namespace {

using namespace std::chrono_literals;

// Nothing if the device is gone, or if the time runs out.
std::optional<Message> send_request(const File& device, Message request,
                                    std::chrono::seconds patience = std::chrono::hours(24)) {
  request.insert(request.begin(), kLiveProtocol);
  if (!send_all(device, encode(request))) return std::nullopt;
  const auto start = std::chrono::steady_clock::now();
  std::string input;
  Message reply;
  for (Decoded decoded = Decoded::Incomplete; decoded != Decoded::Whole;) {
    wait_for_input(std::array{&device}, 200ms);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 1s) show_progress("waiting for the program: " + std::to_string(waited / 1s) + " s");
    const std::optional<std::string> arrived = receive(device);
    if (!arrived || decoded == Decoded::Garbled || waited > patience) return std::nullopt;
    std::string_view rest = input += *arrived;
    decoded = take_message(rest, reply);
  }
  clear_progress();
  return reply.empty() ? std::nullopt : std::optional{reply};
}

// A program may destroy one of its devices at any time.
std::vector<Message> send_to_each(const std::vector<File>& devices, const Message& request) {
  std::vector<Message> replies;
  for (const File& device : devices) {
    if (auto reply = send_request(device, request)) replies.push_back(std::move(*reply));
  }
  if (replies.empty()) throw ProgramEnded();
  return replies;
}

std::vector<std::filesystem::path> live_sockets() {
  const Environment environment = current_environment();
  std::vector<std::filesystem::path> paths;
  for (const auto& home : {user_folder(environment, UserFolder::Home), flatpak_steam_home(environment)}) {
    std::error_code ignored;
    for (const std::string& name : names_in(live_folder(home), ignored)) {
      if (!name.starts_with('.') && is_socket(live_folder(home) / name, ignored))
        paths.push_back(live_folder(home) / name);
    }
  }
  return paths;
}

}  // namespace

uint64_t ShaderGroup::uses() const {
  uint64_t sum = 0;
  for (const SeenModule& module : modules) sum += module.uses;
  return sum;
}

std::vector<ShaderGroup> group_modules(const std::vector<SeenModule>& modules) {
  std::vector<Identity> identities;
  identities.reserve(modules.size());
  for (const SeenModule& module : modules) identities.push_back({module.hash, module.name});
  std::vector<ShaderGroup> groups;
  std::map<std::string, size_t> positions;
  for (size_t i = 0; const std::string& label : settings::lasting_names(identities)) {
    const auto [position, is_new] = positions.try_emplace(label, groups.size());
    if (is_new) groups.push_back({label});
    groups[position->second].modules.push_back(modules[i++]);
  }
  return groups;
}

std::vector<RunningProgram> RunningProgram::all() {
  constexpr size_t kFieldsOfAbout = 6;
  std::vector<RunningProgram> programs;
  for (const std::filesystem::path& path : live_sockets()) {
    File device = connect_to(path);
    if (!device.is_open()) continue;
    const std::optional<Message> about = send_request(device, {"about"}, 10s);
    if (!about || about->size() < kFieldsOfAbout) {
      print_message(about ? about->back()
                          : "a program does not answer; it may be paused, or busy with another command");
      continue;
    }
    const auto is_same = [&](const auto& one) {
      return one.executable == about->at(1) && one.process_ == about->at(2);
    };
    const auto known = std::ranges::find_if(programs, is_same);
    RunningProgram& program = known != programs.end() ? *known : programs.emplace_back();
    program.executable = about->at(1);
    program.process_ = about->at(2);
    program.uses_ += parse_number(about->at(4)).value_or(0);
    program.replace_dir = about->at(5);
    program.is_in_flatpak = path.parent_path() == live_folder(flatpak_steam_home(current_environment()));
    program.devices_.push_back(std::move(device));
  }
  return programs;
}

RunningProgram RunningProgram::find(const std::string& wanted) {
  std::vector<RunningProgram> programs = all();
  if (programs.empty())
    throw Error("no program is running with live=on; start one with: spvguard run --set live=on -- COMMAND");
  std::vector<std::string> names;
  names.reserve(programs.size());
  for (const RunningProgram& one : programs) names.push_back(printable(one.executable) + " (" + one.process_ + ")");
  std::erase_if(programs, [&](const RunningProgram& one) {
    return !wanted.empty() && wanted != one.process_ && !matches_pattern(wanted, one.executable) &&
           !matches_pattern(wanted + ".exe", one.executable);
  });
  if (std::ranges::any_of(programs, &RunningProgram::uses_))
    std::erase_if(programs, [](const RunningProgram& one) { return one.uses_ == 0; });
  if (programs.size() == 1) return std::move(programs.front());
  throw Error("choose one of these with --program, by its name or its number: " + join(names, ", "));
}

std::vector<SeenModule> RunningProgram::modules() const {
  std::map<uint64_t, SeenModule> by_hash;
  for (const Message& reply : send_to_each(devices_, {"list"})) {
    for (SeenModule& module : decode_modules(join(std::span(reply).subspan(1), ""))) {
      SeenModule& known = by_hash[module.hash];
      const uint64_t uses = known.uses + module.uses;
      if (known.uses == 0) known = std::move(module);
      known.uses = uses;
    }
  }
  std::vector<SeenModule> modules;
  modules.reserve(by_hash.size());
  for (auto& [hash, module] : by_hash) modules.push_back(std::move(module));
  return modules;
}

Words RunningProgram::code_of(uint64_t hash) const {
  for (const Message& reply : send_to_each(devices_, {"code", hash_text(hash)})) {
    if (reply.front() == kDone) return decode_module(reply.back()).words;
  }
  throw Error("the program has just destroyed the shader " + hash_text(hash));
}

bool RunningProgram::change(const std::string& verb, const std::vector<std::string>& arguments) const {
  Message request{verb};
  request.insert(request.end(), arguments.begin(), arguments.end());
  const std::vector<Message> replies = send_to_each(devices_, request);
  // What a device that is not concerned has to say would mislead.
  const bool has_clean_reply = std::ranges::count(replies, Message{kDone}) != 0;
  bool is_whole = true;
  std::set<std::string> shown;
  for (const Message& reply : replies) {
    if (reply.front() == kRefused) throw Error(printable(reply.back()));
    is_whole &= reply.front() == kDone;
    if (has_clean_reply && reply.front() == kDone) continue;
    for (const std::string& sentence : std::span(reply).subspan(1)) {
      if (shown.insert(sentence).second) print_message(sentence);
    }
  }
  return is_whole;
}

void RunningProgram::end_trial() const {
  for (const File& device : devices_) send_request(device, {"try"});
}

void add_program_option(CLI::App& app, std::string& wanted) {
  app.add_option("--program", wanted, "The program's name or process id, if several are running")->type_name("NAME");
}

}  // namespace spvguard::cli
