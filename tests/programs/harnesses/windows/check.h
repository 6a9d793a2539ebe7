// Ends the program if a call fails. Both a VkResult and an HRESULT are negative then.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static inline void check(long result, const char* call) {
  if (result >= 0) return;
  fprintf(stderr, "%s returned %#lx\n", call, (unsigned long)result);
  exit(2);
}
