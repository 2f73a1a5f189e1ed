#include <gmock/gmock.h>

#include "support/model_graph.hpp"

namespace hmr::test {
namespace {

using testing::HasSubstr;

// With splits that are shorter than a line.
void with_files(const std::function<void(const Context&, const SharedFolder&)>& body) {
  on_cluster_of(2, {{.threads = 2, .split_bytes = 5}}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    body(cx, folder);
  });
}

std::vector<Edge> edges_in(const Context& cx, const std::string& path) {
  return to_vector(cx.read_edges(path).collect());
}

TEST(EdgeFiles, AreReadAsTheyAreFound) {
  const std::vector<Edge> expected{{1, 2, 0.5}, {30, 1, 2}};
  with_files([&](const Context& cx, const SharedFolder& folder) {
    for (const char* text : {
             "1 2 0.5\n30 1 2\n",
             "1\t2\t0.5\r\n30\t1\t2",
             "1,2,0.5\r30,1,2\r",
             "\xEF\xBB\xBF  1   2 .5 \n\n30, 1, 2e0\n\n",
             "# FromNodeId\tToNodeId\n% sym weighted\n1 2 0.5 # a remark\n#\n30 1 2\n",
             "from to weight\n1 2 0.5\n30 1 2\n",
             "\"Source\",\"Target\",\"Weight\"\r\n\"1\",\"2\",\"0.5\"\r\n\"30\",\"1\",\"2\"\r\n",
             "Weight,Label,Target,Source\n0.5,\"a, b\",2,1\n2,c,1,30\n",
             "sep=,\nMy roads,,\n,,\nsource,target,weight\n1,2,0.5\n30,1,2\n",
             "Roads of the north\n1\t2\t0.5\n30\t1\t2\n",
             ",u,v,w\n0,1,2,0.5\n1,30,1,2\n",
             "von;nach;Gewicht\n1;2;0,5\n30;1;2\n",
             "1.0 2.0 0.5\n3.000000000000000000e+01 1.000000000000000000e+00 2\n",
             "1 2 0.5 1199145600\n30 1 2 1199145601\n",
             "weight\tu\tv\n0.5\t1\t2\n2\t30\t1\n",
             "id,node1,node2,score\n0,1,2,0.5\n1,30,1,2\n",
             "date,caller,callee,minutes\n20240101,1,2,0.5\n20240102,30,1,2\n",
             "id,parent,cost\n1,2,0.5\n30,1,2\n",
             "v u weight\n1 2 0.5\n30 1 2\n",
             "v w cost\n1 2 0.5\n30 1 2\n",
             "row,col,data\n1,2,0.5\n30,1,2\n",
             "v,w,c\n1,2,0.5\n30,1,2\n",
             "created_by,assigned,n\n1,2,0.5\n30,1,2\n",
             "from,to,flight_time\n1,2,0.5\n30,1,2\n",
             "from,to,trips_per_day\n1,2,0.5\n30,1,2\n",
             "edge_weight,n1,n2\n0.5,1,2\n2,30,1\n",
             "# Columns: src dst\n1 2 0.5\n30 1 2\n",
             "# weight src dst\n0.5 1 2\n2 30 1\n",
             "\"from\" \"to\" \"weight\"\n\"1\" 1 2 0.5\n\"2\" 30 1 2\n",
             "1 2 {'weight': 0.5}\n30 1 {'a': {'weight': 9}, 'b': \"', }\", 'weight': 2}\n",
             "1 2 {'weight': np.float64(0.5)}\n30 1 {'weight': np.int64(2)}\n",
             "Weight;From;To\n0,5;1;2\n2;30;1\n",
             "1,2,{'weight': 0.5, 'colour': 'red'}\n30,1,{'weight': 2}\n",
             "c roads\nc\np sp 30 2\na 1 2 0.5\nc more\na 30 1 2\n",
             "% asym positive\n% 2 30 30\n1 2 0.5\n30 1 2\n",
             "%%MatrixMarket matrix coordinate real general\n%\n30 30 2\n1 2 0.5\n30 1 2\n",
         }) {
      EXPECT_EQ(edges_in(cx, folder.file("edges", text)), expected) << text;
    }
    EXPECT_EQ(edges_in(cx, folder.file("edges", "18446744073709551615 0\n")),
              (std::vector<Edge>{{UINT64_MAX, 0, 1}}));
    EXPECT_EQ(edges_in(cx, folder.file("edges", "from,to,since\n1,2,2020-01-31\n")),
              (std::vector<Edge>{{1, 2, 1}}));
    const std::string gap = folder.file("edges", "from,to,weight\n1,2,\n");
    EXPECT_THAT(error_of([&] { edges_in(cx, gap); }), HasSubstr("edges:2: expected 3 fields"));
    EXPECT_EQ(Graph::read(cx, gap).arc_count(), 1);
    const std::string numbered = folder.file("edges", "row,user,item\n0,40,41\n");
    EXPECT_THAT(error_of([&] { edges_in(cx, numbered); }), HasSubstr("which columns hold the ids"));
    EXPECT_EQ(edges_in(cx, folder.file("edges", "# nothing\n")), std::vector<Edge>());
  });
}

TEST(EdgeFiles, AColumnThatIsNamedAsNoWeightIsNone) {
  with_files([](const Context& cx, const SharedFolder& folder) {
    for (const char* text :
         {"id u v\n0 40 41\n", "src;dst;timestamp\n40;41;1262304000\n", "a,b,createdAt\n40,41,7\n",
          "u,v,key\n40,41,0\n", "u,v,time_ms\n40,41,1262304000000\n",
          "u,v,date_added\n40,41,20240131\n", "# SRC DST UNIXTS\n40 41 1262304000\n",
          "40 41 {'colour': 'red'}\n"}) {
      EXPECT_EQ(edges_in(cx, folder.file("edges", text)), (std::vector<Edge>{{40, 41, 1}})) << text;
    }
  });
}

TEST(EdgeFiles, KonectDimacsAndMetisAreKnown) {
  struct Known {
    const char* name;
    const char* text;
    std::vector<Edge> edges;
    std::uint64_t vertices;
  };
  const std::vector<Known> files{
      {"out.b", "% bip posweighted\n1 1 4\n2 1 5", {{1, 3, 4}, {2, 3, 5}}, 3},
      {"out.s", "% sym positive\n7 9 2", {{7, 9, 2}, {9, 7, 2}}, 2},
      {"k.gr", "p sp 9 1\na 8 9 40", {{8, 9, 40}}, 9},
      {"k.col", "p edge 3 1\ne 1 2", {{1, 2}, {2, 1}}, 3},
      {"tri.graph", "3 3\n2 3\n1 3\n1 2", {{1, 2}, {1, 3}, {2, 1}, {2, 3}, {3, 1}, {3, 2}}, 3},
      {"any", "% c\r\n4 1 011\r\n9 3 5\r\n9\r\n% c\r\n9 1 5\r\n9\r\n", {{1, 3, 5}, {3, 1, 5}}, 4},
      {"gaps.GRAPH", "4 1\n\n3\n2\n", {{2, 3}, {3, 2}}, 4},
      {"list.graph", "3 1\n1 2\n", {{3, 1}, {1, 2}}, 3},
  };
  with_files([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [name, text, edges, vertices] : files) {
      EXPECT_EQ(edges_in(cx, folder.file(name, text)), edges) << name;
      EXPECT_EQ(Graph::read(cx, folder.path(name), {.weighted = true}).vertex_count(), vertices)
          << name;
    }
    for (const char* text : {"3 3\n2 3\n1 3\n", "3 3\n2 3\n1 3\n1 4\n", "3 1\n2\n3\n\n"}) {
      EXPECT_THAT(error_of([&] { edges_in(cx, folder.file("cut.graph", text)); }),
                  testing::ContainsRegex("cut.graph:.*METIS"));
    }

    constexpr std::uint64_t kRing = 20'000;
    std::string ring = "20000 20000\n";
    std::vector<Edge> arcs;
    for (std::uint64_t from = 1; from <= kRing; ++from) {
      for (const std::uint64_t to : {from % kRing + 1, (from + kRing - 2) % kRing + 1}) {
        ring += std::to_string(to) + ' ';
        arcs.push_back({from, to});
      }
      ring += '\n';
    }
    EXPECT_EQ(
        to_vector(
            cx.read_edges(folder.file("ring.graph", ring)).with({.split_bytes = 5000}).collect()),
        arcs);
  });
}

TEST(EdgeFiles, AMatrixDeclaresItsVerticesAndItsSymmetry) {
  with_files([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file(
        "m.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\r\n5 5 2\r\n2 1\r\n3 3\r\n");
    EXPECT_EQ(edges_in(cx, path), (std::vector<Edge>{{2, 1}, {1, 2}, {3, 3}}));
    EXPECT_EQ(by_id(VertexMap<int>(Graph::read(cx, path))),
              (ById<int>{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}));
  });
}

TEST(EdgeFiles, AListAddsVertices) {
  with_files([](const Context& cx, const SharedFolder& folder) {
    const std::string edges = folder.file("edges", "1 2\n");
    for (const char* text : {"2\n9\n", "# ids\r\n9", "Label,Id\nnine,9\n"}) {
      EXPECT_EQ(by_id(VertexMap<int>(Graph::read(cx, edges, {}, folder.file("ids", text)))),
                (ById<int>{{1, 0}, {2, 0}, {9, 0}}));
    }
    EXPECT_THAT(error_of([&] { Graph::read(cx, edges, {}, edges); }),
                HasSubstr("edges:1: expected 1 field, but found 2"));
  });
}

TEST(EdgeFiles, AFaultHasItsPlace) {
  const std::string matrix = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, const char*>> faults{
      {"# c\n1 2 1\n\n3\n", "f:4: expected 3 fields, but found 1"},
      {"1 2 1\n3 4\n", "f:2: expected 3 fields, but found 2"},
      {"1 2\n3 4 5\n", "f:2: expected 2 fields, but found 3"},
      {"1 x 1\n", "f:1: 'x' is not a vertex id"},
      {"1 2 1\r\n-3 4 1\r\n", "f:2: '-3' is not a vertex id"},
      {"1 2.5 1\n", "f:1: '2.5' is not a vertex id"},
      {"1 18446744073709551616 1\n", "f:1: '18446744073709551616' is not a vertex id"},
      {"1,1.23457E+11,1\n", "f:1: '1.23457E+11' may have been rounded"},
      {"1 2 1\n3 4 -0.5\n", "f:2: the weight '-0.5' is negative"},
      {"ann bob\nbob cy\n1 2\n", "f:2: 'bob' is not a vertex id"},
      {"1 2 0.5\n3 4 1,000.5\n", "f:2: the weight '1,000.5' is not a number"},
      {"1 2 nan\n", "f:1: the weight 'nan' is not a number"},
      {"1;2;1,500\n", "f:1: the comma in the weight '1,500' may be"},
      {"1;2;0,5\n3;1.000;4\n", "f:2: the file has decimal commas, so the point in '1.000'"},
      {"a,b,time,km\n1,2,3,4\n", "f:1: it is not clear which column holds the weights"},
      {"id,owner,pet\n1,2,3\n", "f:1: it is not clear which columns hold the ids"},
      {"NA NA\n1 2\n", "f:1: 'NA' is not a vertex id"},
      {"1 2 {'weight': 'x'}\n", "f:1: the weight ''x'' is not a number"},
      {"p sp 9 2\na 8 9 40\n", "f:1: 2 edges are declared, but 1 follow"},
      {"p sp 8 1\na 8 9 40\n", "f:2: the entry (8, 9) is outside the graph"},
      {"% bip unweighted\n1 0\n", "f:2: the file is bipartite"},
      {matrix + "2 2 2\n1 2 1\n", "f:2: 2 entries are declared, but 1 follow"},
      {matrix + "2 2 1\n0 2 1\n", "f:3: the entry (0, 2) is outside the matrix"},
      {matrix + "99999999999 2 0\n",
       "f:2: the 99999999999 vertices that are declared here do not fit"},
      {matrix + "9999999999999 2 0\n",
       "f:2: a matrix can have 1099511627776 rows and columns at most"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", "f:1: the Matrix Market banner has"},
  };
  with_files([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [text, error] : faults) {
      EXPECT_THAT(error_of([&] { Graph::read(cx, folder.file("f", text), {.weighted = true}); }),
                  HasSubstr(error));
    }
  });
}

}  // namespace
}  // namespace hmr::test
