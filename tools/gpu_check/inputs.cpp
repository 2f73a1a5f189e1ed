// inputs BYTES: writes the samples' inputs into the current folder. The largest has that size.
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>

#include "workloads.hpp"

namespace gpu_check {
namespace {

// `piece(i, text)` appends the i-th of as many pieces as fill `bytes`.
template <class Piece>
void write(const std::string& name, std::string text, std::uint64_t bytes, const Piece& piece) {
  std::ofstream out(name, std::ios::binary);
  out << text;
  std::uint64_t i = 0;
  for (std::uint64_t written = 0; written < bytes; written += text.size()) {
    text.clear();
    while (text.size() < 1 << 20 && written + text.size() < bytes) piece(i++, text);
    out << text;
  }
  if (!out.flush()) throw std::runtime_error("cannot write " + name + ": is the disk full?");
}

template <class Number>
void write_npy(const std::string& name, std::uint64_t bytes, int width, const Number& number) {
  const std::uint64_t rows = bytes / (width * sizeof(float));
  std::string header = std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
                       "{'descr': '<f4', 'fortran_order': False, 'shape': (" +
                       std::to_string(rows) + ", " + std::to_string(width) + ")}";
  header.resize(127, ' ');  // as its ninth byte says
  write(name, header + '\n', rows * width * sizeof(float), [&](std::uint64_t i, std::string& text) {
    const auto value = static_cast<float>(number(i / width, static_cast<int>(i % width)));
    text.append(reinterpret_cast<const char*>(&value), sizeof(value));
  });
}

// Small numbers are common and large ones rare, as words are.
std::string word(std::uint64_t position) {
  std::string letters;
  for (std::uint64_t rank = (scrambled(position) >> 44) >> (scrambled(~position) % 20);
       letters.empty() || rank != 0; rank /= 12) {
    letters += static_cast<char>('a' + rank % 12);
  }
  return letters;
}

void write_all(std::uint64_t bytes) {
  constexpr int kColumns = 128;
  const auto noise = [](std::uint64_t row, int column) { return uniform(row * kColumns + column); };
  write_npy("points.npy", bytes, kAxes, coordinate);
  write_npy("matrix.npy", bytes / 4, kColumns, noise);
  write_npy("vector.npy", kColumns * sizeof(float), 1, noise);
  write_npy("xyz.npy", bytes / 32, 3, noise);
  write("words.txt", "", bytes / 4,
        [](std::uint64_t i, std::string& text) { text += word(i) + (i % 12 == 11 ? '\n' : ' '); });
  write("stations.txt", "", bytes / 4, [](std::uint64_t i, std::string& text) {
    const int degrees = static_cast<int>(value(i)) / 4 - 20;
    text += "Station " + std::to_string(scrambled(i) % 400) + ";" + std::to_string(degrees) + "." +
            std::to_string(i % 10) + "\n";
  });
  write("examples.svm", "", bytes / 8, [](std::uint64_t i, std::string& text) {
    text += label(i) > 0 ? "+1" : "-1";
    for (int j = 0; j < kFeatures; j += 1 + static_cast<int>(value(i + j) % 4)) {
      text += " " + std::to_string(j + 1) + ":" + std::to_string(feature(i, j));
    }
    text += '\n';
  });
}

}  // namespace
}  // namespace gpu_check

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: inputs BYTES");
  gpu_check::write_all(std::stoull(argv[1]));
} catch (const std::exception& error) {
  std::cerr << "inputs: " << error.what() << '\n';
  return EXIT_FAILURE;
}
