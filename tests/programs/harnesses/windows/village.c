// A Windows program that shows a still picture through Direct3D 11 until it is killed. Each object has a pixel shader
// of its own.
#define COBJMACROS
#include <d3d11.h>

#include "scene.h"

enum { kWindowWidth = 400, kWindowHeight = 300 };

struct Object {
  const char* colour;
  float corners[4][2];  // Of a triangle strip.
};

static const struct Object kObjects[] = {
    {"0.45, 0.7, 0.95", {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}},
    {"1, 0.85, 0.25", {{0.5f, 0.65f}, {0.65f, 0.85f}, {0.65f, 0.45f}, {0.8f, 0.65f}}},
    {"0.3, 0.6, 0.3", {{-1, -1}, {-1, -0.4f}, {1, -1}, {1, -0.3f}}},
    {"0.9, 0.85, 0.7", {{-0.5f, -0.6f}, {-0.5f, 0.05f}, {0.2f, -0.6f}, {0.2f, 0.05f}}},
    {"0.65, 0.25, 0.2", {{-0.6f, 0.05f}, {-0.35f, 0.45f}, {0.3f, 0.05f}, {0.05f, 0.45f}}},
    {"0.4, 0.25, 0.15", {{-0.22f, -0.6f}, {-0.22f, -0.2f}, {-0.06f, -0.6f}, {-0.06f, -0.2f}}},
    {"0.1, 0.4, 0.2", {{0.4f, -0.5f}, {0.6f, 0.25f}, {0.8f, -0.5f}, {0.6f, 0.25f}}},
};
enum { kObjectCount = sizeof kObjects / sizeof *kObjects };

static ID3D11Device* device;
static ID3D11DeviceContext* context;

static IDXGISwapChain* open_window(void) {
  const HWND window = CreateWindowA("STATIC", "Village", WS_POPUP | WS_VISIBLE, 0, 0, kWindowWidth, kWindowHeight, NULL,
                                    NULL, NULL, NULL);
  const DXGI_SWAP_CHAIN_DESC description = {
      .BufferDesc = {kWindowWidth, kWindowHeight, .Format = DXGI_FORMAT_B8G8R8A8_UNORM},
      .SampleDesc = {1, 0},
      .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
      .BufferCount = 1,
      .OutputWindow = window,
      .Windowed = TRUE};
  IDXGISwapChain* swapchain;
  CHECK(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &description,
                                      &swapchain, &device, NULL, &context));
  return swapchain;
}

static void bind_vertices(void) {
  const struct Shader code =
      compile("float4 main(float4 corner : POSITION) : SV_Position { return corner; }", "vs_4_0");
  ID3D11VertexShader* shader;
  CHECK(ID3D11Device_CreateVertexShader(device, code.code, code.size, NULL, &shader));
  ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0);
  const D3D11_INPUT_ELEMENT_DESC element = {.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32G32_FLOAT};
  ID3D11InputLayout* layout;
  CHECK(ID3D11Device_CreateInputLayout(device, &element, 1, code.code, code.size, &layout));
  ID3D11DeviceContext_IASetInputLayout(context, layout);

  float corners[kObjectCount][4][2];
  for (int i = 0; i < kObjectCount; ++i) memcpy(corners[i], kObjects[i].corners, sizeof corners[i]);
  const D3D11_BUFFER_DESC description = {.ByteWidth = sizeof corners, .BindFlags = D3D11_BIND_VERTEX_BUFFER};
  const D3D11_SUBRESOURCE_DATA data = {corners, 0, 0};
  ID3D11Buffer* buffer;
  CHECK(ID3D11Device_CreateBuffer(device, &description, &data, &buffer));
  const UINT stride = sizeof corners[0][0], offset = 0;
  ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, &buffer, &stride, &offset);
  ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP);
}

static ID3D11PixelShader* paint_with(const char* colour) {
  char source[200];
  snprintf(source, sizeof source, "float4 main() : SV_Target { return float4(%s, 1); }", colour);
  const struct Shader code = compile(source, "ps_4_0");
  ID3D11PixelShader* shader;
  CHECK(ID3D11Device_CreatePixelShader(device, code.code, code.size, NULL, &shader));
  return shader;
}

int main(void) {
  IDXGISwapChain* swapchain = open_window();
  ID3D11Resource* image;
  CHECK(IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Texture2D, (void**)&image));
  ID3D11RenderTargetView* target;
  CHECK(ID3D11Device_CreateRenderTargetView(device, image, NULL, &target));
  ID3D11PixelShader* shaders[kObjectCount];
  for (int i = 0; i < kObjectCount; ++i) shaders[i] = paint_with(kObjects[i].colour);
  bind_vertices();
  const D3D11_VIEWPORT viewport = {0, 0, kWindowWidth, kWindowHeight, 0, 1};
  ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
  for (const float black[4] = {0};; Sleep(10)) {
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);) DispatchMessageA(&message);
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, NULL);
    ID3D11DeviceContext_ClearRenderTargetView(context, target, black);
    for (int i = 0; i < kObjectCount; ++i) {
      ID3D11DeviceContext_PSSetShader(context, shaders[i], NULL, 0);
      ID3D11DeviceContext_Draw(context, 4, 4 * i);
    }
    CHECK(IDXGISwapChain_Present(swapchain, 0, 0));
  }
}
