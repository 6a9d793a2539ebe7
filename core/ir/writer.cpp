// Turns a Module back into words.
#include <cstring>

#include "core/ir/module.h"

namespace spvguard {

bool Module::changed() const {
  return restructured_ || std::memcmp(working_copy_, input_.data(), input_.size_bytes()) != 0;
}

Words Module::write() {
  repair_blocks();
  Words output;
  output.reserve(input_.size() + added_words_);
  output.insert(output.end(), {input_[0], version(), input_[2], id_bound(), input_[4]});

  // Most instructions still follow each other in memory, and are copied a run at a time.
  const Word *run_start = working_copy_, *run_end = working_copy_;
  Instruction& last = end_of(Section::Functions);
  for (const Instruction& instruction : InstructionRange(last.next(), last)) {
    const WordSpan words = instruction.words();
    if (words.data() != run_end) {
      output.insert(output.end(), run_start, run_end);
      run_start = words.data();
    }
    run_end = words.data() + words.size();
  }
  output.insert(output.end(), run_start, run_end);
  return output;
}

}  // namespace spvguard
