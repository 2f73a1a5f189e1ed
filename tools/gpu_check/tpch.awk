# awk -v timed=0|1 -v figures=FILE -f tpch.awk TIMES
# Prints the TPC-H queries and their two targets, from lines of `query runner seconds`, and appends
# them to `figures` for json.awk. Exits with 1 if a target is missed.

function cell(query, runner) {
  if (!((query, runner) in seconds)) return "-"
  return timed ? sprintf("%.1f", 1000 * seconds[query, runner]) : "agrees"
}

function judge(title, job, figure, target, is_met) {
  printf "%-44s %7.2fx %8s  %s\n", title, figure, target, is_met ? "met" : "MISSED"
  printf "target\t%s\t%s\t%s\t%d\n", job, figure, target, is_met >>figures
  if (!is_met) missed = 1
}

{
  seconds[$1, $2] = $3
  ran[$2] = 1
  printf "round\ttpch_%s\t%s\t%s\n", $1, $2, $3 >>figures
}

END {
  printf "%-22s %12s %12s %12s\n", timed ? "TPC-H query, in ms" : "TPC-H query", "cpu", "gpu", "auto"
  for (query = 1; query <= 22; ++query) {
    printf "%-22s %12s %12s %12s\n", query, cell(query, "cpu"), cell(query, "gpu"), cell(query, "auto")
  }
  if (!timed || !("cpu" in ran) || !("gpu" in ran)) exit
  for (query = 1; query <= 22; ++query) {
    cpu = seconds[query, "cpu"]
    gpu = seconds[query, "gpu"]
    speedup += log(cpu / gpu) / 22
    if ("auto" in ran) cost += log(seconds[query, "auto"] / (cpu < gpu ? cpu : gpu)) / 22
  }
  print ""
  judge("TPC-H, CPUs / GPU, geometric mean", "tpch", exp(speedup), ">= 10x", exp(speedup) >= 10)
  if ("auto" in ran) judge("TPC-H, auto / the better device", "tpch_auto", exp(cost), "<= 1.1x", exp(cost) <= 1.1)
  exit missed
}
