struct Light {
  vec2 position;
  float radius;
  vec3 colour;
};

vec3 glow(Light light, vec2 pixel) {
  return light.colour * clamp(light.radius - distance(pixel, light.position), 0.0, 1.0);
}
