// Makes a new module from an old one, an instruction at a time.
#pragma once

#include <functional>
#include <map>

#include "tests/support/checker/parsed_module.h"

namespace spvguard::property {

using test::checker::Id;
using test::checker::Instruction;
using test::checker::ParsedModule;

class Draft {
 public:
  explicit Draft(const Words& module) : old(module), header_(module.begin(), module.begin() + 5) {}

  // Calls `visit` with a copy of each old instruction, to change. What it emits comes before that instruction, and if
  // it makes that an OpNop, replaces it.
  void edit(const std::function<void(Instruction&)>& visit);

  Id new_id() { return header_[3]++; }
  void emit(Instruction instruction) { instructions_.push_back(std::move(instruction)); }
  Id emit(spv::Op op, Id type, Words operands);

  // These go in their own sections. A type or constant is made only if there is none like it.
  void annotate(Instruction annotation) { annotations_.push_back(std::move(annotation)); }
  Id declare(spv::Op op, Id type, const Words& operands);
  Id integer_type(Word width, bool is_signed);

  Words finish() const;

  const ParsedModule old;

 private:
  Words header_;
  std::vector<Instruction> instructions_, capabilities_, annotations_, declarations_;
};

}  // namespace spvguard::property
