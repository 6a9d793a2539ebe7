// Takes one module through the settings, `replace_dir`, the rewrite and `dump_dir`.
#include "layer/routes/shader.h"

#include <algorithm>
#include <cstddef>
#include <new>

#include "layer/digest.h"
#include "layer/results.h"
#include "layer/routes/module_files.h"
#include "layer/routes/shader_watch.h"
#include "layer/settings/replacements.h"
#include "layer/state/stages.h"

namespace spvguard::layer {
namespace {

using settings::Level;

thread_local Rebuild* current_rebuild = nullptr;

// A thread's first use of its variable allocates memory, and ends the program if there is none.
Rebuild* rebuild_on(const Device& device) { return device.live ? current_rebuild : nullptr; }

// Rewrites with the same key have the same checks, so they can share slots. The slots' address is in the code, so they
// then also get identical code, which the driver's cache can reuse.
uint64_t slot_key(const Identity& identity, WordSpan source, const ShaderContext& context, bool is_specialized) {
  uint64_t key = mix(mix(identity.hash, hash_words(source)), context.digest());
  if (!is_specialized || !context.specialization) return key;
  for (const SpecializationValue& constant : *context.specialization) key = mix(mix(key, constant.id), constant.bits);
  return mix(key, context.specialization->size());
}

// The feature that this shader needs in order to write findings and the device lacks, or null.
const char* missing_store_feature(const Identity& identity, const DeviceFeatures& features) {
  for (const EntryPointName& entry : identity.entry_points) {
    const bool before_rasterization = entry.stage == Stage::Vertex || entry.stage == Stage::TessellationControl ||
                                      entry.stage == Stage::TessellationEvaluation || entry.stage == Stage::Geometry;
    if (before_rasterization && !features.vertex_stores) return "vertexPipelineStoresAndAtomics";
    if (entry.stage == Stage::Fragment && !features.fragment_stores) return "fragmentStoresAndAtomics";
  }
  return nullptr;
}

class ShaderPreparer {
 public:
  ShaderPreparer(Device& device, Shader& shader, const ShaderContext& context, Occasion occasion)
      : device_(device),
        shader_(shader),
        context_(context),
        occasion_(occasion),
        rebuild_(rebuild_on(device)),
        settings_((rebuild_ != nullptr ? rebuild_->settings : device.settings).for_shader(shader.identity)) {
    shader_.strict = settings_.strict;
    shader_.selected = settings_.selected;
    shader_.fixes.hidden = settings_.hidden;
  }

  void run(WordSpan original) {
    if (occasion_ != Occasion::Variant) dump(".in.spv", original);
    if (!settings_.selected) return log_outcome(Level::Debug, "not selected");
    shader_.fixes.add(LayerFixes::take_from(settings_.options.fixes));
    if (!use_replacement(original)) {
      if (const std::string error = rewrite_from(original); !error.empty()) return fail_to_rewrite(error);
    }
    if (shader_.changed) dump(".out.spv", *shader_.words);
  }

  void fail_to_rewrite(const std::string& why) {
    if (!settings_.selected) return;
    set_words({});
    shader_.slots.reset();
    shader_.unguarded = true;
    if (rebuild_ != nullptr) {
      rebuild_->failures[shader_.identity.hash] = shader_.label() + " cannot be rewritten: " + why;
    } else if (shader_.refused()) {
      device_.log.once(Level::Error, shader_.label() + " is refused, since strict is on: " + why);
    } else {
      device_.warn_incomplete(shader_.label() + " goes to the driver as it came: " + why);
    }
  }

 private:
  void set_words(Words words) {
    shader_.words = words.empty() ? nullptr : std::make_shared<const Words>(std::move(words));
    shader_.changed = shader_.words != nullptr;
    shader_.code_hash = shader_.changed ? hash_words(*shader_.words) : 0;
  }

  void warn(const std::string& text) const {
    device_.log.once(Level::Warning, text);
    if (rebuild_ != nullptr) rebuild_->notes.insert(text);
  }

  bool use_replacement(WordSpan original) {
    const std::string& path = shader_.replacement = settings::find_replacement(settings_.replace_dir, shader_.identity);
    if (path.empty()) return false;
    auto [words, error] = read_replacement(path);
    if (error.empty()) error = check_entry_points(identify(words));
    if (error.empty()) error = rewrite_from(words);
    if (!error.empty()) {
      const std::string problem = "cannot use the replacement " + path;
      if (rebuild_ != nullptr) rebuild_->failures[shader_.identity.hash] = problem + ": " + error;
      if (rebuild_ == nullptr) warn(problem + ", so the original is used: " + error);
      return false;
    }
    if (const std::string doubt = version_doubt(words, original, device_.physical.api_version); !doubt.empty())
      warn("the replacement " + path + " " + doubt);
    device_.log.once(Level::Info, shader_.label() + " is replaced by " + path);
    shader_.is_replaced = true;
    if (!shader_.changed) set_words(std::move(words));
    return true;
  }

  // Drivers crash when a pipeline names an entry point that its module lacks. A file that is not SPIR-V has no entry
  // points at all. It passes here, because the rewrite gives a better error for it.
  std::string check_entry_points(const Identity& replacement) const {
    const auto& offered = replacement.entry_points;
    for (const EntryPointName& entry : shader_.identity.entry_points) {
      if (offered.empty() || std::ranges::find(offered, entry) != offered.end()) continue;
      return "it lacks the " + std::string{name(entry.stage)} + " entry point '" + entry.name + "'";
    }
    return {};
  }

  // A shader that reports is not specialized, so that all its pipelines have the same checks and share their slots. But
  // the sanitizer must know the sizes of the workgroup and of its arrays.
  bool is_specialized() const {
    return !settings_.report || !device_.reporter || settings_.options.sanitizer.reports();
  }

  void complete(Sanitizer& sanitizer) const {
    const DeviceFeatures& features = device_.features;
    sanitizer.workgroup_bytes = device_.physical.properties.limits.maxComputeSharedMemorySize;
    for (const EntryPointName& entry : shader_.identity.entry_points) {
      if ((features.ballot_stages & flag_of(entry.stage)) != 0)
        sanitizer.ballot_stages |= 1U << static_cast<uint32_t>(entry.stage);
    }
    sanitizer.subgroup_arithmetic = features.subgroup_arithmetic;
    if (!settings_.checks_hangs || !device_.hangs || missing_store_feature(shader_.identity, features)) return;
    sanitizer.heartbeat = device_.block->address_of(offsetof(StateHeader, heartbeat) / sizeof(uint32_t));
    sanitizer.workgroups_beat = device_.features.compiles_in_commands;
    sanitizer.heartbeat_shader = static_cast<uint32_t>(shader_.identity.hash);
  }

  Options options_for(WordSpan source) {
    Options options = settings_.options_on(context_.robustness.application, context_.robustness.guards);
    options.features = device_.features.for_shaders;
    options.descriptor_indexing = device_.features.descriptor_indexing;
    options.array_length_ignores_non_uniform = device_.features.array_length_ignores_non_uniform;
    options.atomics_ignore_non_uniform = device_.physical.driver_id == VK_DRIVER_ID_MESA_RADV;
    options.subgroup_barriers_wait_for_workgroup = device_.physical.driver_id == VK_DRIVER_ID_MESA_LLVMPIPE;
    options.max_uniform_range = device_.physical.properties.limits.maxUniformBufferRange;
    options.max_mesh_grid = device_.features.max_mesh_grid;
    options.descriptor_counts = context_.descriptor_counts;
    options.descriptor_counts_as_constants = context_.counts_as_constants;
    if (context_.counts_as_constants) {
      std::erase_if(options.descriptor_counts, [](const DescriptorCount& array) {
        return descriptor_count_constant(array.set, array.binding).has_value();
      });
    }
    options.rangeless_buffers = context_.rangeless_buffers;
    options.keep_non_writable = context_.keep_non_writable;
    options.indexing_64_bit = context_.indexing_64_bit;
    if (settings_.checks_addresses) options.address_table = [this] { return address_table(); };
    // Without a BoundState these only find out whether the shader has descriptors.
    options.check_descriptors = settings_.checks_descriptors;
    options.check_ranges = settings_.checks_ranges;
    options.bound_state = context_.bound_state;
    options.loops_share_a_limit = device_.features.loops_share_a_limit;
    options.unrolls_at_first_branch = device_.features.unrolls_at_first_branch;
    options.null_descriptors = device_.features.null_descriptors;
    if (device_.block) options.state_block = device_.block->address_of(0);
    complete(options.sanitizer);
    if (settings_.report && device_.reporter) {
      // The device counts nothing. The checks stay in the shader even if no slots turn out to be left.
      options.device_guards.storage = false;
      options.allocate_slots = [this, source](uint32_t count) {
        return allocate_slots(slot_key(shader_.identity, source, context_, is_specialized()), count);
      };
    }
    if (is_specialized()) options.specialization = context_.specialization;
    return options;
  }

  // An array whose count the pipeline cannot give must show as unprotected. And the rewrite may find no constant for an
  // array, because the module uses that id itself.
  bool needs_literal_counts(const Rewritten& result) const {
    if (occasion_ == Occasion::Module || !context_.counts_as_constants) return false;
    const auto in_layout = [&](DescriptorBinding binding) { return context_.count_of(binding) != nullptr; };
    return !context_.has_counts_of(result.count_constants) || std::ranges::any_of(result.missing_counts, in_layout);
  }

  // Returns why the module could not be rewritten, or an empty string.
  std::string rewrite_from(WordSpan source) {
    Options options = options_for(source);
    // The bindings are only for a warning, so they are not worked out if it would not be shown.
    Reflection reflection;
    Rewritten result = occasion_ != Occasion::Variant && device_.log.enabled(Level::Warning)
                           ? rewrite_and_reflect(source, options, reflection)
                           : rewrite(source, options);
    if (needs_literal_counts(result)) {
      options.descriptor_counts_as_constants = false;
      options.descriptor_counts = context_.descriptor_counts;
      result = rewrite(source, options);
    }
    if (!result.ok()) return result.error;
    if (options.highlight && !result.highlighted)
      warn("highlight does nothing to a shader that is no fragment shader with a colour of floats; hide works on any");

    if (shader_.slots)
      shader_.slots->set_sites(shader_.identity, std::move(result.sites), std::move(result.calls),
                               std::move(result.places));
    if (!result.loops.empty()) shader_.loops = std::make_shared<const std::vector<Site>>(std::move(result.loops));
    shader_.subgroup_size = SubgroupSizeRequest::of(settings_.subgroup_size, source);
    set_words(std::move(result.words));
    shader_.missing_counts = std::move(result.missing_counts);
    shader_.count_constants = std::move(result.count_constants);
    shader_.assumed_ranges = std::move(result.assumed_ranges);
    if (is_specialized()) shader_.specialization_ids = std::move(result.specialization_ids);
    shader_.removed_non_writable = result.removed_non_writable;
    shader_.uses_descriptors = result.uses_descriptors;
    shader_.reads_bound_state = context_.bound_state && !result.lacks_command_constants;
    shader_.policies = options.bounds;
    shader_.relies_on_driver = result.summary.left_to_driver != 0;
    run_unless_out_of_memory([&] { shader_.bindings = used_bindings(std::move(reflection)); });
    device_.ignore_out_of_memory([&] { log_summary(result.summary); });
    shader_.summary = std::move(result.summary);
    return {};
  }

  std::optional<uint64_t> allocate_slots(uint64_t key, uint32_t count) {
    if (const char* feature = missing_store_feature(shader_.identity, device_.features)) {
      device_.warn_incomplete(std::string{"shaders that need "} + feature +
                              " to report findings are guarded but not reported: it cannot be turned on");
      return std::nullopt;
    }
    shader_.slots = device_.reporter->lease(key, count);
    if (shader_.slots) return shader_.slots->address();
    device_.warn_incomplete("there is no room for more finding slots, so some shaders are guarded but not reported");
    return std::nullopt;
  }

  std::optional<uint64_t> address_table() const {
    if (device_.addresses) return device_.addresses->address();
    const std::string& why = device_.features.why_no_address_checks;
    if (!why.empty()) device_.warn_incomplete("device addresses are not checked: " + why);
    return std::nullopt;
  }

  void log_summary(const Summary& summary) const {
    for (const FixOutcome& fix : summary.fixes) {
      if (!fix.skipped_why.empty())
        warn("fix " + fix.fix + " was skipped" + (fix.changes != 0 ? " in part: " : ": ") + fix.skipped_why);
    }
    if (!device_.log.enabled(Level::Info)) return;
    const bool has_constants = context_.specialization && !shader_.specialization_ids.empty();
    log_outcome(
        shader_.changed || has_constants || summary.by_device + summary.unprotected() != 0 ? Level::Info : Level::Debug,
        describe(summary) + (has_constants ? ", with a pipeline's constants" : ""));
  }

  void log_outcome(Level level, const std::string& outcome) const {
    if (device_.log.enabled(level)) device_.log.once(level, shader_.label() + ": " + outcome);
  }

  void dump(const char* ending, WordSpan words) const {
    if (settings_.dump_dir.empty()) return;
    const bool had_memory = run_unless_out_of_memory([&] {
      const std::string error = write_module(settings_, hash_text(shader_.identity.hash) + ending, words);
      if (!error.empty())
        device_.log.once(Level::Warning, "dump_dir: cannot write to " + settings_.dump_dir + ": " + error);
    });
    if (!had_memory) device_.log.once(Level::Warning, "dump_dir: there is not enough memory to write a shader");
  }

  Device& device_;
  Shader& shader_;
  const ShaderContext& context_;
  const Occasion occasion_;
  Rebuild* const rebuild_;
  settings::ShaderSettings settings_;
};

}  // namespace

Rebuild::Rebuild(const settings::Settings& current) : settings(current) { current_rebuild = this; }
Rebuild::~Rebuild() { current_rebuild = nullptr; }

std::string Shader::label() const {
  return "shader " + hash_text(identity.hash) + (identity.name.empty() ? "" : " (" + identity.name + ")");
}

std::shared_ptr<Shader> prepare_shader(Device& device, const void* code, size_t size, const ShaderContext& context,
                                       Occasion occasion) {
  const WordSpan original{static_cast<const Word*>(code), code != nullptr ? size / sizeof(Word) : 0};
  auto shader = std::make_shared<Shader>(Shader{.identity = identify(original)});
  ShaderPreparer preparer{device, *shader, context, occasion};
  try {
    if (size % sizeof(Word) == 0) {
      preparer.run(original);
    } else {
      preparer.fail_to_rewrite("its size, " + std::to_string(size) + " bytes, is not a multiple of 4");
    }
  } catch (const std::bad_alloc&) {
    preparer.fail_to_rewrite("there is not enough memory to rewrite it");
  } catch (const std::exception& fault) {
    preparer.fail_to_rewrite(std::string("a fault in spvguard: ") + fault.what());
  }
  if (rebuild_on(device) != nullptr) return shader;
  if (device.watch) device.ignore_out_of_memory([&] { device.watch->saw(*shader); });
  if (occasion == Occasion::Variant) return shader;
  ++device.shaders_seen;
  if (shader->changed) ++device.shaders_changed;
  return shader;
}

void warn_of_unchecked_descriptors(const Device& device, const Shader& shader) noexcept {
  if (!shader.uses_descriptors || shader.reads_bound_state) return;
  // If the device cannot report either, or had no memory, that has been said.
  const DeviceFeatures& features = device.features;
  const bool is_known =
      features.why_no_tracking.empty() || (!features.why_no_reports.empty() && !device.settings.report().empty());
  device.ignore_out_of_memory([&] {
    if (device.tracker) {
      device.log.once(Level::Info, shader.label() + " has no room in its push constants for the checks of descriptors");
      device.warn_incomplete(
          "descriptors and ranges are not checked in shaders whose push constants leave no room for 8 more bytes; "
          "log=info names them");
    } else if (!is_known) {
      device.warn_incomplete("descriptors and ranges are not checked: " + features.why_no_tracking);
    }
  });
}

void warn_of_rejection(const Device& device, const Shader& shader, VkResult result) noexcept {
  device.ignore_out_of_memory([&] {
    const std::string why = "the driver gave " + result_name(result) + " for " +
                            (shader.is_replaced ? "the replacement " + shader.replacement : "the rewritten code");
    if (Rebuild* rebuild = rebuild_on(device)) {
      rebuild->failures[shader.identity.hash] = shader.label() + ": " + why;
    } else {
      device.warn_incomplete(shader.label() + " goes to the driver as it came: " + why);
    }
  });
}

}  // namespace spvguard::layer
