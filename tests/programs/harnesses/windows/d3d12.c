// A Windows program that draws scene.h through Direct3D 12, and prints the pixels.
#define COBJMACROS
#define INITGUID
#include <d3d12.h>

#include "scene.h"

static ID3D12Device* device;
static ID3D12GraphicsCommandList* commands;

static ID3D12Resource* create_resource(D3D12_HEAP_TYPE type, const D3D12_RESOURCE_DESC* description,
                                       D3D12_RESOURCE_STATES state) {
  const D3D12_HEAP_PROPERTIES heap = {.Type = type};
  ID3D12Resource* resource;
  CHECK(ID3D12Device_CreateCommittedResource(device, &heap, D3D12_HEAP_FLAG_NONE, description, state, NULL,
                                             &IID_ID3D12Resource, (void**)&resource));
  return resource;
}

static D3D12_TEXTURE_COPY_LOCATION create_texture(D3D12_RESOURCE_FLAGS flags, D3D12_RESOURCE_STATES state) {
  const D3D12_RESOURCE_DESC description = {.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D,
                                           .Width = kWidth,
                                           .Height = 1,
                                           .DepthOrArraySize = 1,
                                           .MipLevels = 1,
                                           .Format = kFormat,
                                           .SampleDesc = {1, 0},
                                           .Flags = flags};
  return (D3D12_TEXTURE_COPY_LOCATION){.pResource = create_resource(D3D12_HEAP_TYPE_DEFAULT, &description, state),
                                       .Type = D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX};
}

// A buffer that holds one row of texels.
static D3D12_TEXTURE_COPY_LOCATION create_buffer(D3D12_HEAP_TYPE type, D3D12_RESOURCE_STATES state) {
  const D3D12_RESOURCE_DESC description = {.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                                           .Width = D3D12_TEXTURE_DATA_PITCH_ALIGNMENT,
                                           .Height = 1,
                                           .DepthOrArraySize = 1,
                                           .MipLevels = 1,
                                           .SampleDesc = {1, 0},
                                           .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR};
  return (D3D12_TEXTURE_COPY_LOCATION){
      .pResource = create_resource(type, &description, state),
      .Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT,
      .PlacedFootprint = {0, {kFormat, kWidth, 1, 1, D3D12_TEXTURE_DATA_PITCH_ALIGNMENT}}};
}

static void* map(ID3D12Resource* buffer) {
  void* bytes;
  CHECK(ID3D12Resource_Map(buffer, 0, NULL, &bytes));
  return bytes;
}

static ID3D12DescriptorHeap* create_heap(D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_DESCRIPTOR_HEAP_FLAGS flags) {
  const D3D12_DESCRIPTOR_HEAP_DESC description = {type, 1, flags, 0};
  ID3D12DescriptorHeap* heap;
  CHECK(ID3D12Device_CreateDescriptorHeap(device, &description, &IID_ID3D12DescriptorHeap, (void**)&heap));
  return heap;
}

// MinGW's macros cannot call the methods that return a struct.
static D3D12_CPU_DESCRIPTOR_HANDLE cpu_start(ID3D12DescriptorHeap* heap) {
  D3D12_CPU_DESCRIPTOR_HANDLE handle;
  return *heap->lpVtbl->GetCPUDescriptorHandleForHeapStart(heap, &handle);
}

static D3D12_GPU_DESCRIPTOR_HANDLE gpu_start(ID3D12DescriptorHeap* heap) {
  D3D12_GPU_DESCRIPTOR_HANDLE handle;
  return *heap->lpVtbl->GetGPUDescriptorHandleForHeapStart(heap, &handle);
}

static void transition(ID3D12Resource* resource, D3D12_RESOURCE_STATES before, D3D12_RESOURCE_STATES after) {
  const D3D12_RESOURCE_BARRIER barrier = {.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION,
                                          .Transition = {resource, 0, before, after}};
  ID3D12GraphicsCommandList_ResourceBarrier(commands, 1, &barrier);
}

static ID3D12RootSignature* create_root_signature(void) {
  const D3D12_DESCRIPTOR_RANGE range = {.RangeType = D3D12_DESCRIPTOR_RANGE_TYPE_SRV, .NumDescriptors = 1};
  const D3D12_ROOT_PARAMETER table = {.ParameterType = D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE,
                                      .DescriptorTable = {1, &range}};
  const D3D12_ROOT_SIGNATURE_DESC description = {.NumParameters = 1, .pParameters = &table};
  ID3DBlob* blob;
  CHECK(D3D12SerializeRootSignature(&description, D3D_ROOT_SIGNATURE_VERSION_1, &blob, NULL));
  ID3D12RootSignature* signature;
  CHECK(ID3D12Device_CreateRootSignature(device, 0, ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob),
                                         &IID_ID3D12RootSignature, (void**)&signature));
  return signature;
}

static void bind_pipeline(void) {
  const struct Shader vertex = compile(kVertexShader, "vs_5_0"), pixel = compile(kPixelShader, "ps_5_0");
  const D3D12_GRAPHICS_PIPELINE_STATE_DESC description = {
      .pRootSignature = create_root_signature(),
      .VS = {vertex.code, vertex.size},
      .PS = {pixel.code, pixel.size},
      .BlendState = {.RenderTarget = {{.RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL}}},
      .SampleMask = ~0U,
      .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID, .CullMode = D3D12_CULL_MODE_NONE, .DepthClipEnable = TRUE},
      .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
      .NumRenderTargets = 1,
      .RTVFormats = {kFormat},
      .SampleDesc = {1, 0}};
  ID3D12PipelineState* pipeline;
  CHECK(ID3D12Device_CreateGraphicsPipelineState(device, &description, &IID_ID3D12PipelineState, (void**)&pipeline));
  ID3D12GraphicsCommandList_SetGraphicsRootSignature(commands, description.pRootSignature);
  ID3D12GraphicsCommandList_SetPipelineState(commands, pipeline);
}

static void bind_picture(void) {
  const D3D12_TEXTURE_COPY_LOCATION upload = create_buffer(D3D12_HEAP_TYPE_UPLOAD, D3D12_RESOURCE_STATE_GENERIC_READ);
  memcpy(map(upload.pResource), kTexels, sizeof kTexels);
  ID3D12Resource_Unmap(upload.pResource, 0, NULL);
  const D3D12_TEXTURE_COPY_LOCATION picture = create_texture(D3D12_RESOURCE_FLAG_NONE, D3D12_RESOURCE_STATE_COPY_DEST);
  ID3D12GraphicsCommandList_CopyTextureRegion(commands, &picture, 0, 0, 0, &upload, NULL);
  transition(picture.pResource, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);

  ID3D12DescriptorHeap* heap =
      create_heap(D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE);
  ID3D12Device_CreateShaderResourceView(device, picture.pResource, NULL, cpu_start(heap));
  ID3D12GraphicsCommandList_SetDescriptorHeaps(commands, 1, &heap);
  ID3D12GraphicsCommandList_SetGraphicsRootDescriptorTable(commands, 0, gpu_start(heap));
}

static void draw(ID3D12Resource* target) {
  const D3D12_CPU_DESCRIPTOR_HANDLE view =
      cpu_start(create_heap(D3D12_DESCRIPTOR_HEAP_TYPE_RTV, D3D12_DESCRIPTOR_HEAP_FLAG_NONE));
  ID3D12Device_CreateRenderTargetView(device, target, NULL, view);
  ID3D12GraphicsCommandList_OMSetRenderTargets(commands, 1, &view, FALSE, NULL);
  const D3D12_VIEWPORT viewport = {0, 0, kWidth, 1, 0, 1};
  ID3D12GraphicsCommandList_RSSetViewports(commands, 1, &viewport);
  const D3D12_RECT scissor = {0, 0, kWidth, 1};
  ID3D12GraphicsCommandList_RSSetScissorRects(commands, 1, &scissor);
  ID3D12GraphicsCommandList_IASetPrimitiveTopology(commands, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
  ID3D12GraphicsCommandList_DrawInstanced(commands, 3, 1, 0, 0);
}

static void submit_and_wait(void) {
  CHECK(ID3D12GraphicsCommandList_Close(commands));
  const D3D12_COMMAND_QUEUE_DESC description = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
  ID3D12CommandQueue* queue;
  CHECK(ID3D12Device_CreateCommandQueue(device, &description, &IID_ID3D12CommandQueue, (void**)&queue));
  ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList**)&commands);
  ID3D12Fence* fence;
  CHECK(ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void**)&fence));
  CHECK(ID3D12CommandQueue_Signal(queue, fence, 1));
  HANDLE done = CreateEventA(NULL, FALSE, FALSE, NULL);
  CHECK(ID3D12Fence_SetEventOnCompletion(fence, 1, done));
  WaitForSingleObject(done, INFINITE);
}

int main(void) {
  CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void**)&device));
  ID3D12CommandAllocator* allocator;
  CHECK(ID3D12Device_CreateCommandAllocator(device, D3D12_COMMAND_LIST_TYPE_DIRECT, &IID_ID3D12CommandAllocator,
                                            (void**)&allocator));
  CHECK(ID3D12Device_CreateCommandList(device, 0, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator, NULL,
                                       &IID_ID3D12GraphicsCommandList, (void**)&commands));
  bind_pipeline();
  bind_picture();
  const D3D12_TEXTURE_COPY_LOCATION target =
      create_texture(D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET, D3D12_RESOURCE_STATE_RENDER_TARGET);
  draw(target.pResource);

  const D3D12_TEXTURE_COPY_LOCATION copy = create_buffer(D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST);
  transition(target.pResource, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_COPY_SOURCE);
  ID3D12GraphicsCommandList_CopyTextureRegion(commands, &copy, 0, 0, 0, &target, NULL);
  submit_and_wait();
  print_pixels(map(copy.pResource));
  return 0;
}
