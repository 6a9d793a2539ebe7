// A buffer that is given no size is as large as its block, or as what is written to it.
#include "cli/test/format/contents.h"

#include <algorithm>

#include "cli/test/format/case_reader.h"
#include "cli/test/format/picture.h"

namespace spvguard::runner {
namespace {

constexpr size_t kMostBytesInAll = size_t{1} << 30;

class ContentsReader {
 public:
  ContentsReader(const std::vector<Directive>& all, const std::vector<std::vector<BoundBlock>>& blocks, Case& test)
      : all_(all), blocks_(blocks), test_(test), job_(test.job) {
    for (Resource& resource : job_.resources)
      may_grow_.push_back(resource.is_buffer() && resource.size == 0 && !resource.count);
    for (const std::vector<BoundBlock>& of_step : blocks) {
      for (const auto& [index, needed] : of_step) {
        Resource& buffer = job_.resources[index];
        if (!may_grow_[index] && !buffer.count) continue;
        if (buffer.count && !needed->element_stride)
          declaration_of(buffer).fail("count= is for a block that ends in a runtime array");
        const uint64_t array = uint64_t{buffer.count.value_or(0)} * needed->element_stride.value_or(0);
        buffer.size = std::max<uint64_t>(buffer.size, needed->min_size.value_or(0) + array);
      }
    }
    for (size_t i = 0; i < job_.resources.size(); ++i) match_floats(job_.resources[i].data, i, 0, 0);
  }

  void read(Directive directive, size_t steps_before) {
    const std::string subject = directive.take_word("the name of a resource");
    const std::string name = subject.substr(0, subject.find_first_of(".[")), path = subject.substr(name.size());
    directive.keyword() == "write" ? read_write(directive, name, path, steps_before)
                                   : read_expect(directive, name, path, steps_before);
    directive.finish();
  }

  void finish() {
    size_t total = 0;
    for (Step& step : job_.steps) {
      for (size_t i = 0; i < step.sources.size(); ++i) {
        job_.resources[step.sources[i]].also_used_as.insert(step.job.resources[i].kind);
        step.job.resources[i].size = job_.resources[step.sources[i]].size;
      }
      for (const size_t saved : step.saved) total += job_.resources[saved].size;
    }
    for (const Resource& resource : job_.resources) {
      const Directive& place = declaration_of(resource);
      if (resource.is_buffer() && resource.size == 0 && !resource.null)
        place.fail("a buffer needs values after a colon, file=, size=BYTES or count=ELEMENTS");
      if (resource.range > resource.size) place.fail("the range is larger than the buffer");
      if (resource.size > kMostResourceBytes)
        place.fail("a resource holds at most " + std::to_string(kMostResourceBytes) + " bytes");
      total += resource.size;
      if (total > kMostBytesInAll)
        place.fail("a case's resources, with a copy for each 'expect' between steps, take at most " +
                   std::to_string(kMostBytesInAll) + " bytes");
    }
    for (const Step& step : job_.steps) check_reach(step);
  }

 private:
  const Directive& declaration_of(const Resource& resource) const {
    return *std::find_if(all_.rbegin(), all_.rend(), [&](Directive one) {
      return std::ranges::count(kResourceKindNames, one.keyword()) != 0 && one.take_word("a name") == resource.name;
    });
  }

  // The layer checks what shaders read, but not what the command itself does.
  void check_reach(const Step& step) const {
    const Job& job = step.job;
    const auto has = [&](ResourceKind kind) { return std::ranges::count(job.resources, kind, &Resource::kind) != 0; };
    const bool is_indirect = has(ResourceKind::IndirectBuffer), is_indexed = has(ResourceKind::IndexBuffer);
    for (const Resource& one : job.resources) {
      uint64_t needed = 0;
      if (one.kind == ResourceKind::IndirectBuffer)
        needed = job.indirect_offset + uint64_t{job.counts[0]} * job.indirect_stride();
      if (!is_indirect && one.kind == (is_indexed ? ResourceKind::IndexBuffer : ResourceKind::VertexBuffer))
        needed = uint64_t{job.counts[0]} * one.format.texel_size();
      if (needed <= one.size) continue;
      declaration_of(one).fail("'" + one.name + "' has " + std::to_string(one.size) +
                               " bytes, and the command of line " + std::to_string(step.line) + " reads " +
                               std::to_string(needed));
    }
  }

  // The block as the nearest step sees it.
  const NeededBinding* block_of(size_t resource, size_t step) const {
    const NeededBinding* nearest = nullptr;
    size_t least = SIZE_MAX;
    for (size_t other = 0; other < blocks_.size(); ++other) {
      const auto found = std::ranges::find(blocks_[other], resource, &BoundBlock::resource);
      const size_t distance = std::max(other, step) - std::min(other, step);
      if (found != blocks_[other].end() && distance < least) nearest = found->needed, least = distance;
    }
    return nearest != nullptr && nearest->block ? nearest : nullptr;
  }

  Member member_of(const Directive& directive, size_t resource, const std::string& path, size_t step) const {
    const std::string& name = job_.resources[resource].name;
    const NeededBinding* needed = block_of(resource, step);
    if (needed == nullptr) directive.fail("no step binds '" + name + "' as a block, so it has no members");
    return needed->block->named(name).at(directive, path);
  }

  // Where the block has a float, "2" means 2.0, even in a list that names no member.
  void match_floats(Values& values, size_t resource, size_t offset, size_t step) const {
    const NeededBinding* needed = block_of(resource, step);
    for (Value& value : values) {
      if (needed != nullptr && value.looks_whole && needed->block->type_at(offset) == Type::F32) make_float(value);
      offset += size_of(value.type);
    }
  }

  // An expectation must not make a buffer longer, or it could hide the overrun that it looks for.
  std::string_view advice_for(size_t index) const { return may_grow_[index] ? "; count= or size= gives it more" : ""; }

  // It would pass or fail whatever the shaders did.
  void check_is_reached(const Directive& directive, size_t index) const {
    const auto binds_it = [&](const Step& step) { return std::ranges::count(step.sources, index) != 0; };
    if (std::ranges::none_of(job_.steps, binds_it) && !job_.uses_addresses())
      directive.fail("no step uses '" + job_.resources[index].name + "'");
  }

  void read_write(Directive& directive, const std::string& name, const std::string& path, size_t steps_before) {
    const size_t index = buffer_named(directive, job_, name);
    if (steps_before == job_.steps.size()) directive.fail("no step follows this 'write'");
    Resource& buffer = job_.resources[index];
    std::vector<Patch> patches = path.empty()
                                     ? std::vector<Patch>{{directive.take_number("offset").value_or(0),
                                                           read_inputs(directive, buffer.format.component)}}
                                     : member_of(directive, index, path, steps_before).fill(directive, false).patches();
    for (Patch& patch : patches) {
      if (patch.values.empty()) directive.fail("'write' needs values after a colon");
      match_floats(patch.values, index, patch.offset, steps_before);
      const size_t end = patch.offset + size_of(patch.values);
      if (may_grow_[index]) buffer.size = std::max(buffer.size, (end + 3) / 4 * 4);
      check_end(directive, buffer, end);
      if (steps_before == 0) buffer.patches.push_back(patch);
      if (steps_before != 0) job_.steps[steps_before].writes.emplace_back(index, patch);
    }
  }

  // Expectations come in the order of the steps, so the last that was saved is the last among the results.
  size_t result_after(size_t steps, size_t resource) {
    if (steps == job_.steps.size()) return resource;
    std::vector<size_t>& saved = job_.steps[steps - 1].saved;
    if (std::ranges::count(saved, resource) == 0) saved.push_back(resource);
    return job_.result_count() - static_cast<size_t>(saved.end() - std::ranges::find(saved, resource));
  }

  // One that comes before every command is about the end.
  void read_expect(Directive& directive, const std::string& name, const std::string& path, size_t steps_before) {
    const size_t steps = steps_before == 0 ? job_.steps.size() : steps_before;
    uint32_t level = 0;
    Subject subject = read_subject(directive, job_, name, level);
    check_is_reached(directive, subject.resource);
    subject.result = result_after(steps, subject.resource);
    const Resource& resource = job_.resources[subject.resource];
    if (const std::optional<std::string> file = path.empty() ? directive.take_option("file") : std::nullopt)
      return read_file(directive, {subject, directive.folder() / Directive::portable_path(*file), Type::U32, level});
    if (path.empty()) {
      ExpectedValues& added =
          test_.values.emplace_back(read_packed_values(directive, subject, resource, advice_for(subject.resource)));
      return match_floats(added.values, subject.resource, subject.offset, steps - 1);
    }
    if (subject.offset != 0) directive.fail("a member has no offset=; index it, as in values[4]");
    const Member member = member_of(directive, subject.resource, path, steps - 1);
    Member::Filled filled = member.fill(directive, true);
    check_end(directive, resource, filled.end(), advice_for(subject.resource));
    if (std::ranges::all_of(filled.values, [](const Value& value) { return value.choices.empty(); }))
      directive.fail("'expect' needs values after a colon");
    test_.values.push_back({subject, std::move(filled.values), std::move(filled.offsets),
                            [member](size_t position) { return member.name_of(position); }});
  }

  void read_file(Directive& directive, ExpectedFile expected) {
    const Resource& resource = job_.resources[expected.resource];
    const VkExtent3D extent = resource.extent_of(expected.level);
    const size_t picture_size = size_t{extent.width} * extent.height * extent.depth * resource.format.texel_size();
    if (names_a_picture(expected.file)) {
      if (!resource.is_image() || expected.offset + picture_size > resource.size)
        directive.fail("a picture is compared with a whole image");
      if (expected.tolerance.relative != 0 || expected.tolerance.ulps != 0)
        directive.fail("a picture takes only tolerance=, from 0 to 255");
      expected.outliers = directive.take_number("outliers").value_or(0);
    } else {
      expected.type = read_type(directive, resource.format.component);
      const Tolerance& tolerance = expected.tolerance;
      if (expected.type == Type::Inferred &&
          (tolerance.absolute != 0 || tolerance.relative != 0 || tolerance.ulps != 0))
        directive.fail("a tolerance needs the file's type=, such as f32");
      if (expected.type == Type::Inferred) expected.type = Type::U32;
      check_end(directive, resource, expected.offset, advice_for(expected.resource));
    }
    test_.files.push_back(std::move(expected));
  }

  const std::vector<Directive>& all_;
  const std::vector<std::vector<BoundBlock>>& blocks_;
  Case& test_;
  Job& job_;
  std::vector<bool> may_grow_;  // By resource.
};

}  // namespace

void read_contents(const std::vector<std::pair<Directive, size_t>>& contents, const std::vector<Directive>& all,
                   const std::vector<std::vector<BoundBlock>>& blocks, Case& test) {
  ContentsReader reader(all, blocks, test);
  for (const auto& [directive, steps_before] : contents) reader.read(directive, steps_before);
  reader.finish();
}

}  // namespace spvguard::runner
