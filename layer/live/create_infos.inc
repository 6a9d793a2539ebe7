// Made by generate_create_infos.py from vk.xml with header version 341. Do not edit.
// It cannot describe: VkOpaqueCaptureDescriptorDataCreateInfoEXT.
struct SpecializationMapEntry { uint32_t constantID; uint32_t offset; size_t size; };
struct SpecializationInfo { uint32_t mapEntryCount; SpecializationMapEntry* pMapEntries; size_t dataSize; char* pData; void follow(Copier& copy) { copy.array(pMapEntries, mapEntryCount); copy.array(pData, dataSize); } };
struct PipelineShaderStageCreateInfo { static constexpr uint32_t kType = 18; uint32_t sType; char* pNext; uint32_t flags; uint32_t stage; uint64_t module; char* pName; SpecializationInfo* pSpecializationInfo; void follow(Copier& copy) { copy.chain(pNext); copy.text(pName); copy.array(pSpecializationInfo, 1); } };
struct VertexInputBindingDescription { uint32_t binding; uint32_t stride; uint32_t inputRate; };
struct VertexInputAttributeDescription { uint32_t location; uint32_t binding; uint32_t format; uint32_t offset; };
struct PipelineVertexInputStateCreateInfo { static constexpr uint32_t kType = 19; uint32_t sType; char* pNext; uint32_t flags; uint32_t vertexBindingDescriptionCount; VertexInputBindingDescription* pVertexBindingDescriptions; uint32_t vertexAttributeDescriptionCount; VertexInputAttributeDescription* pVertexAttributeDescriptions; void follow(Copier& copy) { copy.chain(pNext); copy.array(pVertexBindingDescriptions, vertexBindingDescriptionCount); copy.array(pVertexAttributeDescriptions, vertexAttributeDescriptionCount); } };
struct PipelineInputAssemblyStateCreateInfo { static constexpr uint32_t kType = 20; uint32_t sType; char* pNext; uint32_t flags; uint32_t topology; uint32_t primitiveRestartEnable; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineTessellationStateCreateInfo { static constexpr uint32_t kType = 21; uint32_t sType; char* pNext; uint32_t flags; uint32_t patchControlPoints; void follow(Copier& copy) { copy.chain(pNext); } };
struct Viewport { uint32_t x; uint32_t y; uint32_t width; uint32_t height; uint32_t minDepth; uint32_t maxDepth; };
struct Offset2D { uint32_t x; uint32_t y; };
struct Extent2D { uint32_t width; uint32_t height; };
struct Rect2D { Offset2D offset; Extent2D extent; };
struct PipelineViewportStateCreateInfo { static constexpr uint32_t kType = 22; uint32_t sType; char* pNext; uint32_t flags; uint32_t viewportCount; Viewport* pViewports; uint32_t scissorCount; Rect2D* pScissors; void follow(Copier& copy) { copy.chain(pNext); copy.array(pViewports, viewportCount); copy.array(pScissors, scissorCount); } };
struct PipelineRasterizationStateCreateInfo { static constexpr uint32_t kType = 23; uint32_t sType; char* pNext; uint32_t flags; uint32_t depthClampEnable; uint32_t rasterizerDiscardEnable; uint32_t polygonMode; uint32_t cullMode; uint32_t frontFace; uint32_t depthBiasEnable; uint32_t depthBiasConstantFactor; uint32_t depthBiasClamp; uint32_t depthBiasSlopeFactor; uint32_t lineWidth; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineMultisampleStateCreateInfo { static constexpr uint32_t kType = 24; uint32_t sType; char* pNext; uint32_t flags; uint32_t rasterizationSamples; uint32_t sampleShadingEnable; uint32_t minSampleShading; uint32_t* pSampleMask; uint32_t alphaToCoverageEnable; uint32_t alphaToOneEnable; void follow(Copier& copy) { copy.chain(pNext); copy.array(pSampleMask, (rasterizationSamples + 31) / 32); } };
struct StencilOpState { uint32_t failOp; uint32_t passOp; uint32_t depthFailOp; uint32_t compareOp; uint32_t compareMask; uint32_t writeMask; uint32_t reference; };
struct PipelineDepthStencilStateCreateInfo { static constexpr uint32_t kType = 25; uint32_t sType; char* pNext; uint32_t flags; uint32_t depthTestEnable; uint32_t depthWriteEnable; uint32_t depthCompareOp; uint32_t depthBoundsTestEnable; uint32_t stencilTestEnable; StencilOpState front; StencilOpState back; uint32_t minDepthBounds; uint32_t maxDepthBounds; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineColorBlendAttachmentState { uint32_t blendEnable; uint32_t srcColorBlendFactor; uint32_t dstColorBlendFactor; uint32_t colorBlendOp; uint32_t srcAlphaBlendFactor; uint32_t dstAlphaBlendFactor; uint32_t alphaBlendOp; uint32_t colorWriteMask; };
struct PipelineColorBlendStateCreateInfo { static constexpr uint32_t kType = 26; uint32_t sType; char* pNext; uint32_t flags; uint32_t logicOpEnable; uint32_t logicOp; uint32_t attachmentCount; PipelineColorBlendAttachmentState* pAttachments; uint32_t blendConstants[4]; void follow(Copier& copy) { copy.chain(pNext); copy.array(pAttachments, attachmentCount); } };
struct PipelineDynamicStateCreateInfo { static constexpr uint32_t kType = 27; uint32_t sType; char* pNext; uint32_t flags; uint32_t dynamicStateCount; uint32_t* pDynamicStates; void follow(Copier& copy) { copy.chain(pNext); copy.array(pDynamicStates, dynamicStateCount); } };
struct GraphicsPipelineCreateInfo { static constexpr uint32_t kType = 28; uint32_t sType; char* pNext; uint32_t flags; uint32_t stageCount; PipelineShaderStageCreateInfo* pStages; PipelineVertexInputStateCreateInfo* pVertexInputState; PipelineInputAssemblyStateCreateInfo* pInputAssemblyState; PipelineTessellationStateCreateInfo* pTessellationState; PipelineViewportStateCreateInfo* pViewportState; PipelineRasterizationStateCreateInfo* pRasterizationState; PipelineMultisampleStateCreateInfo* pMultisampleState; PipelineDepthStencilStateCreateInfo* pDepthStencilState; PipelineColorBlendStateCreateInfo* pColorBlendState; PipelineDynamicStateCreateInfo* pDynamicState; uint64_t layout; uint64_t renderPass; uint32_t subpass; uint64_t basePipelineHandle; uint32_t basePipelineIndex; void follow(Copier& copy) { copy.chain(pNext); copy.array(pStages, stageCount); copy.array(pVertexInputState, 1); copy.array(pInputAssemblyState, 1); copy.array(pTessellationState, 1); copy.array(pViewportState, 1); copy.array(pRasterizationState, 1); copy.array(pMultisampleState, 1); copy.array(pDepthStencilState, 1); copy.array(pColorBlendState, 1); copy.array(pDynamicState, 1); } };
struct ComputePipelineCreateInfo { static constexpr uint32_t kType = 29; uint32_t sType; char* pNext; uint32_t flags; PipelineShaderStageCreateInfo stage; uint64_t layout; uint64_t basePipelineHandle; uint32_t basePipelineIndex; void follow(Copier& copy) { copy.chain(pNext); stage.follow(copy); } };
struct PushConstantRange { uint32_t stageFlags; uint32_t offset; uint32_t size; };
struct ShaderCreateInfoEXT { static constexpr uint32_t kType = 1000482002; uint32_t sType; char* pNext; uint32_t flags; uint32_t stage; uint32_t nextStage; uint32_t codeType; size_t codeSize; char* pCode; char* pName; uint32_t setLayoutCount; uint64_t* pSetLayouts; uint32_t pushConstantRangeCount; PushConstantRange* pPushConstantRanges; SpecializationInfo* pSpecializationInfo; void follow(Copier& copy) { copy.chain(pNext); copy.text(pName); copy.array(pSetLayouts, setLayoutCount); copy.array(pPushConstantRanges, pushConstantRangeCount); copy.array(pSpecializationInfo, 1); } };
struct ShaderModuleCreateInfo { static constexpr uint32_t kType = 16; uint32_t sType; char* pNext; uint32_t flags; size_t codeSize; uint32_t* pCode; void follow(Copier& copy) { copy.chain(pNext); } };
struct ComputePipelineIndirectBufferInfoNV { static constexpr uint32_t kType = 1000428001; uint32_t sType; char* pNext; uint64_t deviceAddress; uint64_t size; uint64_t pipelineDeviceAddressCaptureReplay; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineCreateFlags2CreateInfo { static constexpr uint32_t kType = 1000470005; uint32_t sType; char* pNext; uint64_t flags; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineBinaryInfoKHR { static constexpr uint32_t kType = 1000483002; uint32_t sType; char* pNext; uint32_t binaryCount; uint64_t* pPipelineBinaries; void follow(Copier& copy) { copy.chain(pNext); copy.array(pPipelineBinaries, binaryCount); } };
struct ValidationFeaturesEXT { static constexpr uint32_t kType = 1000247000; uint32_t sType; char* pNext; uint32_t enabledValidationFeatureCount; uint32_t* pEnabledValidationFeatures; uint32_t disabledValidationFeatureCount; uint32_t* pDisabledValidationFeatures; void follow(Copier& copy) { copy.chain(pNext); copy.array(pEnabledValidationFeatures, enabledValidationFeatureCount); copy.array(pDisabledValidationFeatures, disabledValidationFeatureCount); } };
struct PipelineRasterizationStateRasterizationOrderAMD { static constexpr uint32_t kType = 1000018000; uint32_t sType; char* pNext; uint32_t rasterizationOrder; void follow(Copier& copy) { copy.chain(pNext); } };
struct GraphicsShaderGroupCreateInfoNV { static constexpr uint32_t kType = 1000277001; uint32_t sType; char* pNext; uint32_t stageCount; PipelineShaderStageCreateInfo* pStages; PipelineVertexInputStateCreateInfo* pVertexInputState; PipelineTessellationStateCreateInfo* pTessellationState; void follow(Copier& copy) { copy.chain(pNext); copy.array(pStages, stageCount); copy.array(pVertexInputState, 1); copy.array(pTessellationState, 1); } };
struct GraphicsPipelineShaderGroupsCreateInfoNV { static constexpr uint32_t kType = 1000277002; uint32_t sType; char* pNext; uint32_t groupCount; GraphicsShaderGroupCreateInfoNV* pGroups; uint32_t pipelineCount; uint64_t* pPipelines; void follow(Copier& copy) { copy.chain(pNext); copy.array(pGroups, groupCount); copy.array(pPipelines, pipelineCount); } };
struct ViewportWScalingNV { uint32_t xcoeff; uint32_t ycoeff; };
struct PipelineViewportWScalingStateCreateInfoNV { static constexpr uint32_t kType = 1000087000; uint32_t sType; char* pNext; uint32_t viewportWScalingEnable; uint32_t viewportCount; ViewportWScalingNV* pViewportWScalings; void follow(Copier& copy) { copy.chain(pNext); copy.array(pViewportWScalings, viewportCount); } };
struct ViewportSwizzleNV { uint32_t x; uint32_t y; uint32_t z; uint32_t w; };
struct PipelineViewportSwizzleStateCreateInfoNV { static constexpr uint32_t kType = 1000098000; uint32_t sType; char* pNext; uint32_t flags; uint32_t viewportCount; ViewportSwizzleNV* pViewportSwizzles; void follow(Copier& copy) { copy.chain(pNext); copy.array(pViewportSwizzles, viewportCount); } };
struct PipelineDiscardRectangleStateCreateInfoEXT { static constexpr uint32_t kType = 1000099001; uint32_t sType; char* pNext; uint32_t flags; uint32_t discardRectangleMode; uint32_t discardRectangleCount; Rect2D* pDiscardRectangles; void follow(Copier& copy) { copy.chain(pNext); copy.array(pDiscardRectangles, discardRectangleCount); } };
struct PipelineTessellationDomainOriginStateCreateInfo { static constexpr uint32_t kType = 1000117003; uint32_t sType; char* pNext; uint32_t domainOrigin; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineCoverageToColorStateCreateInfoNV { static constexpr uint32_t kType = 1000149000; uint32_t sType; char* pNext; uint32_t flags; uint32_t coverageToColorEnable; uint32_t coverageToColorLocation; void follow(Copier& copy) { copy.chain(pNext); } };
struct SampleLocationEXT { uint32_t x; uint32_t y; };
struct SampleLocationsInfoEXT { static constexpr uint32_t kType = 1000143000; uint32_t sType; char* pNext; uint32_t sampleLocationsPerPixel; Extent2D sampleLocationGridSize; uint32_t sampleLocationsCount; SampleLocationEXT* pSampleLocations; void follow(Copier& copy) { copy.chain(pNext); copy.array(pSampleLocations, sampleLocationsCount); } };
struct PipelineSampleLocationsStateCreateInfoEXT { static constexpr uint32_t kType = 1000143002; uint32_t sType; char* pNext; uint32_t sampleLocationsEnable; SampleLocationsInfoEXT sampleLocationsInfo; void follow(Copier& copy) { copy.chain(pNext); sampleLocationsInfo.follow(copy); } };
struct PipelineColorBlendAdvancedStateCreateInfoEXT { static constexpr uint32_t kType = 1000148002; uint32_t sType; char* pNext; uint32_t srcPremultiplied; uint32_t dstPremultiplied; uint32_t blendOverlap; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineCoverageModulationStateCreateInfoNV { static constexpr uint32_t kType = 1000152000; uint32_t sType; char* pNext; uint32_t flags; uint32_t coverageModulationMode; uint32_t coverageModulationTableEnable; uint32_t coverageModulationTableCount; uint32_t* pCoverageModulationTable; void follow(Copier& copy) { copy.chain(pNext); copy.array(pCoverageModulationTable, coverageModulationTableCount); } };
struct ShaderModuleValidationCacheCreateInfoEXT { static constexpr uint32_t kType = 1000160001; uint32_t sType; char* pNext; uint64_t validationCache; void follow(Copier& copy) { copy.chain(pNext); } };
struct DebugUtilsObjectNameInfoEXT { static constexpr uint32_t kType = 1000128000; uint32_t sType; char* pNext; uint32_t objectType; uint64_t objectHandle; char* pObjectName; void follow(Copier& copy) { copy.chain(pNext); copy.text(pObjectName); } };
struct PipelineRasterizationConservativeStateCreateInfoEXT { static constexpr uint32_t kType = 1000101001; uint32_t sType; char* pNext; uint32_t flags; uint32_t conservativeRasterizationMode; uint32_t extraPrimitiveOverestimationSize; void follow(Copier& copy) { copy.chain(pNext); } };
struct VertexInputBindingDivisorDescription { uint32_t binding; uint32_t divisor; };
struct PipelineVertexInputDivisorStateCreateInfo { static constexpr uint32_t kType = 1000190001; uint32_t sType; char* pNext; uint32_t vertexBindingDivisorCount; VertexInputBindingDivisorDescription* pVertexBindingDivisors; void follow(Copier& copy) { copy.chain(pNext); copy.array(pVertexBindingDivisors, vertexBindingDivisorCount); } };
struct PipelineRasterizationStateStreamCreateInfoEXT { static constexpr uint32_t kType = 1000028002; uint32_t sType; char* pNext; uint32_t flags; uint32_t rasterizationStream; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineRepresentativeFragmentTestStateCreateInfoNV { static constexpr uint32_t kType = 1000166001; uint32_t sType; char* pNext; uint32_t representativeFragmentTestEnable; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineViewportExclusiveScissorStateCreateInfoNV { static constexpr uint32_t kType = 1000205000; uint32_t sType; char* pNext; uint32_t exclusiveScissorCount; Rect2D* pExclusiveScissors; void follow(Copier& copy) { copy.chain(pNext); copy.array(pExclusiveScissors, exclusiveScissorCount); } };
struct ShadingRatePaletteNV { uint32_t shadingRatePaletteEntryCount; uint32_t* pShadingRatePaletteEntries; void follow(Copier& copy) { copy.array(pShadingRatePaletteEntries, shadingRatePaletteEntryCount); } };
struct PipelineViewportShadingRateImageStateCreateInfoNV { static constexpr uint32_t kType = 1000164000; uint32_t sType; char* pNext; uint32_t shadingRateImageEnable; uint32_t viewportCount; ShadingRatePaletteNV* pShadingRatePalettes; void follow(Copier& copy) { copy.chain(pNext); copy.array(pShadingRatePalettes, viewportCount); } };
struct CoarseSampleLocationNV { uint32_t pixelX; uint32_t pixelY; uint32_t sample; };
struct CoarseSampleOrderCustomNV { uint32_t shadingRate; uint32_t sampleCount; uint32_t sampleLocationCount; CoarseSampleLocationNV* pSampleLocations; void follow(Copier& copy) { copy.array(pSampleLocations, sampleLocationCount); } };
struct PipelineViewportCoarseSampleOrderStateCreateInfoNV { static constexpr uint32_t kType = 1000164005; uint32_t sType; char* pNext; uint32_t sampleOrderType; uint32_t customSampleOrderCount; CoarseSampleOrderCustomNV* pCustomSampleOrders; void follow(Copier& copy) { copy.chain(pNext); copy.array(pCustomSampleOrders, customSampleOrderCount); } };
struct PipelineRasterizationDepthClipStateCreateInfoEXT { static constexpr uint32_t kType = 1000102001; uint32_t sType; char* pNext; uint32_t flags; uint32_t depthClipEnable; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineCreationFeedback { uint32_t flags; uint64_t duration; };
struct PipelineCreationFeedbackCreateInfo { static constexpr uint32_t kType = 1000192000; uint32_t sType; char* pNext; PipelineCreationFeedback* pPipelineCreationFeedback; uint32_t pipelineStageCreationFeedbackCount; PipelineCreationFeedback* pPipelineStageCreationFeedbacks; void follow(Copier& copy) { copy.chain(pNext); copy.array(pPipelineCreationFeedback, 1); copy.array(pPipelineStageCreationFeedbacks, pipelineStageCreationFeedbackCount); } };
struct PipelineCoverageReductionStateCreateInfoNV { static constexpr uint32_t kType = 1000250001; uint32_t sType; char* pNext; uint32_t flags; uint32_t coverageReductionMode; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineShaderStageRequiredSubgroupSizeCreateInfo { static constexpr uint32_t kType = 1000225001; uint32_t sType; char* pNext; uint32_t requiredSubgroupSize; void follow(Copier& copy) { copy.chain(pNext); } };
struct SubpassShadingPipelineCreateInfoHUAWEI { static constexpr uint32_t kType = 1000369000; uint32_t sType; char* pNext; uint64_t renderPass; uint32_t subpass; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineRasterizationLineStateCreateInfo { static constexpr uint32_t kType = 1000259001; uint32_t sType; char* pNext; uint32_t lineRasterizationMode; uint32_t stippledLineEnable; uint32_t lineStippleFactor; uint16_t lineStipplePattern; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineCompilerControlCreateInfoAMD { static constexpr uint32_t kType = 1000183000; uint32_t sType; char* pNext; uint32_t compilerControlFlags; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineLibraryCreateInfoKHR { static constexpr uint32_t kType = 1000290000; uint32_t sType; char* pNext; uint32_t libraryCount; uint64_t* pLibraries; void follow(Copier& copy) { copy.chain(pNext); copy.array(pLibraries, libraryCount); } };
struct PipelineFragmentShadingRateStateCreateInfoKHR { static constexpr uint32_t kType = 1000226001; uint32_t sType; char* pNext; Extent2D fragmentSize; uint32_t combinerOps[2]; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineFragmentShadingRateEnumStateCreateInfoNV { static constexpr uint32_t kType = 1000326002; uint32_t sType; char* pNext; uint32_t shadingRateType; uint32_t shadingRate; uint32_t combinerOps[2]; void follow(Copier& copy) { copy.chain(pNext); } };
struct CustomResolveCreateInfoEXT { static constexpr uint32_t kType = 1000628002; uint32_t sType; char* pNext; uint32_t customResolve; uint32_t colorAttachmentCount; uint32_t* pColorAttachmentFormats; uint32_t depthAttachmentFormat; uint32_t stencilAttachmentFormat; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorAttachmentFormats, colorAttachmentCount); } };
struct PipelineViewportDepthClipControlCreateInfoEXT { static constexpr uint32_t kType = 1000355001; uint32_t sType; char* pNext; uint32_t negativeOneToOne; void follow(Copier& copy) { copy.chain(pNext); } };
struct DepthClampRangeEXT { uint32_t minDepthClamp; uint32_t maxDepthClamp; };
struct PipelineViewportDepthClampControlCreateInfoEXT { static constexpr uint32_t kType = 1000582001; uint32_t sType; char* pNext; uint32_t depthClampMode; DepthClampRangeEXT* pDepthClampRange; void follow(Copier& copy) { copy.chain(pNext); copy.array(pDepthClampRange, 1); } };
struct PipelineColorWriteCreateInfoEXT { static constexpr uint32_t kType = 1000381001; uint32_t sType; char* pNext; uint32_t attachmentCount; uint32_t* pColorWriteEnables; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorWriteEnables, attachmentCount); } };
struct PipelineRasterizationProvokingVertexStateCreateInfoEXT { static constexpr uint32_t kType = 1000254001; uint32_t sType; char* pNext; uint32_t provokingVertexMode; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineRenderingCreateInfo { static constexpr uint32_t kType = 1000044002; uint32_t sType; char* pNext; uint32_t viewMask; uint32_t colorAttachmentCount; uint32_t* pColorAttachmentFormats; uint32_t depthAttachmentFormat; uint32_t stencilAttachmentFormat; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorAttachmentFormats, colorAttachmentCount); } };
struct AttachmentSampleCountInfoAMD { static constexpr uint32_t kType = 1000044008; uint32_t sType; char* pNext; uint32_t colorAttachmentCount; uint32_t* pColorAttachmentSamples; uint32_t depthStencilAttachmentSamples; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorAttachmentSamples, colorAttachmentCount); } };
struct MultiviewPerViewAttributesInfoNVX { static constexpr uint32_t kType = 1000044009; uint32_t sType; char* pNext; uint32_t perViewAttributes; uint32_t perViewAttributesPositionXOnly; void follow(Copier& copy) { copy.chain(pNext); } };
struct GraphicsPipelineLibraryCreateInfoEXT { static constexpr uint32_t kType = 1000320002; uint32_t sType; char* pNext; uint32_t flags; void follow(Copier& copy) { copy.chain(pNext); } };
struct PipelineShaderStageModuleIdentifierCreateInfoEXT { static constexpr uint32_t kType = 1000462002; uint32_t sType; char* pNext; uint32_t identifierSize; char* pIdentifier; void follow(Copier& copy) { copy.chain(pNext); copy.array(pIdentifier, identifierSize); } };
struct PipelineRobustnessCreateInfo { static constexpr uint32_t kType = 1000068000; uint32_t sType; char* pNext; uint32_t storageBuffers; uint32_t uniformBuffers; uint32_t vertexInputs; uint32_t images; void follow(Copier& copy) { copy.chain(pNext); } };
struct DepthBiasRepresentationInfoEXT { static constexpr uint32_t kType = 1000283002; uint32_t sType; char* pNext; uint32_t depthBiasRepresentation; uint32_t depthBiasExact; void follow(Copier& copy) { copy.chain(pNext); } };
struct RenderingAttachmentLocationInfo { static constexpr uint32_t kType = 1000232001; uint32_t sType; char* pNext; uint32_t colorAttachmentCount; uint32_t* pColorAttachmentLocations; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorAttachmentLocations, colorAttachmentCount); } };
struct RenderingInputAttachmentIndexInfo { static constexpr uint32_t kType = 1000232002; uint32_t sType; char* pNext; uint32_t colorAttachmentCount; uint32_t* pColorAttachmentInputIndices; uint32_t* pDepthInputAttachmentIndex; uint32_t* pStencilInputAttachmentIndex; void follow(Copier& copy) { copy.chain(pNext); copy.array(pColorAttachmentInputIndices, colorAttachmentCount); copy.array(pDepthInputAttachmentIndex, 1); copy.array(pStencilInputAttachmentIndex, 1); } };
struct PipelineFragmentDensityMapLayeredCreateInfoVALVE { static constexpr uint32_t kType = 1000611002; uint32_t sType; char* pNext; uint32_t maxFragmentDensityMapLayers; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerCreateInfo { static constexpr uint32_t kType = 31; uint32_t sType; char* pNext; uint32_t flags; uint32_t magFilter; uint32_t minFilter; uint32_t mipmapMode; uint32_t addressModeU; uint32_t addressModeV; uint32_t addressModeW; uint32_t mipLodBias; uint32_t anisotropyEnable; uint32_t maxAnisotropy; uint32_t compareEnable; uint32_t compareOp; uint32_t minLod; uint32_t maxLod; uint32_t borderColor; uint32_t unnormalizedCoordinates; void follow(Copier& copy) { copy.chain(pNext); } };
struct DescriptorMappingSourceConstantOffsetEXT { uint32_t heapOffset; uint32_t heapArrayStride; SamplerCreateInfo* pEmbeddedSampler; uint32_t samplerHeapOffset; uint32_t samplerHeapArrayStride; void follow(Copier& copy) { copy.array(pEmbeddedSampler, 1); } };
struct DescriptorMappingSourcePushIndexEXT { uint32_t heapOffset; uint32_t pushOffset; uint32_t heapIndexStride; uint32_t heapArrayStride; SamplerCreateInfo* pEmbeddedSampler; uint32_t useCombinedImageSamplerIndex; uint32_t samplerHeapOffset; uint32_t samplerPushOffset; uint32_t samplerHeapIndexStride; uint32_t samplerHeapArrayStride; void follow(Copier& copy) { copy.array(pEmbeddedSampler, 1); } };
struct DescriptorMappingSourceIndirectIndexEXT { uint32_t heapOffset; uint32_t pushOffset; uint32_t addressOffset; uint32_t heapIndexStride; uint32_t heapArrayStride; SamplerCreateInfo* pEmbeddedSampler; uint32_t useCombinedImageSamplerIndex; uint32_t samplerHeapOffset; uint32_t samplerPushOffset; uint32_t samplerAddressOffset; uint32_t samplerHeapIndexStride; uint32_t samplerHeapArrayStride; void follow(Copier& copy) { copy.array(pEmbeddedSampler, 1); } };
struct DescriptorMappingSourceIndirectIndexArrayEXT { uint32_t heapOffset; uint32_t pushOffset; uint32_t addressOffset; uint32_t heapIndexStride; SamplerCreateInfo* pEmbeddedSampler; uint32_t useCombinedImageSamplerIndex; uint32_t samplerHeapOffset; uint32_t samplerPushOffset; uint32_t samplerAddressOffset; uint32_t samplerHeapIndexStride; void follow(Copier& copy) { copy.array(pEmbeddedSampler, 1); } };
struct DescriptorMappingSourceHeapDataEXT { uint32_t heapOffset; uint32_t pushOffset; };
struct DescriptorMappingSourceIndirectAddressEXT { uint32_t pushOffset; uint32_t addressOffset; };
struct DescriptorMappingSourceShaderRecordIndexEXT { uint32_t heapOffset; uint32_t shaderRecordOffset; uint32_t heapIndexStride; uint32_t heapArrayStride; SamplerCreateInfo* pEmbeddedSampler; uint32_t useCombinedImageSamplerIndex; uint32_t samplerHeapOffset; uint32_t samplerShaderRecordOffset; uint32_t samplerHeapIndexStride; uint32_t samplerHeapArrayStride; void follow(Copier& copy) { copy.array(pEmbeddedSampler, 1); } };
union DescriptorMappingSourceDataEXT { DescriptorMappingSourceConstantOffsetEXT constantOffset; DescriptorMappingSourcePushIndexEXT pushIndex; DescriptorMappingSourceIndirectIndexEXT indirectIndex; DescriptorMappingSourceIndirectIndexArrayEXT indirectIndexArray; DescriptorMappingSourceHeapDataEXT heapData; uint32_t pushDataOffset; uint32_t pushAddressOffset; DescriptorMappingSourceIndirectAddressEXT indirectAddress; DescriptorMappingSourceShaderRecordIndexEXT shaderRecordIndex; uint32_t shaderRecordDataOffset; uint32_t shaderRecordAddressOffset; };
struct DescriptorSetAndBindingMappingEXT { static constexpr uint32_t kType = 1000135005; uint32_t sType; char* pNext; uint32_t descriptorSet; uint32_t firstBinding; uint32_t bindingCount; uint32_t resourceMask; uint32_t source; DescriptorMappingSourceDataEXT sourceData; void follow(Copier& copy) { copy.chain(pNext); if (source == 0) sourceData.constantOffset.follow(copy); if (source == 1) sourceData.pushIndex.follow(copy); if (source == 2) sourceData.indirectIndex.follow(copy); if (source == 3) sourceData.indirectIndexArray.follow(copy); if (source == 8) sourceData.shaderRecordIndex.follow(copy); } };
struct ShaderDescriptorSetAndBindingMappingInfoEXT { static constexpr uint32_t kType = 1000135006; uint32_t sType; char* pNext; uint32_t mappingCount; DescriptorSetAndBindingMappingEXT* pMappings; void follow(Copier& copy) { copy.chain(pNext); copy.array(pMappings, mappingCount); } };
struct PushConstantBankInfoNV { static constexpr uint32_t kType = 1000580000; uint32_t sType; char* pNext; uint32_t bank; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerYcbcrConversionInfo { static constexpr uint32_t kType = 1000156001; uint32_t sType; char* pNext; uint64_t conversion; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerReductionModeCreateInfo { static constexpr uint32_t kType = 1000130001; uint32_t sType; char* pNext; uint32_t reductionMode; void follow(Copier& copy) { copy.chain(pNext); } };
union ClearColorValue { uint32_t float32[4]; uint32_t int32[4]; uint32_t uint32[4]; };
struct SamplerCustomBorderColorCreateInfoEXT { static constexpr uint32_t kType = 1000287000; uint32_t sType; char* pNext; ClearColorValue customBorderColor; uint32_t format; void follow(Copier& copy) { copy.chain(pNext); } };
struct ComponentMapping { uint32_t r; uint32_t g; uint32_t b; uint32_t a; };
struct SamplerBorderColorComponentMappingCreateInfoEXT { static constexpr uint32_t kType = 1000411001; uint32_t sType; char* pNext; ComponentMapping components; uint32_t srgb; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerCubicWeightsCreateInfoQCOM { static constexpr uint32_t kType = 1000519000; uint32_t sType; char* pNext; uint32_t cubicWeights; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerBlockMatchWindowCreateInfoQCOM { static constexpr uint32_t kType = 1000518002; uint32_t sType; char* pNext; Extent2D windowExtent; uint32_t windowCompareMode; void follow(Copier& copy) { copy.chain(pNext); } };
struct SamplerCustomBorderColorIndexCreateInfoEXT { static constexpr uint32_t kType = 1000135011; uint32_t sType; char* pNext; uint32_t index; void follow(Copier& copy) { copy.chain(pNext); } };
using Chained = Types<
    ShaderModuleCreateInfo,
    ComputePipelineIndirectBufferInfoNV,
    PipelineCreateFlags2CreateInfo,
    PipelineBinaryInfoKHR,
    ValidationFeaturesEXT,
    PipelineRasterizationStateRasterizationOrderAMD,
    GraphicsPipelineShaderGroupsCreateInfoNV,
    PipelineViewportWScalingStateCreateInfoNV,
    PipelineViewportSwizzleStateCreateInfoNV,
    PipelineDiscardRectangleStateCreateInfoEXT,
    PipelineTessellationDomainOriginStateCreateInfo,
    PipelineCoverageToColorStateCreateInfoNV,
    PipelineSampleLocationsStateCreateInfoEXT,
    PipelineColorBlendAdvancedStateCreateInfoEXT,
    PipelineCoverageModulationStateCreateInfoNV,
    ShaderModuleValidationCacheCreateInfoEXT,
    DebugUtilsObjectNameInfoEXT,
    PipelineRasterizationConservativeStateCreateInfoEXT,
    PipelineVertexInputDivisorStateCreateInfo,
    PipelineRasterizationStateStreamCreateInfoEXT,
    PipelineRepresentativeFragmentTestStateCreateInfoNV,
    PipelineViewportExclusiveScissorStateCreateInfoNV,
    PipelineViewportShadingRateImageStateCreateInfoNV,
    PipelineViewportCoarseSampleOrderStateCreateInfoNV,
    PipelineRasterizationDepthClipStateCreateInfoEXT,
    PipelineCreationFeedbackCreateInfo,
    PipelineCoverageReductionStateCreateInfoNV,
    PipelineShaderStageRequiredSubgroupSizeCreateInfo,
    SubpassShadingPipelineCreateInfoHUAWEI,
    PipelineRasterizationLineStateCreateInfo,
    PipelineCompilerControlCreateInfoAMD,
    PipelineLibraryCreateInfoKHR,
    PipelineFragmentShadingRateStateCreateInfoKHR,
    PipelineFragmentShadingRateEnumStateCreateInfoNV,
    CustomResolveCreateInfoEXT,
    PipelineViewportDepthClipControlCreateInfoEXT,
    PipelineViewportDepthClampControlCreateInfoEXT,
    PipelineColorWriteCreateInfoEXT,
    PipelineRasterizationProvokingVertexStateCreateInfoEXT,
    PipelineRenderingCreateInfo,
    AttachmentSampleCountInfoAMD,
    MultiviewPerViewAttributesInfoNVX,
    GraphicsPipelineLibraryCreateInfoEXT,
    PipelineShaderStageModuleIdentifierCreateInfoEXT,
    PipelineRobustnessCreateInfo,
    DepthBiasRepresentationInfoEXT,
    RenderingAttachmentLocationInfo,
    RenderingInputAttachmentIndexInfo,
    PipelineFragmentDensityMapLayeredCreateInfoVALVE,
    ShaderDescriptorSetAndBindingMappingInfoEXT,
    PushConstantBankInfoNV,
    SamplerYcbcrConversionInfo,
    SamplerReductionModeCreateInfo,
    SamplerCustomBorderColorCreateInfoEXT,
    SamplerBorderColorComponentMappingCreateInfoEXT,
    SamplerCubicWeightsCreateInfoQCOM,
    SamplerBlockMatchWindowCreateInfoQCOM,
    SamplerCustomBorderColorIndexCreateInfoEXT
>;
