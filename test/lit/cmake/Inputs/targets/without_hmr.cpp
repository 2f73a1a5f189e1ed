// This goes straight to the host compiler, with flags that hmrc would drop.
bool has_fast_math() {
#ifdef __FAST_MATH__
  return true;
#else
  return false;
#endif
}
