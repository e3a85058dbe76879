# Only for its headers: the peers are loaded at run time.
opencl_headers = dependency('OpenCL').partial_dependency(compile_args: true, includes: true)
bench_inc = include_directories('.', '../test')

workloads = declare_dependency(
  link_with: static_library('workloads', embed_kernels.process('filters.cl', 'more_filters.cl', 'hard_filters.cl'), files(
      'intel_recipes.c',
      'opencl_recipes.c',
      'runner_cmrt.c',
      'runner_opencl.c',
      'workload.c',
    ),
    include_directories: bench_inc, dependencies: [client, opencl_headers]),
  include_directories: bench_inc, dependencies: client)

# The benchmark measures the engines that compile.
if have_jit
  baseline = static_library('baseline', 'denoise_baseline.c',
    c_args: ['-O3', '-march=native', '-ffp-contract=fast', '-Wno-missing-prototypes'])

  cmrt_bench = executable('cmrt-bench', embed_kernels.process('sub_groups.cl'), files(
      'chart.c',
      'checker.c',
      'cm_build.c',
      'cuda.c',
      'main.c',
      'measure.c',
      'native.c',
      'peers.c',
      'startup.c',
      'variants.c',
    ),
    link_with: baseline, dependencies: [workloads, isa_loader, vgpu, libm])
endif

executable('cmrt-overhead', 'overhead.c', dependencies: libcmrt_dep)

libavfilter = dependency('libavfilter', required: false)
if libavfilter.found()
  executable('cmrt-motion', 'measure.c', 'motion.c',
    c_args: '-DKERNEL_PATH="@0@"'.format(meson.current_source_dir() / 'motion.cm'),
    dependencies: [workloads, libavfilter, dependency('libavutil')])
endif
