without_llvm = 'or pass -Djit=false for a virtual GPU that only interprets, which is far slower'
if host_machine.cpu_family() != 'x86_64'
  error('The JIT generates code for x86-64 only. Pass -Djit=false for a virtual GPU that interprets.')
endif

# Meson's own lookup wants a C++ compiler, which the C API does not need.
llvm_configs = get_option('llvm_config')
if llvm_configs.length() == 0
  llvm_configs = run_command(meson.project_source_root() / 'scripts/find-llvm', check: true).stdout().strip()
endif
llvm_config = find_program(llvm_configs, required: false)
llvm_version = llvm_config.found() ? run_command(llvm_config, '--version', check: true).stdout().strip() : '0'
if llvm_version.version_compare('< 16')
  error('The JIT needs LLVM 16 or later. Install its development files and its clang (on Debian: ' +
    'scripts/install-packages build), name one with -Dllvm_config=PROGRAM, ' + without_llvm + '.')
endif
message('Using LLVM', llvm_version)

llvm_bindir = run_command(llvm_config, '--bindir', check: true).stdout().strip()
llvm_includedir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
if not import('fs').exists(llvm_includedir / 'llvm-c/Core.h')
  error('LLVM @0@ has no headers in @1@. Install them (on Debian: llvm-@2@-dev), @3@.'.format(
    llvm_version, llvm_includedir, llvm_version.split('.')[0], without_llvm))
endif
llvm = declare_dependency(compile_args: ['-isystem', llvm_includedir],
  link_args: run_command(llvm_config, '--link-shared', '--ldflags', '--libs', check: true).stdout().split())

subdir('jit')
