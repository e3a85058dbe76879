tests += {'name': 'hal/pattern', 'sources': files('pattern.c'), 'dependencies': hal}
tests += {'name': 'hal/faults', 'sources': files('faults.c'), 'dependencies': [hal, isa_loader, test_kernels]}
foreach name : ['batch', 'dependencies', 'finalized', 'threads']
  tests += {'name': 'hal/' + name, 'sources': files(name + '.c'),
    'dependencies': [libcmrt_dep, corpus, test_kernels]}
endforeach

intel_runtime = dependency('igfxcmrt', include_type: 'system', required: false)
if not have_vgpu
  skipped += {'hal/compare': no_vgpu}
elif not intel_runtime.found()
  skipped += {'hal/compare': 'Intel\'s runtime is not installed (libigfxcmrt-dev, for x86 only)'}
else
  test('hal/compare', find_program('compare.py'), suite: 'hal', timeout: 300,
    env: {'PYTHONDONTWRITEBYTECODE': '1'}, depends: [test_companions, node_module, kernel_programs],
    args: [cmrt, kernel_dir, system_libdir,
      executable('same_task', 'same_task.cpp', dependencies: libcmrt_dep),
      # These two load Intel's drivers, which the sanitizers refuse.
      executable('same_task_intel', 'same_task.cpp', cpp_args: '-DEXPECT_INTELS_HEADER',
        dependencies: intel_runtime, override_options: ['b_sanitize=none']),
      executable('same_task_opencl', 'same_task_opencl.c', dependencies: dependency('OpenCL'),
        override_options: ['b_sanitize=none'])])
endif
