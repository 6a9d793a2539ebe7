struct Particle {
  float3 position;
  float age;
  float3 velocity;
};

[[vk::binding(0)]] RWStructuredBuffer<Particle> particles;
[[vk::binding(1)]] cbuffer Simulation {
  float3 gravity;
  float time_step;
  uint count;
};

[numthreads(64, 1, 1)]
void advance(uint3 id : SV_DispatchThreadID) {
  if (id.x >= count) return;
  particles[id.x].velocity += gravity * time_step;
  particles[id.x].position += particles[id.x].velocity * time_step;
  particles[id.x].age += time_step;
}
