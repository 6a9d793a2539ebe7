# The loader reads every .json file in the folder, so nothing else may go there.
configure_file(layer.json.in ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d/VkLayer_spvguard.json @ONLY)
