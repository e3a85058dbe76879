gem_deps = [gen, libdrm, threads, dependency('dl')]
gem_lib = static_library('gem', files(
    'address.c',
    'bo.c',
    'context_file.c',
    'device.c',
    'exec.c',
    'foreign.c',
    'global_name.c',
    'probe.c',
    'render_node.c',
    'sync_file.c',
  ),
  dependencies: gem_deps, pic: true)
gem = declare_dependency(link_with: gem_lib, dependencies: gem_deps)
