// Multiplies points by a number. On a GPU the kernel is either the one that hmrc generates from the
// lambda, or the one in scale_points.cu.
#include <cmath>
#include <string>

#include <hmr/hmr.hpp>

namespace {

struct Point {
  float x, y, z;
};

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string input;
  std::string output = "-";
  double wide_factor = 2;
  std::string kernel = "generated";
  hmr::CommandLine("Prints each point times a factor, in single precision.")
      .required("INPUT", input, "A numeric table or a 2-D .npy, with x, y and z in each row")
      .option("--factor", wide_factor, "What to multiply by; 2 by default")
      .option("--kernel", kernel, "What a GPU runs: generated, the default, or hand")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  const auto factor = static_cast<float>(wide_factor);
  if (!std::isfinite(factor)) throw hmr::Error("--factor must be a finite float");
  if (kernel != "generated" && kernel != "hand") {
    throw hmr::Error("--kernel must be generated or hand");
  }

  const auto points = cx.read_table<float>(input).map([] HMR_FN(hmr::Span<float> row) {
    if (row.size() != 3) hmr::fail("expected three numbers: x, y and z");
    return Point{row[0], row[1], row[2]};
  });
  const auto scale = [] HMR_FN(Point p, float by) { return Point{p.x * by, p.y * by, p.z * by}; };

  if (kernel == "hand") {
    points.map(hmr::kernel<"scale_points.cu", "scale">(scale, factor)).write_lines(output);
  } else {
    points.map([=] HMR_FN(Point p) { return scale(p, factor); }).write_lines(output);
  }
}
