// Words the description, the addresses and the vendor's codes of a fault.
#include "layer/report/device_fault.h"

#include <cstring>

#include "layer/os/text.h"
#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

constexpr uint32_t kMostEntries = 8;

std::string text_of(const char (&description)[VK_MAX_DESCRIPTION_SIZE]) {
  return {description, strnlen(description, sizeof description)};
}

const char* what_happened(VkDeviceFaultAddressTypeEXT type) {
  switch (type) {
    case VK_DEVICE_FAULT_ADDRESS_TYPE_READ_INVALID_EXT: return "invalid read";
    case VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT: return "invalid write";
    case VK_DEVICE_FAULT_ADDRESS_TYPE_EXECUTE_INVALID_EXT: return "invalid jump";
    case VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_INVALID_EXT: return "invalid instruction";
    case VK_DEVICE_FAULT_ADDRESS_TYPE_INSTRUCTION_POINTER_FAULT_EXT: return "faulting instruction";
    default: return "running instruction";
  }
}

}  // namespace

std::string describe_device_fault(const Device& device) {
  if (!device.features.has_device_fault || device.next.GetDeviceFaultInfoEXT == nullptr) return "";
  std::array<VkDeviceFaultAddressInfoEXT, kMostEntries> addresses{};
  std::array<VkDeviceFaultVendorInfoEXT, kMostEntries> codes{};
  VkDeviceFaultCountsEXT counts{VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT, nullptr, kMostEntries, kMostEntries};
  VkDeviceFaultInfoEXT info{VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT, nullptr, {}, addresses.data(), codes.data()};
  if (device.next.GetDeviceFaultInfoEXT(device.next.handle, &counts, &info) < VK_SUCCESS) return "";

  std::vector<std::string> parts{text_of(info.description)};
  for (const auto& address : std::span(addresses).first(std::min(counts.addressInfoCount, kMostEntries))) {
    if (address.addressType == VK_DEVICE_FAULT_ADDRESS_TYPE_NONE_EXT) continue;
    parts.push_back(
        std::string(what_happened(address.addressType)) + " at 0x" + hash_text(address.reportedAddress) +
        (address.addressPrecision > 1 ? ", to within " + std::to_string(address.addressPrecision) + " bytes" : ""));
  }
  for (const auto& code : std::span(codes).first(std::min(counts.vendorInfoCount, kMostEntries))) {
    parts.push_back(text_of(code.description) + " (code 0x" + hash_text(code.vendorFaultCode) + ", data 0x" +
                    hash_text(code.vendorFaultData) + ")");
  }
  std::erase(parts, "");
  return join(parts, "; ");
}

}  // namespace spvguard::layer
