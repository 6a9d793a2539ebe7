// The fixes, in the order in which they run. A row's function is `fix_<name>`, in the file of that name.
#include <spvguard/fixes.h>

#include <array>

namespace spvguard::fixes {

// Declares the function where the row uses it, so that there is no second list to keep up.
#define SPVGUARD_FIX(name, symptom, effect, ...) \
  Fix {                                          \
#name, symptom, effect,                      \
        [](PassContext& context) {               \
          void fix_##name(PassContext&);         \
          fix_##name(context);                   \
        },                                       \
        FeatureSet {   \
      __VA_ARGS__                                \
    }                                            \
  }

constexpr std::array kFixes{
    // These come first, so that the later fixes see the returns that they add.
    SPVGUARD_FIX(loop_limit, "The GPU hangs, or the device is lost",
                 "Ends each loop after loop_limit iterations, and reports it"),
    SPVGUARD_FIX(discard_to_demote, "Sparkles or seams at the edges of foliage, fences and other cut-outs",
                 "Makes a discarded fragment go on as a helper invocation", Feature::DemoteToHelperInvocation),

    SPVGUARD_FIX(integer_division, "Garbage or a crash where an integer is divided by zero",
                 "Makes x / 0 and lowest / -1 give x, and their remainders 0"),
    SPVGUARD_FIX(shift_range, "Hashes, noise or masks that differ from one GPU to another",
                 "Takes a shift's amount modulo the integer's width"),
    SPVGUARD_FIX(bitfield_range, "Packed data that is read or written wrongly on some GPUs",
                 "Cuts a bit field off at the end of its integer"),
    SPVGUARD_FIX(float_to_int, "Speckles or wild indices where a float is too large for an integer",
                 "Saturates conversions from float to integer, and makes NaN give 0"),
    SPVGUARD_FIX(integer_clamp, "An integer clamp gives a value outside its bounds",
                 "Replaces it with a maximum and a minimum"),
    SPVGUARD_FIX(noop_bitcast, "A driver's compiler crashes on a bitcast to the same type", "Replaces it with a copy"),
    SPVGUARD_FIX(integer_dot, "Wrong results from quantized neural networks or other integer dot products",
                 "Replaces them with multiplications and additions"),
    SPVGUARD_FIX(pack_4x8, "Wrong colours or normals where four floats are packed into bytes",
                 "Replaces the packing and unpacking with arithmetic"),
    SPVGUARD_FIX(trig_range, "Waves, wind or noise that turn blocky or freeze as time goes on",
                 "Takes whole turns off the angle of sin and cos"),
    SPVGUARD_FIX(no_contraction, "Cracks or flicker where two shaders round the same sum differently",
                 "Forbids fusing and reordering floating-point arithmetic"),

    SPVGUARD_FIX(zero_workgroup, "Flickering blocks, or compute results that change from run to run",
                 "Zeroes workgroup memory at the start of the shader"),
    SPVGUARD_FIX(zero_locals, "Flickering pixels or wrong colours that come and go with driver versions",
                 "Zeroes private and function variables, and undefined values"),

    SPVGUARD_FIX(invariant_position, "Z-fighting, or surfaces that flicker black, between rendering passes",
                 "Marks the position as invariant"),
    SPVGUARD_FIX(flip_y, "The picture is upside down", "Negates the position's y, once in a pipeline"),
    SPVGUARD_FIX(frag_depth_clamp, "Objects vanish or show through where a shader writes its own depth",
                 "Clamps the fragment's depth to between 0 and 1"),
    SPVGUARD_FIX(nan_output, "Black or white pixels, which bloom spreads into squares",
                 "Makes NaN in a fragment's colour 0"),
    SPVGUARD_FIX(tess_factor_clamp, "Spikes, holes or hangs in tessellated ground and water",
                 "Clamps tessellation levels to between 0 and 64"),

    SPVGUARD_FIX(split_vec3, "The buffer member after a three-component vector is overwritten",
                 "Loads and stores a buffer's three-component vectors one component at a time"),
    SPVGUARD_FIX(nonuniform, "Blocks of pixels with a neighbouring object's texture or material",
                 "Marks descriptors that are chosen at run time as non-uniform",
                 Feature::UniformBufferArrayNonUniformIndexing, Feature::SampledImageArrayNonUniformIndexing,
                 Feature::StorageBufferArrayNonUniformIndexing, Feature::StorageImageArrayNonUniformIndexing,
                 Feature::InputAttachmentArrayNonUniformIndexing, Feature::UniformTexelBufferArrayNonUniformIndexing,
                 Feature::StorageTexelBufferArrayNonUniformIndexing),
    SPVGUARD_FIX(coherent_buffers, "Stale data or a hang where workgroups talk through a buffer",
                 "Makes every storage buffer coherent"),

    // These come last, so that they see what the other fixes have added.
    SPVGUARD_FIX(prune_globals, "A driver rejects, or crashes on, code or resources that the shader never uses",
                 "Drops the functions and global variables that no entry point reaches"),
    SPVGUARD_FIX(localize_globals, "A driver miscompiles private global variables, or is slow with them",
                 "Makes private globals variables of the entry point, passed to the functions that need them"),
};

constexpr auto kWebGpu = std::to_array<std::string_view>({"discard_to_demote", "integer_division", "shift_range",
                                                          "bitfield_range", "float_to_int", "integer_clamp",
                                                          "zero_workgroup", "zero_locals", "frag_depth_clamp"});

constexpr std::array kPresets{Preset{"webgpu", "The results that WGSL defines and SPIR-V does not", kWebGpu}};

}  // namespace spvguard::fixes

namespace spvguard {

std::span<const Fix> all_fixes() { return fixes::kFixes; }
std::span<const Preset> all_presets() { return fixes::kPresets; }

}  // namespace spvguard
