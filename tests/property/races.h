// Generated shaders that share memory, and a model of which of their accesses race. It shares no code with the core.
#pragma once

#include <spvguard/words.h>

#include <compare>
#include <set>
#include <string>
#include <vector>

namespace spvguard::property {

inline constexpr Word kRaceElements = 64, kRaceRounds = 3;

// One line of the shader. Memories 0 and 1 are workgroup arrays, and 2 is a storage buffer.
struct RaceStatement {
  enum Kind : uint8_t { Read, Write, Atomic, Barrier, SubgroupBarrier, Loop, EndLoop };

  Kind kind;
  Word memory = 0;
  // Invocation i takes part if i % every == rest, and touches element (i ^ flip) * stride + round * step + offset.
  Word every = 1, rest = 0, flip = 0, stride = 1, step = 0, offset = 0;
  bool is_in_function = false;
};

struct RaceProgram {
  Word invocations;
  bool is_optimized;
  std::vector<RaceStatement> statements;

  bool has_subgroup_barriers() const;
};

// The first line is not above the second.
struct Race {
  Word first_line, first_invocation, second_line, second_invocation, element;

  static Race between(Word line, Word invocation, Word other_line, Word other_invocation, Word element);
  auto operator<=>(const Race&) const = default;
};

// An even seed has no race in subgroups of four or more. An odd one mostly has one statement that races.
RaceProgram make_race_program(uint64_t seed);

// It takes the number of rounds as a push constant, and writes its subgroup size to the start of binding 1.
std::string to_glsl(const RaceProgram& program);

std::set<Race> races_in(const RaceProgram& program, Word subgroup_size);

}  // namespace spvguard::property
