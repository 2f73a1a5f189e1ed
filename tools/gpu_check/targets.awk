# awk -v bytes=N -v streamed=N -v timed=0|1 -f targets.awk TIMES
# Prints the rounds and the targets, from lines of `job runner seconds`. A run that failed or gave a
# wrong answer has no line. Exits with 1 if a target is missed or could not be measured.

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

# Prints the line of a target that has no figure, and returns whether it has one.
function is_measured(title, job, yardstick,    ran) {
  ran = (job, "gpu") in seconds && (yardstick, "peer") in seconds
  if (!ran) missed = 1
  if (!ran || !timed) printf "%-44s %8s %8s  %s\n", title, "", "", ran ? "not timed" : "MISSED: no figure"
  return ran && timed
}

function print_target(title, figure, target, is_met) {
  printf "%-44s %8s %8s  %s\n", title, figure, target, is_met ? "met" : "MISSED"
  if (!is_met) missed = 1
}

function bandwidth_target(title, job, moved, copy, copied,    percent) {
  if (!is_measured(title, job, copy)) return
  percent = 100 * rate(job, "gpu", moved) / rate(copy, "peer", copied)
  print_target(title, sprintf("%.1f%%", percent), ">= 80%", percent >= 80)
}

function time_target(title, job,    ratio) {
  if (!is_measured(title, job, job)) return
  ratio = seconds[job, "gpu"] / seconds[job, "peer"]
  print_target(title, sprintf("%.2fx", ratio), "<= 1.2x", ratio <= 1.2)
}

{ seconds[$1, $2] = $3 }

END {
  row = "%-22s %12s %12s %12s %14s\n"
  printf row, timed ? "Round, in ms" : "Round", "cpu", "gpu", "hybrid", "hand-written"
  count = split("sum scale kmeans logreg few_keys many_keys stream", jobs)
  for (i = 1; i <= count; ++i) {
    printf row, jobs[i], milliseconds(jobs[i], "cpu"), milliseconds(jobs[i], "gpu"),
      milliseconds(jobs[i], "hybrid"), milliseconds(jobs[i], "peer")
  }
  print ""
  print_copy("Device-to-device copy, read and written", "copy", 2 * bytes)
  print_copy("Pinned host-to-device copy", "pinned", streamed)
  bandwidth_target("Resident sum / device copy", "sum", bytes, "copy", 2 * bytes)
  bandwidth_target("Vector multiplication / device copy", "scale", 2 * bytes, "copy", 2 * bytes)
  time_target("k-means / hand-written", "kmeans")
  time_target("Logistic regression / hand-written", "logreg")
  time_target("Reduce by key, few keys / hand-written", "few_keys")
  time_target("Reduce by key, many keys / hand-written", "many_keys")
  bandwidth_target("Streamed input / pinned copy", "stream", streamed, "pinned", streamed)
  exit missed
}
