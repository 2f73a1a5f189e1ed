int from_c(void) {
  int class = 7;
  return class;
}
