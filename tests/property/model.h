// What a program must do under a policy, by interpreting its tree. It shares no code with the rewrite.
#pragma once

#include <spvguard/options.h>

#include <map>
#include <optional>
#include <vector>

#include "tests/property/program.h"

namespace spvguard::property {

// By binding. Each buffer ends with kCanaryWords words that its descriptor does not cover.
using Buffers = std::map<size_t, Words>;
inline constexpr Word kCanaryWords = 16;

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
};

// Nothing if the input makes the program run long, or do anything undefined other than use a bad index.
std::optional<Prediction> predict(const Program& program, const Input& input, Policy policy);

}  // namespace spvguard::property
