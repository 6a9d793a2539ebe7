#include <spvguard/identity.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <spirv/unified1/spirv.hpp>

namespace spvguard {
namespace {

constexpr auto kStageNames = std::to_array<std::string_view>(
    {"vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment", "compute", "task", "mesh",
     "ray_generation", "intersection", "any_hit", "closest_hit", "miss", "callable", "other"});

std::string literal_string(WordSpan words) {
  const char* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

}  // namespace

std::string_view name(Stage stage) { return kStageNames[static_cast<size_t>(stage)]; }

std::optional<Stage> stage_named(std::string_view name) {
  const auto* found = std::ranges::find(kStageNames, name);
  if (found == kStageNames.end()) return std::nullopt;
  return static_cast<Stage>(found - kStageNames.begin());
}

Stage stage_of_execution_model(Word model) {
  switch (model) {
    case spv::ExecutionModelVertex: return Stage::Vertex;
    case spv::ExecutionModelTessellationControl: return Stage::TessellationControl;
    case spv::ExecutionModelTessellationEvaluation: return Stage::TessellationEvaluation;
    case spv::ExecutionModelGeometry: return Stage::Geometry;
    case spv::ExecutionModelFragment: return Stage::Fragment;
    case spv::ExecutionModelGLCompute: return Stage::Compute;
    case spv::ExecutionModelTaskNV:
    case spv::ExecutionModelTaskEXT: return Stage::Task;
    case spv::ExecutionModelMeshNV:
    case spv::ExecutionModelMeshEXT: return Stage::Mesh;
    case spv::ExecutionModelRayGenerationKHR: return Stage::RayGeneration;
    case spv::ExecutionModelIntersectionKHR: return Stage::Intersection;
    case spv::ExecutionModelAnyHitKHR: return Stage::AnyHit;
    case spv::ExecutionModelClosestHitKHR: return Stage::ClosestHit;
    case spv::ExecutionModelMissKHR: return Stage::Miss;
    case spv::ExecutionModelCallableKHR: return Stage::Callable;
    default: return Stage::Other;
  }
}

Identity identify(WordSpan module) {
  constexpr size_t kHeaderWords = 5;
  Identity identity{hash_words(module)};
  if (module.size() < kHeaderWords || module[0] != spv::MagicNumber) return identity;

  // The name is the string that OpSource gives as its file. A producer that writes no OpSource has it first.
  std::vector<WordSpan> strings;
  Word source_file = 0;
  bool has_source = false;
  for (WordSpan rest = module.subspan(kHeaderWords); !rest.empty();) {
    const size_t size = rest[0] >> spv::WordCountShift;
    const Word opcode = rest[0] & spv::OpCodeMask;
    if (size == 0 || size > rest.size() || opcode == spv::OpDecorate || opcode == spv::OpFunction) break;
    const WordSpan operands = rest.subspan(1, size - 1);
    rest = rest.subspan(size);
    if (opcode == spv::OpEntryPoint && operands.size() > 2) {
      identity.entry_points.push_back({literal_string(operands.subspan(2)), stage_of_execution_model(operands[0])});
    } else if (opcode == spv::OpString && operands.size() > 1) {
      strings.push_back(operands);
    } else if (opcode == spv::OpSource) {
      has_source = true;
      if (operands.size() > 2 && !source_file) source_file = operands[2];
    }
  }
  const auto named =
      std::ranges::find_if(strings, [&](WordSpan string) { return !has_source || string[0] == source_file; });
  if (named != strings.end()) identity.name = literal_string(named->subspan(1));
  return identity;
}

uint64_t hash_words(WordSpan words) { return XXH3_64bits(words.data(), words.size_bytes()); }

std::string hash_text(uint64_t hash) {
  std::array<char, 17> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64, hash);
  return text.data();
}

}  // namespace spvguard
