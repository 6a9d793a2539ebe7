// What a program must do under a policy, by interpreting its tree. It shares no code with the rewrite.
#pragma once

#include <spvguard/options.h>

#include <map>
#include <optional>
#include <vector>

#include "tests/property/program.h"

namespace spvguard::property {

// The buffers and images, by binding and element. Each ends with kCanaryWords words that its descriptor does not cover.
using Buffers = std::map<std::pair<size_t, Word>, Words>;
inline constexpr Word kCanaryWords = 16;

// The length of the runtime array in a buffer or image of so many words.
Word runtime_length(const Variable& variable, size_t words);

struct Input {
  Words arguments;
  Buffers buffers;
};

// One evaluation of an Op::Index.
struct Indexing {
  const Expression* place;
  const Statement* statement;
  size_t call_path;  // Tells apart the copies that inlining makes.
  Word index;
  bool strayed;  // Out of bounds.
};

struct Prediction {
  Buffers buffers;
  std::vector<Indexing> indexings;
  bool strayed = false;
  // A narrow unsigned index had its top bit set. The rewrite widens it, but a driver reads it as negative.
  bool needs_widening = false;
};

// Nothing if the input makes the program run long, or do anything undefined other than use a bad index.
// `by_device` says that the rewrite relies on the device's robustness for storage buffers.
std::optional<Prediction> predict(const Program& program, const Input& input, Policy policy, bool by_device = false);

}  // namespace spvguard::property
