// Kernels that are a framework's launcher round the user's lambda, and templates with long names.
#define GLOBAL __attribute__((global))
#define DEVICE __attribute__((device))
struct dim3 { unsigned x, y, z; dim3(unsigned x) : x(x), y(1), z(1) {} };
extern "C" int hipConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
namespace FRAMEWORK {
template <class Body, class... Traits> struct Driver { Body body; };
template <class Work> GLOBAL void launch(Work work) { work.body(__builtin_amdgcn_workitem_id_x()); }
template <class Body> void for_each(Body body) { launch<<<1, 256>>>(Driver<Body>{body}); }
}
void react(double *y, int steps) {
  FRAMEWORK::for_each([=] DEVICE(int cell) { // react
    double s[72];
#pragma unroll
    for (int i = 0; i < 72; i++) s[i] = y[i * 256 + cell];
    for (int t = 0; t < steps; t++)
#pragma unroll
      for (int i = 0; i < 72; i++) s[i] = s[i] * t + s[(i + 7) % 72];
#pragma unroll
    for (int i = 0; i < 72; i++) y[i * 256 + cell] = s[i];
  });
  FRAMEWORK::for_each([=] DEVICE(int cell) { // react (lambda 2)
    y[cell] = 0;
  });
}

struct Gather {};
struct Scatter {};
struct Phases {
  DEVICE void operator()(int) const {}
};
#ifdef TAGS
template GLOBAL void FRAMEWORK::launch(FRAMEWORK::Driver<Phases, Gather>);
template GLOBAL void FRAMEWORK::launch(FRAMEWORK::Driver<Phases, Scatter>);
#endif

template <class T> struct Pair { T first, second; };
struct ALayoutWhoseNameTakesMostOfTheLine;
namespace solver {
template <unsigned Block, class T, class Layout> GLOBAL void sweep(T *p) { p[Block] = p[0]; }
template GLOBAL void sweep<128, Pair<double>, Pair<ALayoutWhoseNameTakesMostOfTheLine *>>(Pair<double> *);
template GLOBAL void sweep<256, Pair<double>, Pair<ALayoutWhoseNameTakesMostOfTheLine *>>(Pair<double> *);
GLOBAL void plain(float *p, int (*rows)[4], void (*done)(char)) { *p = 1; }
}
namespace other {
GLOBAL void plain(float *p) { *p = 2; }
}
