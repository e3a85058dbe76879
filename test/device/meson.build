tests += {'name': 'device/device', 'sources': files('device.c'), 'dependencies': [rig, shell, test_kernels, libcmrt_dep]}

wrapped_allocations = declare_dependency(
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup')
tests += {'name': 'device/resources', 'sources': files('resources.c'),
  'dependencies': [rig, test_kernels, runtime, wrapped_allocations]}

tests += {'name': 'device/library', 'sources': files('library.c'), 'depends': libcmrt,
  'c_args': ['-DLIBRARY="@0@"'.format(libcmrt.full_path()), '-DSOURCE_DIR="@0@"'.format(meson.project_source_root())],
  'dependencies': [shell, libcmrt_dep.partial_dependency(includes: true)]}
