#pragma once

#define STEP 5

struct Stepped {
  long value;
};
