// What both Direct3D programs draw: a row of texels with premultiplied alpha, which the pixel shader divides out again.
// The planted fault: a transparent texel gives 0 / 0.
#pragma once

#include <d3dcompiler.h>
#include <string.h>

#include "check.h"

enum { kWidth = 4 };
static const DXGI_FORMAT kFormat = DXGI_FORMAT_R32G32B32A32_FLOAT;
static const float kTexels[kWidth][4] = {{1, 2, 3, 1}, {2, 1, 0.5f, 0.5f}, {0, 0, 0, 0}, {0.25f, 0.5f, 2, 0.25f}};

// One triangle covers the target.
static const char kVertexShader[] =
    "float4 main(uint i : SV_VertexID) : SV_Position {"
    "  return float4((i & 2) * 2.0 - 1.0, (i & 1) * 4.0 - 1.0, 0, 1);"
    "}";

static const char kPixelShader[] =
    "Texture2D<float4> picture;"
    "float4 main(float4 position : SV_Position) : SV_Target {"
    "  float4 texel = picture.Load(int3(position.x, 0, 0));"
    "  return texel / texel.w;"
    "}";

struct Shader {
  const void* code;
  size_t size;
};

static inline struct Shader compile(const char* source, const char* target) {
  ID3DBlob* blob;
  CHECK(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", target, 0, 0, &blob, NULL));
  return (struct Shader){ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)};
}

static inline void print_pixels(const float* pixels) {
  for (const float* pixel = pixels; pixel < pixels + 4 * (size_t)kWidth; pixel += 4) {
    printf("%g %g %g %g\n", pixel[0], pixel[1], pixel[2], pixel[3]);
  }
}
