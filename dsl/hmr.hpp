// All of HMR's public interface.
#pragma once

// IWYU pragma: begin_exports
#include <hmr/api/aggregates.hpp>
#include <hmr/api/collected.hpp>
#include <hmr/api/context.hpp>
#include <hmr/api/dataset.hpp>
#include <hmr/api/distributed.hpp>
#include <hmr/api/kernel.hpp>
#include <hmr/api/loop.hpp>
#include <hmr/api/mailbox.hpp>
#include <hmr/api/per_worker.hpp>
#include <hmr/api/source.hpp>
#include <hmr/api/worker.hpp>
#include <hmr/core/counter.hpp>
#include <hmr/core/date.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/document.hpp>
#include <hmr/core/dot.hpp>
#include <hmr/core/edge.hpp>
#include <hmr/core/example.hpp>
#include <hmr/core/group.hpp>
#include <hmr/core/like.hpp>
#include <hmr/core/parse.hpp>
#include <hmr/core/pieces.hpp>
#include <hmr/core/point_set.hpp>
#include <hmr/core/portable.hpp>
#include <hmr/core/random.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/sequence.hpp>
#include <hmr/core/serializer.hpp>
#include <hmr/core/span.hpp>
#include <hmr/core/str.hpp>
#include <hmr/core/text.hpp>
#include <hmr/core/time_zone.hpp>
#include <hmr/core/wide_decimal.hpp>
#include <hmr/cpu/regex.hpp>
#include <hmr/graph/graph.hpp>
#include <hmr/graph/graph_part.hpp>
#include <hmr/graph/vertex_values.hpp>
#include <hmr/runtime/command_line.hpp>
#include <hmr/runtime/config.hpp>
#include <hmr/runtime/error.hpp>
#include <hmr/runtime/formats.hpp>
#include <hmr/runtime/source.hpp>
// IWYU pragma: end_exports
