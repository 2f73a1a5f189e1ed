// These mistakes show only once the structs have their lists of fields, and so in the host file.
// RUN: not %hmrc --gpu=none -c %s -o %t.o 2> %t
// RUN: %python %S/Inputs/one_message_each.py %s < %t
#include <string>

#include <hmr/hmr.hpp>

struct City {
  std::string name;
  long people;
};

void run(const hmr::Dataset<City>& cities) {
  // error: write_npy: the records must be numbers
  cities.write_npy("-");
  // error: write_adios: the records must be numbers
  cities.map([] HMR_FN(const City& city) { return std::pair(city.people, 1.0); }).write_adios("out.bp", "x");
}
