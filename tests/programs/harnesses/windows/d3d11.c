// A Windows program that draws scene.h through Direct3D 11, and prints the pixels.
#define COBJMACROS
#include <d3d11.h>

#include "scene.h"

static ID3D11Device* device;
static ID3D11DeviceContext* context;

// With no bind flags it is one for the host to read.
static ID3D11Resource* create_texture(UINT bind_flags, const D3D11_SUBRESOURCE_DATA* texels) {
  const D3D11_TEXTURE2D_DESC description = {.Width = kWidth,
                                            .Height = 1,
                                            .MipLevels = 1,
                                            .ArraySize = 1,
                                            .Format = kFormat,
                                            .SampleDesc = {1, 0},
                                            .Usage = bind_flags ? D3D11_USAGE_DEFAULT : D3D11_USAGE_STAGING,
                                            .BindFlags = bind_flags,
                                            .CPUAccessFlags = bind_flags ? 0 : D3D11_CPU_ACCESS_READ};
  ID3D11Texture2D* texture;
  CHECK(ID3D11Device_CreateTexture2D(device, &description, texels, &texture));
  return (ID3D11Resource*)texture;
}

static void bind_shaders(void) {
  const struct Shader vertex = compile(kVertexShader, "vs_4_0"), pixel = compile(kPixelShader, "ps_4_0");
  ID3D11VertexShader* vertex_shader;
  CHECK(ID3D11Device_CreateVertexShader(device, vertex.code, vertex.size, NULL, &vertex_shader));
  ID3D11DeviceContext_VSSetShader(context, vertex_shader, NULL, 0);
  ID3D11PixelShader* pixel_shader;
  CHECK(ID3D11Device_CreatePixelShader(device, pixel.code, pixel.size, NULL, &pixel_shader));
  ID3D11DeviceContext_PSSetShader(context, pixel_shader, NULL, 0);
}

static void draw(ID3D11Resource* picture, ID3D11Resource* target) {
  ID3D11ShaderResourceView* picture_view;
  CHECK(ID3D11Device_CreateShaderResourceView(device, picture, NULL, &picture_view));
  ID3D11DeviceContext_PSSetShaderResources(context, 0, 1, &picture_view);
  ID3D11RenderTargetView* target_view;
  CHECK(ID3D11Device_CreateRenderTargetView(device, target, NULL, &target_view));
  ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target_view, NULL);
  const D3D11_VIEWPORT viewport = {0, 0, kWidth, 1, 0, 1};
  ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
  ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
  ID3D11DeviceContext_Draw(context, 3, 0);
}

int main(void) {
  CHECK(
      D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &device, NULL, &context));
  const D3D11_SUBRESOURCE_DATA texels = {kTexels, sizeof kTexels, 0};
  ID3D11Resource* target = create_texture(D3D11_BIND_RENDER_TARGET, NULL);
  bind_shaders();
  draw(create_texture(D3D11_BIND_SHADER_RESOURCE, &texels), target);

  ID3D11Resource* copy = create_texture(0, NULL);
  ID3D11DeviceContext_CopyResource(context, copy, target);
  D3D11_MAPPED_SUBRESOURCE mapped;
  CHECK(ID3D11DeviceContext_Map(context, copy, 0, D3D11_MAP_READ, 0, &mapped));
  print_pixels(mapped.pData);
  return 0;
}
