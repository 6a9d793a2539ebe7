// Draws statements at random, and keeps those that leave the program as its seed wants it.
#include "tests/property/races.h"

#include <algorithm>
#include <map>

#include "tests/property/random.h"

namespace spvguard::property {
namespace {

using enum RaceStatement::Kind;

// Statement n is on this line plus n, also if it is in a function.
constexpr Word kFirstLine = 100;

struct Touch {
  RaceStatement::Kind kind;
  Word line, invocation, subgroup_barriers;
};

class RaceModel {
 public:
  RaceModel(const RaceProgram& program, Word subgroup_size) : program_(program), subgroup_size_(subgroup_size) {}

  std::set<Race> run() {
    const std::vector<RaceStatement>& all = program_.statements;
    for (Word at = 0, loop = 0, round = 0; at < all.size(); ++at) {
      switch (all[at].kind) {
        case Loop: loop = at; break;
        case EndLoop:
          round = (round + 1) % kRaceRounds;
          if (round != 0) at = loop;
          break;
        case Barrier: touches_.clear(); break;
        case SubgroupBarrier: ++subgroup_barriers_; break;
        default: access(all[at], kFirstLine + at, round);
      }
    }
    return races_;
  }

 private:
  void access(const RaceStatement& statement, Word line, Word round) {
    for (Word i = statement.rest; i < program_.invocations; i += statement.every) {
      const Word element =
          ((i ^ statement.flip) * statement.stride + round * statement.step + statement.offset) % kRaceElements;
      std::vector<Touch>& earlier = touches_[{statement.memory, element}];
      for (const Touch& other : earlier) {
        const bool is_ordered = other.invocation == i || (other.invocation / subgroup_size_ == i / subgroup_size_ &&
                                                          other.subgroup_barriers != subgroup_barriers_);
        if (!is_ordered && (statement.kind == Write || statement.kind != other.kind))
          races_.insert(Race::between(line, i, other.line, other.invocation, element));
      }
      earlier.push_back({statement.kind, line, i, subgroup_barriers_});
    }
  }

  const RaceProgram& program_;
  const Word subgroup_size_;
  Word subgroup_barriers_ = 0;
  std::map<std::pair<Word, Word>, std::vector<Touch>> touches_;  // Since the last barrier, by memory and element.
  std::set<Race> races_;
};

RaceStatement draw_access(Random& random, Word invocations) {
  const Word every = random.pick({1U, 1U, 2U, 3U, invocations, invocations});
  return {.kind = random.pick({Read, Read, Write, Write, Atomic}),
          .memory = random.below(3),
          .every = every,
          .rest = random.below(every),
          .flip = random.pick({0U, 0U, 0U, 1U, 3U, 16U}),
          .stride = random.pick({1U, 1U, 1U, 1U, 2U, 3U, 0U}),
          .step = random.pick({0U, 0U, 1U, 32U}),
          .offset = random.pick({0U, 0U, 0U, 1U, 32U, random.below(kRaceElements)}),
          .is_in_function = random.percent(20)};
}

std::string access_text(const RaceStatement& statement) {
  const auto number = [](Word value) { return std::to_string(value) + "u"; };
  std::string index = statement.flip ? "(i ^ " + number(statement.flip) + ")" : "i";
  if (statement.stride != 1) index += " * " + number(statement.stride);
  if (statement.step != 0) index += " + round * " + number(statement.step);
  if (statement.offset != 0) index += " + " + number(statement.offset);
  // The plainest index is left as it is, since the rewrite can prove something about it.
  if (index != "i") index = "(" + index + ") % " + number(kRaceElements);
  const std::string element = "memory" + std::to_string(statement.memory) + "[" + index + "]";
  const std::string guard =
      statement.every == 1 ? "" : "if (i % " + number(statement.every) + " == " + number(statement.rest) + ") ";
  return guard +
         (statement.kind == Read    ? "sum += " + element
          : statement.kind == Write ? element + " = sum + i"
                                    : "sum += atomicAdd(" + element + ", 1u)") +
         ";";
}

}  // namespace

bool RaceProgram::has_subgroup_barriers() const {
  return std::ranges::count(statements, SubgroupBarrier, &RaceStatement::kind) != 0;
}

Race Race::between(Word line, Word invocation, Word other_line, Word other_invocation, Word element) {
  return std::min(Race{line, invocation, other_line, other_invocation, element},
                  Race{other_line, other_invocation, line, invocation, element});
}

std::set<Race> races_in(const RaceProgram& program, Word subgroup_size) {
  return RaceModel(program, subgroup_size).run();
}

RaceProgram make_race_program(uint64_t seed) {
  Random random(seed);
  RaceProgram program{random.pick({8U, 32U, 64U}), random.percent(50), {}};
  std::vector<RaceStatement>& statements = program.statements;
  const bool has_subgroup_barriers = random.percent(35);
  if (random.percent(60)) statements = {{Loop}, {EndLoop}};
  const auto insert = [&](const RaceStatement& statement) {
    return statements.insert(statements.begin() + random.below(statements.size() + 1), statement);
  };
  for (Word count = random.between(1, 4); count > 0; --count)
    insert({has_subgroup_barriers && random.percent(70) ? SubgroupBarrier : Barrier});

  // Of the accesses that race, the one with the fewest pairs is the hardest to find.
  const auto try_access = [&] {
    const auto position = insert(draw_access(random, program.invocations));
    return std::pair(position, races_in(program, 4).size());
  };
  for (int tries = 0; tries < 16; ++tries) {
    if (const auto [position, races] = try_access(); races != 0) statements.erase(position);
  }
  RaceProgram racy = program;
  size_t fewest = SIZE_MAX;
  for (Word tries = seed % 2 * random.between(4, 12); tries > 0; --tries) {
    const auto [position, races] = try_access();
    if (races != 0 && races < fewest) racy = program, fewest = races;
    statements.erase(position);
  }
  return racy;
}

std::string to_glsl(const RaceProgram& program) {
  std::string functions, body;
  for (Word line = kFirstLine; const RaceStatement& statement : program.statements) {
    const std::string mark = "#line " + std::to_string(line) + "\n", name = "line" + std::to_string(line);
    ++line;
    switch (statement.kind) {
      case Loop: body += "for (; round < rounds; round++) {\n"; break;
      case EndLoop: body += "}\nround = 0;\n"; break;
      case Barrier: body += "memoryBarrierBuffer(); barrier();\n"; break;
      case SubgroupBarrier: body += "subgroupBarrier();\n"; break;
      default:
        if (statement.is_in_function)
          functions.append("void " + name)
              .append("(uint i, uint round) {\n" + mark)
              .append(access_text(statement) + "\n}\n");
        body += statement.is_in_function ? "#line 1\n" + name + "(i, round);\n" : mark + access_text(statement) + "\n";
    }
  }
  return "#version 460\n#extension GL_KHR_shader_subgroup_basic : require\nlayout(local_size_x = " +
         std::to_string(program.invocations) + R"() in;
layout(push_constant) uniform Push { uint rounds; };
layout(binding = 0) coherent buffer Shared { uint memory2[]; };
layout(binding = 1) buffer Out { uint subgroup_size, sums[]; };
shared uint memory0[64], memory1[64];
uint sum = 0;
)" + functions +
         "void main() {\nuint round = 0, i = " +
         (program.has_subgroup_barriers() ? "gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID"
                                          : "gl_LocalInvocationIndex") +
         ";\n" + body + "#line 1\nsums[i] = sum;\nif (i == 0) subgroup_size = gl_SubgroupSize;\n}\n";
}

}  // namespace spvguard::property
