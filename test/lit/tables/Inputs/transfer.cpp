// transfer KIND FROM TO copies records. The kind `failing` copies orders until the last.
#include "orders.hpp"

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const std::string kind = argv[1];
  if (kind == "lines") {
    cx.read_lines(argv[2]).write_lines(argv[3]);
  } else if (kind == "npy") {
    cx.read_table<double>(argv[2]).write_npy(argv[3]);
  } else {
    const long failing = kind == "failing" ? read_orders(cx, argv[2]).count() - 1 : -1;
    write_orders(read_orders(cx, argv[2]).filter([failing](const Order& order) {
      return order.id == failing ? throw hmr::Error("the last order fails") : true;
    }),
                 argv[3]);
  }
}
