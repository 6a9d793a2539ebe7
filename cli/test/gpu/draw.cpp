// Records a graphics job: its render targets, its pipeline or shader objects, and the draw.
#include <algorithm>

#include "cli/test/gpu/record.h"
#include "cli/test/gpu/stages.h"

namespace spvguard::runner {
namespace {

constexpr VkColorComponentFlags kAllComponents = 0xf;

// What a draw reads vertices from and renders to.
struct Scene {
  explicit Scene(const Objects& objects) {
    for (const Object& object : objects) {
      const Resource& resource = *object.resource;
      if (resource.kind == ResourceKind::VertexBuffer) vertex_buffers.push_back(&object);
      if (resource.kind == ResourceKind::ColorTarget) colors.push_back(&object);
      if (resource.kind == ResourceKind::DepthTarget) depth = &object;
      if (resource.is_target()) area.extent = {resource.extent.width, resource.extent.height};
    }
  }

  VkViewport viewport() const {
    return {0, 0, static_cast<float>(area.extent.width), static_cast<float>(area.extent.height), 0, 1};
  }
  VkBool32 has_depth() const { return depth != nullptr ? VK_TRUE : VK_FALSE; }
  VkCompareOp depth_compare() const { return depth != nullptr ? depth->resource->depth_compare : VK_COMPARE_OP_ALWAYS; }

  std::vector<const Object*> vertex_buffers, colors;
  const Object* depth = nullptr;
  VkRect2D area{{0, 0}, {1, 1}};
};

VkRenderPass begin_render_pass(Device& device, const Scene& scene) {
  std::vector<const Object*> targets = scene.colors;
  if (scene.depth != nullptr) targets.push_back(scene.depth);
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkAttachmentReference> references;
  std::vector<VkImageView> views;
  for (const Object* target : targets) {
    references.push_back({count_of(attachments), VK_IMAGE_LAYOUT_GENERAL});
    attachments.push_back({.format = target->resource->format.vulkan,
                           .samples = VK_SAMPLE_COUNT_1_BIT,
                           .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                           .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                           .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
    views.push_back(target->image_view);
  }
  const VkSubpassDescription subpass{.colorAttachmentCount = count_of(scene.colors),
                                     .pColorAttachments = references.data(),
                                     .pDepthStencilAttachment = scene.depth != nullptr ? &references.back() : nullptr};
  VkRenderPass pass = device.create(
      "a render pass", vkCreateRenderPass, vkDestroyRenderPass,
      {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, count_of(attachments), attachments.data(), 1, &subpass});
  VkFramebuffer framebuffer =
      device.create("a framebuffer", vkCreateFramebuffer, vkDestroyFramebuffer,
                    {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, count_of(views), views.data(),
                     scene.area.extent.width, scene.area.extent.height, 1});
  const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, scene.area};
  vkCmdBeginRenderPass(device.commands(), &begin, VK_SUBPASS_CONTENTS_INLINE);
  return pass;
}

VkPipeline create_pipeline(Device& device, VkGraphicsPipelineCreateInfo info) {
  VkPipelineCreateFlags2CreateInfoKHR wide_flags{};
  info = with_heap_flag(info, wide_flags);
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "vkCreateGraphicsPipelines");
  return device.own(pipeline, vkDestroyPipeline);
}

// One library for the stages before rasterization and one for the rest. Each ignores the other's state.
VkPipeline link_libraries(Device& device, const Job& job, const VkGraphicsPipelineCreateInfo& whole) {
  const auto make_library = [&](VkGraphicsPipelineLibraryFlagsEXT parts, uint32_t first_stage, uint32_t end_stage) {
    VkGraphicsPipelineLibraryCreateInfoEXT library{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
                                                   parts};
    VkGraphicsPipelineCreateInfo info = whole;
    info.pNext = &library;
    info.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = end_stage - first_stage;
    info.pStages = info.stageCount != 0 ? whole.pStages + first_stage : nullptr;
    return create_pipeline(device, info);
  };
  VkGraphicsPipelineLibraryFlagsEXT early_parts = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
  if (job.kind == PipelineKind::Vertices) early_parts |= VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
  const uint32_t early_stages = whole.stageCount - (job.has(Stage::Fragment) ? 1 : 0);
  const std::array libraries{make_library(early_parts, 0, early_stages),
                             make_library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
                                          early_stages, whole.stageCount)};
  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                            count_of(libraries), libraries.data()};
  return create_pipeline(device, {.sType = whole.sType, .pNext = &link, .flags = whole.flags, .layout = whole.layout});
}

// The fixed-function state of a pipeline. It points into itself.
struct FixedState {
  FixedState(const Job& job, const Scene& scene)
      : viewport(scene.viewport()), blends(scene.colors.size(), {.colorWriteMask = kAllComponents}) {
    for (const Object* buffer : scene.vertex_buffers) {
      const Resource& resource = *buffer->resource;
      attributes.push_back({resource.location, count_of(bindings), resource.format.vulkan, 0});
      bindings.push_back({count_of(bindings), static_cast<uint32_t>(resource.format.texel_size())});
    }
    input.vertexBindingDescriptionCount = input.vertexAttributeDescriptionCount = count_of(bindings);
    input.pVertexBindingDescriptions = bindings.data();
    input.pVertexAttributeDescriptions = attributes.data();
    assembly.topology = job.topology;
    tessellation.patchControlPoints = job.patch_size;
    viewports.pScissors = &scene.area;
    depth.depthTestEnable = depth.depthWriteEnable = scene.has_depth();
    depth.depthCompareOp = scene.depth_compare();
    blend.attachmentCount = count_of(blends);
    blend.pAttachments = blends.data();
  }
  FixedState(const FixedState&) = delete;
  FixedState& operator=(const FixedState&) = delete;

  VkViewport viewport;
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
  VkPipelineTessellationStateCreateInfo tessellation{VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO};
  VkPipelineViewportStateCreateInfo viewports{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1};
  VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo multisample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0,
                                                   VK_SAMPLE_COUNT_1_BIT};
  VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  VkPipelineColorBlendStateCreateInfo blend{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
};

VkPipeline make_pipeline(Device& device, const Job& job, const Layout& layout, const Scene& scene, VkRenderPass pass) {
  const PipelineStages stages(device, job, layout);
  const FixedState state(job, scene);
  const bool vertices = job.kind == PipelineKind::Vertices;
  const VkGraphicsPipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .flags = pipeline_flags(job),
      .stageCount = count_of(stages.infos()),
      .pStages = stages.infos().data(),
      .pVertexInputState = vertices ? &state.input : nullptr,
      .pInputAssemblyState = vertices ? &state.assembly : nullptr,
      .pTessellationState = job.has(Stage::TessellationControl) ? &state.tessellation : nullptr,
      .pViewportState = &state.viewports,
      .pRasterizationState = &state.rasterization,
      .pMultisampleState = &state.multisample,
      .pDepthStencilState = &state.depth,
      .pColorBlendState = &state.blend,
      .layout = layout.pipeline,
      .renderPass = pass};
  return job.route == Route::PipelineLibrary ? link_libraries(device, job, info) : create_pipeline(device, info);
}

void begin_rendering(VkCommandBuffer commands, const Scene& scene) {
  const auto attachment_of = [](const Object* target) {
    return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = target != nullptr ? target->image_view : VK_NULL_HANDLE,
                                     .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  };
  std::vector<VkRenderingAttachmentInfo> colors(scene.colors.size());
  std::ranges::transform(scene.colors, colors.begin(), attachment_of);
  const VkRenderingAttachmentInfo depth = attachment_of(scene.depth);
  const VkRenderingInfo info{
      VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, scene.area, 1, 0, count_of(colors), colors.data(), &depth};
  vkCmdBeginRendering(commands, &info);
}

void set_vertex_state(VkCommandBuffer commands, const Job& job, const FixedState& state) {
  std::vector<VkVertexInputBindingDescription2EXT> bindings;
  std::vector<VkVertexInputAttributeDescription2EXT> attributes;
  for (uint32_t i = 0; i < state.bindings.size(); ++i) {
    bindings.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr, i, state.bindings[i].stride,
                        VK_VERTEX_INPUT_RATE_VERTEX, 1});
    attributes.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, nullptr,
                          state.attributes[i].location, i, state.attributes[i].format});
  }
  vkCmdSetVertexInputEXT(commands, count_of(bindings), bindings.data(), count_of(attributes), attributes.data());
  vkCmdSetPrimitiveTopology(commands, job.topology);
  vkCmdSetPrimitiveRestartEnable(commands, VK_FALSE);
  if (job.has(Stage::TessellationControl)) {
    vkCmdSetPatchControlPointsEXT(commands, job.patch_size);
    vkCmdSetTessellationDomainOriginEXT(commands, VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT);
  }
}

// Shader objects have no pipeline to hold the fixed-function state.
void set_state(VkCommandBuffer commands, const Job& job, const Scene& scene) {
  const FixedState state(job, scene);
  if (job.kind == PipelineKind::Vertices) set_vertex_state(commands, job, state);
  vkCmdSetViewportWithCount(commands, 1, &state.viewport);
  vkCmdSetScissorWithCount(commands, 1, &scene.area);
  vkCmdSetRasterizerDiscardEnable(commands, VK_FALSE);
  vkCmdSetPolygonModeEXT(commands, VK_POLYGON_MODE_FILL);
  vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
  vkCmdSetFrontFace(commands, VK_FRONT_FACE_COUNTER_CLOCKWISE);
  vkCmdSetLineWidth(commands, 1);
  vkCmdSetDepthBiasEnable(commands, VK_FALSE);

  const VkSampleMask all_samples = ~0U;
  vkCmdSetRasterizationSamplesEXT(commands, VK_SAMPLE_COUNT_1_BIT);
  vkCmdSetSampleMaskEXT(commands, VK_SAMPLE_COUNT_1_BIT, &all_samples);
  vkCmdSetAlphaToCoverageEnableEXT(commands, VK_FALSE);

  vkCmdSetDepthTestEnable(commands, scene.has_depth());
  vkCmdSetDepthWriteEnable(commands, scene.has_depth());
  vkCmdSetDepthCompareOp(commands, scene.depth_compare());
  vkCmdSetStencilTestEnable(commands, VK_FALSE);
  for (uint32_t i = 0; i < scene.colors.size(); ++i) {
    const VkBool32 no_blending = VK_FALSE;
    vkCmdSetColorBlendEnableEXT(commands, i, 1, &no_blending);
    vkCmdSetColorWriteMaskEXT(commands, i, 1, &kAllComponents);
  }
}

// Several indirect draws in one command would need a feature.
void draw(VkCommandBuffer commands, const Job& job, const Objects& objects) {
  const Object* indices = find_object(objects, ResourceKind::IndexBuffer);
  const bool has_meshes = job.kind == PipelineKind::Meshes;
  if (indices != nullptr) {
    vkCmdBindIndexBuffer(commands, indices->buffer.handle, 0,
                         indices->resource->format.texel_size() == 2 ? VK_INDEX_TYPE_UINT16 : VK_INDEX_TYPE_UINT32);
  }
  if (const Object* arguments = find_object(objects, ResourceKind::IndirectBuffer)) {
    const auto command = has_meshes           ? vkCmdDrawMeshTasksIndirectEXT
                         : indices != nullptr ? vkCmdDrawIndexedIndirect
                                              : vkCmdDrawIndirect;
    for (VkDeviceSize i = 0; i < job.counts[0]; ++i)
      command(commands, arguments->buffer.handle, job.indirect_offset + i * job.indirect_stride(), 1, 0);
  } else if (has_meshes) {
    vkCmdDrawMeshTasksEXT(commands, job.counts[0], job.counts[1], job.counts[2]);
  } else if (indices != nullptr) {
    vkCmdDrawIndexed(commands, job.counts[0], job.counts[1], 0, 0, 0);
  } else {
    vkCmdDraw(commands, job.counts[0], job.counts[1], 0, 0);
  }
}

}  // namespace

void record_draw(Device& device, const Job& job, const Layout& layout, const Objects& objects) {
  VkCommandBuffer commands = device.commands();
  const Scene scene(objects);
  if (job.uses_shader_objects()) {
    begin_rendering(commands, scene);
    bind_shader_objects(device, job, layout);
    set_state(commands, job, scene);
  } else {
    VkRenderPass pass = begin_render_pass(device, scene);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                      device.pipeline_for(job, [&] { return make_pipeline(device, job, layout, scene, pass); }));
  }
  for (uint32_t i = 0; i < scene.vertex_buffers.size(); ++i) {
    const VkDeviceSize start = 0;
    vkCmdBindVertexBuffers(commands, i, 1, &scene.vertex_buffers[i]->buffer.handle, &start);
  }
  draw(commands, job, objects);
  (job.uses_shader_objects() ? vkCmdEndRendering : vkCmdEndRenderPass)(commands);
}

}  // namespace spvguard::runner
