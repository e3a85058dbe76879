embed_script = find_program(meson.project_source_root() / 'scripts/embed-kernels')

# The binaries are committed, since most systems have no compiler for them. scripts/build-binaries makes them,
# and `origin` changes whenever one of them does.
binaries_dir = meson.project_source_root() / 'src/binaries'

client = declare_dependency(dependencies: [libcmrt_dep, util],
  link_with: static_library('client', 'argument.c', 'client.c', 'settings.c', 'stage_list.c', 'value.c',
    dependencies: [libcmrt_dep, util], pic: true))
