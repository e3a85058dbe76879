tests += {'name': 'device/device', 'sources': files('device.c'), 'dependencies': [rig, shell, test_kernels, libcmrt_dep]}

wrapped_allocations = declare_dependency(
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup')
tests += {'name': 'device/resources', 'sources': files('resources.c'),
  'dependencies': [rig, test_kernels, runtime, wrapped_allocations]}
