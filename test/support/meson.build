corpus = declare_dependency(dependencies: isa_loader,
  link_with: static_library('corpus', 'corpus.c', include_directories: test_inc,
    dependencies: [cmocka, isa_loader]))
cisa_writer = declare_dependency(
  link_with: static_library('cisa_writer', 'cisa_writer.c', include_directories: [test_inc, private_inc]))
shell = declare_dependency(include_directories: private_inc,
  link_with: static_library('shell', 'shell.c', include_directories: [test_inc, private_inc], dependencies: cmocka))

# Tests add libcmrt_dep or runtime themselves.
rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', include_directories: [test_inc, public_inc], dependencies: cmocka,
    c_args: '-DTEST_KERNEL_DIR="@0@"'.format(meson.project_build_root() / 'test/kernels')))
