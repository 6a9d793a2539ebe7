// The private variables in which a checked shader keeps its command, its invocation and its last descriptor.
//
// A check may be in any function, and only an entry point knows its push constants and built-ins. So each entry point
// starts by copying them to these variables. Drivers inline every call, and the variables become plain values.
#pragma once

#include <spvguard/options.h>

#include "core/passes/device_words.h"

namespace spvguard {

// Each variable is declared when it is first used.
class HiddenState {
 public:
  HiddenState(Module& module, const Options& options) : module_(module), options_(options) {}

  // The CommandConstants, as a vector of two words.
  Id command(Builder& b) { return b.load(variable(command_, 2, "spvguard_command")); }
  // As in FindingRecord, as vectors of three words.
  Id invocation(Builder& b) { return b.load(variable(invocation_, 3, "spvguard_invocation")); }
  Id resource(Builder& b) { return b.load(resource_variable()); }
  void set_resource(Builder& b, Id key, Id element, Id ticket);
  Id call_path_variable() { return variable(call_path_, 1, "spvguard_call_path"); }

  // A new private variable of that many words, which start as zero.
  Id add_variable(Word words);
  // The same of any type, with this constant as its first value.
  Id add_variable_with(Id initializer);

  // Adds the code at the start of each entry point. Returns false if one has no room for the CommandConstants.
  bool finish();

  DeviceWords words;

 private:
  Id variable(Id& known, Word count, std::string_view name);
  Id resource_variable() { return variable(resource_, 3, "spvguard_resource"); }
  void store_invocations();
  bool store_commands(uint32_t offset);

  Module& module_;
  const Options& options_;
  Words variables_;
  Id command_ = 0, invocation_ = 0, resource_ = 0, call_path_ = 0;
};

}  // namespace spvguard
