y4m = declare_dependency(sources: files('y4m.c'), dependencies: [libcmrt_video_dep, util])

# From the program to the library, so that a prefix can be moved.
rpath = '$ORIGIN'
foreach folder : get_option('bindir').split('/')
  rpath = rpath / '..'
endforeach

selftest_programs = []
foreach name : ['chain', 'rotate']
  selftest_programs += custom_target(input: 'kernels' / name + '.asm', output: name + '_program.c',
    depend_files: binaries_dir / name + '.isa',
    command: [embed_script, '@INPUT@', '@OUTPUT@', '--binaries', binaries_dir])
endforeach
selftest_programs += custom_target(input: 'kernels/features.cl', output: 'features_program.c',
  depend_files: binaries_dir / 'origin', command: [embed_script, '@INPUT@', '@OUTPUT@', '--binaries', binaries_dir])
selftest_deps = [client, libva_headers, libm, dependency('dl')]
selftest_features = declare_dependency(dependencies: selftest_deps,
  link_with: static_library('selftest', selftest_programs,
    files('selftest_features.c', 'selftest_patterns.c', 'selftest_va.c'), dependencies: selftest_deps))

cmrt = executable('cmrt', files(
    'build.c',
    'build_outputs.c',
    'child.c',
    'devices.c',
    'examination.c',
    'extract.c',
    'filter.c',
    'filter_chain.c',
    'filter_pump.c',
    'help.c',
    'inspect.c',
    'install.c',
    'journal.c',
    'json.c',
    'libmfx.c',
    'main.c',
    'node.c',
    'options.c',
    'progress.c',
    'run.c',
    'selftest.c',
    'selftest_tasks.c',
    'streams.c',
  ),
  have_jit ? files('ptx.c') : [],
  dependencies: [client, threads, selftest_features, y4m, isa_loader, vgpu, node_tree],
  install: true, install_rpath: rpath / get_option('libdir'))

meson.override_find_program('cmrt', cmrt)

if meson.can_run_host_binaries()
  custom_target(output: 'cmrt.1', command: [cmrt, '--manual'], capture: true,
    install: true, install_dir: get_option('mandir') / 'man1')
endif

# For the kernels of tests and benchmarks. A build with sanitizers stays here and runs few of them, so it compiles none ahead.
embed_mode = get_option('b_sanitize') == 'none' ? ['--build', cmrt.full_path()] : ['--source']
embed_kernels = generator(embed_script, output: '@BASENAME@_program.c', depends: [cmrt, vgpu_module, igc_helper],
  arguments: ['@INPUT@', '@OUTPUT@', embed_mode])
