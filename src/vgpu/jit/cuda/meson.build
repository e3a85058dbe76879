vgpu_src += files('arguments.c', 'driver.c', 'engine.c', 'grid.c', 'mirror.c', 'residency.c')

compiler_src += custom_target(output: 'bitcode.c', depfile: 'bitcode.d',
  input: unit_device_src + files('../support.c', 'device_support.c', '../../../gen/format.c'),
  command: [find_program(meson.project_source_root() / 'scripts/embed-bitcode'),
    run_command(llvm_config, '--bindir', check: true).stdout().strip(), meson.project_source_root() / 'src',
    '@OUTPUT@', '@DEPFILE@', '@INPUT@'])
