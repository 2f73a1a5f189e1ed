# awk -v tolerance=T -v reference=FILE -f agree.awk OTHER
# Fails, and says where, unless both files have the same words, but for numbers within T of each
# other: relative to the reference's, or absolute below 1. Two empty files do not agree.

function differ(why) {
  print "line " NR ": " why
  failed = 1
  exit 1
}

function magnitude(x) { return x < 0 ? -x : x }

function is_number(word) { return word ~ /^[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?$/ }

function is_close(a, b) {
  if (!is_number(a) || !is_number(b)) return a "" == b ""
  return magnitude(a - b) <= tolerance * (magnitude(b) > 1 ? magnitude(b) : 1)
}

{
  if ((getline line < reference) <= 0) differ("one line too many")
  if ($0 "" == line "") next
  gsub(/[()]/, " ")
  gsub(/[()]/, " ", line)
  if (split(line, expected) != NF) differ("another number of words")
  for (i = 1; i <= NF; ++i) if (!is_close($i, expected[i])) differ($i " instead of " expected[i])
}

END {
  if (!failed && (NR == 0 || (getline line < reference) > 0)) differ("it ends early")
}
