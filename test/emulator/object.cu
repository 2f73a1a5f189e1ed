// Compiled once for each kind of object that objects_test.cpp tries, with LAUNCHER and VALUE
// defined.

// The objects that share this instance each register the same stub for it.
template <class T>
__global__ void increment(T* value) {
  ++*value;
}

void LAUNCHER(VALUE* value) { increment<<<1, 1>>>(value); }
