// Prints a labelled line, for FileCheck, of what an operator makes of a lambda.
#pragma once

#include <iostream>

#include <hmr/hmr.hpp>

// Prints the sum of f over 0..9.
template <class F>
void print_sum(const hmr::Context& cx, const char* label, const F& f) {
  std::cout << label << " " << cx.range(0, 10).map(f).sum() << "\n";
}
