util_lib = static_library('util', files(
    'companion.c',
    'error.c',
    'file.c',
  ),
  include_directories: private_inc, pic: true)
util = declare_dependency(link_with: util_lib, include_directories: private_inc)
