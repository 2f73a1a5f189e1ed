#ifndef HMR_TEST_SCALE_HPP
#define HMR_TEST_SCALE_HPP

#ifndef SCALE
#define SCALE 2
#endif
#define SCALED(x) ((x) * SCALE)

#endif
