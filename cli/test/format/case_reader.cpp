// Has one function for each directive of a case. `keyword_of` holds the table of them.
#include "cli/test/format/case_reader.h"

#include <spvguard/options.h>

#include <algorithm>
#include <limits>

#include "cli/test/gpu/features.h"
#include "layer/os/text.h"
#include "layer/settings/schema.h"

namespace spvguard::runner {
namespace {

constexpr auto kTopologies = std::to_array<std::string_view>(
    {"point_list", "line_list", "line_strip", "triangle_list", "triangle_strip", "triangle_fan"});

constexpr auto kOnlyWithSteps =
    std::to_array<std::string_view>({"index_buffer", "indirect_buffer", "include", "define", "bind", "push", "write"});

bool suits(const Job& job, Route route) {
  const auto takes_it = [&](const Step& step) { return can_take(step.job.kind, route); };
  return job.steps.empty() ? can_take(job.kind, route) : std::ranges::any_of(job.steps, takes_it);
}

void read_require(Directive& directive, CaseDraft& draft) {
  do {
    const std::string requirement = directive.take_word("the names of features or extensions");
    for (const std::string& choice : split(requirement, "|")) {
      if (!choice.starts_with("VK_") && !is_feature(choice)) {
        directive.fail("'" + choice + "' is neither a Vulkan feature nor an extension");
      }
    }
    draft.job.requirements.push_back(requirement);
  } while (directive.has_words());
}

void read_route(Directive& directive, CaseDraft& draft) {
  draft.routes.clear();
  do {
    const auto route = static_cast<Route>(directive.choose("route", directive.take_word("a route"), kRouteNames));
    if (!suits(draft.job, route)) directive.fail("these stages have no route " + std::string(name(route)));
    draft.routes.push_back(route);
  } while (directive.has_words());
}

void read_descriptors(Directive& directive, CaseDraft& draft) {
  static constexpr auto kChoices =
      std::to_array<std::string_view>({"sets", "buffers", "push_addresses", "indirect_addresses", "record_addresses"});
  Job& job = draft.job;
  job.descriptors =
      static_cast<Descriptors>(directive.choose("word", directive.take_word("sets or buffers"), kChoices));
  if (job.uses_heap_mappings() && directive.version() > 1) directive.fail("steps are bound through sets or buffers");
  if (job.descriptors == Descriptors::RecordAddresses && job.kind != PipelineKind::Rays) {
    directive.fail("only ray tracing stages have a shader record");
  }
}

void read_set(Directive& directive, CaseDraft& draft) {
  const Pairs assignments = directive.take_options();
  if (assignments.empty()) directive.fail("'set' needs KEY=VALUE");
  for (const auto& [name, value] : assignments) {
    const std::optional<settings::Key> key = settings::key_named(name);
    if (!key) directive.fail(settings::unknown_setting(name));
    if (is_set_by_runner(*key)) directive.fail("the runner sets '" + name + "' itself");
    const settings::Parsed parsed = settings::parse_value(*key, value);
    if (!parsed.problems.empty()) directive.fail(parsed.problems.front());
    draft.settings[*key] = value;
  }
}

void read_time_limit(Directive& directive, CaseDraft& draft) {
  draft.time_limit = directive.real(directive.take_word("a number of seconds"));
  if (draft.time_limit == 0) directive.fail("a time limit is more than 0");
}

void read_push_constants(Directive& directive, CaseDraft& draft) {
  draft.job.push_constants = read_inputs(directive);
  if (size_of(draft.job.push_constants) % 4 != 0) directive.fail("push constants take a multiple of 4 bytes");
}

void read_specialization(Directive& directive, CaseDraft& draft) {
  const uint32_t id = directive.number(directive.take_word("a constant's id"));
  const Values values = read_inputs(directive);
  if (values.size() != 1 || !values.front().address_of.empty()) directive.fail("a constant takes one number");
  draft.job.specialization[id] = to_bytes(values);
}

void read_command(Directive& directive, CaseDraft& draft) { read_counts(directive, draft.job, false); }

// With one pipeline, every resource is for that one.
void check_use(const Directive& directive, const Job& job, const Resource& resource) {
  const ResourceKind kind = resource.kind;
  if ((resource.is_target() && !job.draws()) ||
      (kind == ResourceKind::VertexBuffer && job.kind != PipelineKind::Vertices)) {
    directive.fail("these stages have no use for a " + directive.keyword());
  }
  for (const Resource& other : job.resources) {
    if (other.name == resource.name) continue;
    const bool same_binding = other.has_descriptor() && resource.has_descriptor() && other.set == resource.set &&
                              other.binding == resource.binding;
    if (same_binding && other.kind != kind) directive.fail("'" + other.name + "' has this binding, and another type");
    if (!other.is_target() || !resource.is_target()) continue;
    if (other.extent.width != resource.extent.width || other.extent.height != resource.extent.height) {
      directive.fail("'" + other.name + "' has another size; all targets have the same");
    }
    if (kind == ResourceKind::DepthTarget && other.kind == kind) directive.fail("there is only one depth target");
  }
}

// A resource takes the place of an earlier one of its name, so that a case can change it.
void add_resource(Directive& directive, CaseDraft& draft) {
  const auto kind = static_cast<ResourceKind>(directive.choose("resource", directive.keyword(), kResourceKindNames));
  Resource resource = read_resource(kind, directive);
  Job& job = draft.job;
  if (directive.version() == 1) check_use(directive, job, resource);
  if (const std::optional<size_t> earlier = job.find(resource.name)) {
    job.resources[*earlier] = std::move(resource);
  } else {
    job.resources.push_back(std::move(resource));
  }
}

void read_expect(Directive& directive, CaseDraft& draft) {
  uint32_t level = 0;
  const Subject subject = read_subject(directive, draft.job, directive.take_word("the name of a resource"), level);
  draft.values.push_back(read_packed_values(directive, subject, draft.job.resources[subject.resource]));
}

// `finding none` drops the findings before it, so that a case can differ from its file.
void read_finding(Directive& directive, CaseDraft& draft) {
  const std::string operation = directive.take_word("an operation, a kind, or 'none'");
  if (operation == "any" && directive.version() > 1) {
    if (draft.findings && !draft.findings->empty())
      directive.fail("'finding any' would drop the findings that are expected above; put 'finding none' first");
    return draft.findings.reset();
  }
  if (operation == "none" || !draft.findings) draft.findings.emplace();
  if (operation == "none") return;
  std::vector<std::string_view> choices(kOperationNames.begin(), kOperationNames.end());
  choices.insert(choices.end(), kFindingKindNames.begin(), kFindingKindNames.end());
  const bool is_kind = directive.choose("operation or kind", operation, choices) >= kOperationNames.size();
  ExpectedFinding finding{directive.line(), {{is_kind ? "kind" : "operation", operation}}};
  if (directive.has_words()) {
    const size_t memory = directive.choose("memory", directive.take_word(""), kMemoryClassNames);
    finding.fields.emplace_back("memory", kMemoryClassNames[memory]);
  }
  for (auto& field : directive.take_options()) finding.fields.push_back(std::move(field));
  draft.findings->push_back(std::move(finding));
}

void read_instructions(Directive& directive, CaseDraft& draft) {
  std::optional<Stage> stage;
  if (const std::optional<std::string> name = directive.take_option("stage")) {
    stage = stage_named(*name);
    if (!stage || !draft.job.has(*stage)) directive.fail("the test has no stage '" + *name + "'");
  }
  const Pairs counts = directive.take_options();
  if (counts.empty()) directive.fail("'instructions' needs counts, as in OpAtomicLoad=1");
  for (const auto& [word, range] : counts) {
    const size_t dots = range.find("..");
    const uint32_t least = directive.number(range.substr(0, dots));
    uint32_t most = least;
    if (dots != std::string::npos) {
      most = range.ends_with("..") ? std::numeric_limits<uint32_t>::max()
                                   : directive.number(range.substr(dots + 2), least);
    }
    draft.counts.push_back({directive.line(), word, least, most, stage});
  }
}

struct Keyword {
  std::string_view name;
  void (*read)(Directive&, CaseDraft&);
  bool changes_job = true;
};

const Keyword& keyword_of(const Directive& directive) {
  static const std::vector<Keyword> keywords = [] {
    std::vector<Keyword> all{
        {"require", read_require},
        {"descriptors", read_descriptors},
        {"push_constants", read_push_constants},
        {"specialization", read_specialization},
        {"route", read_route, false},
        {"set", read_set, false},
        {"time_limit", read_time_limit, false},
        {"same_without_layer", [](Directive&, CaseDraft& draft) { draft.same_without_layer = true; }, false},
        {"expect", read_expect, false},
        {"finding", read_finding, false},
        {"instructions", read_instructions, false},
    };
    for (const std::string_view command : kCommands) all.push_back({command, read_command});
    for (const std::string_view kind : kResourceKindNames) all.push_back({kind, add_resource});
    return all;
  }();
  std::vector<std::string_view> names(keywords.size());
  std::ranges::transform(keywords, names.begin(), &Keyword::name);
  names.insert(names.end(), {"about", "target", "case"});
  if (directive.version() > 1) names.insert(names.end(), kOnlyWithSteps.begin() + 2, kOnlyWithSteps.end());
  if (directive.version() == 1 && std::ranges::count(kOnlyWithSteps, directive.keyword()) != 0)
    directive.fail("'" + directive.keyword() + "' needs 'spvtest 2' in the first line");
  const size_t index = directive.choose("directive", directive.keyword(), names);
  if (index >= keywords.size()) directive.fail("'" + directive.keyword() + "' comes before the first case");
  return keywords[index];
}

// An address may name a buffer that comes later, so this waits until all are known.
void check_addresses(Directive directive, const Job& job) {
  if (directive.text().find('@') == std::string::npos) return;
  for (const std::string& word : split(directive.take_values(), " \t()*")) {
    if (word.starts_with('@')) buffer_named(directive, job, word.substr(1, word.find('+') - 1));
  }
}

void check_max_count(Directive directive, const Job& job) {
  const std::optional<uint32_t> most = directive.take_number("max_count");
  if (!most) return;
  const Resource& array = job.resources[*job.find(directive.take_word("a name"))];
  uint32_t elements = 0;
  for (const Resource& other : job.resources) {
    if (!other.has_descriptor() || other.set != array.set || other.binding < array.binding) continue;
    if (other.binding > array.binding) directive.fail("only a set's last binding can have max_count");
    if (elements++ == 0 && &other != &array) directive.fail("max_count goes on the array's first element");
  }
  if (elements > *most) directive.fail("the array has more elements than max_count");
}

// Refuses a resource that cannot be bound in the way that the `descriptors` directive chose.
void check_descriptor(Directive directive, const Job& job) {
  if (std::ranges::count(kResourceKindNames, directive.keyword()) == 0) return;
  const Resource& resource = job.resources[*job.find(directive.take_word("a name"))];
  if (!resource.has_descriptor()) return;
  const auto shares_binding = [&](const Resource& other) {
    return other.has_descriptor() && other.set == resource.set && other.binding == resource.binding;
  };
  const bool is_whole_and_alone = !resource.null && !resource.range && !resource.max_count &&
                                  std::ranges::count_if(job.resources, shares_binding) == 1;
  if (resource.is_inline && (job.descriptors != Descriptors::Sets || !is_whole_and_alone || resource.size % 4 != 0)) {
    directive.fail("an inline block needs descriptor sets, a binding of its own, whole words and no range");
  }
  const bool is_block = resource.kind == ResourceKind::StorageBuffer || resource.kind == ResourceKind::UniformBuffer;
  if (job.uses_heap_mappings() && !(is_block && is_whole_and_alone)) {
    directive.fail("only a storage or uniform buffer with a binding of its own and no range is mapped by address");
  }
}

}  // namespace

bool is_command(const Directive& directive) { return std::ranges::count(kCommands, directive.keyword()) != 0; }

size_t resource_named(const Directive& directive, const Job& job, const std::string& name) {
  const std::optional<size_t> index = job.find(name);
  if (!index) directive.fail("there is no resource named '" + name + "'");
  return *index;
}

size_t buffer_named(const Directive& directive, const Job& job, const std::string& name) {
  const std::optional<size_t> index = job.find(name);
  if (!index || !job.resources[*index].is_buffer() || job.resources[*index].null)
    directive.fail("there is no buffer named '" + name + "'");
  return *index;
}

void check_end(const Directive& directive, const Resource& resource, size_t end, std::string_view advice) {
  if (end <= resource.size) return;
  directive.fail("the values end at byte " + std::to_string(end) + ", and '" + resource.name + "' has " +
                 std::to_string(resource.size) + std::string(advice));
}

bool builds_job(const Directive& directive) { return keyword_of(directive).changes_job; }

void read_directive(Directive& directive, CaseDraft& draft) {
  keyword_of(directive).read(directive, draft);
  directive.finish();
}

void read_counts(Directive& directive, Job& job, bool is_indirect) {
  const std::string_view fitting = kCommands[static_cast<size_t>(job.kind)];
  if (directive.keyword() != fitting) directive.fail("these stages run with '" + std::string(fitting) + "'");
  job.counts = {is_indirect ? 1 : directive.number(directive.take_word("a count")), 1, 1};
  if (job.kind != PipelineKind::Vertices) {
    for (size_t i = 1; i < 3 && !is_indirect && directive.has_words(); ++i)
      job.counts[i] = directive.number(directive.take_word(""));
    return;
  }
  if (!is_indirect) job.counts[1] = directive.take_number("instances").value_or(1);
  if (job.has(Stage::TessellationControl)) {
    job.patch_size = directive.take_number("patch_size", 1).value_or(3);
  } else {
    job.topology = directive.take_choice("topology", kTopologies, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
  }
}

Subject read_subject(Directive& directive, const Job& job, const std::string& name, uint32_t& level) {
  const size_t index = resource_named(directive, job, name);
  const Resource& resource = job.resources[index];
  if (!resource.can_be_read_back()) directive.fail("'" + name + "' cannot be read back; have a shader copy from it");

  Subject subject{directive.line(), index, directive.take_number("offset").value_or(0), index};
  if (resource.is_image()) {
    level = directive.take_number("level").value_or(0);
    const uint32_t layer = directive.take_number("layer").value_or(0);
    if (level >= resource.levels || layer >= resource.layers) directive.fail("the image has no such level or layer");
    subject.offset += resource.offset_of(level, layer);
  }
  subject.tolerance = read_tolerance(directive);
  return subject;
}

ExpectedValues read_packed_values(Directive& directive, const Subject& subject, const Resource& resource,
                                  std::string_view advice) {
  ExpectedValues expected{subject, read_expected(directive, resource.format.component)};
  if (std::ranges::all_of(expected.values, [](const Value& value) { return value.choices.empty(); })) {
    directive.fail("'expect' needs values after a colon");
  }
  check_end(directive, resource, expected.offset + size_of(expected.values), advice);
  return expected;
}

std::vector<Case> read_case(const std::string& name, const Job& job, const std::vector<Directive>& directives,
                            std::optional<Route> route) {
  CaseDraft draft{{name, job}};
  for (const bool for_job : {true, false}) {
    for (Directive directive : directives) {
      if (builds_job(directive) != for_job) continue;
      read_directive(directive, draft);
      if (for_job) draft.job_key += directive.text() + "\n";
    }
  }
  return finish_case(std::move(draft), directives, route);
}

std::vector<Case> finish_case(CaseDraft draft, const std::vector<Directive>& directives, std::optional<Route> route) {
  for (const Directive& directive : directives) {
    check_addresses(directive, draft.job);
    check_max_count(directive, draft.job);
    check_descriptor(directive, draft.job);
  }

  if (route) draft.routes.assign(suits(draft.job, *route) ? 1 : 0, *route);
  std::vector<Case> cases;
  for (const Route each : draft.routes) {
    Case& added = cases.emplace_back(draft);
    added.job.route = each;
    added.job_key += runner::name(each);
    if (draft.routes.size() > 1) added.name.append(draft.name.empty() ? "" : ":").append(runner::name(each));
  }
  return cases;
}

}  // namespace spvguard::runner
