// An MPI simulation of heat in a rod, which has HMR analyse its field in place after each step.
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <span>
#include <utility>
#include <vector>

#include <hmr/mpi.hpp>

namespace {

// This rank's piece of a rod with insulated ends. At first, all the heat is in the middle cell.
class Rod {
 public:
  explicit Rod(long cells) : field_(cells + 2) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank > 0) left_ = rank - 1;
    if (rank + 1 < ranks) right_ = rank + 1;
    const long middle = cells * ranks / 2;
    if (middle / cells == rank) field_[1 + middle % cells] = 1024;
  }

  [[nodiscard]] std::span<const double> cells() const { return {&field_[1], field_.size() - 2}; }

  void step() {
    const std::size_t last = field_.size() - 2;
    field_.front() = field_[1];
    field_.back() = field_[last];
    shift(field_[1], left_, field_.back(), right_);
    shift(field_[last], right_, field_.front(), left_);
    double before = field_.front();
    for (std::size_t i = 1; i <= last; ++i) {
      before = std::exchange(field_[i], (before + 2 * field_[i] + field_[i + 1]) / 4);
    }
  }

 private:
  static void shift(double sent, int to, double& received, int from) {
    MPI_Sendrecv(&sent, 1, MPI_DOUBLE, to, 0, &received, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }

  std::vector<double> field_;  // the cells, between copies of their neighbours on other ranks
  int left_ = MPI_PROC_NULL;
  int right_ = MPI_PROC_NULL;
};

void simulate(int argc, char** argv) {
  const hmr::Context cx = hmr::make_context(MPI_COMM_WORLD);
  long cells = 1'000'000;
  long steps = 10;
  hmr::CommandLine("Prints the total heat, the peak and the steepest slope after each step.")
      .option("--cells", cells, "The cells of each rank")
      .option("--steps", steps, "The number of time steps")
      .parse(argc, argv);
  if (cells < 2) throw hmr::Error("--cells: a rank needs at least two");

  Rod rod(cells);
  const hmr::Dataset<double> field = cx.view_local(rod.cells());
  const auto slopes =
      field.window(2, [] HMR_FN(auto& pair) { return std::abs(pair[1] - pair[0]); });
  for (long step = 1; step <= steps; ++step) {
    rod.step();
    const double total = field.sum();
    const double peak = field.reduce(0.0, hmr::maximum);
    const double steepest = slopes.reduce(0.0, hmr::maximum);
    if (cx.is_root()) std::printf("%ld\t%g\t%g\t%g\n", step, total, peak, steepest);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  simulate(argc, argv);
  MPI_Finalize();
}
