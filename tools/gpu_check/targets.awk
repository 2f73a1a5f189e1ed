# awk -v bytes=N -v streamed=N -v timed=0|1 -v jobs=LIST -v runners=LIST [-v figures=FILE] -f targets.awk TIMES
# Prints the rounds and the targets of those jobs, from lines of `job runner seconds`. A run that
# failed or gave a wrong answer has no line. Exits with 1 if a target is missed or could not be
# measured. Each verdict is also appended to `figures`, for json.awk.

function has(list, word) { return index(" " list " ", " " word " ") > 0 }

function milliseconds(job, runner) {
  if (!((job, runner) in seconds)) return job == "stream" && runner == "peer" ? "-" : "FAILED"
  return timed ? sprintf("%.3f", 1000 * seconds[job, runner]) : "agrees"
}

function rate(job, runner, moved) { return moved / seconds[job, runner] }

function print_copy(title, job, moved) {
  if (timed && (job, "peer") in seconds) {
    printf "%s: %.1f GB/s\n", title, rate(job, "peer", moved) / 1e9
  }
}

function judge(job, figure, target, is_met) {
  if (!is_met) missed = 1
  if (figures != "") printf "target\t%s\t%s\t%s\t%d\n", job, figure, target, is_met >>figures
}

# Prints the line of a target that has no figure, and returns whether it has one.
function is_measured(title, job, yardstick, target,    ran) {
  if (!has(jobs, job) || !has(runners, "gpu") || !has(runners, "peer")) return 0
  ran = (job, "gpu") in seconds && (yardstick, "peer") in seconds
  if (!ran) judge(job, "", target, 0)
  if (!ran || !timed) printf "%-44s %8s %8s  %s\n", title, "", "", ran ? "not timed" : "MISSED: no figure"
  return ran && timed
}

function print_target(title, job, format, figure, target, is_met) {
  printf "%-44s %8s %8s  %s\n", title, sprintf(format, figure), target, is_met ? "met" : "MISSED"
  judge(job, figure, target, is_met)
}

function bandwidth_target(title, job, moved, copy, copied,    percent) {
  if (!is_measured(title, job, copy, ">= 80%")) return
  percent = 100 * rate(job, "gpu", moved) / rate(copy, "peer", copied)
  print_target(title, job, "%.1f%%", percent, ">= 80%", percent >= 80)
}

function time_target(title, job,    ratio) {
  if (!is_measured(title, job, job, "<= 1.2x")) return
  ratio = seconds[job, "gpu"] / seconds[job, "peer"]
  print_target(title, job, "%.2fx", ratio, "<= 1.2x", ratio <= 1.2)
}

function print_rounds(    rows, columns, job, runner, i, j) {
  rows = split(jobs, job)
  columns = split(runners, runner)
  printf "%-22s", timed ? "Round, in ms" : "Round"
  for (j = 1; j <= columns; ++j) printf " %12s", runner[j] == "peer" ? "hand-written" : runner[j]
  print ""
  for (i = 1; i <= rows; ++i) {
    printf "%-22s", job[i]
    for (j = 1; j <= columns; ++j) printf " %12s", milliseconds(job[i], runner[j])
    print ""
  }
}

{ seconds[$1, $2] = $3 }

END {
  print_rounds()
  print ""
  print_copy("Device-to-device copy, read and written", "copy", 2 * bytes)
  print_copy("Pinned host-to-device copy", "pinned", streamed)
  bandwidth_target("Resident sum / device copy", "sum", bytes, "copy", 2 * bytes)
  bandwidth_target("Vector multiplication / device copy", "scale", 2 * bytes, "copy", 2 * bytes)
  time_target("k-means / hand-written", "kmeans")
  time_target("k-means over a PointSet / hand-written", "kmeans_point_set")
  time_target("Logistic regression / hand-written", "logreg")
  time_target("Reduce by key, few keys / hand-written", "few_keys")
  time_target("Reduce by key, many keys / hand-written", "many_keys")
  time_target("Sort / CUB's radix sort", "sort")
  time_target("Join / hand-written", "join")
  bandwidth_target("Streamed input / pinned copy", "stream", streamed, "pinned", streamed)
  exit missed
}
