// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <map>

#include <hmr/hmr.hpp>

struct Row {
  std::string name;
  std::map<int, int> counts;
};

void run(const hmr::Dataset<Row>& rows) {
  // CHECK: no_text_form.cpp:[[#@LINE+1]]:{{.*}} error: 'Row.counts' has no text form, {{.*}} map each record to text
  rows.write_tsv("-");
}
