// Runs SPIRV-Cross, and compares what its text builds into with the original.
#include "cli/edit/editable.h"

#include <spvguard/reflect.h>

#include <algorithm>
#include <set>

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/process.h"
#include "cli/modules/module_file.h"
#include "cli/modules/spirv_tools.h"
#include "cli/test/format/compiler.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

using Facts = std::set<std::string>;

Facts bindings_of(WordSpan module) {
  Facts facts;
  for (const ReflectedEntryPoint& entry : reflect(module).entry_points) {
    for (const ReflectedBinding& one : entry.bindings) {
      const std::string shape = one.image ? one.image->dimension + (one.image->arrayed ? "_array " : " ") : "";
      const std::string count = one.runtime_array ? "[]" : one.count == 1 ? "" : "[" + std::to_string(one.count) + "]";
      facts.insert(("a " + shape).append(name(one.type)).append(count) + " at set " + std::to_string(one.set) +
                   ", binding " + std::to_string(one.binding));
    }
  }
  return facts;
}

// What the pipeline and the neighbouring stages rely on.
Facts interface_of(WordSpan module) {
  Facts facts = bindings_of(module);
  for (const ReflectedEntryPoint& entry : reflect(module).entry_points) {
    for (const ReflectedGlobal& one : entry.globals) {
      if (one.location) facts.insert("the " + one.storage_class + " at location " + std::to_string(*one.location));
    }
    for (const SpecializationConstant& one : entry.specialization_constants)
      facts.insert("the constant " + std::to_string(one.id));
    if (const auto& range = entry.push_constants)
      facts.insert("push constants at " + std::to_string(range->offset) + " to " +
                   std::to_string(range->offset + range->size));
    for (const WorkgroupDimension& axis : entry.workgroup_size.value_or(std::array<WorkgroupDimension, 3>{}))
      facts.insert("a workgroup's side of " + std::to_string(axis.size.value_or(0)));
  }
  return facts;
}

// The word at `position` in each instruction of that name.
Facts operands_of(WordSpan module, std::string_view instruction, size_t position) {
  Facts facts;
  for (const std::string& line : split(disassemble(module), "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (words.size() > position && words[0] == instruction) facts.insert(words[position]);
  }
  return facts;
}

void require_within(const Facts& some, const Facts& all, const std::string& lead) {
  for (const std::string& fact : some) {
    if (!all.contains(fact)) throw Error(lead + fact);
  }
}

// Those of the original, and those that need no feature of the device.
Facts safe_capabilities(WordSpan original) {
  Facts safe{"Shader",        "Matrix",      "InputAttachment", "Sampled1D",        "Image1D",
             "SampledBuffer", "ImageBuffer", "ImageQuery",      "DerivativeControl"};
  safe.merge(operands_of(original, "OpCapability", 1));
  return safe;
}

void check_round_trip(WordSpan original, WordSpan rebuilt) {
  require_within(interface_of(original), interface_of(rebuilt), "GLSL would lose ");
  require_within(interface_of(rebuilt), interface_of(original), "GLSL would add ");
  Facts modes = operands_of(rebuilt, "OpExecutionMode", 2);
  modes.insert("LocalSize");
  // DXVK gives these to nearly every shader, and few depend on them.
  Facts own_modes = operands_of(original, "OpExecutionMode", 2);
  const size_t float_controls = std::erase_if(own_modes, [](const std::string& mode) {
    return mode.starts_with("Denorm") || mode.starts_with("RoundingMode") || mode.starts_with("SignedZero");
  });
  require_within(own_modes, modes, "GLSL would lose the execution mode ");
  require_within(operands_of(rebuilt, "OpCapability", 1), safe_capabilities(original),
                 "GLSL would need the capability ");
  if (float_controls != 0 || !why_not_validated(original).empty())
    print_message("the GLSL may lack the shader's rules for denormals, rounding and NaN; --assembly keeps them");
}

// Some games ship modules that are not valid, and drivers take them.
void validate(WordSpan module, WordSpan original) {
  const std::string error = validation_error(module);
  if (error.empty()) return;
  if (const std::string why = why_not_validated(module); !why.empty())
    return print_message("the replacement is not validated: " + why);
  if (validation_error(original).empty() || !why_not_validated(original).empty())
    throw Error("it is not valid: " + error);
  print_message("neither the original nor the replacement passes the validator: " + error);
}

Editable as_glsl(WordSpan module) {
  require_program("spirv-cross");
  const TemporaryFolder scratch;
  write_file(scratch / "in.spv", as_bytes(module));
  const ProgramExit ended = run_program({"spirv-cross", scratch / "in.spv", "--vulkan-semantics", "--no-es",
                                         "--version", "460", "--output", scratch / "out.glsl"},
                                        current_environment());
  if (ended.status != 0) throw Error("spirv-cross " + describe(ended));
  Editable editable{read_text(scratch / "out.glsl"), true};
  check_round_trip(module, build_replacement(editable, "its GLSL", module));
  return editable;
}

Words compile_for(const std::string& text, const std::string& file, WordSpan original) {
  const std::vector<EntryPointName> entry_points = identify(original).entry_points;
  if (entry_points.size() != 1 || entry_points[0].stage == Stage::Other)
    throw Error("GLSL has one entry point, and the module has " + std::to_string(entry_points.size()));
  const runner::Compiled compiled =
      runner::compile({text, file, entry_points[0].stage, entry_points[0].name}, runner::target_of(original));
  if (compiled.code.empty())
    throw Error(printable(compiled.error.empty() ? file + ": " + compiled.log : compiled.error));
  return compiled.code;
}

}  // namespace

Editable as_assembly(WordSpan module) { return {disassemble(module)}; }

Editable make_editable(WordSpan module) {
  try {
    return as_glsl(module);
  } catch (const Error& error) {
    print_message(std::string("the text is assembly: ") + error.what());
    return as_assembly(module);
  }
}

void warn_of_new_needs(WordSpan module, WordSpan original) {
  const Facts before = interface_of(original), safe = safe_capabilities(original);
  for (const std::string& fact : interface_of(module)) {
    if (!before.contains(fact) && (fact.starts_with("push") || fact.starts_with("the input")))
      print_message("unlike the original, it uses " + fact + ", which the program may not provide");
  }
  for (const std::string& capability : operands_of(module, "OpCapability", 1)) {
    if (!safe.contains(capability))
      print_message("unlike the original, it needs the capability " + capability +
                    ", which the program may not have enabled");
  }
}

Words build_replacement(const Editable& edited, const std::string& file, WordSpan original) {
  Words module = edited.is_glsl ? compile_for(edited.text, file, original) : Words{};
  try {
    if (!edited.is_glsl) module = assemble(edited.text);
    module[1] = original[1];  // The version.
    validate(module, original);
    const std::vector<EntryPointName> offered = identify(module).entry_points;
    for (const EntryPointName& entry : identify(original).entry_points) {
      if (std::ranges::count(offered, entry) == 0)
        throw Error("it lacks the entry point '" + printable(entry.name) + "'");
    }
    require_within(bindings_of(module), bindings_of(original), "the program may bind nothing for ");
  } catch (const Error& error) {
    throw Error(file + ": " + error.what());
  }
  return module;
}

}  // namespace spvguard::cli
