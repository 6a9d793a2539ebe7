// Carries out the requests of `spvguard live`, and the edits of profiles and replacements. It runs on the layer's
// thread.
#pragma once

#include "layer/findings/messages.h"
#include "layer/live/updater.h"
#include "layer/settings/live_settings.h"

namespace spvguard::layer {

class Commands {
 public:
  Commands(LiveObjects& objects, Frames& frames, Updater& updater, const std::atomic<bool>& stopping);

  // `client` tells one connection from another.
  Message answer(const Message& request, const void* client);
  // Undoes what that client was trying.
  void forget(const void* client);

  // Call this often. It returns whether it has more to do at once.
  bool do_chores();

 private:
  Message about() const;
  Message list() const;
  Message code(const std::string& hash) const;
  Message change(const std::string& verb, std::span<const std::string> arguments, const void* client);

  void read_profiles(Outcome& outcome);
  // Throws Refusal.
  void apply(const settings::LiveChanges& changes, Outcome& outcome);
  void apply_quietly(const settings::LiveChanges& changes);
  void wait_for_screen(Outcome& outcome);
  void note_missing_shaders(const std::vector<settings::Assignment>& assignments, Outcome& outcome) const;
  void log(const Outcome& outcome) const;
  std::string stamp() const;

  LiveObjects& objects_;
  const Device& device_;
  Frames& frames_;
  Updater& updater_;
  const std::atomic<bool>& stopping_;
  settings::Configuration files_;  // As they were last read.
  settings::LiveChanges changes_;
  const void* trying_ = nullptr;
  bool has_change_to_show_ = false;  // The last frames' shaders have changed since a command last waited for that.
  std::string applied_stamp_, seen_stamp_;
  Frames::Clock::time_point last_look_;
};

}  // namespace spvguard::layer
