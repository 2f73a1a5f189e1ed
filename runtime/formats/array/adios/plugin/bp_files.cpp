// The ADIOS2 plugin, which reads and writes the arrays of BP files.
#include "formats/array/array_plugin.hpp"

#include <adios2.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace hmr::detail {
namespace {

using Numbers = std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                           std::uint16_t, std::uint32_t, std::uint64_t, float, double>;

template <class T>
constexpr ColumnType kNumber{std::is_floating_point_v<T> ? ElementKind::kFloat
                             : std::is_signed_v<T>       ? ElementKind::kSigned
                                                         : ElementKind::kUnsigned,
                             sizeof(T), 1};

// Each file has an ADIOS2 of its own, since one cannot be shared by threads.
struct BpFile {
  BpFile(const std::string& path, adios2::Mode mode) : io(adios.DeclareIO("hmr")) {
    if (mode == adios2::Mode::Write) io.SetEngine("BP5");
    io.SetParameter("Profile", "Off");
    engine = io.Open(path, mode);
  }

  // ADIOS2's BP5 reader ignores "Profile", and always writes this file when it is closed.
  void close_reader() {
    std::ostringstream profile;
    profile << "/tmp/" << std::filesystem::path(engine.Name()).filename().native() << '_'
            << std::hex << getpid() << "_profiling.json";
    engine.Close();
    unlink(profile.str().c_str());
  }

  adios2::ADIOS adios;
  adios2::IO io;
  adios2::Engine engine;
};

template <class T>
class BpReader final : public ArrayReader {
 public:
  BpReader(std::unique_ptr<BpFile> file, adios2::Variable<T> variable,
           std::optional<std::size_t> step)
      : file_(std::move(file)), variable_(variable) {
    if (variable_.ShapeID() != adios2::ShapeID::GlobalArray &&
        variable_.ShapeID() != adios2::ShapeID::JoinedArray) {
      throw std::runtime_error("it is not a global array");
    }
    const std::size_t steps = variable_.Steps();
    if (step ? *step >= steps : steps != 1) {
      throw std::runtime_error("it has " + std::to_string(steps) +
                               " steps: choose one, from 0 on, with the argument `step`");
    }
    variable_.SetStepSelection({step.value_or(0), 1});
    dimensions_ = variable_.Shape();
  }
  BpReader(const BpReader&) = delete;
  BpReader& operator=(const BpReader&) = delete;
  ~BpReader() override { file_->close_reader(); }

  [[nodiscard]] ArrayLayout layout() const override {
    return {
        dimensions_[0],
        std::reduce(dimensions_.begin() + 1, dimensions_.end(), std::size_t{1}, std::multiplies()),
        kNumber<T>, 1, true};
  }

  void read(std::uint64_t first_row, std::uint64_t rows, std::byte* out) override {
    adios2::Box<adios2::Dims> box{adios2::Dims(dimensions_.size()), dimensions_};
    box.first[0] = first_row;
    box.second[0] = rows;
    variable_.SetSelection(box);
    file_->engine.Get(variable_, reinterpret_cast<T*>(out), adios2::Mode::Sync);
  }

 private:
  std::unique_ptr<BpFile> file_;
  adios2::Variable<T> variable_;
  adios2::Dims dimensions_;
};

// ADIOS2 joins the blocks into one array, whose length need not be known beforehand.
template <class T>
class BpWriter final : public ArrayWriter {
 public:
  BpWriter(const std::string& path, std::string name)
      : file_(path, adios2::Mode::Write), name_(std::move(name)) {
    file_.engine.BeginStep();
  }

  void add(const std::byte* numbers, std::uint64_t rows,
           std::optional<std::uint64_t> width) override {
    constexpr std::size_t kMostHeldBytes = std::size_t{64} << 20;
    const auto with_length = [&](std::size_t length) {
      return width ? adios2::Dims{length, *width} : adios2::Dims{length};
    };
    if (!variable_)
      variable_ =
          file_.io.DefineVariable<T>(name_, with_length(adios2::JoinedDim), {}, with_length(rows));
    variable_.SetSelection({{}, with_length(rows)});
    file_.engine.Put(variable_, reinterpret_cast<const T*>(numbers), adios2::Mode::Sync);
    held_bytes_ += rows * width.value_or(1) * sizeof(T);
    if (held_bytes_ < kMostHeldBytes) return;
    file_.engine.PerformDataWrite();
    held_bytes_ = 0;
  }

  void finish() override {
    file_.engine.EndStep();
    file_.engine.Close();
  }

 private:
  BpFile file_;
  std::string name_;
  adios2::Variable<T> variable_;
  std::size_t held_bytes_ = 0;
};

std::unique_ptr<ArrayReader> read_array(const std::string& path, const std::string& name,
                                        std::optional<std::size_t> step) {
  if (!std::filesystem::exists(path)) throw std::runtime_error("there is no such file");
  auto file = std::make_unique<BpFile>(path, adios2::Mode::ReadRandomAccess);
  const std::string type = file->io.VariableType(name);
  std::unique_ptr<ArrayReader> reader;
  const auto try_as = [&]<class T>(T /*number*/) {
    if (type != adios2::GetType<T>()) return;
    const auto variable = file->io.InquireVariable<T>(name);
    reader = std::make_unique<BpReader<T>>(std::move(file), variable, step);
  };
  std::apply([&](auto... numbers) { (try_as(numbers), ...); }, Numbers());
  if (reader) return reader;

  std::string why = type.empty() ? "the file has no such variable. It has:" : "its type is " + type;
  if (type.empty()) {
    for (const auto& each : file->io.AvailableVariables(true)) why += " " + each.first;
  }
  file->close_reader();
  throw std::runtime_error(why);
}

std::unique_ptr<ArrayWriter> write_array(const std::string& path, const std::string& name,
                                         ColumnType number) {
  std::unique_ptr<ArrayWriter> writer;
  const auto try_as = [&]<class T>(T /*number*/) {
    if (number.kind == kNumber<T>.kind && number.element_bytes == sizeof(T)) {
      writer = std::make_unique<BpWriter<T>>(path, name);
    }
  };
  std::apply([&](auto... numbers) { (try_as(numbers), ...); }, Numbers());
  if (!writer) throw std::runtime_error("ADIOS2 has no type for these records");
  return writer;
}

}  // namespace

extern "C" const void* hmr_plugin() {
  static constexpr ArrayPlugin kPlugin{read_array, write_array};
  return &kPlugin;
}

}  // namespace hmr::detail
