// The two formats of named arrays. An ADIOS2 BP file is a folder, and an HDF5 file is one file.
#pragma once

#include "base/plugin.hpp"
#include "formats/array/array_plugin.hpp"

namespace hmr::detail {

inline const ArrayPlugin& adios_plugin() {
  static const auto* plugin = static_cast<const ArrayPlugin*>(load_plugin("adios", "ADIOS2"));
  return *plugin;
}

// A simulation may be linked with another version of HDF5, whose functions have the same names.
inline const ArrayPlugin& hdf5_plugin() {
  static const auto* plugin =
      static_cast<const ArrayPlugin*>(load_plugin("hdf5", "HDF5", "H5open"));
  return *plugin;
}

}  // namespace hmr::detail
