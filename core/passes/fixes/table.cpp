// The fixes, in the order in which they run. A row's function is `fix_<name>`, in the file of that name.
#include <spvguard/fixes.h>

#include <array>

namespace spvguard::fixes {

constexpr std::string_view kNan = "Black or white pixels",
                           kFlicker = "Flicker, noise, or results that differ from run to run",
                           kSurfaces = "Wrong textures, edges or geometry", kNumbers = "Wrong numbers",
                           kCrashes = "Hangs and crashes";
constexpr std::array kGroups{kNan, kFlicker, kSurfaces, kNumbers, kCrashes};

// Declares the function where the row uses it, so that there is no second list to keep up.
// clang-format off
#define SPVGUARD_FIX(name, group, symptom, effect, ...)                                        \
  Fix{#name, symptom, effect,                                                                  \
      [](PassContext& context) { void fix_##name(PassContext&); fix_##name(context); },        \
      FeatureSet{__VA_ARGS__}, group}
#define SPVGUARD_LAYER_FIX(name, group, symptom, effect) Fix{#name, symptom, effect, nullptr, {}, group}
// clang-format on

constexpr std::array kFixes{
    // These come first, so that they see the shader's own control flow.
    SPVGUARD_FIX(coherent_buffers, kFlicker, "Stale data or a hang where workgroups talk through a buffer",
                 "Makes every storage buffer coherent"),
    SPVGUARD_FIX(insert_barriers, kFlicker, "Flickering blocks or tiles, often only on GPUs with small subgroups",
                 "Puts barriers between invocations' accesses of workgroup memory and coherent buffers"),
    SPVGUARD_FIX(hoist_derivatives, kSurfaces, "Sparkles, or lines of another colour, where a material changes",
                 "Takes derivatives before a divergent branch, also those for sampling"),
    SPVGUARD_FIX(explicit_lod, kSurfaces, "Sparkles or lines that hoist_derivatives leaves",
                 "Samples the first mip level inside divergent branches"),

    // The later fixes must see the returns that these add.
    SPVGUARD_FIX(loop_limit, kCrashes, "The GPU hangs, or the device is lost",
                 "Ends each loop after loop_limit iterations, and reports it"),
    SPVGUARD_FIX(discard_to_demote, kSurfaces, "Sparkles or seams at the edges of foliage, fences and other cut-outs",
                 "Makes a discarded fragment go on as a helper invocation", Feature::DemoteToHelperInvocation),

    SPVGUARD_FIX(integer_division, kNumbers, "Garbage or a crash where an integer is divided by zero",
                 "Makes x / 0 and lowest / -1 give x, and their remainders 0"),
    SPVGUARD_FIX(shift_range, kNumbers, "Hashes, noise or masks that differ from one GPU to another",
                 "Takes a shift's amount modulo the integer's width"),
    SPVGUARD_FIX(bitfield_range, kNumbers, "Packed data that is read or written wrongly on some GPUs",
                 "Cuts a bit field off at the end of its integer"),
    SPVGUARD_FIX(float_to_int, kNumbers, "Speckles or wild indices where a float is too large for an integer",
                 "Saturates conversions from float to integer, and makes NaN give 0"),
    SPVGUARD_FIX(integer_clamp, kNumbers, "An integer clamp gives a value outside its bounds",
                 "Replaces it with a maximum and a minimum"),
    SPVGUARD_FIX(noop_bitcast, kCrashes, "A driver's compiler crashes on a bitcast to the same type",
                 "Replaces it with a copy"),
    SPVGUARD_FIX(integer_dot, kNumbers, "Wrong results from quantized neural networks or other integer dot products",
                 "Replaces them with multiplications and additions"),
    SPVGUARD_FIX(pack_4x8, kNumbers, "Wrong colours or normals where four floats are packed into bytes",
                 "Replaces the packing and unpacking with arithmetic"),
    SPVGUARD_FIX(full_precision, kNumbers, "Bands, blocks or black areas on GPUs with 16-bit arithmetic",
                 "Computes mediump and min16float values in 32 bits"),
    SPVGUARD_FIX(legacy_multiply, kNan, "Black or invisible objects in an old game, or where an effect is turned off",
                 "Makes zero times anything zero, as Direct3D 9 does"),
    SPVGUARD_FIX(math_domain, kNan, "Black dots in highlights and on edges, which bloom spreads into squares",
                 "Keeps the arguments of sqrt, log, pow, acos, normalize and the like where the result is finite"),
    SPVGUARD_FIX(trig_range, kNumbers, "Waves, wind or noise that turn blocky or freeze as time goes on",
                 "Takes whole turns off the angle of sin and cos"),
    SPVGUARD_FIX(no_contraction, kFlicker, "Cracks or flicker where two shaders round the same sum differently",
                 "Forbids fusing and reordering floating-point arithmetic"),

    SPVGUARD_FIX(zero_workgroup, kFlicker, "Flickering blocks, or compute results that change from run to run",
                 "Zeroes workgroup memory at the start of the shader"),
    SPVGUARD_FIX(zero_locals, kFlicker, "Flickering pixels or wrong colours that come and go with driver versions",
                 "Zeroes private and function variables, and undefined values"),
    SPVGUARD_FIX(zero_outputs, kFlicker, "Objects with a wrong or flickering tint, or none at all",
                 "Zeroes the outputs, and parts of them, that a shader does not write"),

    SPVGUARD_FIX(invariant_position, kFlicker, "Z-fighting, or surfaces that flicker black, between rendering passes",
                 "Marks the position as invariant"),
    SPVGUARD_FIX(flip_y, kSurfaces, "The picture is upside down", "Negates the position's y, once in a pipeline"),
    SPVGUARD_FIX(frag_depth_clamp, kSurfaces, "Objects vanish or show through where a shader writes its own depth",
                 "Clamps the fragment's depth to between 0 and 1"),
    SPVGUARD_FIX(nan_output, kNan, "Bloom or blur that spreads single bad pixels into squares",
                 "Makes NaN in a fragment's colour 0"),
    SPVGUARD_FIX(tess_factor_clamp, kSurfaces, "Spikes, holes or hangs in tessellated ground and water",
                 "Clamps tessellation levels to between 0 and tess_factor_limit"),

    SPVGUARD_FIX(split_vec3, kNumbers, "The buffer member after a three-component vector is overwritten",
                 "Loads and stores a buffer's three-component vectors one component at a time"),
    SPVGUARD_FIX(nonuniform, kSurfaces, "Blocks of pixels with a neighbouring object's texture or material",
                 "Marks descriptors that are chosen at run time as non-uniform",
                 Feature::UniformBufferArrayNonUniformIndexing, Feature::SampledImageArrayNonUniformIndexing,
                 Feature::StorageBufferArrayNonUniformIndexing, Feature::StorageImageArrayNonUniformIndexing,
                 Feature::InputAttachmentArrayNonUniformIndexing, Feature::UniformTexelBufferArrayNonUniformIndexing,
                 Feature::StorageTexelBufferArrayNonUniformIndexing),

    // These come last, so that they see what the other fixes have added.
    SPVGUARD_FIX(prune_globals, kCrashes,
                 "A driver rejects, or crashes on, code or resources that the shader never uses",
                 "Drops the functions and global variables that no entry point reaches"),
    SPVGUARD_FIX(localize_globals, kCrashes, "A driver miscompiles private global variables, or is slow with them",
                 "Makes private globals variables of the entry point, passed to the functions that need them"),

    // These change no code. They are in layer/fixes.
    SPVGUARD_LAYER_FIX(barrier_before, kFlicker, "A pass that flickers because it reads what is not written yet",
                       "Puts a full memory barrier before each dispatch, trace or render pass that uses the shader"),
    SPVGUARD_LAYER_FIX(barrier_after, kFlicker, "A pass whose results are read or overwritten too early",
                       "Puts a full memory barrier after each dispatch, trace or render pass that uses the shader"),
    SPVGUARD_LAYER_FIX(no_optimization, kCrashes, "A driver's optimizer miscompiles a shader, or crashes on it",
                       "Asks the driver not to optimize the pipelines that use the shader"),
};

constexpr auto kWebGpu = std::to_array<std::string_view>({"discard_to_demote", "integer_division", "shift_range",
                                                          "bitfield_range", "float_to_int", "integer_clamp",
                                                          "zero_workgroup", "zero_locals", "frag_depth_clamp"});

constexpr std::array kPresets{Preset{"webgpu", "The results that WGSL defines and SPIR-V does not", kWebGpu}};

}  // namespace spvguard::fixes

namespace spvguard {

std::span<const Fix> all_fixes() { return fixes::kFixes; }
std::span<const std::string_view> all_fix_groups() { return fixes::kGroups; }
std::span<const Preset> all_presets() { return fixes::kPresets; }

}  // namespace spvguard
