util_lib = static_library('util', files(
    'cache.c',
    'companion.c',
    'error.c',
    'file.c',
    'intel_files.c',
    'io.c',
    'process.c',
    'source_files.c',
    'trace_file.c',
    'wait_notice.c',
  ),
  include_directories: private_inc, dependencies: [threads, xxhash], pic: true)
util = declare_dependency(link_with: util_lib, include_directories: private_inc)

# All that a helper program needs, for one that cannot share the library's compiler flags.
process_src = files('error.c', 'io.c', 'process.c')
companion_src = files('companion.c', 'error.c')
