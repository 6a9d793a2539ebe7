// Goes over the directives three times: for the resources, for the commands, and for the contents before and after
// each. The last must wait, because only a step says which block a buffer holds.
#include "cli/test/format/steps.h"

#include <algorithm>
#include <climits>

#include "cli/test/format/bindings.h"
#include "cli/test/format/case_reader.h"
#include "cli/test/format/contents.h"
#include "cli/test/format/step_inputs.h"
#include "layer/os/text.h"

namespace spvguard::runner {
namespace {

constexpr size_t kMostSteps = 1000, kMostCommands = 10'000, kMostPushBytes = 1 << 16;

bool is_one_of(const Directive& directive, std::initializer_list<std::string_view> keywords) {
  return std::ranges::count(keywords, directive.keyword()) != 0;
}

bool is_about_contents(const Directive& directive) { return is_one_of(directive, {"write", "expect"}); }

std::string pipeline_key_of(const Step& step) {
  const Job& job = step.job;
  std::vector<size_t> numbers = step.shaders;
  numbers.insert(numbers.end(), {size_of(job.push_constants), static_cast<size_t>(job.topology), job.patch_size});
  for (const Resource& one : job.resources) {
    numbers.insert(numbers.end(), {static_cast<size_t>(one.kind), one.set, one.binding, one.location,
                                   one.max_count.value_or(0), one.is_inline ? one.size + 1 : 0});
    if (!one.has_descriptor())
      numbers.insert(numbers.end(), {static_cast<size_t>(one.format.vulkan), one.extent.width, one.extent.height,
                                     static_cast<size_t>(one.depth_compare)});
  }
  std::string key;
  for (const size_t number : numbers) key += std::to_string(number) + ' ';
  for (const auto& [id, bytes] : job.specialization) key += std::to_string(id) + '=' + bytes;
  return key;
}

// Lays the patches over one another. An address must stay one value, and everything else becomes bytes.
Values flattened(const std::vector<Patch>& patches, size_t size) {
  Values bytes(size, Value{Type::U8, {0}});
  for (const Patch& patch : patches) {
    const Bytes packed = to_bytes(patch.values);
    bytes.resize(std::max(bytes.size(), (patch.offset + packed.size() + 3) / 4 * 4), Value{Type::U8, {0}});
    for (size_t i = 0; i < packed.size(); ++i) bytes[patch.offset + i] = {Type::U8, {static_cast<uint8_t>(packed[i])}};
    for (size_t at = patch.offset; const Value& value : patch.values) {
      if (!value.address_of.empty()) bytes[at] = value;
      at += size_of(value.type);
    }
  }
  Values values;
  for (size_t at = 0; at < bytes.size(); at += size_of(values.back().type)) values.push_back(bytes[at]);
  return values;
}

class StepReader {
 public:
  // The lines after `last_shared_line` are the case's own.
  StepReader(const std::string& name, ShaderSections& sections, int last_shared_line)
      : sections_(sections), last_shared_line_(last_shared_line), draft_{{name, {sections.target()}}} {
    draft_.findings.emplace();
    draft_.settings[settings::Key::Checks] = "memory";
    // Any module may rely on these, and none says so.
    draft_.job.requirements = {"?scalarBlockLayout", "?uniformBufferStandardLayout", "?maintenance4",
                               "?shaderSubgroupExtendedTypes"};
  }

  CaseDraft read(const std::vector<Directive>& directives) {
    for (const Directive& directive : directives) read_setup(directive);
    std::vector<std::pair<Directive, size_t>> contents;  // Each with the number of steps before it.
    for (const Directive& directive : directives) {
      if (is_command(directive)) add_step(directive);
      if (sets_state(directive)) add_state(directive);
      if (is_about_contents(directive)) contents.emplace_back(directive, draft_.job.steps.size());
    }
    if (draft_.job.steps.empty()) add_default_step();
    check_all_used();
    read_contents(contents, directives, blocks_, draft_);
    for (Step& step : draft_.job.steps) step.job.pipeline_key = pipeline_key_of(step);
    for (Directive directive : directives) {
      const bool is_plain = !is_read_here(directive);
      if (is_plain && !builds_job(directive)) read_directive(directive, draft_);
      if (!is_plain || builds_job(directive)) draft_.job_key += directive.text() + "\n";
    }
    return std::move(draft_);
  }

 private:
  struct Pipeline {
    Job job;
    Interface interface;
    std::vector<size_t> shaders;
  };

  // A `push`, `push_constants` or `specialization`. It holds for every later step that has what it names.
  struct Input {
    Directive directive;
    std::string subject;
    bool is_used = false;
  };

  static bool is_read_here(const Directive& directive) {
    return is_command(directive) || sets_state(directive) || is_about_contents(directive) ||
           is_one_of(directive, {"include", "define"});
  }

  void read_setup(Directive directive) {
    if (directive.keyword() == "include") {
      do {
        const std::string folder = Directive::portable_path(directive.take_word("a folder"));
        if (std::error_code ignored; !is_directory(directive.folder() / folder, ignored))
          directive.fail((directive.folder() / folder).string() + " is not a folder");
        preprocessing_.include_folders.push_back(folder);
      } while (directive.has_words());
      directive.finish();
    } else if (directive.keyword() == "define") {
      const bool is_own = directive.line() > last_shared_line_;
      while (directive.has_words()) preprocessing_.define(directive, directive.take_word(""), is_own);
      for (const auto& [name, value] : directive.take_options())
        preprocessing_.define(directive, std::string(name).append("=").append(value), is_own);
      directive.finish();
    } else if (!is_read_here(directive) && builds_job(directive)) {
      read_directive(directive, draft_);
    }
  }

  // It replaces an earlier one of the same subject, which may not fit the next pipeline at all.
  void add_state(const Directive& directive) {
    const std::string subject = subject_of(directive);
    if (directive.keyword() == "bind") {
      for (Bind& earlier : binds_) earlier.is_used |= earlier.subject == subject;
      binds_.emplace_back(directive, draft_.job).subject = subject;
    } else {
      std::erase_if(inputs_, [&](const Input& earlier) { return earlier.subject == subject; });
      inputs_.push_back({directive, subject});
    }
  }

  const Pipeline& pipeline_for(Directive& command) {
    const std::vector<std::string>& names = sections_.names();
    const std::string name = command.take_option("pipeline").value_or(names.size() == 1 ? names[0] : "");
    if (name.empty() && std::ranges::count(names, name) == 0)
      command.fail("say which with pipeline=: " + join(names, ", "));
    command.choose("pipeline", name, std::vector<std::string_view>(names.begin(), names.end()));
    if (const auto known = pipelines_.find(name); known != pipelines_.end()) return known->second;
    const Job job = sections_.pipeline(name, preprocessing_);
    Pipeline& made = pipelines_.emplace(name, Pipeline{job, Interface(command, job)}).first->second;
    for (const Shader& shader : job.shaders) {
      made.shaders.push_back(draft_.job.shaders.size());
      draft_.job.shaders.push_back(shader);
    }
    std::ranges::copy(made.interface.requirements, std::back_inserter(draft_.job.requirements));
    return made;
  }

  void add_default_step() {
    const Directive& place = sections_.first_header();
    if (sections_.names().size() != 1)
      place.fail("a test of several pipelines needs commands, such as 'dispatch 1 pipeline=NAME'");
    const PipelineKind kind = sections_.pipeline(sections_.names()[0], preprocessing_).kind;
    add_step(place.with_text(std::string(kCommands[static_cast<size_t>(kind)]) +
                             (kind == PipelineKind::Vertices ? " 3" : " 1")));
  }

  void add_step(Directive command) {
    const Pipeline& pipeline = pipeline_for(command);
    Step step{pipeline.job, pipeline.shaders};
    step.repeats = command.take_number("repeat", 1).value_or(1);
    const std::optional<std::string> indirect =
        step.job.kind != PipelineKind::Rays ? command.take_option("indirect") : std::nullopt;
    read_counts(command, step.job, indirect.has_value());
    step.job.shaders.clear();
    StepBinder binder(command, draft_.job, pipeline.interface, binds_, step);
    blocks_.push_back(binder.bind_all());
    if (indirect) {
      binder.add(*indirect, ResourceKind::IndirectBuffer);
      step.job.indirect_offset = command.take_number("offset").value_or(0);
      if (step.job.indirect_offset % 4 != 0) command.fail("the offset is a multiple of 4");
      if (step.job.draws()) step.job.counts[0] = command.take_number("draws", 1).value_or(1);
    }
    command.finish();
    add_inputs(command, pipeline.interface, step.job);
    for (const Value& value : step.job.push_constants) {
      if (!value.address_of.empty()) binder.add(value.address_of, ResourceKind::Buffer);
    }
    commands_ += uint64_t{step.repeats} * (indirect ? step.job.counts[0] : 1);
    if (draft_.job.steps.size() == kMostSteps || commands_ > kMostCommands)
      command.fail("a case has at most " + std::to_string(kMostSteps) + " steps, and " + std::to_string(kMostCommands) +
                   " commands with their repeats");
    step.line = command.line();
    draft_.job.steps.push_back(std::move(step));
  }

  void add_inputs(const Directive& command, const Interface& interface, Job& job) {
    if (interface.push_size > kMostPushBytes) command.fail("no device takes the shader's push constants");
    std::vector<Patch> pushed;
    for (Input& input : inputs_) {
      Directive directive = input.directive;
      try {
        const bool applies = directive.keyword() == "specialization" ? specialize(directive, interface, job)
                                                                     : push(directive, interface, pushed);
        if (applies) directive.finish();
        input.is_used |= applies;
      } catch (const BadTest& mistake) {
        if (!input.is_used) throw;
        throw BadTest(mistake.what() + (", in the step of line " + std::to_string(command.line())));
      }
    }
    job.push_constants = flattened(pushed, interface.push_size);
  }

  static bool push(Directive& directive, const Interface& interface, std::vector<Patch>& pushed) {
    if (interface.push_blocks.empty()) return false;
    if (directive.keyword() == "push_constants") {
      pushed = {{0, read_inputs(directive)}};
      if (size_of(pushed[0].values) > kMostPushBytes) directive.fail("no device takes that many push constants");
      return true;
    }
    const std::string path = directive.has_words() ? "." + directive.take_word("") : "";
    const auto block =
        std::ranges::find_if(interface.push_blocks, [&](const Member& one) { return path.empty() || one.has(path); });
    if (block == interface.push_blocks.end()) return false;
    const Member::Filled filled = block->at(directive, path).fill(directive, false);
    if (filled.end() > kMostPushBytes) directive.fail("no device takes that many push constants");
    std::ranges::move(filled.patches(), std::back_inserter(pushed));
    return true;
  }

  static bool specialize(Directive& directive, const Interface& interface, Job& job) {
    const std::string name = directive.take_word("a constant's name or id");
    const auto constant = std::ranges::find_if(interface.constants, [&](const SpecializationConstant& one) {
      return one.name == name || std::to_string(one.id) == name;
    });
    if (constant == interface.constants.end()) return false;
    job.specialization[constant->id] = to_bytes(read_typed(directive, false, [&](size_t count) {
      if (count != 1) directive.fail("a constant takes one number");
      return std::vector{type_named(constant->type).value_or(Type::U32)};
    }));
    return true;
  }

  // A misspelt name would otherwise leave a zero in its place.
  void check_all_used() const {
    for (const Bind& bind : binds_) {
      if (!bind.is_used) bind.directive.fail("no later step uses what this binds to");
    }
    for (const Input& input : inputs_) {
      if (input.is_used) continue;
      Directive directive = input.directive;
      // With just one block, looking the member up fails with the nearest name.
      const std::vector<Member>& blocks = pipelines_.begin()->second.interface.push_blocks;
      if (directive.keyword() == "push" && directive.has_words() && pipelines_.size() == 1 && !blocks.empty())
        blocks.front().at(directive, "." + directive.take_word(""));
      directive.fail("no later step has what this '" + directive.keyword() + "' sets");
    }
  }

  ShaderSections& sections_;
  const int last_shared_line_;
  CaseDraft draft_;
  Preprocessing preprocessing_;
  std::map<std::string, Pipeline> pipelines_;
  std::vector<Bind> binds_;
  std::vector<Input> inputs_;
  std::vector<std::vector<BoundBlock>> blocks_;  // By step.
  uint64_t commands_ = 0;
};

}  // namespace

std::vector<Case> read_steps(const std::string& name, ShaderSections& sections, std::vector<Directive> directives,
                             size_t first_own, std::optional<Route> route) {
  // A file with no cases has no lines of a case's own.
  const int last_shared_line = name.empty() ? INT_MAX : first_own == 0 ? 0 : directives[first_own - 1].line();
  directives = with_case_inputs_in_place(directives, first_own);
  return finish_case(StepReader(name, sections, last_shared_line).read(directives), directives, route);
}

}  // namespace spvguard::runner
